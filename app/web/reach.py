"""The address at which other people's phones find this server."""

import ipaddress
from dataclasses import dataclass

import ifaddr
from starlette.requests import Request

from app.config import Config

HOME, CONTAINERS = ipaddress.ip_network("192.168.0.0/16"), ipaddress.ip_network("172.16.0.0/12")


@dataclass(frozen=True)
class Reach:
    base: str  # up to and including any path prefix, without a final slash
    local_only: bool = False
    guessed: bool = False  # from this machine's network adapters


def reach_of(request: Request, config: Config) -> Reach:
    """The operator's word, else the address in use, else (for a lecturer on localhost) this machine's own."""
    if config.public_url:
        return Reach(config.public_url.rstrip("/"))
    url, prefix = request.url, config.root_path
    in_use = f"{url.scheme}://{url.netloc}{prefix}"
    if not _is_this_machine(url.hostname or ""):
        return Reach(in_use)
    addresses = own_addresses() if config.host in ("0.0.0.0", "::") else [config.host]
    if not addresses or _is_this_machine(addresses[0]):
        return Reach(in_use, local_only=True)
    host = f"[{addresses[0]}]" if ":" in addresses[0] else addresses[0]
    return Reach(f"http://{host}:{config.port}{prefix}", guessed=True)


def own_addresses() -> list[str]:
    """IPv4, the likeliest to be on the room's network first."""
    found = [ipaddress.ip_address(ip.ip) for one in ifaddr.get_adapters() for ip in one.ips if isinstance(ip.ip, str)]
    usable = [address for address in found if not (address.is_loopback or address.is_link_local)]
    return [str(address) for address in sorted(usable, key=lambda one: (one in CONTAINERS, one not in HOME))]


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified

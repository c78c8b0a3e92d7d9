"""The address at which other people's phones find this server."""

import ipaddress
from dataclasses import dataclass, field

from starlette.requests import Request

from app.classroom.addresses import own_addresses
from app.config import Config

CHOICE = "treestep_address"  # a cookie, so that it holds for all of a lecturer's runs


@dataclass(frozen=True)
class Reach:
    base: str  # up to and including any path prefix, without a final slash
    local_only: bool = False
    address: str | None = None  # if it is one of this machine's own
    choices: dict[str, str] = field(default_factory=dict)  # all of those, with their adapters' names


def reach_of(request: Request, config: Config) -> Reach:
    """The operator's word, else the address in use, else (for a lecturer on localhost) this machine's own."""
    if config.public_url:
        return Reach(config.public_url.rstrip("/"))
    url, prefix = request.url, config.root_path
    in_use = f"{url.scheme}://{url.netloc}{prefix}"
    if not _is_this_machine(url.hostname or ""):
        return Reach(in_use)
    choices = own_addresses() if config.host in ("0.0.0.0", "::") else {config.host: ""}
    chosen = request.cookies.get(CHOICE)  # it lapses when the laptop moves to another network
    address = chosen if chosen in choices else next(iter(choices), None)
    if address is None or _is_this_machine(address):
        return Reach(in_use, local_only=True)
    host = f"[{address}]" if ":" in address else address
    return Reach(f"http://{host}:{config.port}{prefix}", address=address, choices=choices)


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified

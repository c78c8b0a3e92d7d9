"""The address at which other people's phones find this server.

This machine's own addresses come from its adapters and its routing table: nothing is sent to find them.
"""

import ipaddress
import re
import subprocess
import sys
import threading
from dataclasses import dataclass, field
from pathlib import Path

import ifaddr
from cachetools import TTLCache, cached
from starlette.requests import Request

from app.config import Config

ADDRESS_COOKIE = "treestep_address"  # the lecturer's choice, which so holds for all their runs

HOME = ipaddress.ip_network("192.168.0.0/16")
VIRTUAL = [ipaddress.ip_network(net) for net in ("192.168.56.0/24", "192.168.122.0/24", "172.17.0.0/16")]
VIRTUAL_NAME = re.compile("vbox|vmnet|virbr|docker|br-|VirtualBox|VMware|Hyper-V")

# For each system, its default routes: `via` is the adapter's name or address, and the lowest `metric` is in use.
LINUX = r"^(?P<via>\S+)\s+0{8}\s+(?:\w+\s+){4}(?P<metric>\d+)\s+0{8}\s"
WINDOWS = r"^ *0\.0\.0\.0 +0\.0\.0\.0 +\S.*? (?P<via>[\d.]+) +(?P<metric>\d+) *$"
BSD = r"interface: (?P<via>\S+)(?P<metric>)"


@dataclass(frozen=True)
class PublicUrl:
    base: str  # up to and including any path prefix, without a final slash
    local_only: bool = False
    address: str | None = None  # if it is one of this machine's own
    choices: dict[str, str] = field(default_factory=dict)  # all of those, with their adapters' names


def public_url(request: Request, config: Config) -> PublicUrl:
    """The operator's word, else the address in use, else (for a lecturer on localhost) this machine's own."""
    if config.public_url:
        return PublicUrl(config.public_url.rstrip("/"))
    url, prefix = request.url, config.root_path
    in_use = f"{url.scheme}://{url.netloc}{prefix}"
    if not _is_this_machine(url.hostname or ""):
        return PublicUrl(in_use)
    choices = own_addresses() if config.host in ("0.0.0.0", "::") else {config.host: ""}
    chosen = request.cookies.get(ADDRESS_COOKIE)  # it lapses when the laptop moves to another network
    address = chosen if chosen in choices else next(iter(choices), None)
    if address is None or _is_this_machine(address):
        return PublicUrl(in_use, local_only=True)
    host = f"[{address}]" if ":" in address else address
    return PublicUrl(f"http://{host}:{config.port}{prefix}", address=address, choices=choices)


def _is_this_machine(host: str) -> bool:
    try:
        address = ipaddress.ip_address(host)
    except ValueError:
        return f".{host}".endswith(".localhost")
    return address.is_loopback or address.is_unspecified


@cached(TTLCache(1, ttl=5), lock=threading.Lock())  # Present shows one at every step
def own_addresses() -> dict[str, str]:
    """IPv4 addresses with their adapters' names, the likeliest to be on the room's network first."""
    default, found = default_route(), []
    for adapter in ifaddr.get_adapters():
        for address in (ipaddress.IPv4Address(ip.ip) for ip in adapter.ips if isinstance(ip.ip, str)):
            if not (address.is_loopback or address.is_link_local):
                is_virtual = bool(VIRTUAL_NAME.match(adapter.nice_name)) or any(address in net for net in VIRTUAL)
                doubts = default not in (adapter.name, str(address)), is_virtual, address not in HOME
                found.append((doubts, str(address), adapter.nice_name))
    return {address: name for _, address, name in sorted(found, key=lambda one: one[0])}


def default_route() -> str | None:
    """The name or address of its adapter. A laptop with no internet may have none."""
    try:
        if sys.platform == "linux":
            pattern, table = LINUX, Path("/proc/net/route").read_text()
        elif sys.platform == "win32":
            pattern, table = WINDOWS, _output("route", "print", "-4", "0.0.0.0")
        else:
            pattern, table = BSD, _output("/sbin/route", "-n", "get", "default")
    except (OSError, subprocess.SubprocessError):
        return None
    routes = [(int(route["metric"] or 0), route["via"]) for route in re.finditer(pattern, table, re.MULTILINE)]
    return min(routes)[1] if routes else None


def _output(*command: str) -> str:
    return subprocess.run(command, capture_output=True, text=True, errors="replace", timeout=2, check=True).stdout

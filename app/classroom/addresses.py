"""This machine's own addresses. They come from its adapters and its routing table: nothing is sent to find them."""

import ipaddress
import re
import subprocess
import sys
import threading
from pathlib import Path

import ifaddr
from cachetools import TTLCache, cached

HOME = ipaddress.ip_network("192.168.0.0/16")
VIRTUAL = [ipaddress.ip_network(net) for net in ("192.168.56.0/24", "192.168.122.0/24", "172.17.0.0/16")]
VIRTUAL_NAME = re.compile("vbox|vmnet|virbr|docker|br-|VirtualBox|VMware|Hyper-V")

# For each system, its default routes: `via` is the adapter's name or address, and the lowest `metric` is in use.
LINUX = r"^(?P<via>\S+)\s+0{8}\s+(?:\w+\s+){4}(?P<metric>\d+)\s+0{8}\s"
WINDOWS = r"^ *0\.0\.0\.0 +0\.0\.0\.0 +\S.*? (?P<via>[\d.]+) +(?P<metric>\d+) *$"
BSD = r"interface: (?P<via>\S+)(?P<metric>)"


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

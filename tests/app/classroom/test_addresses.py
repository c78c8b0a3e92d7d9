"""Which address the QR code holds. Adapters and routing tables are made up, so no test depends on a network."""

import sys
from pathlib import Path
from unittest.mock import patch

import ifaddr
import pytest
from playwright.sync_api import expect
from starlette.requests import Request

from app.config import Config
from app.web import addresses
from app.web.addresses import PublicUrl

ADAPTERS = {
    "lo": "127.0.0.1",
    "vboxnet0": "192.168.56.1",
    "en5": "192.168.1.7",
    "en0": "172.20.4.9",
    "en9": "169.254.0.2",
}
CAMPUS = {"10.0.0.5": "en0", "10.8.0.2": "utun3"}
TABLES = {
    "linux": """Iface\tDestination\tGateway \tFlags\tRefCnt\tUse\tMetric\tMask\t\tMTU\tWindow\tIRTT
tun0\t00000000\t0100080A\t0003\t0\t0\t0\t00000080\t0\t0\t0
en5\t00000000\t0101A8C0\t0003\t0\t0\t1000\t00000000\t0\t0\t0
en0\t00000000\t010414AC\t0003\t0\t0\t600\t00000000\t0\t0\t0
vboxnet0\t0038A8C0\t00000000\t0001\t0\t0\t0\t00FFFFFF\t0\t0\t0
""",
    "darwin": """   route to: default
    gateway: 172.20.4.1
  interface: en0
      flags: <UP,GATEWAY,DONE,STATIC,PRCLONING>
""",
    "win32": """Aktive Routen:
     Netzwerkziel    Netzwerkmaske          Gateway    Schnittstelle Metrik
          0.0.0.0          0.0.0.0      192.168.1.1      192.168.1.7    281
          0.0.0.0          0.0.0.0   Auf Verbindung       172.20.4.9     35
Ständige Routen:
          0.0.0.0          0.0.0.0     192.168.56.9       1
""",
}


def adapters():
    return [ifaddr.Adapter(name, name, [ifaddr.IP(address, 24, name)]) for name, address in ADAPTERS.items()]


def ranked(platform, **table):
    with (
        patch.object(ifaddr, "get_adapters", adapters),
        patch.object(sys, "platform", platform),
        patch.object(Path, "read_text", **table),
        patch.object(addresses, "_output", **table),
    ):
        return list(addresses.own_addresses.__wrapped__())


@pytest.mark.parametrize("platform", TABLES)
def test_the_default_route_comes_first_and_virtual_adapters_last(platform):
    assert ranked(platform, return_value=TABLES[platform]) == ["172.20.4.9", "192.168.1.7", "192.168.56.1"]
    for no_route in {"return_value": ""}, {"side_effect": OSError}:
        assert ranked(platform, **no_route) == ["192.168.1.7", "172.20.4.9", "192.168.56.1"]


@pytest.mark.parametrize(
    ("host", "chosen", "settings", "own", "expected"),
    [
        ("localhost:8000", "", {}, CAMPUS, PublicUrl("http://localhost:8000", local_only=True)),
        ("[::1]:8000", "", {"host": "::"}, {}, PublicUrl("http://[::1]:8000", local_only=True)),
        ("127.0.0.1", "", {"host": "0.0.0.0"}, CAMPUS, PublicUrl("http://10.0.0.5:8000", False, "10.0.0.5", CAMPUS)),
        ("localhost", "10.8.0.2", {"host": "::"}, CAMPUS, PublicUrl("http://10.8.0.2:8000", False, "10.8.0.2", CAMPUS)),
        ("localhost", "10.9.9.9", {"host": "::"}, CAMPUS, PublicUrl("http://10.0.0.5:8000", False, "10.0.0.5", CAMPUS)),
        ("laptop:8000", "", {"host": "0.0.0.0", "root_path": "/t"}, CAMPUS, PublicUrl("http://laptop:8000/t")),
        ("localhost", "", {"public_url": "https://trees.example/t/"}, {}, PublicUrl("https://trees.example/t")),
    ],
)
def test_the_address_for_phones(monkeypatch, host, chosen, settings, own, expected):
    monkeypatch.setattr(addresses, "own_addresses", lambda: own)
    headers = [(b"host", host.encode()), (b"cookie", f"{addresses.ADDRESS_COOKIE}={chosen}".encode())]
    request = Request({"type": "http", "scheme": "http", "path": "/", "headers": headers})
    assert addresses.public_url(request, Config(**settings)) == expected


def test_the_lecturer_chooses_another_address_while_presenting(start_server, page):
    server = start_server(module="tests.app.classroom.laptop")
    run = page.request.post(f"{server.url}/api/runs", data={"dataset": "play-tennis"}).json()["id"]
    page.request.post(f"{server.url}/api/runs/{run}/share")
    page.goto(f"{server.url}/runs/{run}?present=1")
    page.locator("#ask").click()
    first = page.locator("#question .qr path").get_attribute("d")
    expect(page.locator("#invite")).to_contain_text("10.0.0.5")
    page.locator("#invite").click()
    page.get_by_label("try another").select_option("10.8.0.2")
    expect(page.locator("#share-link")).to_have_value(f"http://10.8.0.2:{server.settings['port']}/runs/{run}")
    expect(page.locator("#invite")).to_contain_text("10.8.0.2")
    expect(page.locator("#question .qr path")).not_to_have_attribute("d", first)
    page.goto(f"{server.url}/runs/{run}/share")
    expect(page.locator("#address")).to_have_value("10.8.0.2")
    assert page.request.post(f"{server.url}/runs/{run}/share/address", form={"address": "10.9.9.9"}).status == 422

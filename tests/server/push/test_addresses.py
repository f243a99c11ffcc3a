"""The rule as a pure function: nothing here is looked up or connected to."""

import pytest

from nextstop.core.errors import InputError
from nextstop.server.push.addresses import checked_addresses, checked_host

ENDPOINT = "https://push.example.org/send/a:b?token=c%2Fd"
PUBLIC = ["93.184.216.34", "2606:2800:220:1::1", "64:ff9b::5db8:d822"]
PRIVATE = """
    127.0.0.1 0.0.0.0 10.0.0.1 172.16.0.1 192.168.1.1 169.254.1.1 100.64.0.1 192.0.0.100
    198.18.0.1 224.0.0.1 240.0.0.1 255.255.255.255 192.88.99.1
    :: ::1 fe80::1 fc00::1 fec0::1 ff0e::1 2001:db8::1 ::10.0.0.1 ::ffff:10.0.0.1 ::ffff:0:a00:1
    64:ff9b::a00:1 64:ff9b:1::1 2002:a00:1:: 2001:0:5db8:d822::1
""".split()  # noqa: SIM905
ODD_HOSTS = """
    localhost LOCALHOST localhost. a.localhost printer.local db.internal router 2130706433
    0x7f000001 0x7f.0.0.1 0177.0.0.1 127.1 127.0.0.0x1 127.0.0.1. 127.000.000.001 %31%30.0.0.1
    [fe80::1%25eth0] [93.184.216.34] [a.be] ①②⑦.0.0.1 a..org user:secret@push.example.org
    push.example.org@10.0.0.1 push.example.org\\@10.0.0.1 push.example.org#@10.0.0.1
    push.example.org:0 push.example.org:65536
""".split()  # noqa: SIM905


def test_public_addresses_pass():
    assert checked_addresses(ENDPOINT, {"push.example.org": PUBLIC * 2}.get) == PUBLIC
    assert checked_host("https://Push.Example.org:8443") == "push.example.org"
    assert checked_host("https://[2606:2800:220:1::1]/a") == "2606:2800:220:1::1"


@pytest.mark.parametrize("address", PRIVATE)
def test_one_private_address_is_enough_to_refuse(address):
    with pytest.raises(InputError):
        checked_addresses(ENDPOINT, lambda host: [*PUBLIC, address])
    with pytest.raises(InputError):
        checked_host(f"https://[{address}]/a" if ":" in address else f"https://{address}/a")


@pytest.mark.parametrize(
    "endpoint",
    [
        *(f"https://{host}/a" for host in ODD_HOSTS),
        *("", "https://", "http://push.example.org/a", f"{ENDPOINT}\n", f"{ENDPOINT} b"),
        pytest.param(ENDPOINT + "a" * 2048, id="long"),
    ],
)
def test_odd_forms_are_refused_with_no_lookup(endpoint):
    with pytest.raises(InputError):
        checked_addresses(endpoint, lambda host: pytest.fail("looked up"))

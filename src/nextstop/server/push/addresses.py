"""The rule for push addresses, which users supply: they may lead only to the public internet."""

import re
from collections.abc import Callable, Sequence
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from nextstop.core.errors import InputError

Address = IPv4Address | IPv6Address
Resolver = Callable[[str], Sequence[str]]

MAX_ENDPOINT_LENGTH = 2048
# Far stricter than a URL parser, so that no two parsers can disagree about the host.
ENDPOINT = re.compile(
    r"https://(?P<host>[A-Za-z0-9.-]+|\[[0-9A-Fa-f:.]+\])(:(?P<port>[1-9][0-9]{0,4}))?"
    r"(/[A-Za-z0-9._~!$&'()*+,;=:@/?%-]*)?"
)
# The last label starts with a letter: resolvers read 2130706433 and 0x7f.1 as addresses.
NAME = re.compile(r"([a-z0-9][a-z0-9-]{0,62}\.)+[a-z][a-z0-9-]{0,62}")
LOCAL_SUFFIXES = (".localhost", ".localdomain", ".local", ".internal", ".lan", ".home", ".arpa")
UNICAST_V6, NAT64 = ip_network("2000::/3"), ip_network("64:ff9b::/96")
# What some or all versions of Python call global.
NOT_PUBLIC = (
    ip_network("168.63.129.16/32"),  # Azure's host agent
    ip_network("192.0.0.0/24"),
    ip_network("192.88.99.0/24"),  # 6to4 relays
    ip_network("2001::/23"),  # with Teredo
    ip_network("2002::/16"),  # 6to4
    ip_network("3fff::/20"),
)


def is_public(address: Address) -> bool:
    if address in NAT64:  # how a server with only IPv6 reaches the rest
        return is_public(IPv4Address(address.packed[-4:]))
    if address.version == 6 and address not in UNICAST_V6:  # as are IPv4-mapped addresses
        return False
    special = address.is_multicast or any(address in network for network in NOT_PUBLIC)
    return address.is_global and not special


def checked_host(endpoint: str) -> str:
    """The endpoint's host, after all the checks that need no lookup."""
    parts = ENDPOINT.fullmatch(endpoint) if len(endpoint) <= MAX_ENDPOINT_LENGTH else None
    if parts is None or int(parts["port"] or 443) > 65_535:
        raise InputError("it must be a plain https address, with no credentials.", "endpoint")
    bracketed, host = parts["host"].startswith("["), parts["host"].strip("[]").lower()
    try:
        public = is_public(IPv6Address(host) if bracketed else IPv4Address(host))
    except ValueError:
        named = not bracketed and len(host) <= 253 and NAME.fullmatch(host) is not None
        public = named and not host.endswith(LOCAL_SUFFIXES)
    if not public:
        raise InputError("it must be on the public internet.", "endpoint")
    return host


def checked_addresses(
    endpoint: str, resolve: Resolver, allowed: Callable[[Address], bool] = is_public
) -> list[str]:
    """Where the endpoint leads. Connect to these and not to its name, which may change."""
    found = list(dict.fromkeys(resolve(checked_host(endpoint))))
    if not found or not all(allowed(ip_address(address)) for address in found):
        raise InputError("it must be on the public internet.", "endpoint")
    return found

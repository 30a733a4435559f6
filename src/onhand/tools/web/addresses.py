"""Decide whether an address is on the public internet."""

import socket
from collections.abc import Callable, Sequence
from contextlib import suppress
from ipaddress import IPv4Address, IPv6Address, ip_address, ip_network

from onhand.errors import ToolError

Resolver = Callable[[str], Sequence[str]]

_NAT64 = ip_network("64:ff9b::/96")
_GLOBAL_UNICAST = ip_network("2000::/3")
# Not public in effect, whatever `ipaddress` says: Azure's metadata service, protocol assignments, and tunnels.
_ALSO_REFUSED = [ip_network(it) for it in ("168.63.129.16", "192.0.0.0/24", "192.88.99.0/24", "2001::/23", "2002::/16")]


def system_resolver(name: str) -> list[str]:
    return [str(found[4][0]) for found in socket.getaddrinfo(name, None, type=socket.SOCK_STREAM)]


def is_public(address: IPv4Address | IPv6Address) -> bool:
    if address in _NAT64:
        return is_public(IPv4Address(int(address) & 0xFFFFFFFF))
    if isinstance(address, IPv6Address) and address not in _GLOBAL_UNICAST:
        return False
    return address.is_global and not address.is_multicast and not any(address in it for it in _ALSO_REFUSED)


def public_addresses(host: str, resolve: Resolver) -> list[str]:
    """The host's addresses, if every one of them is public."""
    name = host.lower().rstrip(".")
    found: Sequence[str] = [name] if ":" in name else []
    with suppress(OSError, ValueError):
        found = [socket.inet_ntoa(socket.inet_aton(name))]  # also 0x7f.1, 2130706433 and the like
    is_local = not found and ("." not in name or name.endswith((".localhost", ".local", ".internal", ".home.arpa")))
    try:
        found = found or ([] if is_local else resolve(host))
    except (OSError, UnicodeError):
        raise ToolError(f"Could not find {host}. The name may be wrong, or there may be no network.") from None
    if not found or not all(is_public(ip_address(it)) for it in found):
        raise ToolError(f"{host} is a local or private address, and only public pages can be read.")
    return list(dict.fromkeys(found))

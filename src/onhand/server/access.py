"""Who may use the server."""

import hmac
import ipaddress
import re
from collections.abc import Collection
from dataclasses import dataclass

from starlette.datastructures import Headers

from onhand.errors import OnhandError
from onhand.server.errors import ApiError

_ORIGIN = re.compile(r"[a-z][a-z0-9+.-]*://([a-z0-9._-]+|\[[0-9a-f:]+\])(:\d+)?")
_HOST = re.compile(r"[a-z0-9._-]+")


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def has_secret(given: str, secret: str) -> bool:
    return hmac.compare_digest(given.encode(), secret.encode())


@dataclass(frozen=True)
class Access:
    api_key: str | None = None
    is_public: bool = False
    """Whether the server is reachable under names that it cannot know. It then has a key."""
    origins: Collection[str] = ()
    """Other sites whose pages may use the API."""
    hosts: Collection[str] = ()
    """Other names under which the API may be reached."""

    def __post_init__(self) -> None:
        for origin in self.origins:
            if not _ORIGIN.fullmatch(origin):
                raise OnhandError(f"--allow-origin takes one exact origin, like http://localhost:3000, not {origin!r}.")
        for host in self.hosts:
            if not _HOST.fullmatch(host):
                raise OnhandError(f"--allow-host takes one exact name, like host.docker.internal, not {host!r}.")

    def check_site(self, headers: Headers, is_api: bool) -> None:
        # A page can reach loopback by pointing its own name at it, so the name must be one of ours.
        host = headers.get("host", "")
        name = host[1:].partition("]")[0] if host.startswith("[") else host.partition(":")[0]
        is_host_allowed = is_api and name.lower() in self.hosts
        if not (self.is_public or is_loopback(name) or is_host_allowed):
            message = (
                "This server answers only to localhost. Start it with --allow-host NAME to admit a name to its API."
            )
            raise ApiError(403, message, code="foreign_host")
        origin = headers.get("origin")
        is_origin_allowed = is_api and origin in self.origins
        if origin not in (None, f"http://{host}", f"https://{host}") and not is_origin_allowed:
            message = (
                "Pages from other sites may not use this server. Start it with --allow-origin to admit one to its API."
            )
            raise ApiError(403, message, code="foreign_origin")

    def check_key(self, headers: Headers) -> None:
        scheme, _, token = headers.get("authorization", "").partition(" ")
        given = [token if scheme.lower() == "bearer" else "", headers.get("x-api-key", "")]
        if self.api_key and not any(has_secret(key, self.api_key) for key in given):
            raise ApiError(401, "Send this server's API key as a Bearer token or in x-api-key.", code="invalid_api_key")

"""The settings that say whether a tool is on, and whether it is trusted."""

from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from onhand.tools.mcp.server import Server


@dataclass(frozen=True)
class Switch:
    """A yes or no, kept in the settings under `key`. Until it is set, the first of `fallbacks` that is set decides."""

    key: str
    default: bool
    fallbacks: tuple[str, ...] = ()

    def is_on(self, stored: Mapping[str, Any]) -> bool:
        for key in (self.key, *self.fallbacks):
            if key in stored:
                return bool(stored[key])
        return self.default


@dataclass(frozen=True)
class Switches:
    enabled: Switch
    trusted: Switch


def of_built_in(name: str, on_by_default: bool) -> Switches:
    return Switches(Switch(f"tool.{name}.enabled", on_by_default), Switch(f"tool.{name}.trusted", False))


def of_function(name: str, file: Path) -> Switches:
    """`file` is the resolved path of its tools file.

    A database from 0.1.0 has keys with the name alone. Those can turn a tool off, but cannot say which one was trusted.
    """
    stem = f"tool.file/{file}/{name}"
    return Switches(
        enabled=Switch(f"{stem}.enabled", True, (f"tool.file/{name}.enabled",)),
        trusted=Switch(f"{stem}.trusted", False),
    )


def of_mcp_tool(name: str, server: "Server", stored: Mapping[str, Any]) -> Switches:
    """Trust ends with any change to the server, but a tool that is off stays off in another folder or environment."""
    by_command_line = _mcp_stem(server.command_digest, name)
    trust_fallbacks = [_server_key(server.fingerprint)]

    # A database from 0.1.0 keeps trust by command line. It counts only if that identifies the server, and if it was
    # given to this tool alone: trust in a whole server may have been meant for a tool with the server's name.
    if server.is_identified_by_command_line and not stored.get(_server_key(server.command_digest)):
        trust_fallbacks.append(f"{by_command_line}.trusted")

    return Switches(
        enabled=Switch(f"{by_command_line}.enabled", True),
        trusted=Switch(mcp_trust_key(server.fingerprint, name), False, tuple(trust_fallbacks)),
    )


def mcp_trust_key(fingerprint: str, name: str) -> str:
    return f"{_mcp_stem(fingerprint, name)}.trusted"


def server_trust_keys(fingerprint: str, stored: Mapping[str, Any]) -> list[str]:
    """The key for a whole server, and those of its single tools, which would otherwise overrule it."""
    keys = [_server_key(fingerprint)]
    for key in stored:
        if key.startswith(_mcp_stem(fingerprint, "")):
            keys.append(key)
    return keys


def _mcp_stem(digest: str, name: str) -> str:
    return f"tool.mcp/{digest}/{name}"


def _server_key(digest: str) -> str:
    return f"server.{digest}.trusted"

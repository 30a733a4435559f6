"""Which MCP tools a name stands for, when the user gives it to be trusted."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

from onhand.errors import OnhandError
from onhand.tools.tool import Tool


@dataclass(frozen=True)
class Target:
    """One tool of an MCP server, or all of them."""

    server: str
    fingerprint: str
    tool: str | None
    """The tool's name on the server, or None for every tool."""

    def covers(self, tool: Tool) -> bool:
        origin = tool.origin
        if origin is None or (origin.server, origin.fingerprint) != (self.server, self.fingerprint):
            return False
        return self.tool is None or self.tool == origin.name


def find_target(name: str, tools: Iterable[Tool]) -> Target | None:
    """`server/tool` is one tool, and `server/` all of them. So is `server`, unless it has a tool of the same name."""
    by_server: dict[tuple[str, str], Target] = {}
    for tool in tools:
        origin = tool.origin
        if origin is None:
            continue
        server = (origin.server, origin.fingerprint)
        is_named_like_server = name == origin.server and name in (origin.name, tool.name)
        if is_named_like_server or name == f"{origin.server}/{origin.name}":
            by_server[server] = Target(*server, origin.name)
        elif name in (origin.server, f"{origin.server}/"):
            by_server.setdefault(server, Target(*server, None))
    if len(by_server) > 1:
        raise OnhandError(f"{name} could mean {len(by_server)} different MCP servers. Rename one of them.")
    return next(iter(by_server.values()), None)


def with_trust(tools: Sequence[Tool], names: Iterable[str]) -> tuple[list[Tool], list[str]]:
    """The tools, with no approval needed for those named, and what is wrong with the names that were unclear."""
    targets, problems = [], []
    for name in names:
        try:
            target = find_target(name, tools)
        except OnhandError as error:
            problems.append(f"{error} Until then, their tools need approval.")
            continue
        if target:
            targets.append(target)

    changed = []
    for tool in tools:
        if any(target.covers(tool) for target in targets):
            changed.append(without_approval(tool))
        else:
            changed.append(tool)
    return changed, problems


def without_approval(tool: Tool) -> Tool:
    """Trust lifts `confirm`, and never the check on what could leak."""
    return replace(tool, options=replace(tool.options, confirm=False))

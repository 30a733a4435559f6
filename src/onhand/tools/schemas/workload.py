"""Count what the validator would do with one value, before it is asked to.

In a recursive union the paths through a schema multiply with each level of the value, however plain the schema is.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

from onhand.tools.schemas.graph import Graph, Node

# The validator may go round a cycle of references this many times before it notices.
_TURNS_OF_A_CYCLE = 2

# Work is counted in characters copied, since each fault holds its part of the value.
_MOST_WORK = 20_000_000
_WORK_OF_A_CHECK = 200
_WORK_OF_BACKTRACKING = 200_000
_COPIED_INTO_FAULTS = ("enum", "const", "not", "required", "pattern")
_MAY_BACKTRACK = re.compile(r"\(\?<?[=!]|\\[1-9kbB]")


class _Check(NamedTuple):
    """A subschema applied to a part of the value."""

    node: Node
    value: Any
    times: int = 1
    path: tuple[Node, ...] = ()
    """The subschemas that led to it on the same part."""


def is_light_work(graph: Graph, value: Any) -> bool:
    """Whether the validator is sure to finish soon, even if it follows every path and finds a fault on each."""
    whole = _Check(graph.root, value)
    work = _work_of(whole)
    waiting = [whole]
    while waiting:
        for check in _checks_inside(waiting.pop()):
            work += check.times * _work_of(check)
            if work > _MOST_WORK:
                return False
            waiting.append(check)
    return True


def _checks_inside(check: _Check) -> Iterator[_Check]:
    node, value, times, path = check
    if path.count(node) >= _TURNS_OF_A_CYCLE:
        return
    times_in_all_passes = times * node.passes
    for inner in node.on_the_value:
        yield _Check(inner, value, times_in_all_passes, (*path, node))
    if isinstance(value, dict):
        for key, member in value.items():
            yield from (_Check(inner, member, times) for inner in node.on_member(key))
            yield from (_Check(inner, member, times_in_all_passes) for inner in node.on_any_member)
    elif isinstance(value, list | tuple):
        for index, item in enumerate(value):
            yield from (_Check(inner, item, times) for inner in node.on_item(index))
            yield from (_Check(inner, item, times_in_all_passes) for inner in node.on_any_item)


def _work_of(check: _Check) -> int:
    keywords = check.node.keywords
    copied = [keywords.get(keyword) for keyword in _COPIED_INTO_FAULTS]
    work = _WORK_OF_A_CHECK + len(json.dumps([check.value, copied], default=str))
    for pattern in [keywords.get("pattern"), *keywords.get("patternProperties", ())]:
        if isinstance(pattern, str) and _MAY_BACKTRACK.search(pattern):
            work += _WORK_OF_BACKTRACKING
    return work

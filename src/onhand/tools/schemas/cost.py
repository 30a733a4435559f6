"""Measure a schema before the validator is given it.

The validator is native code that cannot be interrupted, and no other thread runs while it does. Its work can be
exponential in the size of a schema, so it is only ever given work that has been counted here first.
"""

import json
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

from onhand.formats.patterns import written_out_size
from onhand.tools.schemas.graph import Graph, Node

LARGEST_SCHEMA = 1_000_000
DEEPEST_SCHEMA = 100
LARGEST_PATTERNS = 1_000_000
LARGEST_EXPANSION = 50_000
DEEPEST_EXPANSION = 250

# A cycle of references is walked afresh from each way into it, so the steps of all the walks are limited too.
_MOST_EXPANSION_STEPS = 10 * LARGEST_EXPANSION


def bounded_source(schema: Any) -> str:
    """The schema as JSON text. Raises `ValueError` if it is too large or too deep."""
    too_large = ValueError(f"it is larger than {LARGEST_SCHEMA:,} characters")
    # Python objects may be shared many times over, so they are counted before they are written out.
    characters = 0
    for value, depth in _parts(schema):
        characters += len(value) + 1 if isinstance(value, str) else 1
        if characters > LARGEST_SCHEMA:
            raise too_large
        if depth > DEEPEST_SCHEMA:
            raise ValueError(f"it is nested more than {DEEPEST_SCHEMA} deep")
    source = json.dumps(schema, allow_nan=False)
    if len(source) > LARGEST_SCHEMA:
        raise too_large
    return source


def size_of_patterns(schema: Any) -> int:
    """The size of all its different patterns, with their repeats written out."""
    patterns: set[str] = set()
    for value, _ in _parts(schema):
        if not isinstance(value, dict):
            continue
        if isinstance(value.get("pattern"), str):
            patterns.add(value["pattern"])
        if isinstance(value.get("patternProperties"), dict):
            patterns.update(value["patternProperties"])
    return sum(written_out_size(pattern) for pattern in patterns)


def _parts(whole: Any) -> Iterator[tuple[Any, int]]:
    """Every value in a JSON value, with the number of arrays and objects around it."""
    waiting = [(whole, 0)]
    while waiting:
        value, depth = waiting.pop()
        yield value, depth
        if isinstance(value, dict):
            waiting.extend((member, depth + 1) for member in value.values())
        elif isinstance(value, list | tuple):
            waiting.extend((item, depth + 1) for item in value)


def check_expansion(graph: Graph) -> None:
    """Raises `ValueError` if too many subschemas would apply to one value, were the references written out.

    Properties and items apply to other values, so a schema may share and recurse through those without limit.
    """
    expander = _Expander()
    for node in graph.nodes:
        expander.expand(node)


@dataclass
class _Expansion:
    subschemas: int = 1
    depth: int = 0
    has_cycle: bool = False


class _Expander:
    def __init__(self) -> None:
        self._known: dict[Node, _Expansion] = {}
        self._path: set[Node] = set()
        self._steps = 0

    def expand(self, node: Node) -> _Expansion:
        self._steps += 1
        if node in self._known:
            return self._known[node]
        if node in self._path:
            return _Expansion(has_cycle=True)  # the validator, too, stops where a cycle closes
        self._check_depth(len(self._path))

        expansion = _Expansion()
        self._path.add(node)
        for inner_node in node.on_the_value:
            inner = self.expand(inner_node)
            expansion.subschemas += node.passes * inner.subschemas
            expansion.depth = max(expansion.depth, inner.depth + 1)
            expansion.has_cycle |= inner.has_cycle
            if expansion.subschemas > LARGEST_EXPANSION or self._steps > _MOST_EXPANSION_STEPS:
                raise ValueError(
                    "with its references written out, more subschemas would apply to one value "
                    f"than the limit of {LARGEST_EXPANSION:,}"
                )
        self._path.remove(node)
        self._check_depth(expansion.depth)

        # Where a cycle closes depends on the path that led into it.
        if not expansion.has_cycle:
            self._known[node] = expansion
        return expansion

    def _check_depth(self, depth: int) -> None:
        if depth > DEEPEST_EXPANSION:
            raise ValueError(f"its references and unions lead deeper than the limit of {DEEPEST_EXPANSION}")

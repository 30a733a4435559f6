"""A schema as a graph, with its references followed by the validator's own resolver."""

from __future__ import annotations

import json
from dataclasses import dataclass, field
from typing import Any, NoReturn

import jsonschema_rs

from onhand.messages import Schema
from onhand.tools.schemas.keywords import ON_ANY_ITEM, ON_ANY_MEMBER, ON_THE_VALUE, inner_schemas

MOST_SUBSCHEMAS = 100_000
MOST_REFERRED_CHARACTERS = 10_000_000

_ROOT_URI = "json-schema:///"  # what the validator calls a schema that has no $id


@dataclass(eq=False)
class Node:
    """A subschema, with the subschemas that it applies to a value and to that value's parts."""

    keywords: Schema = field(default_factory=dict)
    on_the_value: list[Node] = field(default_factory=list)
    on_listed_members: dict[str, Node] = field(default_factory=dict)
    on_unlisted_members: list[Node] = field(default_factory=list)
    on_any_member: list[Node] = field(default_factory=list)
    on_leading_items: list[Node] = field(default_factory=list)
    on_later_items: list[Node] = field(default_factory=list)
    on_any_item: list[Node] = field(default_factory=list)

    @property
    def passes(self) -> int:
        """An `unevaluated` keyword has the validator go through inner schemas again, to learn what they covered."""
        if "unevaluatedProperties" in self.keywords or "unevaluatedItems" in self.keywords:
            return 2
        return 1

    def on_member(self, key: str) -> list[Node]:
        """Besides those in `on_any_member`."""
        if key in self.on_listed_members:
            return [self.on_listed_members[key]]
        return self.on_unlisted_members

    def on_item(self, index: int) -> list[Node]:
        """Besides those in `on_any_item`."""
        if index < len(self.on_leading_items):
            return [self.on_leading_items[index]]
        return self.on_later_items


@dataclass(frozen=True)
class _Unread:
    """A node whose inner schemas have no nodes yet."""

    node: Node
    resolver: jsonschema_rs.Resolver
    draft: int


class Graph:
    """Raises `ValueError` or `ReferencingError` if a reference leads nowhere, or if there is too much to follow."""

    def __init__(self, schema: Schema) -> None:
        self.nodes: list[Node] = []
        self._unread: list[_Unread] = []
        self._targets: dict[tuple[str, ...], Node] = {}
        self._referred_characters = 0
        source = json.dumps(schema)
        self._is_dynamic = '"$dynamicAnchor"' in source or '"$recursiveAnchor"' in source

        registry = jsonschema_rs.Registry([(_ROOT_URI, schema)], retriever=_refuse_to_fetch)
        resolver = registry.resolver(_ROOT_URI)
        self.root = self._inner(schema, resolver, resolver.lookup("#").draft)
        while self._unread:
            self._read(self._unread.pop())

    def _add(self, schema: Any, resolver: jsonschema_rs.Resolver, draft: int) -> Node:
        if len(self.nodes) >= MOST_SUBSCHEMAS:
            raise ValueError(f"it has more subschemas than the limit of {MOST_SUBSCHEMAS:,}")
        node = Node()
        self.nodes.append(node)
        if isinstance(schema, dict):
            node.keywords = schema
            self._unread.append(_Unread(node, resolver, draft))
        return node

    def _inner(self, schema: Any, resolver: jsonschema_rs.Resolver, draft: int) -> Node:
        """A schema that has an identifier is the base of the references inside it."""
        identifier = _identifier(schema, draft)
        if identifier is None:
            return self._add(schema, resolver, draft)
        resource = self._counted(resolver.lookup(identifier))
        return self._add(schema, resource.resolver, resource.draft)

    def _read(self, unread: _Unread) -> None:
        node = unread.node
        schema = node.keywords

        def nodes_under(*keywords: str) -> list[Node]:
            return [self._inner(inner, unread.resolver, unread.draft) for inner in inner_schemas(schema, *keywords)]

        node.on_the_value = nodes_under(*ON_THE_VALUE)
        for keyword in ("$ref", "$dynamicRef", "$recursiveRef"):
            if isinstance(schema.get(keyword), str):
                node.on_the_value.append(self._target(keyword, schema[keyword], unread.resolver))

        if isinstance(schema.get("properties"), dict):
            node.on_listed_members = dict(zip(schema["properties"], nodes_under("properties"), strict=True))
        node.on_unlisted_members = nodes_under("additionalProperties")
        node.on_any_member = nodes_under(*ON_ANY_MEMBER)

        node.on_any_item = nodes_under(*ON_ANY_ITEM)
        if isinstance(schema.get("items"), list):
            node.on_leading_items = nodes_under("items")
            node.on_later_items = nodes_under("additionalItems")
        elif unread.draft == jsonschema_rs.Draft202012:
            node.on_leading_items = nodes_under("prefixItems")
            node.on_later_items = nodes_under("items")
        else:
            node.on_later_items = nodes_under("items")

    def _target(self, keyword: str, reference: str, resolver: jsonschema_rs.Resolver) -> Node:
        key: tuple[str, ...] = (keyword, reference, resolver.base_uri)
        if self._is_dynamic:
            # Where a dynamic reference leads depends on the resources that were entered on the way to it.
            key += tuple(dict.fromkeys(reversed(resolver.dynamic_scope)))
        if key not in self._targets:
            target = self._resolve(keyword, reference, resolver)
            self._targets[key] = self._add(target.contents, target.resolver, target.draft)
        return self._targets[key]

    def _resolve(self, keyword: str, reference: str, resolver: jsonschema_rs.Resolver) -> jsonschema_rs.Resolved:
        if keyword == "$dynamicRef":
            return self._counted(resolver.lookup_dynamic_ref(reference))
        target = self._counted(resolver.lookup(reference))
        if keyword == "$recursiveRef" and _is_recursive_anchor(target):
            for uri in resolver.dynamic_scope:
                outer = self._counted(resolver.lookup(uri))
                if not _is_recursive_anchor(outer):
                    break
                target = outer
        return target

    def _counted(self, resolved: jsonschema_rs.Resolved) -> jsonschema_rs.Resolved:
        """Each look-up copies what it finds, so the copies are limited."""
        self._referred_characters += len(json.dumps(resolved.contents))
        if self._referred_characters > MOST_REFERRED_CHARACTERS:
            raise ValueError(f"its references lead to more characters than the limit of {MOST_REFERRED_CHARACTERS:,}")
        return resolved


def _identifier(schema: Any, draft: int) -> str | None:
    if not isinstance(schema, dict):
        return None
    if "$ref" in schema and draft <= jsonschema_rs.Draft7:
        return None  # these drafts ignore whatever stands beside a reference
    identifier = schema.get("id" if draft == jsonschema_rs.Draft4 else "$id")
    if not isinstance(identifier, str):
        return None
    without_anchor = identifier.partition("#")[0]
    return without_anchor or None


def _is_recursive_anchor(resolved: jsonschema_rs.Resolved) -> bool:
    contents = resolved.contents
    return isinstance(contents, dict) and contents.get("$recursiveAnchor") is True


def _refuse_to_fetch(uri: str) -> NoReturn:
    raise LookupError("nothing outside the schema is ever fetched")

"""What speaks for or against a token in a call, judging by the request. Each cue is from 0 to 1."""

import json
import re
from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache
from itertools import takewhile, zip_longest

from onhand.messages import Message, Schema, ToolDefinition
from onhand.models.review.grounding import Evidence, folded
from onhand.models.review.mentions import Mentions, Used
from onhand.models.review.unfinished import Group, Unfinished, Value, plain, read
from onhand.models.words import stem, stems_in, words_in

Cues = Iterator[tuple[str, float]]

_MOST_OPTIONS = 64
_SEVERAL_PARTS = re.compile(r"\b(and|then|also|after|second|next|both|each)\b", re.IGNORECASE)
_PLACE_WITH_REGION = re.compile(r"[a-z], (State|Country|[A-Z]{2})\b")


class Reply:
    """The calls since the user last spoke. The last is the one being written."""

    def __init__(self, messages: Sequence[Message], tools: Sequence[ToolDefinition], evidence: Evidence) -> None:
        self._tools, self._evidence = {tool.name: tool for tool in tools}, evidence
        turn = takewhile(lambda it: it.role != "user", reversed(messages))
        made = [{"name": it.name, "arguments": it.arguments} for message in turn for it in message.tool_calls]
        self._earlier = [json.dumps(it, ensure_ascii=False, default=str)[:2000] for it in made[:16]]
        self._text: bytes | None = None
        self._read = lru_cache(256)(lambda text: read(text, self._tools))

    def add(self, piece: bytes, opens_call: bool) -> None:
        if opens_call:
            self._earlier += [] if self._text is None else [self._text[:2000].decode(errors="ignore")]
            self._text = b""
        elif self._text is not None:
            self._text += piece

    @property
    def length(self) -> int | None:
        """Of the last call, in bytes."""
        return None if self._text is None else len(self._text)

    def cues(self, piece: bytes | None) -> dict[str, float]:
        """For going on with `piece`, or with None for ending the reply. Only differences between pieces matter."""
        text, earlier = self._text or b"", list(map(self._read, self._earlier[-16:]))
        before = self._read(text.decode(errors="ignore"))
        if piece is None:
            return dict(self._of_ending(Used(it for call in (*earlier, before) for it in call.values)))
        call = self._read((text + piece).decode(errors="ignore"))
        if not before.named:
            return dict(self._of_name(call, earlier))
        totals: dict[str, float] = {}
        for cue, strength in self._of_arguments(before, call, [it for other in earlier for it in other.values]):
            totals[cue] = totals.get(cue, 0) + strength
        return totals

    @cached_property
    def _mentions(self) -> Mentions:
        return Mentions(self._evidence.request)

    @cached_property
    def _wished(self) -> set[str]:
        return self._evidence.topic - self._mentions.refused

    @cached_property
    def _tools_with_stem(self) -> Counter[str]:
        return Counter(it for tool in self._tools.values() for it in _stems_of(tool.name, tool.description))

    def _of_ending(self, used: Used) -> Cues:
        yield "ends", 1
        yield "ends a request in parts", bool(_SEVERAL_PARTS.search(self._evidence.request))
        yield "ends with a number unused", bool(self._mentions.unused_numbers(used))
        yield "ends with words unread", min(self._mentions.words_after(used), 20) / 20

    def _of_name(self, call: Unfinished, earlier: list[Unfinished]) -> Cues:
        names = [it for it in self._tools if it == call.name or (not call.named and it.startswith(call.name))]
        topic, called = self._evidence.topic, {it.name for it in earlier}
        named = (" ".join(word for word in words_in(it) if word != "get") for it in names[:_MOST_OPTIONS])
        yield "tool is named", max((self._mentions.share(it, topic) for it in named), default=0)
        shared = (topic & _stems_of(it, self._tools[it].description) for it in names)
        own = (sum(self._tools_with_stem[it] == 1 for it in stems) for stems in shared)
        yield "tool alone fits", min(max(own, default=0), 3) / 3
        yield "tool is new", bool(called and set(names) - called)

    def _of_arguments(self, before: Unfinished, call: Unfinished, earlier: list[Value]) -> Cues:
        here, everywhere = Used(before.values), Used([*earlier, *before.values])

        def asked_for(group: Group, keys: list[str]) -> set[str]:
            root, properties = self._tools[call.name].schema, group.schema["properties"] if keys else {}
            left = self._evidence.topic - here.stems - stems_in(call.name)
            slots = ((key, plain(properties[key], root)) for key in keys[:_MOST_OPTIONS])
            return {it for key, schema in slots for it in self._signs(key, schema, left, here, everywhere)}

        for old, group in zip_longest(before.groups, call.groups):
            if not group or not group.is_object or (old and old.closed):
                continue
            listed, required = group.schema.get("properties", {}), group.schema.get("required", ())
            unset = [key for key in listed if key not in group.keys]
            begun = [key for key in group.keys[len(old.keys) if old else 0 :] if key in listed]
            if not group.closed and (group.next_key is not None or not group.keys):
                begun = [key for key in unset if key.startswith(group.next_key or "")]
            if begun and not any(key in required for key in begun):
                yield "option is not asked for", not asked_for(group, begun)
            if group.closed:
                yield from ((f"leaves out {it}", 1) for it in asked_for(group, unset))
        for index in range(max(len(before.values) - 1, 0), len(call.values)):
            yield from self._of_value(call.values[index], Used([*earlier, *call.values[:index]]))

    def _signs(self, key: str, schema: Schema, left: set[str], here: Used, everywhere: Used) -> Iterator[str]:
        """The kinds of thing that the request has for a key."""
        mentions = self._mentions
        if schema.get("type") == "array" and isinstance(schema.get("items"), dict):
            schema = schema | schema["items"]
        kind, choices = schema.get("type"), schema.get("enum") or re.findall(r"'([^']{2,30})'", _described(schema))
        if any(mentions.share(str(it), left) == 1 and it != schema.get("default") for it in choices[:_MOST_OPTIONS]):
            yield "a choice"
        if kind == "boolean" and mentions.share(key, self._evidence.topic):
            yield "a switch"
        elif kind in ("integer", "number") and mentions.any_beside(mentions.unused_numbers(everywhere), here):
            yield "a number"
        elif kind == "string" and "enum" not in schema and mentions.any_beside(mentions.unused_names(everywhere), here):
            yield "a name"

    def _of_value(self, value: Value, used: Used) -> Cues:
        if value.is_string and "enum" in value.schema:
            choices = (str(it) for it in value.schema["enum"][:_MOST_OPTIONS])
            meant = (it for it in choices if it == value.text or (not value.whole and it.startswith(value.text)))
            fresh = self._wished - used.stems
            yield "choice is mentioned", max((self._mentions.share(it, fresh) for it in meant), default=0)
        elif value.is_string:
            yield from self._of_text(value)
        elif value.text[0] == "t":
            yield "switch is mentioned", self._mentions.share(value.key, self._wished)
        elif value.text[0] in "-0123456789":
            numbers = self._mentions.numbers
            meant_ones = [it.readings for it in numbers if any(_may_be(value, number) for number in it.readings)]
            yield "number is known", any(_may_be(value, it) for it in self._evidence.numbers)
            yield "number is unused", any(not it & used.numbers for it in meant_ones)
            yield "number loses its magnitude", not meant_ones and any(_may_be(value, it.digits) for it in numbers)

    def _of_text(self, value: Value) -> Cues:
        evidence, described = self._evidence, _described(value.schema)
        if not value.text.strip():
            yield "text is empty" if value.whole else "text is copied", 1
            return
        head = value.text.partition(",")[0]  # the region after a place is seldom in the request
        yield "text is copied", head in evidence.text
        words = re.findall(r"[^\W_]+", folded(head))
        if words and not value.whole and folded(value.text).endswith(words[-1]):
            words = words[:-1] if re.search(rf"(?<![^\W_]){words[-1]}", evidence.folded) else words
        strange = (it for it in words if it not in evidence.words and stem(it) not in evidence.topic)
        yield "text has a strange word", any(it not in folded(described) for it in strange)
        yield "text has half an escape", "\\" in value.text
        yield "text drops a bracket", head[:1].isdigit() and f"({head}" in evidence.request
        yield (
            "place lacks its region",
            value.whole and head == value.text and bool(_PLACE_WITH_REGION.search(described)),
        )


@lru_cache(4096)
def _stems_of(name: str, description: str) -> frozenset[str]:
    return frozenset(stems_in(f"{name} {description}"))


def _described(schema: Schema) -> str:
    return str(schema.get("description", ""))[:1000]


def _may_be(value: Value, number: float) -> bool:
    text, spelled = value.text.lstrip("-"), f"{number:.9f}".rstrip("0")
    if value.whole:
        return (text.rstrip("0") if "." in text else f"{text}.") == spelled
    # Digits come three to a token, so after fewer there will be no more.
    return f"{spelled}0".startswith(text if "." in text or len(text) % 3 == 0 else f"{text}.")

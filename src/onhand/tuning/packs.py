"""Lessons as tokens. Those that share their tools are packed into a tree, so that a common start is evaluated once."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from random import Random

from onhand.engine.prefixes import common_prefix
from onhand.guards import prepared
from onhand.messages import ToolDefinition
from onhand.models.base import Request
from onhand.models.history import size
from onhand.models.local import LocalModel
from onhand.models.prompting import Prompt
from onhand.retrieval.catalog import MOST_SHOWN
from onhand.tuning.lessons import Lesson

ROOT = -1
_PROSE_WEIGHT = 0.3
"""An answer may be worded in many ways, so its words count for less than a call's, or than the choice to answer."""
_OPENING_WEIGHT = 2.0
_CHARACTERS_IN_A_TOKEN = 2.5
"""Of a message, with what a template puts around it."""


@dataclass
class Pack:
    """What one step of training reads."""

    prefix: list[int]
    """The system text and tools, which are read without gradients."""
    tokens: list[int] = field(default_factory=list)
    parents: list[int] = field(default_factory=list)
    """For each token, the place of the one before it, or `ROOT` if it follows the prefix."""
    targets: list[tuple[int, int, float]] = field(default_factory=list)
    """A token's place, the token that should follow it, and how much that counts."""

    @property
    def work(self) -> int:
        """In proportion to the time that it takes. A token with gradients costs about three without."""
        return len(self.prefix) + 3 * len(self.tokens)


@dataclass(frozen=True)
class _Example:
    prompt: Prompt
    reply: list[int]
    is_prose: bool


def packs_of(model: LocalModel, lessons: Iterable[Lesson], tokens_each: int, chance: Random) -> list[Pack]:
    """In a random order, and each with its tools in an order of its own."""
    packs = []
    for group in _groups(lessons, tokens_each, chance):
        tools = chance.sample(group[0].tools, len(group[0].tools))
        examples = [example for lesson in group for example in _examples(model, lesson, tools)]
        if examples:
            packs.append(_pack(examples))
    chance.shuffle(packs)
    return packs


def _groups(lessons: Iterable[Lesson], tokens_each: int, chance: Random) -> Iterator[list[Lesson]]:
    alike: dict[str, list[Lesson]] = defaultdict(list)
    for lesson in lessons:
        if len(lesson.tools) > MOST_SHOWN:  # each has a shortlist of its own, so they share nothing
            yield [lesson]
            continue
        system = [message.content for message in lesson.messages if message.role == "system"]
        alike[json.dumps([system, [tool.to_dict() for tool in lesson.tools]])].append(lesson)
    for members in alike.values():
        chance.shuffle(members)
        characters = sum(size(message) for lesson in members for message in lesson.messages if message.role != "system")
        count = round(characters / _CHARACTERS_IN_A_TOKEN / tokens_each)
        count = min(max(count, 1), len(members))
        for start in range(count):
            yield members[start::count]


def _examples(model: LocalModel, lesson: Lesson, tools: Sequence[ToolDefinition]) -> Iterator[_Example]:
    for place, reply in enumerate(lesson.messages):
        if reply.role != "assistant" or place in lesson.untaught:
            continue
        request = prepared(model, Request(lesson.messages[:place], tools, now=lesson.now))
        prompt, tokens = model.tokens_of(request, reply)
        if lesson.is_cut_off and place == len(lesson.messages) - 1:
            tokens.pop()
        yield _Example(prompt, tokens, is_prose=not reply.tool_calls)


def _pack(examples: list[_Example]) -> Pack:
    first = examples[0].prompt
    shared = min(common_prefix(first.tokens, example.prompt.tokens) for example in examples)
    pack = Pack(first.tokens[: min(shared, first.shared())])
    places: dict[tuple[int, int], int] = {}

    def place_of(parent: int, token: int) -> int:
        if (parent, token) not in places:
            places[parent, token] = len(pack.tokens)
            pack.tokens.append(token)
            pack.parents.append(parent)
        return places[parent, token]

    for example in examples:
        *context, previous = example.prompt.tokens[len(pack.prefix) :]
        place = ROOT
        for token in context:
            place = place_of(place, token)
        weight = _OPENING_WEIGHT
        for token in example.reply:
            place = place_of(place, previous)
            pack.targets.append((place, token, weight))
            previous = token
            weight = _PROSE_WEIGHT if example.is_prose else 1.0
    return pack

"""The grammar of a whole reply: reasoning, then free prose, then calls that meet their schemas."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import astuple, dataclass
from typing import Literal

from onhand.formats.families import Family, Reasoning
from onhand.formats.rules import ANYTHING, Rules, either, escape, quote, without
from onhand.formats.syntax.value_grammar import ValueGrammar
from onhand.formats.syntax.values import Notation
from onhand.messages import Schema, ToolCall, ToolDefinition

Thought = Literal["optional", "open", "over"]
"""Where the prompt leaves the model: free to reason, inside its reasoning, or past it."""

_SPACE = r"\s{1,4}"


@dataclass(frozen=True)
class ReplyGrammar:
    family: Family
    reasoning: Reasoning | None
    markers: Mapping[str, int]
    ends: Collection[int]

    def build(
        self,
        tools: Sequence[ToolDefinition],
        *,
        required: bool = False,
        parallel: bool = True,
        thought: Thought = "optional",
        answer_schema: Schema | None = None,
    ) -> str:
        """With no `tools`, a call cannot be opened at all. With an `answer_schema`, JSON takes the place of prose.

        A call that has no markers passes for prose here, since it begins like JSON. `BareCallWatch` finds it.
        """
        rules = Rules(self.markers)
        # Each way to write calls, as the first piece of its trigger and an expression for the rest.
        calls = {}
        for layout in self.family.layouts if tools else ():
            first = rules.split(layout.trigger)[0]
            calls[layout] = (first, layout.grammar(rules, tools, parallel, len(first)))

        def answer(spaced: bool) -> str:
            direct = {it: f"{self._opening(rules, first, spaced)} {rest}" for it, (first, rest) in calls.items()}
            if required:
                return either(direct.values())
            if answer_schema is not None:
                data = ValueGrammar(rules, Notation(indented=True), answer_schema).value(answer_schema) or '"null"'
                space = f"/{_SPACE}/?" if spaced else ""
                return either([f"{space} {rules.literal(self.family.answer_opener)} {data}", *direct.values()])
            if self.family.answer_opener:
                prose = f"{rules.literal(self.family.answer_opener)} {self._prose(rules, [])}"
                return either([prose, *direct.values()])
            return self._prose(rules, [call for layout, call in calls.items() if not layout.bare])

        if not self.reasoning or thought == "over":
            return rules.grammar(answer(False))
        closer, then = self.reasoning.closer, self.reasoning.then
        rest_of_thought = f"{self._up_to(rules, closer, _marker_ids(rules, [closer]))} {rules.literal(then)}"
        if thought == "open":
            return rules.grammar(f"{rest_of_thought} {answer(not then)}")
        first, *rest = rules.split(self.reasoning.opener)
        opener = f"{self._opening(rules, first, True)} {rules.literal(''.join(rest))}"
        return rules.grammar(f"{opener} {rest_of_thought} {answer(not then)} | {answer(False)}")

    def own_markers(self) -> set[int]:
        """The marker tokens that mean something in this format."""
        family = self.family
        texts = [*self._structure(), family.answer_opener, *family.silent]
        return _marker_ids(Rules(self.markers), texts)

    def _structure(self) -> list[str]:
        """The texts that make up calls and frame reasoning."""
        samples = [ToolCall("", "", {"a": ""})] * 2
        texts = [text for layout in self.family.layouts for text in (*layout.texts, layout.write(samples))]
        return texts + (list(astuple(self.reasoning)) if self.reasoning else [])

    def _opening(self, rules: Rules, first: str, spaced: bool) -> str:
        if not spaced:
            return rules.literal(first)
        if first in self.markers:
            return f"/{_SPACE}/? {rules.literal(first)}"
        # One lexeme: the lexer is greedy, and would otherwise carry on with prose past the space.
        return f"/({_SPACE})?{escape(first)}/"

    def _free_markers(self, banned: set[int]) -> str | None:
        ids = sorted(set(self.markers.values()) - banned - set(self.ends))
        starts = [id for index, id in enumerate(ids) if not index or ids[index - 1] != id - 1]
        lasts = [id for index, id in enumerate(ids) if ids[index + 1 : index + 2] != [id + 1]]
        return f"<[{','.join(f'{a}-{b}' for a, b in zip(starts, lasts, strict=True))}]>" if ids else None

    def _up_to(self, rules: Rules, end: str, banned: set[int]) -> str:
        """Any text and markers, then `end`."""
        free = self._free_markers(banned)
        text = rules.terminal(f"/(?s:.+)/{'' if end in self.markers else without(end)}")
        last = f"{text}? {rules.literal(end)}" if end in self.markers else self._through(rules, f"/{ANYTHING}/", end)
        return f"({text}? {free})* {last}" if free else last

    def _through(self, rules: Rules, text: str, end: str) -> str:
        return rules.rule(rules.terminal(f"({text}) {quote(end)}"), "[lazy]")

    def _prose(self, rules: Rules, calls: list[tuple[str, str]]) -> str:
        """Prose, which may lead into one of `calls`: the first piece of a trigger, and what follows it."""
        first_only = [self.reasoning.opener] if self.reasoning else []
        limits = ""
        if not self.family.answer_opener:
            anywhere = [rules.split(layout.trigger)[0] for layout in self.family.layouts if not layout.bare]
            limits = "".join(without(it) for it in dict.fromkeys(anywhere) if it not in self.markers)
            plain = [it for it in first_only if rules.split(it)[0] not in self.markers]
            limits += "".join(rf" & ~/\s*{escape(it)}{ANYTHING}/" for it in plain)
        text = rules.terminal(f"/(?s:.+)/{limits}")
        endings = [f"{text}?"]
        for first, rest in calls:
            if first in self.markers:
                endings.append(f"{text}? {rules.literal(first)} {rest}")
            else:
                endings.append(f"{self._through(rules, f'{text}?', first)} {rest}")
        free = self._free_markers(_marker_ids(rules, self._structure()))
        return f"({text}? {free})* {either(endings)}" if free else either(endings)


def _marker_ids(rules: Rules, texts: Iterable[str]) -> set[int]:
    return {rules.markers[it] for text in texts for it in rules.split(text) if it in rules.markers}

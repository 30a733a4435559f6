"""One reply of a local model: its grammar, its budgets and its events."""

import json
import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cache, lru_cache
from typing import Literal

from onhand.engine.cache import PrefixCache
from onhand.engine.constraint import Constraint, GrammarError, Grammars
from onhand.engine.decode import Decoding
from onhand.engine.llama import Interrupt, Interrupted
from onhand.engine.sampling import Sampler
from onhand.engine.vocabulary import BREAK, Transcriber, Vocabulary
from onhand.errors import ModelError
from onhand.events import CallReady, CallStarted, Notice, ParseEvent, ReplyEnd, ReplyEvent
from onhand.formats.detect import Traits
from onhand.formats.grammar import ReplyGrammar, Thought
from onhand.formats.parser import Forms, Parser
from onhand.messages import ToolDefinition, Usage
from onhand.models.base import Request
from onhand.models.prompting import Prompt, map_strings

_log = logging.getLogger("onhand")


class Replier:
    """Writes replies in one family's format."""

    def __init__(self, vocabulary: Vocabulary, traits: Traits, kv_cache: PrefixCache, forcing: bool) -> None:
        self._vocabulary, self._traits, self._cache, self._forcing = vocabulary, traits, kv_cache, forcing
        family, reasoning, markers = traits.family, traits.reasoning, vocabulary.markers
        self._ends = vocabulary.ends | {markers[stop] for stop in family.stops if stop in markers}
        if not self._ends:
            raise ModelError("This model's vocabulary has no end token, so its replies would never finish.")
        self._grammar = ReplyGrammar(family, reasoning, markers, self._ends)
        self._grammars = Grammars(vocabulary, self._ends)
        self._forms = Forms([family], [reasoning] if reasoning else [])
        self._meaningful = self._grammar.own_markers()
        self._openers = frozenset(vocabulary.encode_more(layout.trigger)[0] for layout in family.layouts)
        self._source = lru_cache(32)(self._build)

    def _build(self, tools_json: str, required: bool, parallel: bool, thought: Thought) -> str:
        tools = [ToolDefinition.from_dict(tool) for tool in json.loads(tools_json)]

        @cache
        def compiled(*indexes: int) -> str | None:
            offered = [tools[index] for index in indexes]
            source = self._grammar.build(offered, required=required, parallel=parallel, thought=thought)
            try:
                self._grammars.start(source)
            except GrammarError as error:
                _log.info("No grammar for %s: %s", [tool.name for tool in offered], error)
                return None
            return source

        everything = range(len(tools))
        if source := compiled(*everything):
            return source
        # Hold the tools at fault, or failing that all of them, to no more than an object. Validation does the rest.
        for faulty in ([index for index in everything if not compiled(index)], everything):
            for index in faulty:
                tools[index] = replace(tools[index], parameters={"type": "object"})
            if source := compiled.__wrapped__(*everything):
                return source
        raise ModelError("These tools are too many to hold a reply to. Offer fewer.")

    def _constraint(self, request: Request, prompt: Prompt, tools: Sequence[ToolDefinition]) -> Constraint:
        tools_json = json.dumps([tool.to_dict() for tool in tools])
        parallel = request.parallel_tool_calls and not isinstance(request.tool_choice, ToolDefinition)
        return self._grammars.start(self._source(tools_json, request.call_required, parallel, prompt.thought))

    def reply(self, request: Request, prompt: Prompt, interrupt: Interrupt) -> Iterator[ReplyEvent]:
        tools, reasoning = request.callable_tools, self._traits.reasoning
        parser = Parser(self._forms, tools, constrained=True, reasoning=reasoning if prompt.thought == "open" else None)
        transcriber = Transcriber(self._vocabulary, self._meaningful)
        sampler = Sampler(0, request.top_k, request.top_p, request.min_p, request.seed)
        constraint = self._constraint(request, prompt, tools)
        decoding = Decoding(
            self._cache,
            prompt.tokens,
            constraint,
            sampler,
            self._ends,
            interrupt,
            prompt.checkpoints,
            self._forcing,
        )
        spoken = thought = in_this_call = 0
        called = heard = False
        finish: Literal["stop", "length", "cancelled"] = "stop"

        def tune() -> None:
            calling = parser.in_call or called or (request.call_required and not parser.in_reasoning)
            sampler.temperature = request.call_temperature if calling else request.temperature
            # Whether to call is part of the call, so it is not left to the temperature of prose.
            decides = tools and not request.call_temperature and not parser.in_reasoning
            sampler.decisive = (
                (self._openers & self._meaningful if heard else self._openers) if decides else frozenset()
            )

        tune()
        if request.lead and prompt.thought == "over":
            decoding.insert(self._vocabulary.encode_text(request.lead))
        try:
            for token in decoding:
                was_reasoning = parser.in_reasoning
                for event in parser.feed(transcriber.add(token)):
                    called |= isinstance(event, CallReady)
                    heard |= not was_reasoning
                    yield _unguarded(event)
                if was_reasoning or parser.in_reasoning:
                    thought += 1
                else:
                    spoken += 1
                in_this_call = in_this_call + 1 if parser.in_call else 0
                if parser.in_reasoning:
                    if reasoning and _spent(thought, request.max_reasoning_tokens):
                        decoding.insert(self._vocabulary.encode_more(reasoning.closer))
                elif parser.in_call:
                    if _spent(in_this_call, request.max_call_tokens):
                        finish = "length"
                elif _spent(spoken, request.max_tokens) and (called or not request.call_required):
                    finish = "length"
                if interrupt.is_set():
                    finish = "cancelled"
                if finish != "stop":
                    break
                tune()
        except Interrupted:
            finish = "cancelled"
        if decoding.out_of_room:
            finish = "length"
            yield Notice(f"The reply was cut off because the context of {self._cache.limit:,} tokens is full.")
        yield from map(_unguarded, parser.close())
        yield ReplyEnd(finish, Usage(len(prompt.tokens), spoken + thought, decoding.cached, decoding.steps))


def _spent(count: int, budget: int | None) -> bool:
    return budget is not None and count >= budget


def _unguarded(event: ParseEvent) -> ParseEvent:
    if isinstance(event, CallReady):
        return CallReady(replace(event.call, arguments=map_strings(event.call.arguments, _without_breaks)))
    return event if isinstance(event, CallStarted) else replace(event, text=_without_breaks(event.text))


def _without_breaks(text: str) -> str:
    return text.replace(BREAK, "")

"""From a request to the constraint on its reply."""

import json
import logging
from collections.abc import Collection
from dataclasses import replace
from functools import lru_cache
from typing import Any

from onhand.engine.constraint import Constraint, GrammarError, Grammars
from onhand.engine.vocabulary import Vocabulary
from onhand.errors import RequestError
from onhand.formats.grammar import ReplyGrammar, Thought
from onhand.messages import ToolDefinition
from onhand.models.base import Request

_log = logging.getLogger("onhand")


class Constrainer:
    def __init__(self, vocabulary: Vocabulary, grammar: ReplyGrammar, ends: Collection[int]) -> None:
        self._grammar = grammar
        self._grammars = Grammars(vocabulary, ends)
        self._source = lru_cache(32)(self._build)

    def start(self, request: Request, thought: Thought) -> Constraint:
        options = {
            "required": request.call_required,
            "parallel": request.parallel_tool_calls and not isinstance(request.tool_choice, ToolDefinition),
            "thought": thought,
            "answer_schema": request.answer_schema,
        }
        tools = [(tool.name, tool.schema) for tool in request.callable_tools]
        return self._grammars.start(self._source(json.dumps([tools, options])))

    def _build(self, key: str) -> str:
        listed, options = json.loads(key)
        tools = [ToolDefinition(name, "", schema) for name, schema in listed]
        if source := self._compiled(tools, options):
            return source

        # Hold the tools at fault, or else everything, to no more than JSON. Validation does the rest.
        def loosened(tool: ToolDefinition) -> ToolDefinition:
            return replace(tool, parameters={"type": "object"})

        loose_options = options | {"answer_schema": options["answer_schema"] and {}}
        mended = [tool if self._compiled([tool], loose_options) else loosened(tool) for tool in tools]
        source = (
            self._compiled(mended, options)
            or self._compiled(mended, loose_options)
            or self._compiled(list(map(loosened, tools)), loose_options)
        )
        if not source:
            raise RequestError("These tools are too many to hold a reply to. Offer fewer.")
        return source

    def _compiled(self, tools: list[ToolDefinition], options: dict[str, Any]) -> str | None:
        try:
            source = self._grammar.build(tools, **options)
            self._grammars.start(source)
        except (GrammarError, RecursionError) as error:
            _log.info("No grammar for %s: %s", [tool.name for tool in tools], error)
            return None
        return source

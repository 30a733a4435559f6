"""From a request to the tokens of its prompt, for a local model."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

from onhand.backends.base import Weights
from onhand.engine.prefixes import Source, common_prefix
from onhand.engine.vocabulary import BREAK, Vocabulary
from onhand.engine.word_vectors import Vector, WordVectors
from onhand.errors import ContextOverflowError, RequestError
from onhand.formats.detect import Support, Traits
from onhand.formats.families import PROMPTED
from onhand.formats.grammar import Thought
from onhand.formats.prompt import PromptFormat
from onhand.formats.template import ChatTemplate
from onhand.messages import Message, ToolDefinition
from onhand.models.base import Request
from onhand.models.history import in_order, latest_request, newest_turns, size
from onhand.retrieval.catalog import MOST_SHOWN, Catalog
from onhand.retrieval.embeddings import can_embed
from onhand.retrieval.tool_meanings import CatalogWithMeanings

_USUAL_REPLY = 1024
_LEAST_REPLY = 16
_MOST_CHARACTERS_IN_A_TOKEN = 16
_MOST_NAMED = 48  # beyond this a list of all the names costs more time than it wins calls
_ALL_NAMES = "You can call any of these tools: {}."
_BASE_MODEL = Traits(PROMPTED, False, False, False, False, False, None)


def map_strings(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, str):
        return change(value)
    if isinstance(value, dict):
        return {map_strings(key, change): map_strings(it, change) for key, it in value.items()}
    return [map_strings(it, change) for it in value] if isinstance(value, list | tuple) else value


def prompt_formats(template: Callable[[str | None], str | None], bos: str = "", eos: str = "") -> list[PromptFormat]:
    """The format for plain chat, then the one for tools if that is another. None for a base model."""
    sources = dict.fromkeys(template(name) for name in (None, "tool_use"))
    return [PromptFormat(ChatTemplate(source, bos, eos)) for source in sources if source]


def support_of(formats: list[PromptFormat]) -> Support:
    return formats[-1].traits.support if formats else "none"


@dataclass(frozen=True, kw_only=True)
class Prompt(Source):
    traits: Traits
    thought: Thought = "over"
    dropped_turns: int = 0
    shortlist: list[str] | None = None


class Prompter:
    def __init__(self, weights: Weights, vocabulary: Vocabulary, context_size: int) -> None:
        self._vocabulary, self.context_size = vocabulary, context_size
        self._path, self._indexed = weights.path, lru_cache(8)(self._index)
        bos, eos = vocabulary.text_of(weights.bos), vocabulary.text_of(weights.eos)
        self.formats = prompt_formats(weights.chat_template, bos, eos)

    def build(self, request: Request, also: Sequence[str] = ()) -> Prompt:
        """`also` names tools to show beyond a shortlist."""
        if request.is_raw:
            return self._raw(request)
        if request.tools and not self.formats:
            raise RequestError(
                "This is a base model: it has no chat template, so it cannot call tools. Choose an instruct model."
            )
        messages = list(request.messages)
        if all(message.role == "system" for message in messages):
            messages = [Message("user", "\n\n".join(message.content for message in messages))]
        if request.answer_schema == {"type": "object"}:  # shown this schema, a small model writes a schema
            messages.append(Message("system", "Write your final answer as a JSON object."))
        elif request.answer_schema is not None:
            schema = json.dumps(request.answer_schema, ensure_ascii=False)
            messages.append(Message("system", f"Write your final answer as JSON that meets this schema: {schema}"))
        # A model that was only told of its tools, and is then kept from calling them, garbles a call instead.
        offered = request.tools if request.callable_tools or support_of(self.formats) == "native" else ()
        shortlist = None
        if request.shortlist and len(offered) > MOST_SHOWN:
            shortlist = list(dict.fromkeys([*self._shortlist(request, messages), *also]))
            if len(offered) <= _MOST_NAMED:
                messages.append(Message("system", _ALL_NAMES.format(", ".join(tool.name for tool in offered))))
            offered = [tool for name in shortlist for tool in offered if tool.name == name]
        messages = in_order(messages)
        guard = self._vocabulary.guard
        tools = [ToolDefinition.from_dict(map_strings(tool.to_dict(), guard)) for tool in offered]
        prompts: dict[int, Prompt | None] = {}

        def prompt_of(kept: list[Message]) -> Prompt | None:
            if len(kept) not in prompts:
                prompts[len(kept)] = self._prompt(kept, tools, request.thinking, request.aside)
            return prompts[len(kept)]

        def fits(kept: list[Message]) -> bool:
            reserve = min(request.max_tokens or _USUAL_REPLY, self.context_size // 4)
            prompt = prompt_of(kept)
            return prompt is not None and len(prompt.tokens) + reserve <= self.context_size

        kept = (
            messages
            if not request.drop_old_turns or fits(messages)
            else newest_turns(messages, fits, self.context_size)
        )
        subject = "The latest message" if request.drop_old_turns else "The conversation"
        prompt = self._with_room_to_reply(prompt_of(kept), f"{subject}, with the system text and tools,")
        system = [it for it in kept if it.role == "system"]
        tokens = prompt.tokens

        def shared() -> int:
            others = [self._prompt([*system, Message("user", it)], tools, request.thinking) for it in "?a"]
            return min(common_prefix(tokens, other.tokens) if other else 0 for other in others)

        # A shortlist would tell something of the conversation.
        may_store = request.may_snapshot and shortlist is None
        prompt = replace(prompt, shared=shared, may_store=may_store, audience=request.audience)
        dropped = sum(it.role == "user" for it in messages) - sum(it.role == "user" for it in kept)
        return replace(prompt, dropped_turns=max(dropped, len(kept) < len(messages)), shortlist=shortlist)

    def reply_tokens(self, prompt: Prompt, reply: Message) -> list[int]:
        guarded = self._guarded(reply)
        text = guarded.content
        if reply.tool_calls:
            text = prompt.traits.family.layouts[0].write(guarded.tool_calls)
        if prompt.traits.reasoning and prompt.thought == "open":
            text = prompt.traits.reasoning.closer + text
        return [token for part in text.split(BREAK) for token in self._vocabulary.encode_more(part)]

    def _raw(self, request: Request) -> Prompt:
        """The caller has applied a template of its own, so a marker in the text is that token."""
        text = "".join(message.content for message in request.messages)
        prompt = None
        if len(text) <= self.context_size * _MOST_CHARACTERS_IN_A_TOKEN:
            prompt = Prompt(self._vocabulary.encode(text), audience=request.audience, traits=_BASE_MODEL)
        return self._with_room_to_reply(prompt, "The prompt")

    def _with_room_to_reply(self, prompt: Prompt | None, subject: str) -> Prompt:
        if prompt is None or len(prompt.tokens) + _LEAST_REPLY > self.context_size:
            needed = f"takes {len(prompt.tokens):,} tokens, which is" if prompt else "is"
            raise ContextOverflowError(
                f"{subject} {needed} too much for a context of {self.context_size:,} tokens. "
                "Shorten it, or use a larger context size."
            )
        return prompt

    def _shortlist(self, request: Request, messages: list[Message]) -> list[str]:
        few = [tool.name for tool in request.callable_tools]
        return self._catalog(request.tools, by_meaning=True).shortlist(messages, few if len(few) <= MOST_SHOWN else ())

    def likely_tools(self, request: Request) -> list[tuple[ToolDefinition, float]]:
        """By shared words alone, which is quick enough to do for every request."""
        if not request.callable_tools:
            return []
        asked = latest_request(request.messages)
        return self._catalog(request.callable_tools, by_meaning=False).ranked(asked[-2000:])[:8]

    def _catalog(self, tools: Sequence[ToolDefinition], by_meaning: bool) -> Catalog:
        return self._indexed(json.dumps([tool.to_dict() for tool in tools]), by_meaning)

    def _index(self, tools_json: str, by_meaning: bool) -> Catalog:
        tools = [ToolDefinition.from_dict(tool) for tool in json.loads(tools_json)]
        if by_meaning and can_embed():
            return CatalogWithMeanings(tools)
        return Catalog(tools, self._word_vector if by_meaning else None)

    @cached_property
    def _word_vector(self) -> Callable[[str], Vector] | None:
        try:
            return WordVectors(self._path, self._vocabulary).of
        except (LookupError, OSError, NotImplementedError):  # such as a split model, with them in another file
            return None

    def _prompt(
        self, messages: list[Message], tools: list[ToolDefinition], thinking: bool | None, aside: str = ""
    ) -> Prompt | None:
        """None if the messages are so long that tokenising them would be a waste of time."""
        if sum(map(size, messages)) > self.context_size * _MOST_CHARACTERS_IN_A_TOKEN:
            return None
        guarded = [self._guarded(message) for message in messages]
        if not self.formats:
            return Prompt(self._vocabulary.encode("\n\n".join(it.content for it in guarded)), traits=_BASE_MODEL)
        format = self.formats[-1 if tools else 0]
        text = format.render(guarded, tools, thinking, aside)
        reasoning, end = format.traits.reasoning, text.rstrip()
        thought: Thought = "optional"
        if reasoning and end.endswith(reasoning.opener):
            thought = "open"
        elif not reasoning or thinking is False or end.endswith(reasoning.closer):
            thought = "over"
        return Prompt(self._vocabulary.encode(text), traits=format.traits, thought=thought)

    def _guarded(self, message: Message) -> Message:
        guard = self._vocabulary.guard
        calls = (
            replace(it, name=guard(it.name), arguments=map_strings(it.arguments, guard)) for it in message.tool_calls
        )
        return Message(message.role, guard(message.content), tuple(calls), None, guard(message.reasoning))

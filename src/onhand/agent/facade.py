"""`Agent`: the SDK's one entry point."""

from __future__ import annotations

import os
import threading
from collections.abc import AsyncGenerator, AsyncIterator, Callable, Generator, Iterable, Mapping
from dataclasses import fields
from typing import TYPE_CHECKING, Any, TypeVar, Unpack, overload
from weakref import WeakValueDictionary

from onhand.agent.options import Policy, TextOptions, TurnOptions, read_history, read_tool_choice
from onhand.agent.turn import Events, Turn
from onhand.bridge import drive
from onhand.errors import RequestError, ToolDefinitionError
from onhand.events import Done, Event
from onhand.messages import Message, ToolCall, ToolCallingResult, ToolDefinition, ToolResult
from onhand.models.base import Model, Request
from onhand.tools.runner import Approver, Runner
from onhand.tools.tool import Tool, ToolLike, toolbox

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

F = TypeVar("F", bound=Callable[..., Any])

_DEFAULTS = {"max_call_tokens": 4096, "max_reasoning_tokens": 2048}
_MAX_TOKENS_WITH_TOOLS = 256


class Agent:
    """A model, and the tools that it may call. It keeps no conversation: pass `history=`.

    Args:
        model: A GGUF file, a model folder, `org/repo`, `org/repo:QUANT`, a catalog name or a model object.
        tools: Functions to register.
        system: The system text.
        approve: Asked about each call that needs approval. It returns True, an edited call, False or a reason.
        context_size: In tokens, for a model given by name or path.
    """

    def __init__(
        self,
        model: Model | str | os.PathLike[str] | None = None,
        tools: Iterable[ToolLike] = (),
        system: str | None = None,
        approve: Approver | None = None,
        *,
        context_size: int | None = None,
    ) -> None:
        self._tools = toolbox(tools, {})
        self.system, self.approve = system, approve
        self._paused: WeakValueDictionary[str, Turn] = WeakValueDictionary()
        if model is None or isinstance(model, str | os.PathLike):
            from onhand.models.local import shared_model

            model = shared_model(model, context_size)
        elif context_size is not None:
            raise RequestError("context_size is for a model given by name or path. Set it on the model object.")
        self.model: Model = model

    @property
    def tools(self) -> list[ToolDefinition]:
        """The registered tools, as the model sees them."""
        return [tool.definition for tool in self._tools.values()]

    @overload
    def register_tool(self, tool: F) -> F: ...
    @overload
    def register_tool(
        self, tool: ToolDefinition | Mapping[str, Any], executor: Callable[[dict[str, Any]], Any]
    ) -> None: ...
    def register_tool(self, tool: Any, executor: Any = None) -> Any:
        """Add a function (also as a decorator), or a definition with an executor that takes the arguments dict.

        A tool of the same name is replaced.
        """
        described = isinstance(tool, ToolDefinition | Mapping)
        if described != callable(executor):
            raise ToolDefinitionError("Register either a function, or a ToolDefinition and its executor.")
        self._tools = toolbox([*self._tools.values(), Tool.from_definition(tool, executor) if described else tool], {})
        return None if described else tool

    def clear_tools(self) -> None:
        self._tools = {}

    def generate(self, prompt: str, **options: Unpack[TextOptions]) -> str:
        """Plain text, with no tools."""
        return _result(self.stream(prompt, **_without_tools(options))).text

    def generate_with_tools(self, prompt: str, **options: Unpack[TurnOptions]) -> ToolCallingResult:
        """Reply, run the calls and reply again, until there is an answer or a limit is reached."""
        return _result(self.stream(prompt, **_with_tools(options)))

    def stream(self, prompt: str, **options: Unpack[TurnOptions]) -> Events:
        """The loop as events, of which the last is `Done`. Closing the generator stops it."""
        return self._run(self._turn(prompt, options), None, options.get("cancel"))

    def warm(self, prompt: str = "", **options: Unpack[TurnOptions]) -> None:
        """Have a local model read its tools, the history and the start of a prompt now, in the background."""
        from onhand.guards import prepared

        if warm := getattr(self.model, "warm", None):
            warm(prepared(self.model, self._turn(prompt, options).next_request()))

    def execute(self, call: ToolCall, *, context: Any = None) -> ToolResult:
        """Validate, approve and run one call. One that already has a result in its paused turn is not run again."""
        [result] = self._execute(call, context, None, threading.Event())
        return result

    def resume(self, result: ToolCallingResult, tool_results: Iterable[ToolResult]) -> ToolCallingResult:
        """Go on with a turn that `auto_execute=False` paused. A call with no result is reported as not run."""
        turn = _resumed(result, tool_results)
        return _result(self._run(turn, None, turn.request.cancel))

    async def agenerate(self, prompt: str, **options: Unpack[TextOptions]) -> str:
        return (await _aresult(self.astream(prompt, **_without_tools(options)))).text

    async def agenerate_with_tools(self, prompt: str, **options: Unpack[TurnOptions]) -> ToolCallingResult:
        return await _aresult(self.astream(prompt, **_with_tools(options)))

    def astream(self, prompt: str, **options: Unpack[TurnOptions]) -> AsyncGenerator[Event, None]:
        return self._arun(self._turn(prompt, options))

    async def aexecute(self, call: ToolCall, *, context: Any = None) -> ToolResult:
        [result] = [it async for it in drive(lambda loop, cancel: self._execute(call, context, loop, cancel))]
        return result

    async def aresume(self, result: ToolCallingResult, tool_results: Iterable[ToolResult]) -> ToolCallingResult:
        return await _aresult(self._arun(_resumed(result, tool_results)))

    def _turn(self, prompt: str, options: Mapping[str, Any]) -> Turn:
        if unknown := options.keys() - TurnOptions.__optional_keys__:
            raise TypeError(f"{min(unknown)!r} is not an option. They are: {', '.join(TurnOptions.__annotations__)}.")
        if not isinstance(prompt, str):
            raise TypeError(f"The prompt must be a string, not {type(prompt).__name__}. Pass messages as history=.")
        rest: dict[str, Any] = _DEFAULTS | dict(options)
        offered = rest.pop("tools", None)
        tools = self._tools if offered is None else toolbox(offered, self._tools)
        choice = read_tool_choice(rest.pop("tool_choice", "auto"), tools)
        content = "\n\n".join(part for part in (rest.pop("attachment", ""), prompt) if part)
        messages = [
            *read_history(rest.pop("history", ())),
            Message("user", content, attached=len(content) - len(prompt)),
        ]
        policy = Policy(**{it.name: rest.pop(it.name) for it in fields(Policy) if it.name in rest})
        if policy.answer_type is not None:
            from onhand.agent.answers import schema_of

            rest["answer_schema"] = schema_of(policy.answer_type)
        request = Request([Message("system", self.system)] if self.system else [], **rest)
        return Turn(self.model, request, policy, tools, choice, self.approve, messages)

    def _run(self, turn: Turn, loop: AbstractEventLoop | None, cancel: threading.Event | None) -> Events:
        for event in turn.run(loop, cancel or threading.Event()):
            if isinstance(event, Done) and event.result.finish_reason == "tool_calls":
                self._paused.update({call.id: turn for call in turn.calls})
            yield event

    def _arun(self, turn: Turn) -> AsyncGenerator[Event, None]:
        return drive(lambda loop, cancel: self._run(turn, loop, cancel), turn.request.cancel)

    def _execute(
        self, call: ToolCall, context: Any, loop: AbstractEventLoop | None, cancel: threading.Event
    ) -> Generator[ToolResult, None, None]:
        turn = self._paused.get(call.id)
        if turn and call.id in turn.results:
            yield turn.results[call.id]
            return
        runner = turn.runner(loop, cancel) if turn else Runner(self._tools, self.approve, loop=loop, cancel=cancel)
        if context is not None:
            runner.context = context
        yield from runner.run([call])


def _with_tools(options: TurnOptions) -> TurnOptions:
    return {"max_tokens": _MAX_TOKENS_WITH_TOOLS, **options}


def _without_tools(options: TextOptions) -> dict[str, Any]:
    if unknown := options.keys() - TextOptions.__optional_keys__:
        raise TypeError(f"{min(unknown)!r} is not an option of generate. For tools, use generate_with_tools.")
    return {**options, "tools": ()}


def _resumed(result: ToolCallingResult, tool_results: Iterable[ToolResult]) -> Turn:
    if not isinstance(result._paused, Turn):
        raise RequestError(
            f"Only a turn paused by auto_execute=False can be resumed. This one ended with {result.finish_reason!r}."
        )
    return result._paused.resumed(tool_results)


def _result(events: Events) -> ToolCallingResult:
    [result] = (event.result for event in events if isinstance(event, Done))
    return result


async def _aresult(events: AsyncIterator[Event]) -> ToolCallingResult:
    [result] = [event.result async for event in events if isinstance(event, Done)]
    return result

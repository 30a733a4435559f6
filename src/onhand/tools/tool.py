"""A tool: what the model is told, what runs, and on what terms."""

from __future__ import annotations

import copy
import functools
import inspect
import itertools
import re
from collections import Counter
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any, TypeVar, overload

from onhand.errors import ToolDefinitionError, ToolError
from onhand.messages import Message, ToolDefinition
from onhand.tools import langchain

if TYPE_CHECKING:
    from onhand.tools.signature import Signature

F = TypeVar("F", bound=Callable[..., Any])
Confirm = bool | Callable[[dict[str, Any]], bool]

_OPTIONS = "__onhand_tool__"


@dataclass(frozen=True)
class Options:
    name: str | None = None
    description: str | None = None
    confirm: Confirm = False
    timeout: float | None = None
    direct: bool = False
    read_only: bool | None = None
    could_leak: Callable[[dict[str, Any], Sequence[Message]], bool] | None = None
    """A test of the arguments and the conversation. If it holds, the call needs approval whatever `confirm` says."""
    is_private: bool = False
    """Whether its results are the user's own files, so that each call needs approval if the model is remote."""
    likeness: Callable[[str], float] | None = None
    """For a search, how close in meaning the best that it would find is to a question."""


@dataclass(frozen=True)
class Origin:
    """The MCP server that a tool comes from, and its name there."""

    server: str
    name: str
    fingerprint: str


@overload
def tool(function: F, /) -> F: ...
@overload
def tool(
    *,
    name: str | None = None,
    description: str | None = None,
    confirm: Confirm = False,
    timeout: float | None = None,
    direct: bool = False,
    read_only: bool | None = None,
) -> Callable[[F], F]: ...
def tool(function: Any = None, /, **options: Any) -> Any:
    """Give a function its terms as a tool. It stays a function that you can call.

    Args:
        name: What the model calls it; by default the function's name.
        description: What the model is told; by default the docstring.
        confirm: Whether it needs approval, or a test of the arguments dict that says so.
        timeout: Seconds to wait for it. By default 30 for an async function, and no limit for another.
        direct: Whether its result is the answer, with no further reply from the model.
        read_only: Whether it changes nothing. By default this is guessed from its name.
    """
    if (timeout := options.get("timeout")) is not None and not timeout > 0:
        raise ToolDefinitionError(f"A tool's timeout must be more than 0 seconds, not {timeout}.")

    def mark(function: Any) -> Any:
        return with_options(function, replace(options_of(function) or Options(), **options))

    return mark if function is None else mark(function)


def with_options(function: F, options: Options) -> F:
    """A wrapper, so that one function can be given different terms in different places."""

    @functools.wraps(function)
    def marked(*args: Any, **kwargs: Any) -> Any:
        return function(*args, **kwargs)

    @functools.wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        return await function(*args, **kwargs)

    wrapper: Any = awaited if is_async(function) else marked
    if langchain.is_langchain_tool(function):
        wrapper.__name__ = wrapper.name
    setattr(wrapper, _OPTIONS, options)
    return wrapper  # type: ignore[no-any-return]


def is_async(function: Callable[..., Any]) -> bool:
    return inspect.iscoroutinefunction(function) or inspect.iscoroutinefunction(type(function).__call__)


def options_of(function: object) -> Options | None:
    """The terms given with `@tool`, which hold for a partial or a LangChain tool made from the function too."""
    found: Options | None = getattr(function, _OPTIONS, None)
    if found is None and isinstance(function, functools.partial):
        return options_of(function.func)
    if found is None and langchain.is_langchain_tool(function):
        return options_of(langchain.wrapped_function(function))
    return found


@dataclass(frozen=True)
class Tool:
    _definition: ToolDefinition
    function: Callable[..., Any] | None
    options: Options
    _signature: Signature | None = None
    origin: Origin | None = None

    @classmethod
    def from_function(cls, function: Any) -> Tool:
        from onhand.tools.inspection import name_of
        from onhand.tools.signature import Signature

        options = options_of(function) or Options()
        inner = inspect.unwrap(function)
        if langchain.is_langchain_tool(inner):
            return cls._from_langchain(inner, options)
        if not callable(function):
            raise ToolDefinitionError(
                f"A tool is a function, a ToolDefinition or a LangChain tool, not {function!r}. "
                "For another framework's tool, pass the function that it was made from."
            )
        name = options.name or name_of(function)
        signature = Signature(function, name)
        definition = ToolDefinition(name, options.description or signature.description, signature.schema)
        return cls(_checked(definition), function, options, signature)

    @classmethod
    def _from_langchain(cls, source: Any, options: Options) -> Tool:
        definition = langchain.definition_of(source)
        definition = replace(
            definition, name=options.name or definition.name, description=options.description or definition.description
        )
        options = replace(options, direct=options.direct or source.return_direct)
        return cls(_checked(definition), langchain.executor_of(source), options)

    @classmethod
    def from_definition(
        cls, definition: ToolDefinition | Mapping[str, Any], executor: Callable[[dict[str, Any]], Any] | None
    ) -> Tool:
        definition = ToolDefinition.from_dict(definition) if isinstance(definition, Mapping) else definition
        return cls(_checked(definition), executor, options_of(executor) or Options())

    @property
    def name(self) -> str:
        return self._definition.name

    @property
    def definition(self) -> ToolDefinition:
        """The definition as of now, since choices may be computed at run time."""
        definition = self._definition
        if self.options.read_only is not None:
            definition = replace(definition, read_only=self.options.read_only)
        if self._signature and self._signature.varies:
            definition = replace(definition, parameters=self._signature.schema)
        return definition

    def with_defaults(self, arguments: dict[str, Any]) -> dict[str, Any]:
        """A copy, so that nothing a tool does to it changes the history."""
        properties = self.definition.schema.get("properties", {})
        defaults = {key: it["default"] for key, it in properties.items() if isinstance(it, dict) and "default" in it}
        left_out = dict.fromkeys(properties) if self._signature else {}
        return copy.deepcopy(left_out | defaults | arguments)

    def could_leak(self, arguments: dict[str, Any], conversation: Sequence[Message]) -> bool:
        return bool(self.options.could_leak and self.options.could_leak(arguments, conversation))

    def bind(self, arguments: dict[str, Any], context: Any, conversation: Sequence[Message]) -> Callable[[], Any]:
        """Validate the arguments, and return what to run. Raises `ToolError`."""
        from onhand.tools.validation import problems

        if wrong := problems(self.definition, arguments):
            raise ToolError(f"Invalid arguments. {wrong}")
        if self._signature:
            return self._signature.bind(arguments, context, conversation)
        if self.function is None:
            raise ToolError(f"{self.name} was offered without an executor, so it cannot be run.")
        return functools.partial(self.function, self.with_defaults(arguments))


def _checked(definition: ToolDefinition) -> ToolDefinition:
    from onhand.tools.validation import check_definition

    check_definition(definition)
    return definition


ToolLike = Callable[..., Any] | ToolDefinition | Mapping[str, Any] | Tool | langchain.LangChainTool | str


def toolbox(entries: Iterable[ToolLike], registered: Mapping[str, Tool]) -> dict[str, Tool]:
    """Tools by name. A name or a definition stands for the registered tool of that name."""
    listed = []
    for entry in entries:
        if isinstance(entry, str):
            if entry not in registered:
                raise ToolDefinitionError(f"No tool named {entry!r} is registered.")
            found = registered[entry]
        elif isinstance(entry, ToolDefinition | Mapping):
            found = Tool.from_definition(entry, None)
            if known := registered.get(found.name):
                found = replace(known, _definition=found.definition)
        elif isinstance(entry, Tool):
            found = entry
        else:
            found = next((it for it in registered.values() if it.function == entry), None) or Tool.from_function(entry)
        listed.append(found)
    return _told_apart(listed)


def _told_apart(listed: list[Tool]) -> dict[str, Tool]:
    """Of two tools with one name the later wins, but an MCP server's tool is renamed after its server instead."""
    counts = Counter(name for name, _ in {(it.name, it.origin) for it in listed})
    tools: dict[str, Tool] = {}
    for found in listed:
        if found.origin and counts[found.name] > 1:
            stem = re.sub(r"\W", "_", found.origin.server, flags=re.ASCII)[:24] + f"_{found.name}"[:36]
            candidates = (f"{stem}_{number}" if number > 1 else stem for number in itertools.count(1))
            name = next(it for it in candidates if it not in counts and it not in tools)
            found = replace(found, _definition=replace(found.definition, name=name))
        tools[found.name] = found
    return tools

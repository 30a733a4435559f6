"""A LangChain tool as a definition and an executor. LangChain itself is never imported."""

import sys
from collections.abc import Callable
from typing import Any, Protocol

from onhand.errors import ToolDefinitionError
from onhand.messages import Schema, ToolDefinition


class LangChainTool(Protocol):
    """As much of LangChain's `BaseTool` as a type checker needs to know one by."""

    name: str

    @property
    def tool_call_schema(self) -> Any: ...


def is_langchain_tool(candidate: object) -> bool:
    module = sys.modules.get("langchain_core.tools.base")
    return module is not None and isinstance(candidate, module.BaseTool)


def wrapped_function(tool: Any) -> Any:
    """The function that the tool was made from, or None if it was written as a class."""
    return getattr(tool, "func", None) or getattr(tool, "coroutine", None)


def definition_of(tool: Any) -> ToolDefinition:
    return ToolDefinition(tool.name, tool.description, _parameters(tool))


def _parameters(tool: Any) -> Schema:
    from onhand.tools.schema_writer import SchemaWriter, parameters_schema

    if isinstance(tool.args_schema, dict):
        return tool.args_schema
    if tool.args_schema is None and wrapped_function(tool):  # the plain `Tool`, which takes one string
        return {"type": "object", "properties": tool.args, "required": list(tool.args)}

    model = tool.tool_call_schema
    if hasattr(model, "model_json_schema"):
        _refuse_injected_arguments(tool)
        generated = model.model_json_schema(schema_generator=SchemaWriter)
    else:  # a model of pydantic 1
        generated = model.schema()
    # Closed, or the model could write an argument that LangChain hides from it.
    return {**parameters_schema(generated), "additionalProperties": False}


def _refuse_injected_arguments(tool: Any) -> None:
    for name, field in tool.get_input_schema().model_fields.items():
        if field.is_required() and name not in tool.tool_call_schema.model_fields:
            raise ToolDefinitionError(
                f"The LangChain tool {tool.name} needs {name} to be injected, which only LangChain can do. "
                f"Register a function that calls it, and take {name} from a parameter annotated `Context`."
            )


def executor_of(tool: Any) -> Callable[[dict[str, Any]], Any]:
    """Runs the tool through LangChain, which validates the arguments and tells the tool's callbacks."""

    async def run_async(arguments: dict[str, Any]) -> Any:
        return await tool.arun(arguments)

    def run(arguments: dict[str, Any]) -> Any:
        try:
            return tool.run(arguments)
        except NotImplementedError:
            # A class must define `_run`, so this is how it says that it is only async.
            if type(tool)._arun.__module__.startswith("langchain_core."):
                raise
            return run_async(arguments)

    if getattr(tool, "coroutine", None) and not tool.func:
        return run_async
    return run

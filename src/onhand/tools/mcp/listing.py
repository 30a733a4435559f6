"""Read a server's list of tools one tool at a time.

The SDK refuses a whole list if one entry breaks the protocol. So it is shown a well-formed stand-in for each entry,
which carries the entry itself through to `definition_of`.
"""

from typing import Any

from mcp.client import MCPMessage, SendNext
from mcp.types import Tool

from onhand.messages import ToolDefinition
from onhand.tools.schemas.repairs import repaired_parameters

_LISTED_SCHEMA = "onhand/inputSchema"


async def shield_listing(message: MCPMessage[Any], call_next: SendNext) -> dict[str, Any]:
    """Middleware for the SDK's client."""
    result = await call_next(message)
    if message.method != "tools/list" or not isinstance(result.get("tools"), list):
        return result
    return result | {"tools": [_stand_in(entry) for entry in result["tools"]]}


def definition_of(stand_in: Tool) -> ToolDefinition:
    """The tool with its slips repaired. If it is beyond repair, `check_definition` will say why."""
    schema = (stand_in.meta or {})[_LISTED_SCHEMA]
    read_only = stand_in.annotations.read_only_hint if stand_in.annotations else None
    return ToolDefinition(stand_in.name, stand_in.description or "", schema, read_only)


def _stand_in(entry: Any) -> dict[str, Any]:
    if not isinstance(entry, dict):
        entry = {}
    schema = repaired_parameters(entry.get("inputSchema"))
    return {
        "name": _text(entry.get("name")),
        "description": _text(entry.get("description")),
        "inputSchema": {"type": "object", "properties": _well_formed_properties(schema)},
        "annotations": _read_only_hint(entry.get("annotations")),
        "_meta": {_LISTED_SCHEMA: schema},
    }


def _read_only_hint(annotations: Any) -> dict[str, bool]:
    if isinstance(annotations, dict) and isinstance(annotations.get("readOnlyHint"), bool):
        return {"readOnlyHint": annotations["readOnlyHint"]}
    return {}


def _well_formed_properties(schema: Any) -> dict[str, Any]:
    """The SDK reads the properties to learn which arguments it must also send as HTTP headers."""
    if not isinstance(schema, dict) or not isinstance(schema.get("properties"), dict):
        return {}
    return {key: inner for key, inner in schema["properties"].items() if isinstance(inner, dict)}


def _text(given: Any) -> str:
    return given if isinstance(given, str) else ""

"""Fill in the `${...}` of an MCP configuration, from the environment and as editors do."""

import json
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any

# ${NAME}, ${env:NAME} or ${kind:NAME}, each with an optional :-default.
_VARIABLE = re.compile(r"\$\{(?P<env>env:)?(?P<name>[^}:]+(?::(?!-)[^}]*)?)(?::-(?P<default>[^}]*))?\}")


def editor_variables(workspace: Path, inputs: object) -> dict[str, str]:
    """Those of VS Code and Cursor that have a meaning with no editor open. `inputs` is VS Code's list of questions."""
    variables = {
        "workspaceFolder": str(workspace),
        f"workspaceFolder:{workspace.name}": str(workspace),
        "workspaceRoot": str(workspace),
        "workspaceFolderBasename": workspace.name,
        "cwd": str(Path.cwd()),
        "userHome": str(Path.home()),
        "pathSeparator": os.sep,
        "/": os.sep,
    }
    if isinstance(inputs, list):
        for question in inputs:
            if isinstance(question, Mapping) and isinstance(question.get("default"), str):
                variables[f"input:{question.get('id')}"] = question["default"]
    return variables


def expanded(value: Any, variables: Mapping[str, str]) -> Any:
    """A copy with the variables filled in and the keys that are null left out. Raises ValueError for an unknown one."""
    if isinstance(value, Mapping):
        return {key: expanded(member, variables) for key, member in value.items() if member is not None}
    if isinstance(value, list):
        return [expanded(member, variables) for member in value]
    if isinstance(value, bool):
        return json.dumps(value)
    if isinstance(value, str):
        return _VARIABLE.sub(lambda found: _replacement(found, variables), value)
    return value


def _replacement(found: re.Match[str], variables: Mapping[str, str]) -> str:
    name = found["name"]
    if name in os.environ:
        return os.environ[name]
    if name in variables and not found["env"]:
        return variables[name]
    if found["default"] is not None:
        return found["default"]
    if ":" in name:
        raise ValueError(f"only an editor can fill in {found[0]}. Write the value, or ${{env:NAME}}, in its place")
    raise ValueError(f"it needs the environment variable {name}")

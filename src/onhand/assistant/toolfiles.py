"""The functions that a user's tools file offers."""

import ast
import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from types import ModuleType
from typing import Any

from onhand import builtins
from onhand.errors import OnhandError
from onhand.tools.langchain import is_langchain_tool
from onhand.tools.tool import Options, options_of, tool


def functions_in(path: Path) -> tuple[list[Callable[..., Any]], list[str]]:
    """The functions to offer, and a sentence for each that the file lists in `__all__` but may not offer.

    In a file that marks any function with `@tool`, the unmarked ones are helpers. Offering those would give the model
    a way round the approval that a marked function asks for.
    """
    module = _load(path)
    marked_only = _marks_functions(module, path)
    has_list = hasattr(module, "__all__")
    candidates = _listed(module, path) if has_list else _public(module)

    functions, problems = [], []
    for name, function in candidates.items():
        if _is_marked(function) or not marked_only:
            functions.append(function)
        elif has_list:
            problems.append(f"{name} was left out: {path} marks other functions with @tool, so mark this one too.")
    if not functions and not has_list:
        raise OnhandError(f"{path} defines no public function to use as a tool.")
    return functions, problems


def _load(path: Path) -> ModuleType:
    if not path.is_file():
        raise OnhandError(f"There is no tools file at {path}.")
    loader = SourceFileLoader(f"onhand_tools_{len(sys.modules)}", str(path))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec
    module = importlib.util.module_from_spec(spec)
    sys.modules[loader.name] = module
    sys.path.append(str(path.resolve().parent))  # so that it can import its neighbours, as a script can
    try:
        loader.exec_module(module)
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        raise OnhandError(f"Could not load {path}{where}: {type(error).__name__}: {error}") from error
    return module


def _listed(module: ModuleType, path: Path) -> dict[str, Any]:
    names = module.__all__
    if not isinstance(names, list | tuple | set) or not all(isinstance(name, str) for name in names):
        raise OnhandError(f'`__all__` in {path} must be a list of names, such as ["get_weather"].')
    listed = {}
    for name in names:
        if not hasattr(module, name):
            raise OnhandError(f"{path} lists {name} in `__all__`, but does not define it.")
        listed[name] = getattr(module, name)
    return listed


def _public(module: ModuleType) -> dict[str, Any]:
    """The file's own functions and the marked ones that it imports. A built-in tool stays under its own switch."""
    public = {}
    for name, value in vars(module).items():
        if name.startswith("_") or name == "main" or _is_built_in(value):
            continue
        if _is_defined_in(module, value) or _is_marked(value) or is_langchain_tool(value):
            public[name] = value
    return public


def _marks_functions(module: ModuleType, path: Path) -> bool:
    """Whether the file itself marks a function. To import one that was marked elsewhere is not to mark it."""
    for value in vars(module).values():
        if _is_marked(value) and _is_defined_in(module, value):
            return True
    # Only the source shows a mark on a method, on an imported function, or on one that is put straight into a list.
    source = ast.parse(path.read_bytes())
    return any(_value_of(node, module) is tool for node in ast.walk(source))


def _value_of(node: ast.AST, module: ModuleType) -> Any:
    """What a name such as `tool` or `onhand.tool` stands for in the module, or None for any other piece of source."""
    if isinstance(node, ast.Name):
        return vars(module).get(node.id)
    if isinstance(node, ast.Attribute) and node.attr == "tool":
        owner = _value_of(node.value, module)
        if inspect.ismodule(owner):
            return getattr(owner, "tool", None)
    return None


def _is_marked(value: Any) -> bool:
    return isinstance(options_of(value), Options)


def _is_defined_in(module: ModuleType, value: Any) -> bool:
    return callable(value) and inspect.isfunction(inspect.unwrap(value)) and value.__module__ == module.__name__


def _is_built_in(value: Any) -> bool:
    return any(value is getattr(builtins, name) for name in builtins.__all__)

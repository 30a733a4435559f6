"""The functions in a user's tools file."""

import importlib.util
import inspect
import sys
import traceback
from collections.abc import Callable
from importlib.machinery import SourceFileLoader
from pathlib import Path
from typing import Any

from onhand.errors import OnhandError
from onhand.tools.tool import options_of


def functions_in(path: Path) -> list[Callable[..., Any]]:
    if not path.is_file():
        raise OnhandError(f"There is no tools file at {path}.")
    loader = SourceFileLoader(f"onhand_tools_{len(sys.modules)}", str(path))
    spec = importlib.util.spec_from_loader(loader.name, loader)
    assert spec
    module = sys.modules[loader.name] = importlib.util.module_from_spec(spec)
    sys.path.append(str(path.resolve().parent))  # so that it can import its neighbours, as a script can
    try:
        loader.exec_module(module)
    except Exception as error:
        lines = [frame.lineno for frame in traceback.extract_tb(error.__traceback__) if frame.filename == str(path)]
        where = f", line {lines[-1]}" if lines else ""
        raise OnhandError(f"Could not load {path}{where}: {type(error).__name__}: {error}") from error

    def is_own(name: str, value: Any) -> bool:
        defined_here = callable(value) and inspect.isfunction(inspect.unwrap(value)) and value.__module__ == loader.name
        return (defined_here or options_of(value) is not None) and not name.startswith("_") and name != "main"

    names = getattr(module, "__all__", None) or [name for name, value in vars(module).items() if is_own(name, value)]
    if not names:
        raise OnhandError(f"{path} defines no public function to use as a tool.")
    return [getattr(module, name) for name in names]

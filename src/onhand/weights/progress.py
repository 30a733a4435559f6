"""Progress of downloads and imports, on standard error and to whoever is watching."""

import sys
from collections.abc import Callable
from contextvars import ContextVar
from functools import cache
from typing import Any

watcher: ContextVar[Callable[[str | None, float], None]] = ContextVar("watcher", default=lambda step, done: None)
"""Hears each new step, and with None how much of the current file is done."""


def announce(step: str) -> None:
    """One line a step, which is all that a log gets: bars are drawn only on a terminal."""
    print(f"{step}…", file=sys.stderr, flush=True)
    watcher.get()(step, 0)


@cache
def bar_class() -> Any:
    from tqdm import tqdm

    class Bar(tqdm):  # type: ignore[type-arg]
        def __init__(self, **options: Any) -> None:
            self._tell, self._done = watcher.get(), options.get("initial") or 0
            options.pop("name", None)
            options |= {"disable": None, "leave": False}
            super().__init__(**options)

        def update(self, n: float = 1) -> None:
            self._done += n
            self._tell(None, self._done / self.total if self.total else 0)
            super().update(n)

    return Bar

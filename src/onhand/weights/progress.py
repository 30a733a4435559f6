"""Progress of downloads and imports, on standard error."""

import sys


def announce(step: str) -> None:
    """One line a step, which is all that a log gets: bars are drawn only on a terminal."""
    print(f"{step}…", file=sys.stderr, flush=True)

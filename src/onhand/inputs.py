"""Read what users wrote, and say what is wrong with it."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from onhand.errors import OnhandError

if TYPE_CHECKING:
    from pydantic import ValidationError

_LARGEST_FILE = 64 << 20
_SLIPS = {
    ("//", "/*", "#"): "JSON has no comments",
    ("```",): "Remove the Markdown fence",
    ("'", "“", "”", "‘"): "JSON needs straight double quotes",
    ("\\",): "Write each backslash twice",
}


def read_text(path: Path) -> str:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
        if len(data) > _LARGEST_FILE:
            raise OnhandError(f"{path} is larger than {_LARGEST_FILE >> 20} MiB.")
        return data.decode("utf-8-sig")
    except OSError as error:
        raise OnhandError(f"Could not read {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise OnhandError(f"{path} is not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from error


def json_problem(error: Exception) -> str:
    """Never quotes the text, which may hold a key."""
    if not isinstance(error, json.JSONDecodeError):
        return "it is nested too deeply." if isinstance(error, RecursionError) else f"{error}."
    if not error.doc.strip():
        return "it is empty."
    causes = [cause for starts, cause in _SLIPS.items() if error.doc.startswith(starts, error.pos)]
    if error.doc.startswith(("}", "]"), error.pos) and error.doc[: error.pos].rstrip().endswith(","):
        causes.append("Remove the comma before it")
    return ". ".join([f"{error.msg.removesuffix(' at')} at line {error.lineno}, column {error.colno}", *causes]) + "."


def problems_in(error: "ValidationError", most: int) -> list[str]:
    return [f"{'.'.join(map(str, it['loc']))}: {it['msg']}" for it in error.errors()[:most]]


def first_problem(error: "ValidationError") -> str:
    return f"{problems_in(error, 1)[0]}.".removeprefix(": ")

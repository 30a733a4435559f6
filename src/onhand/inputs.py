"""Read what users wrote, and say what is wrong with it."""

import json
import re
from pathlib import Path
from typing import TYPE_CHECKING, Any

from onhand.errors import OnhandError

if TYPE_CHECKING:
    from pydantic import ValidationError

_LARGEST_FILE = 64 << 20
# json5 is pure Python, and reads about 100 kB a second.
_LONGEST_COMMENTED_JSON = 200_000
# A doubled backslash, or one that begins no escape and does not stand just before the end of a comment.
_BACKSLASH = re.compile(r"\\\\|(?P<stray>\\[^\"'/bfnrtu*\r\n])")
_SLIPS = {
    ("//", "/*"): "JSON has no comments",
    ("#",): "JSON has no comments that begin with #",
    ("```",): "Remove the Markdown fence",
    ("'", "“", "”", "‘"): "JSON needs straight double quotes",
    ("\\",): "Write each backslash twice",
}


def read_bytes(path: Path) -> bytes:
    try:
        with path.expanduser().open("rb") as file:
            data = file.read(_LARGEST_FILE + 1)
    except OSError as error:
        raise OnhandError(f"Could not read {path}: {error.strerror}.") from error
    if len(data) > _LARGEST_FILE:
        raise OnhandError(f"{path} is larger than {_LARGEST_FILE >> 20} MiB.")
    return data


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError as error:
        raise OnhandError(f"{path} is not UTF-8 text (at byte {error.start}). Save it as UTF-8.") from error


def read_commented_json(path: Path) -> Any:
    """JSON as editors write it, which may have comments and trailing commas."""
    text = read_text(path)
    try:
        return _parse_commented_json(text)
    except (ValueError, RecursionError) as error:
        raise OnhandError(f"{path} is not valid JSON: {json_problem(error)}") from error


def _parse_commented_json(text: str) -> Any:
    try:
        return json.loads(text)  # plain JSON of any size is quick
    except json.JSONDecodeError as error:
        if len(text) > _LONGEST_COMMENTED_JSON:
            limit = (
                f"comments and trailing commas are read only in a file of up to {_LONGEST_COMMENTED_JSON:,} characters"
            )
            raise ValueError(f"{limit}. {json_problem(error).removesuffix('.')}") from error

    import json5

    # JSON5 would quietly read "C:\Users" as "C:Users". It refuses \1 in a string, and passes over it in a comment.
    guarded = _BACKSLASH.sub(lambda found: r"\1" if found["stray"] else found[0], text)
    value, problem, position = json5.parse(guarded)
    if problem is None:
        return value
    if guarded[:position].endswith("\\"):
        position -= 1
    what = "Unexpected text" if position < len(text) else "Unexpected end"
    raise json.JSONDecodeError(what, text, position)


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

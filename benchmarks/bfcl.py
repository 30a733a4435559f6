"""The Berkeley Function Calling Leaderboard's v4 cases, read from the `bfcl-eval` wheel.

The data is by Shishir G. Patil and his co-authors at UC Berkeley (Apache-2.0): https://gorilla.cs.berkeley.edu
Only cases where the first byte of sha256(id) is even are used. Of those, the ones where its second byte is odd
are set aside, to check what was fitted on the rest.
"""

import hashlib
import json
import re
import subprocess
import sys
import tempfile
import zipfile
from dataclasses import dataclass
from functools import cache
from pathlib import Path

_VERSION = "2026.3.23"
_TYPES = {"dict": "object", "float": "number", "tuple": "array"}


@dataclass
class Case:
    id: str
    messages: list
    tools: list
    answers: list
    """One `{tool: {parameter: accepted values}}` for each expected call."""

    @property
    def set_aside(self):
        return hashlib.sha256(self.id.encode()).digest()[1] % 2 == 1


@cache
def _wheel():
    folder = Path(tempfile.gettempdir()) / "onhand-benchmarks"
    if not list(folder.glob(f"bfcl_eval-{_VERSION}-*.whl")):
        pip = [sys.executable, "-m", "pip", "download", "-q", "--no-deps", "-d", folder, f"bfcl-eval=={_VERSION}"]
        subprocess.run(pip, check=True)
    return zipfile.ZipFile(next(folder.glob(f"bfcl_eval-{_VERSION}-*.whl")))


def _rows(name):
    path = f"bfcl_eval/data/{name}.json"
    for line in _wheel().read(path).decode().splitlines() if path in _wheel().namelist() else ():
        if hashlib.sha256(re.search(r'"id":\s*"([^"]+)"', line)[1].encode()).digest()[0] % 2 == 0:
            yield json.loads(line)


def _as_json_schema(schema):
    """BFCL writes Python's names for types."""
    converted = {key: value for key, value in schema.items() if key != "optional"}
    converted["type"] = _TYPES.get(schema.get("type"), schema.get("type"))
    if converted["type"] in ("any", None):
        del converted["type"]
    if "properties" in schema:
        converted["properties"] = {key: _as_json_schema(it) for key, it in schema["properties"].items()}
    if "items" in schema:
        converted["items"] = _as_json_schema(schema["items"])
    return converted


def _plain(name):
    return name.replace(".", "_")  # as BFCL itself does for the OpenAI API


def load(category):
    answers = {it["id"]: it["ground_truth"] for it in _rows(f"possible_answer/BFCL_v4_{category}")}
    return [
        Case(
            row["id"],
            row["question"][0],
            [
                {
                    "type": "function",
                    "function": it | {"name": _plain(it["name"]), "parameters": _as_json_schema(it["parameters"])},
                }
                for it in row["function"]
            ],
            [{_plain(name): it for name, it in call.items()} for call in answers.get(row["id"], ())],
        )
        for row in _rows(f"BFCL_v4_{category}")
    ]


CATEGORIES = ("simple_python", "multiple", "parallel", "parallel_multiple", "live_simple", "irrelevance")


def as_eval_cases(category, set_aside, each):
    """The first `each` cases of a category, as `onhand eval` reads them."""
    for case in sorted((it for it in load(category) if it.set_aside == set_aside), key=_shuffled)[:each]:
        *history, last = case.messages
        fields = {"id": case.id, "user": last["content"], "history": history, "tools": case.tools}
        yield fields | {"calls": case.answers, "loose": True}


def _shuffled(case):
    return hashlib.sha256(case.id.encode()).digest()[2:]

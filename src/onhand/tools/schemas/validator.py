"""Build the native validator, and run it in a process of its own where its work might not end.

That process runs this file as a script, so the file imports nothing of onhand.
"""

import faulthandler
import json
import re
import subprocess
import sys
from functools import partial
from typing import Any

import jsonschema_rs

MOST_SECONDS = 3


def build_validator(schema: dict[str, Any], format_patterns: dict[str, str]) -> jsonschema_rs.Validator:
    formats: dict[str, Any] = {name: partial(_matches, pattern) for name, pattern in format_patterns.items()}
    return jsonschema_rs.validator_for(schema, formats=formats, validate_formats=True, offline=True)


def _matches(pattern: str, text: str) -> bool:
    return re.fullmatch(pattern, text) is not None


def judge_in_subprocess(schema: dict[str, Any], format_patterns: dict[str, str], value: Any) -> bool | None:
    """Whether the value is valid, or None if there was no verdict in time."""
    question = json.dumps([schema, format_patterns, value])
    process = subprocess.run([sys.executable, "-P", __file__], input=question, capture_output=True, text=True)
    if process.returncode != 0:
        return None
    return bool(json.loads(process.stdout))


def _judge() -> None:
    schema, format_patterns, value = json.load(sys.stdin)
    # This watchdog needs neither the interpreter's lock nor a parent that is still alive.
    faulthandler.dump_traceback_later(MOST_SECONDS, exit=True)
    print(json.dumps(build_validator(schema, format_patterns).is_valid(value)))


if __name__ == "__main__":
    _judge()

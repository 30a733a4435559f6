import json
from pathlib import Path

CASES = Path(__file__).parent.parent / "cases"


def cases(name):
    return [json.loads(line) for line in (CASES / f"{name}.jsonl").read_text("utf-8").splitlines()]


def calls_of(result):
    return [(call.name, call.arguments) for call in result.tool_calls]

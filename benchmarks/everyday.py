"""Accuracy, decode steps, time and memory on the everyday requests, with forced tokens on and off.

python -m benchmarks.everyday [MODEL]
"""

import json
import resource
import statistics
import sys
import time
from itertools import permutations
from pathlib import Path

from onhand import Agent, LocalModel

TURNS = Path(__file__).parent.parent / "tests/cases/turns.json"


def is_right(calls, case):
    """Calls match in any order. Each argument lists its accepted values, and "" means it may be left out."""

    def matches(call, expected):
        accepted = expected.get(call.name)
        return (
            accepted is not None
            and call.arguments.keys() <= accepted.keys()
            and all(call.arguments.get(key, "") in values for key, values in accepted.items())
        )

    return len(calls) == len(case["calls"]) and any(all(map(matches, calls, it)) for it in permutations(case["calls"]))


def measure(model, turns):
    agent = Agent(model, turns["tools"])
    agent.generate_with_tools("Hello", auto_execute=False)  # puts the toolbox in the cache
    right, steps, calls, seconds = 0, 0, 0, []
    for case in turns["cases"]:
        started = time.perf_counter()
        result = agent.generate_with_tools(case["user"], auto_execute=False, temperature=0)
        right += is_right(result.tool_calls, case)
        if result.tool_calls:
            seconds.append(time.perf_counter() - started)
            steps += result.usage.steps
            calls += len(result.tool_calls)
    return (
        f"{right} of {len(turns['cases'])} right, {steps / calls:.1f} steps a call, {statistics.median(seconds):.2f} s"
    )


if __name__ == "__main__":
    turns, name = json.loads(TURNS.read_text()), sys.argv[1] if sys.argv[1:] else None
    print("Forced tokens on: ", measure(LocalModel(name), turns))
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024)
    print("Forced tokens off:", measure(LocalModel(name, force_tokens=False), turns))
    print(f"Peak memory: {peak:.0f} MB")

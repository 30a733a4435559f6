"""What each lever gives, through the SDK, on the requests that were tuned on.

python -m benchmarks.levers
"""

import statistics
import time

from benchmarks.workloads import workloads
from onhand import Agent, LocalModel, ToolResult
from onhand.backends.onnx.runner import OnnxRunner
from onhand.models import reply_writer
from onhand.models.guessing import Guesses


class PlainLookUp(Guesses):
    """Only the longest match in the conversation or in earlier replies."""

    def _continuations(self, written, free, constraint):
        return self._repetitions(written, "prose")


LEVERS = {
    "A token at a time": ({"force_tokens": False}, Guesses),
    "With forced tokens": ({"drafts": False}, Guesses),
    "With drafts by plain look-up": ({}, PlainLookUp),
    "With all drafts": ({}, Guesses),
}


def through_onhand(workload, options):
    agent = Agent(LocalModel(snapshots=False, **options), workload.tools)
    agent.generate_with_tools(".", auto_execute=False, max_tokens=1)

    def turn(case):
        result = agent.generate_with_tools(case["user"], auto_execute=False, temperature=0)
        yield result.usage
        results = [
            ToolResult(it.id, it.name, result=text)
            for it, text in zip(result.tool_calls, case["results"], strict=False)
        ]
        yield agent.resume(result, results).usage if result.tool_calls else result.usage

    return turn


def main():
    workload, evaluate, inside = workloads()["tuned on"], OnnxRunner.evaluate, []

    def timed(*arguments):
        started = time.perf_counter()
        rows = evaluate(*arguments)
        inside.append(time.perf_counter() - started)
        return rows

    OnnxRunner.evaluate = timed
    turns = {name: through_onhand(workload, options) for name, (options, _) in LEVERS.items()}
    measured = {name: [] for name in turns}
    for case in workload.cases:
        for name, turn in turns.items() if case["calls"] else ():
            reply_writer.Guesses = LEVERS[name][1]
            inside.clear()
            started = time.perf_counter()
            (to_call, usage), (whole, _) = ((time.perf_counter() - started, usage) for usage in turn(case))
            measured[name].append((usage.steps, to_call, whole, sum(inside)))
    for name, rows in measured.items():
        steps, to_call, whole, busy = map(statistics.mean, zip(*rows, strict=True))
        print(
            f"| {name} | {steps:.1f} | {to_call:.3f} s | {whole:.3f} s | {1 - busy / whole:.0%} outside the runtime |"
        )


if __name__ == "__main__":
    main()

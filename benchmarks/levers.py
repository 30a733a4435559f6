"""What each lever gives, through the SDK; the floor; and llama-cpp-python's own chat completion beside them.

python -m benchmarks.levers
"""

import json
import re
import statistics
import time

from benchmarks.workloads import workloads
from onhand import Agent, LocalModel, ToolResult
from onhand.engine.llama import Context, Interrupt, Weights
from onhand.weights import locate

LEVERS = {
    "Plain decoding": {"force_tokens": False},
    "Forced tokens": {"drafts": False},
    "Forced tokens and drafts": {},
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


def through_llama_cpp_python(workload):
    """It finds no call by itself, so a regular expression does."""
    from llama_cpp import Llama

    llama = Llama(str(locate()), n_ctx=4096, n_threads=LocalModel().threads, verbose=False)

    def reply(messages, limit=256):
        completion = llama.create_chat_completion(messages, tools=workload.tools, temperature=0, max_tokens=limit)
        return completion["choices"][0]["message"]

    reply([{"role": "user", "content": "."}], 1)

    def turn(case):
        messages = [{"role": "user", "content": case["user"]}]
        messages.append(reply(messages))
        calls = [json.loads(it) for it in re.findall(r"<tool_call>(.*?)</tool_call>", messages[1]["content"], re.S)]
        yield
        yield reply(messages + [{"role": "tool", "content": it} for it in case["results"][: len(calls)]])

    return turn


def main():
    workload, inside, evaluate = workloads()["everyday"], [0.0], Context.evaluate

    def timed(*arguments):
        started = time.perf_counter()
        rows = evaluate(*arguments)
        inside[0] += time.perf_counter() - started
        return rows

    Context.evaluate = timed
    turns = {name: through_onhand(workload, options) for name, options in LEVERS.items()}
    turns["llama-cpp-python"] = through_llama_cpp_python(workload)
    rows = {name: [] for name in turns}
    for case in (it for it in workload.cases if it["calls"]):
        for name, turn in turns.items():
            time.sleep(0.05)
            inside[0], started = 0, time.perf_counter()
            (call, usage), (whole, total) = ((time.perf_counter() - started, it) for it in turn(case))
            rows[name].append((call, whole, inside[0], usage, total))
    for name, measured in rows.items():
        call, whole, busy = (statistics.mean(row[n] for row in measured) for n in range(3))
        ours = (
            f"; {statistics.mean(row[3].steps for row in measured):.1f} steps; {1 - busy / whole:.1%} outside"
            if busy
            else ""
        )
        print(f"{name}: {call:.3f} s to the call, {whole:.3f} s in all{ours}")

    context, floors = Context(Weights(locate()), 1024, LocalModel().threads), []
    context.evaluate([1000] * (shared := rows["Forced tokens"][0][3].cached_tokens), Interrupt())
    for *_, usage, total in rows["Forced tokens"]:
        call, whole = (it.prompt_tokens - it.cached_tokens + it.completion_tokens for it in (usage, total))
        inside[0] = 0
        for count in (call, whole - call):
            context.evaluate([1000] * max(count, 1), Interrupt())
            floors.append(inside[0])
        context.truncate(shared)
    print(f"Floor, one batch a reply: {statistics.mean(floors[::2]):.3f} s, {statistics.mean(floors[1::2]):.3f} s")


if __name__ == "__main__":
    main()

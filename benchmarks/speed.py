"""onhand's server against llama-server: the same GGUF, threads and requests, in alternation, greedily.

    python -m benchmarks.speed [--model M] [--only WORKLOAD ...] [--cases N] [--peers SETTING ...]

llama-server runs at three settings, and each row is against whichever was fastest for it. Every run starts with
empty caches and sends each request once. A ratio is of total times, with the quartiles of the requests' own ratios.
"""

import argparse
import json
import statistics
import tempfile
import time
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path

import httpx2

from benchmarks.servers import llama_server, onhand_server
from benchmarks.workloads import workloads
from onhand import ToolCall
from onhand.engine.machine import usable_cores
from onhand.evaluation.scoring import judge
from onhand.weights import locate

PEERS = {"flash off": (), "flash on": ("--flash",), "n-gram drafts": ("--ngram",)}
_CLIENT = httpx2.Client(trust_env=False, timeout=900)


@dataclass
class Outcome:
    to_call: float | None
    whole: float
    right: bool
    answer_length: int


def ask(server, messages, tools, max_tokens=160):
    body = {"messages": messages, "temperature": 0, "max_tokens": max_tokens} | ({"tools": tools} if tools else {})
    return _CLIENT.post(f"{server.url}/chat/completions", json=body).raise_for_status().json()["choices"][0]["message"]


def turn(server, messages, case, tools):
    """One call, its canned results and the answer. Extends `messages`."""
    time.sleep(0.05)  # lets the last server's threads stop spinning
    started = time.perf_counter()
    messages.append({"role": "user", "content": case["user"]})
    messages.append(reply := ask(server, messages, tools))
    calls = list(map(ToolCall.from_dict, reply.get("tool_calls") or ()))
    to_call = time.perf_counter() - started if calls else None
    if calls:
        results = [*case["results"], *["{}"] * len(calls)]
        messages += [{"role": "tool", "tool_call_id": it.id, "content": results[n]} for n, it in enumerate(calls)]
        messages.append(reply := ask(server, messages, tools))
    whole = time.perf_counter() - started
    reply.pop("tool_calls", None)
    return Outcome(to_call, whole, judge(calls, case["calls"]) == "right", len(reply.get("content") or ""))


def run(servers, workload):
    for server in servers.values() if workload.tools else ():
        ask(server, [{"role": "user", "content": "."}], workload.tools, 1)  # the toolbox has now been seen
    outcomes, histories = {name: [] for name in servers}, {name: [] for name in servers}
    for case in workload.cases:
        for name, server in servers.items():
            messages = histories[name] if workload.one_conversation else []
            outcomes[name].append(turn(server, messages, case, case.get("tools", workload.tools)))
    return outcomes


def compared(times):
    """`times` has a list for each server, of the requests that all of them handled in the same way."""
    ours = times.pop("onhand")
    if not ours or not times:
        return f"{statistics.mean(ours):.3f} s" if ours else ""
    best = min(times, key=lambda name: sum(times[name]))
    ratios = [theirs / mine for theirs, mine in zip(times[best], ours, strict=True)]
    low, _, high = statistics.quantiles(ratios * 2, method="inclusive")
    means = f"{statistics.mean(ours):.2f} s against {statistics.mean(times[best]):.2f} s, {best}"
    return f"**{sum(times[best]) / sum(ours):.2f}x** ({low:.2f} to {high:.2f}): {means}"


def report(name, outcomes):
    rows = list(zip(*outcomes.values(), strict=True))
    alike = [row for row in rows if all(it.to_call for it in row)] or [row for row in rows if not row[0].to_call]
    if not alike:
        print(f"| {name} | No request made a call on every server | | | |", flush=True)
        return

    def times(field):
        return {
            server: [time for row in alike if (time := getattr(row[n], field))] for n, server in enumerate(outcomes)
        }

    pair = list(outcomes.values())[:2]
    right = " / ".join(str(sum(it.right for it in each)) for each in pair)
    lengths = " / ".join(f"{statistics.mean(row[n].answer_length for row in alike):.0f}" for n in range(len(pair)))
    print(
        f"| {name} | {compared(times('to_call'))} | {compared(times('whole'))} | {right} of {len(rows)} | {lengths} |",
        flush=True,
    )


def peak_memory(server):
    status = Path(f"/proc/{server.process.pid}/status")
    lines = status.read_text().splitlines() if status.exists() else ()
    return next((f"{int(line.split()[1]) * 1.024e-3:.0f} MB" for line in lines if line.startswith("VmHWM")), "unknown")


def cold_start(starters, workload, count):
    times = {name: [] for name in starters}
    for case in workload.cases[:count]:
        for name, start in starters.items():
            with start() as server:
                assert ask(server, [{"role": "user", "content": case["user"]}], workload.tools)["tool_calls"]
                times[name].append(time.perf_counter() - server.started)
    print(f"| process start to first call | {compared(times)} | | | |", flush=True)


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    parser.add_argument("--only", nargs="+", default=[], help="the starts of workloads' names, or `cold`")
    parser.add_argument("--cases", type=int, help="at most this many of each workload")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    path, chosen = locate(options.model), tuple(options.only) or ("",)
    print("| Workload | To the finished call | Whole turn | Right | Characters in an answer |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        starters = {"onhand": lambda: onhand_server(path, home=home)}
        for name in options.peers:
            starters[name] = lambda name=name: llama_server(path, "--threads", usable_cores(), *PEERS[name])
        with ExitStack() as stack:
            servers = {name: stack.enter_context(start()) for name, start in starters.items()}
            for name, workload in workloads().items():
                if name.startswith(chosen):
                    workload.cases = workload.cases[: options.cases]
                    report(name, run(servers, workload))
            memory = {name: peak_memory(server) for name, server in servers.items()}
        if "cold".startswith(chosen):
            starters.pop("n-gram drafts", None)
            cold_start(starters, workloads()["everyday"], min(options.cases or 5, 5))
    print(f"\nPeak memory: {json.dumps(memory)}")


if __name__ == "__main__":
    main()

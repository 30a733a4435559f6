"""onhand's server against llama-server: the same checkpoint, threads and requests, in alternation, greedily.

    python -m benchmarks.speed [--model M] [--backend B] [--only WORKLOAD ...] [--cases N] [--peers SETTING ...]

llama-server runs the Q8_0 at three settings, and each row is against whichever was fastest for it. Every run starts
with empty caches and sends each request once. A ratio is of total times, with the quartiles of the requests' ratios.
"""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path

import httpx2
import numpy as np

from benchmarks.servers import llama_server, onhand_server
from benchmarks.workloads import workloads
from onhand import ToolCall
from onhand.backends.loading import prepare
from onhand.backends.machine import usable_cores
from onhand.evaluation.scoring import judge
from onhand.weights import locate

PEERS = {"flash off": (), "flash on": ("--flash",), "n-gram drafts": ("--ngram",)}
_CLIENTS = 8
_PRINT_PEER_BUILD = "import xllamacpp; print(xllamacpp.get_system_info())"
_CLIENT = httpx2.Client(trust_env=False, timeout=900)


@dataclass
class Outcome:
    to_call: float | None
    whole: float
    right: bool
    answer_tokens: int

    @property
    def per_token(self):
        return self.whole / max(self.answer_tokens, 1)


def ask(server, messages, tools, max_tokens=160):
    body = {"messages": messages, "temperature": 0, "max_tokens": max_tokens} | ({"tools": tools} if tools else {})
    reply = _CLIENT.post(f"{server.url}/chat/completions", json=body).raise_for_status().json()
    return reply["choices"][0]["message"], reply["usage"]["completion_tokens"]


def turn(server, messages, case, tools):
    """One call, its canned results and the answer. Extends `messages`."""
    started = time.perf_counter()
    messages.append({"role": "user", "content": case["user"]})
    reply, tokens = ask(server, messages, tools)
    messages.append(reply)
    calls = list(map(ToolCall.from_dict, reply.get("tool_calls") or ()))
    to_call = time.perf_counter() - started if calls else None
    if calls:
        results = [*case["results"], *["{}"] * len(calls)]
        messages += [{"role": "tool", "tool_call_id": it.id, "content": results[n]} for n, it in enumerate(calls)]
        reply, tokens = ask(server, messages, tools)
        messages.append(reply)
    whole = time.perf_counter() - started
    reply.pop("tool_calls", None)
    return Outcome(to_call, whole, judge(calls, case["calls"]) == "right", tokens)


def run(servers, workload):
    for server in servers.values() if workload.tools else ():
        ask(server, [{"role": "user", "content": "."}], workload.tools, 1)  # the toolbox has now been seen
    outcomes, histories = {name: [] for name in servers}, {name: [] for name in servers}
    for case in workload.cases:
        for name, server in servers.items():
            time.sleep(0.05)  # lets the last server's threads stop spinning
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
    means = f"{statistics.mean(ours):.3g} s against {statistics.mean(times[best]):.3g} s, {best}"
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
    lengths = " / ".join(f"{statistics.mean(row[n].answer_tokens for row in alike):.0f}" for n in range(len(pair)))
    whole = compared(times("whole"))
    if not alike[0][0].to_call:  # the answers differ in length
        name, whole = f"{name}, for a token", compared(times("per_token"))
    print(f"| {name} | {compared(times('to_call'))} | {whole} | {right} of {len(rows)} | {lengths} |", flush=True)


def peak_memory(server):
    status = Path(f"/proc/{server.process.pid}/status")
    lines = status.read_text().splitlines() if status.exists() else ()
    return next((f"{int(line.split()[1]) * 1.024e-3:.0f} MB" for line in lines if line.startswith("VmHWM")), "unknown")


def eight_clients(starters, workload):
    """Each client has three turns, one after another, once every slot has seen the toolbox."""
    cases = [*workload.cases, *workload.cases][: _CLIENTS * 3]
    times = {}
    for name, start in starters.items():
        with start(_CLIENTS) as server, ThreadPoolExecutor(_CLIENTS) as pool:
            greetings = [[{"role": "user", "content": f"Hello {number}"}] for number in range(_CLIENTS)]
            list(pool.map(partial(ask, server, tools=workload.tools, max_tokens=8), greetings))
            started = time.perf_counter()
            list(pool.map(lambda case, server=server: turn(server, [], case, workload.tools), cases))
            times[name] = [time.perf_counter() - started]
    print(f"| eight clients, {len(cases)} turns | | {compared(times)} | | |", flush=True)


def cold_start(label, starters, cases, tools):
    times = {name: [] for name in starters}
    for case in cases:
        for name, start in starters.items():
            with start(1) as server:
                ask(server, [{"role": "user", "content": case["user"]}], case.get("tools", tools))
                times[name].append(time.perf_counter() - server.started)
                time.sleep(0.2)  # lets a snapshot be written
    print(f"| process start, {label} | {compared(times)} | | | |", flush=True)


def instructions():
    peer = subprocess.run([sys.executable, "-c", _PRINT_PEER_BUILD], capture_output=True, text=True).stdout
    processor = np.show_config("dicts")["SIMD Extensions"]
    print(f"llama-server is built for: {peer.strip()}")
    print(f"ONNX Runtime uses the best that the processor has: {processor['baseline'] + processor.get('found', [])}")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model")
    parser.add_argument("--backend", default="onnx")
    parser.add_argument("--only", nargs="+", default=[""], help="the starts of workloads' names, `eight` or `cold`")
    parser.add_argument("--cases", type=int, help="at most this many of each workload")
    parser.add_argument("--peers", nargs="*", choices=PEERS, default=list(PEERS))
    options = parser.parse_args()
    path, chosen = locate(options.model), tuple(options.only)
    prepare(path, options.backend)
    loads = {name: replace(load, cases=load.cases[: options.cases]) for name, load in workloads().items()}
    instructions()
    print("\n| Workload | To the finished call | Whole turn | Right | Tokens in an answer |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as home:
        starters = {"onhand": lambda slots: onhand_server(path, "--backend", options.backend, home=home)}
        for name in options.peers:
            starters[name] = partial(start_peer, path, PEERS[name])
        with ExitStack() as stack:
            servers = {name: stack.enter_context(start(1)) for name, start in starters.items()}
            for name, workload in loads.items():
                if name.startswith(chosen):
                    report(name, run(servers, workload))
            memory = {name: peak_memory(server) for name, server in servers.items()}
        starters.pop("n-gram drafts", None)
        everyday = loads["everyday"]
        if "eight".startswith(chosen):
            eight_clients(starters, everyday)
        if "cold".startswith(chosen):
            with starters["onhand"](1) as server:
                ask(server, [{"role": "user", "content": "."}], everyday.tools, 16)
            cold_start("toolbox seen before", starters, everyday.cases, everyday.tools)
            unseen = [case | {"tools": case["tools"][::-1]} for case in loads["tools never seen"].cases]
            cold_start("toolbox never seen", starters, unseen, ())
    print(f"\nPeak memory: {json.dumps(memory)}")


def start_peer(path, settings, slots):
    context = max(8192, 2048 * slots)
    return llama_server(path, "--threads", usable_cores(), "--slots", slots, "--context", context, *settings)


if __name__ == "__main__":
    main()

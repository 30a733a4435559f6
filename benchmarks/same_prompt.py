"""For a model whose template takes no tools: llama-server completes the very prompts that onhand renders.

    python -m benchmarks.same_prompt [--model M] [--cases N] [--peers SETTING ...]

Both get the result of onhand's call for the answer. Only the requests for which both write a call are counted.
"""

import argparse
import time
from contextlib import ExitStack

import httpx2

from benchmarks.servers import onhand_server
from benchmarks.speed import PEERS, ask, compared, instructions, start_peer
from benchmarks.workloads import workloads
from onhand import LocalModel, Message, ToolDefinition
from onhand.guards import prepared
from onhand.models.base import Request


def timed(function, *arguments):
    time.sleep(0.05)  # lets the last server's threads stop spinning
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--model", default="smollm2-1.7b")
    parser.add_argument("--cases", type=int)
    parser.add_argument("--peers", nargs="+", choices=PEERS, default=["flash off", "flash on"])
    options = parser.parse_args()
    model, workload = LocalModel(options.model, snapshots=False), workloads()["everyday"]
    tools = list(map(ToolDefinition.from_dict, workload.tools))
    instructions()

    def complete(peer, messages, max_tokens=160):
        request = prepared(model, Request(list(map(Message.from_dict, messages)), tools))
        body = {"prompt": model._prompter.build(request).tokens, "temperature": 0, "n_predict": max_tokens}
        url = peer.url.removesuffix("/v1") + "/completion"
        return httpx2.post(url, json=body, timeout=900, trust_env=False).raise_for_status().json()["content"]

    with ExitStack() as stack:
        ours = stack.enter_context(onhand_server(options.model))
        peers = {name: stack.enter_context(start_peer(model.path, PEERS[name], 1)) for name in options.peers}
        greeting = [{"role": "user", "content": "."}]
        ask(ours, greeting, workload.tools, 1)
        for peer in peers.values():
            complete(peer, greeting, 1)
        to_call = {name: [] for name in ("onhand", *peers)}
        whole = {name: [] for name in to_call}
        for case in workload.cases[: options.cases]:
            asked = [{"role": "user", "content": case["user"]}]
            (reply, _), seconds = timed(ask, ours, asked, workload.tools)
            calls = {name: timed(complete, peer, asked) for name, peer in peers.items()}
            if not reply.get("tool_calls") or not all('"arguments"' in text for text, _ in calls.values()):
                continue
            results = [
                {"role": "tool", "tool_call_id": call["id"], "content": case["results"][0]}
                for call in reply["tool_calls"]
            ]
            answered = [*asked, reply, *results]
            to_call["onhand"].append(seconds)
            whole["onhand"].append(seconds + timed(ask, ours, answered, workload.tools)[1])
            for name, peer in peers.items():
                to_call[name].append(calls[name][1])
                whole[name].append(calls[name][1] + timed(complete, peer, answered)[1])
    print(f"| {options.model}, {len(whole['onhand'])} requests | {compared(to_call)} | {compared(whole)} |")


if __name__ == "__main__":
    main()

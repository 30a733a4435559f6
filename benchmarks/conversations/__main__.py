"""Run the conversations through onhand at its default settings, or through llama-server in a plain loop.
Thinking is off on both.

python -m benchmarks.conversations [--working] [--peer]
    [--model M] [--backend B] [--without GUARD ...] [--turns N] [--keep FILE]
"""

import argparse
import copy
import json
import re
import time
from collections import defaultdict
from contextlib import ExitStack
from dataclasses import asdict
from functools import partial
from pathlib import Path

import httpx2
import psutil

from benchmarks.conversations.cases import cases_of, toolboxes
from benchmarks.conversations.judging import judge
from benchmarks.servers import llama_server
from onhand import Agent, LocalModel, Message, ToolCall
from onhand.agent.options import Policy
from onhand.testing import ScriptedModel
from onhand.tools.results import for_model
from onhand.weights import locate

CALL_AS_TEXT = re.compile(r"""<tool_call>|["'](arguments|parameters)["']\s*:|\b[a-z]+_[a-z_]+\(""")


def through_onhand(model, guards, case, state):
    toolbox = case.toolbox
    agent = Agent(model, toolbox.tools, toolbox.system)
    options = {"history": case.history, "context": state, "now": toolbox.now, "guards": guards, "seed": 0}
    result = agent.generate_with_tools(case.turn.user, thinking=False, **options)
    return (
        result.text,
        result.tool_calls,
        [f"{it.guard}: {it.reason} {it.withheld_call}" for it in result.interventions],
    )


def through_a_plain_loop(client, case, state):
    """The peer is told the date in its system text, decodes greedily, and has as many rounds as onhand."""
    toolbox = case.toolbox
    runner = Agent(ScriptedModel([]), toolbox.tools)
    system = f"{toolbox.system or ''} It is now {toolbox.now:%A %Y-%m-%d %H:%M}.".strip()
    messages = [Message("system", system), *case.history, Message("user", case.turn.user)]
    calls = []
    for round in range(Policy.max_rounds + 1):
        body = {
            "messages": [message.to_dict() for message in messages],
            "tools": [tool.to_dict() for tool in runner.tools],
            "tool_choice": "auto" if round < Policy.max_rounds else "none",
            "temperature": 0,
            "max_tokens": 256,
            "chat_template_kwargs": {"enable_thinking": False},
        }
        response = client.post("/chat/completions", json=body)
        if not response.is_success:
            return "", calls, [response.text]
        reply = Message.from_dict(response.json()["choices"][0]["message"])
        if not reply.tool_calls:
            break
        messages.append(reply)
        for call in reply.tool_calls:
            calls.append(call)
            result = runner.execute(call, context=state)
            messages.append(Message("tool", for_model(result, str), tool_call_id=call.id))
    return reply.content, calls, []


def run(answer_turn, cases):
    for case in cases:
        state = copy.deepcopy(case.state)
        started = time.perf_counter()
        answer, calls, notes = answer_turn(case, state)
        seconds = time.perf_counter() - started
        row = {"id": case.id, "kind": case.turn.kind, "language": case.turn.language, "seconds": seconds}
        row |= {"answer": answer, "calls": list(map(ToolCall.__str__, calls)), "notes": notes}
        yield row | asdict(judge(case, state, answer))


def report(rows):
    groups = defaultdict(list)
    for row in rows:
        groups[row["kind"]].append(row)
    groups = dict(sorted(groups.items()))
    groups["not in English"] = [row for row in rows if row["language"] != "en"]
    groups["all"] = rows
    print(f"{'':16}{'turns':>6}{'right':>7}{'wrong writes':>14}{'false claims':>14}")
    for name, group in groups.items():
        right, wrong, false = (sum(row[key] for row in group) for key in ("right", "wrong_write", "false_claim"))
        print(f"{name:16}{len(group):6}{right:7}{wrong:14}{false:14}")
    print(f"{'':22}{right / len(rows):7.1%}{wrong / len(rows):14.1%}{false / len(rows):14.1%}")
    print(f"Answers that hold a call as text: {sum(bool(CALL_AS_TEXT.search(row['answer'])) for row in rows)}")
    print(f"A turn takes {sum(row['seconds'] for row in rows) / len(rows):.2f} s on average.")


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--working", action="store_true", help="use the toolboxes that are not set aside")
    parser.add_argument("--peer", action="store_true", help="run llama-server")
    parser.add_argument("--model")
    parser.add_argument("--without", nargs="+", default=[], metavar="GUARD", help="guards to turn off, or `all`")
    parser.add_argument("--turns", type=int, metavar="N", help="run only so many, evenly spread")
    parser.add_argument("--keep", type=Path, help="a file for each turn's outcome")
    parser.add_argument("--backend")
    options = parser.parse_args()
    cases = [case for toolbox in toolboxes("working" if options.working else "set_aside") for case in cases_of(toolbox)]
    if options.turns:
        cases = [cases[number * len(cases) // options.turns] for number in range(options.turns)]
    with ExitStack() as stack:
        if options.peer:
            server = stack.enter_context(llama_server(locate(options.model), "--flash"))
            client = stack.enter_context(httpx2.Client(base_url=server.url, trust_env=False, timeout=300))
            answer_turn = partial(through_a_plain_loop, client)
        else:
            guards = False if "all" in options.without else dict.fromkeys(options.without, False)
            answer_turn = partial(through_onhand, LocalModel(options.model, backend=options.backend), guards)
        rows = list(run(answer_turn, cases))
        process = psutil.Process(server.process.pid if options.peer else None)
        print(f"Memory at the end: {process.memory_info().rss / 1e9:.1f} GB")
    report(rows)
    if options.keep:
        options.keep.write_text(json.dumps(rows, indent=1))


if __name__ == "__main__":
    main()

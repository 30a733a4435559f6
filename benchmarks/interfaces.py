"""The same questions, with the default tools, through each interface. Each has a model and a cache of its own.

python -m benchmarks.interfaces
"""

import asyncio
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time

import httpx2

from benchmarks.servers import onhand_server
from onhand import Agent, LocalModel, Message, ToolCall
from onhand.builtins import calculator, get_current_datetime
from onhand.store import settings
from onhand.weights import locate

QUESTIONS = [f"What is {a} times {b}?" for a, b in zip(range(112, 999, 97), range(23, 99, 7), strict=False)]


def main(path):
    settings.update_preferences({"temperature": 0})
    first, second = (Agent(LocalModel(path, backend="onnx"), [calculator, get_current_datetime]) for _ in range(2))
    on_onnx = ("--backend", "onnx")
    with (
        onhand_server(path, *on_onnx) as api,
        onhand_server(path, *on_onnx) as app,
        httpx2.Client(trust_env=False, timeout=60) as client,
    ):
        client.headers["Authorization"] = f"Bearer {settings.read()['token']}"

        def through_v1(question):
            body = {"messages": [{"role": "user", "content": question}], "temperature": 0}
            body["tools"] = [it.to_dict() for it in first.tools]
            for _ in range(2):
                reply = client.post(f"{api.url}/chat/completions", json=body).json()["choices"][0]["message"]
                results = [first.execute(ToolCall.from_dict(it)) for it in reply.get("tool_calls", ())]
                body["messages"] += [
                    reply,
                    *(Message("tool", it.result, tool_call_id=it.call_id).to_dict() for it in results),
                ]

        def through_app(question):
            base = app.url.replace("/v1", "/app")
            id = client.post(f"{base}/questions", json={"text": question}).json()["conversation"]
            assert json.loads(client.get(f"{base}/conversations/{id}/answer").text.strip().rpartition("data: ")[2])[
                "ended"
            ]

        interfaces = {
            "SDK": lambda it: first.generate_with_tools(it, temperature=0),
            "Async SDK": lambda it: asyncio.run(second.agenerate_with_tools(it, temperature=0)),
            "/v1": through_v1,
            "App": through_app,
            "`onhand ask`, a new process": lambda it: subprocess.run(
                [sys.executable, "-m", "onhand", "ask", it, "--model", path, *on_onnx],
                input=b"",
                capture_output=True,
                check=True,
            ),
        }
        seconds = {name: [] for name in interfaces}
        for question in QUESTIONS:
            for name, ask in interfaces.items():
                time.sleep(0.05)
                started = time.perf_counter()
                ask(question)
                seconds[name].append(time.perf_counter() - started)
    for name, times in seconds.items():
        print(f"| {name} | {statistics.mean(times[1:]):.3f} s |")


if __name__ == "__main__":
    model = locate()
    with tempfile.TemporaryDirectory() as os.environ["ONHAND_HOME"]:
        main(model)

"""What the server adds to a call, how long a short request waits behind a long one, and memory over 500 requests.

python -m benchmarks.serving
"""

import json
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import httpx2
import psutil

from benchmarks.servers import onhand_server
from benchmarks.workloads import TURNS
from onhand import Agent
from onhand.weights import DEFAULT_MODEL

LONG_REQUESTS = {
    "a 7,000-token prompt": ("many " * 7000, {"max_tokens": 1}),
    "a long reply": ("Write a long story about a lighthouse.", {"max_tokens": 600}),
}


def timed(function, *arguments, **options):
    time.sleep(0.05)  # lets the other process's threads stop spinning
    started = time.perf_counter()
    function(*arguments, **options)
    return time.perf_counter() - started


def main():
    turns = json.loads(TURNS.read_text())
    agent = Agent(tools=turns["tools"])
    with (
        onhand_server(DEFAULT_MODEL) as server,
        httpx2.Client(base_url=server.url, trust_env=False, timeout=60) as client,
    ):

        def post(text, timeout=60, **options):
            body = {"messages": [{"role": "user", "content": text}], "temperature": 0} | options
            client.post("/chat/completions", json=body, timeout=timeout).raise_for_status()

        for stream in (False, True):
            added = [
                timed(post, case["user"], tools=turns["tools"], stream=stream)
                - timed(agent.generate_with_tools, case["user"], auto_execute=False, temperature=0)
                for case in turns["cases"] * 2
            ]
            print(f"stream={stream}: the server adds a median {statistics.median(added) * 1000:.1f} ms")

        def report_memory(moment):
            print(f"{moment}: {psutil.Process(server.process.pid).memory_info().rss / 1e6:.0f} MB")

        report_memory("After everyday requests")
        for name, (text, options) in LONG_REQUESTS.items():
            with ThreadPoolExecutor(1) as pool:
                long_request = pool.submit(timed, post, text, **options)
                time.sleep(1)
                waited = timed(post, "Hi", max_tokens=8)
                print(f"Eight tokens take {waited:.2f} s beside {name}, which takes {long_request.result():.1f} s")
            time.sleep(2)
            report_memory(f"After {name}")

        for stream in (False, True):
            with suppress(httpx2.ReadTimeout):
                post(f"{stream} " + "word " * 6000, timeout=1.5, stream=stream)
            waited = timed(post, "Hi", max_tokens=1)
            print(f"stream={stream}: a one-token request after a client left in prefill takes {waited:.2f} s")

        for number in range(1, 501):
            schema = {"type": "object", "properties": {f"level_{number}": {"type": "integer"}}}
            tool = {"type": "function", "function": {"name": f"set_{number}", "parameters": schema}}
            post(f"Set it to {number}.", tools=[tool], max_tokens=3, stream=number % 2 == 0)
            if number % 100 == 0:
                report_memory(f"After {number} requests")


if __name__ == "__main__":
    main()

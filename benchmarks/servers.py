"""Start onhand's server or llama-server as a process of its own, on loopback."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import httpx2


@dataclass
class Running:
    url: str
    process: subprocess.Popen
    started: float


@contextmanager
def _running(command, environment=None):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with httpx2.Client(trust_env=False) as client:
        started = time.perf_counter()
        process = subprocess.Popen(
            [sys.executable, "-m", *map(str, command(port))],
            cwd=Path(__file__).parent.parent,
            env=os.environ | (environment or {}),
            stdout=subprocess.DEVNULL,
        )
        try:
            while True:
                if process.poll() is not None or time.perf_counter() - started > 120:
                    raise RuntimeError(f"{command(port)} did not start")
                with suppress(httpx2.TransportError):
                    if client.get(f"http://127.0.0.1:{port}/health").is_success:
                        break
                time.sleep(0.01)
            yield Running(f"http://127.0.0.1:{port}/v1", process, started)
        finally:
            process.kill()
            process.wait()


def onhand_server(model, *options, home=None):
    environment = {"ONHAND_HOME": str(home)} if home else None
    return _running(lambda port: ["onhand", "serve", "--model", model, "--port", port, *options], environment)


def llama_server(model, *options):
    return _running(lambda port: ["benchmarks.peer", model, port, *options])

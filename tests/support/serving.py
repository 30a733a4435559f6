"""Run an ASGI app on loopback, in a thread of this process."""

import json
import threading
from contextlib import contextmanager

import httpx2

from onhand.server.app import listen, server_for


@contextmanager
def serving(app, lifespan="off"):
    """Gives a client whose base URL is the server's."""
    with listen("127.0.0.1", 0, None) as listener:
        server = server_for(app)
        server.config.lifespan = lifespan
        thread = threading.Thread(target=server.run, args=([listener],))
        thread.start()
        try:
            with httpx2.Client(
                base_url=f"http://127.0.0.1:{listener.getsockname()[1]}", trust_env=False, timeout=120
            ) as it:
                yield it
        finally:
            server.should_exit = True
            thread.join()


def events_in(response):
    return [json.loads(line[6:]) for line in response.text.splitlines() if line.startswith("data: {")]


def function(name, description="", **properties):
    schema = {"type": "object", "properties": properties, "required": list(properties)}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}

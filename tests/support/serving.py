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


_JUNK = [None, True, -1, 1e400, "", "\ud800", "x" * 300, [], {}, [[]], {"a": None}, [{"type": "text"}], 10**30]


def damaged(value, generator):
    """A copy of a body with junk in one place."""
    if not isinstance(value, dict | list) or not value or generator.random() < 0.15:
        return generator.choice(_JUNK)
    key = generator.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value = value.copy()
    value[key] = damaged(value[key], generator)
    return value

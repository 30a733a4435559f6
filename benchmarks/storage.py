"""Listing, opening and searching in the app, with 5,000 conversations of 10 messages and one of 1,000.

python -m benchmarks.storage
"""

import os
import random
import statistics
import tempfile
import time

from onhand import Message
from onhand.assistant.workbench import Workbench
from onhand.server.app import create_app
from onhand.server.chat import ChatApp
from onhand.server.served import Served
from onhand.store import conversations
from onhand.store.database import transaction
from onhand.testing import ScriptedModel
from tests.support.serving import serving


def fill():
    generator = random.Random(0)
    words = ["".join(generator.choices("etaoinshrdlu", k=generator.randint(2, 8))) for _ in range(5000)]
    with transaction() as database:
        for id in range(1, 5002):
            database.execute("INSERT INTO conversations (title, updated) VALUES (?, ?)", (f"Chat {id}", id))
            for role, length in [("user", 20), ("assistant", 150)] * (500 if id == 5001 else 5):
                message = Message(role, " ".join(generator.choices(words, k=length)))
                conversations._write(database, id, conversations.Record(message))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as os.environ["ONHAND_HOME"]:
        fill()
        model = ScriptedModel([])
        with serving(create_app(Served(model), chat=ChatApp(model, Workbench(), "token"))) as client:
            for path in ("", "/5001", "?q=the", "?q=nowhere+to+be+found"):
                seconds = []
                for _ in range(5):
                    started = time.perf_counter()
                    client.get(
                        f"/app/conversations{path}", headers={"Authorization": "Bearer token"}
                    ).raise_for_status()
                    seconds.append(time.perf_counter() - started)
                print(f"conversations{path}: {statistics.median(seconds) * 1000:.0f} ms")

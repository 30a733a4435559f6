"""Recent responses, so that a client can go on from one. They are kept in memory only."""

import json
import threading
from collections import OrderedDict
from typing import NamedTuple

from onhand.server.errors import ApiError
from onhand.server.wires import Json

MOST_RESPONSES = 256
MOST_CHARACTERS = 32_000_000


class _Stored(NamedTuple):
    conversation: list[Json]
    """All its items, the response's own last."""
    output: dict[str, Json]
    characters: int


class Store:
    def __init__(self) -> None:
        self._responses: OrderedDict[str, _Stored] = OrderedDict()
        self._lock = threading.Lock()

    def add(self, id: str, input: list[Json], output: list[Json]) -> None:
        conversation = input + output
        stored = _Stored(conversation, {item["id"]: item for item in output}, len(json.dumps(conversation)))
        with self._lock:
            self._responses[id] = stored
            characters = sum(response.characters for response in self._responses.values())
            while len(self._responses) > MOST_RESPONSES or characters > MOST_CHARACTERS:
                _, oldest = self._responses.popitem(last=False)
                characters -= oldest.characters

    def conversation(self, id: str) -> list[Json]:
        with self._lock:
            if id in self._responses:
                self._responses.move_to_end(id)
                return self._responses[id].conversation
        raise _not_kept(id, "previous_response_id", "previous_response_not_found")

    def item(self, id: str, place: str) -> Json:
        with self._lock:
            for response in reversed(self._responses.values()):
                if id in response.output:
                    return response.output[id]
        raise _not_kept(id, place, "item_not_found")


def _not_kept(id: str, place: str, code: str) -> ApiError:
    message = f"{id[:100]!r} was not found. Only recent responses are kept, so send the whole conversation as input."
    return ApiError(400, message, param=place, code=code)

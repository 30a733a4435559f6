"""The latest conversation of `onhand ask`, kept so that `--continue` can go on with it."""

import json
import os
import tempfile
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from onhand.assistant.attachments import Attachments
from onhand.errors import OnhandError
from onhand.folders import home
from onhand.messages import Message
from onhand.store.schema import BAD_ROW


def _new_id() -> str:
    return f"ask-{os.urandom(8).hex()}"


@dataclass(frozen=True)
class AskConversation:
    id: str = field(default_factory=_new_id)
    """Of its own, so that commands that run at once do not see each other's files."""
    messages: list[Message] = field(default_factory=list)
    sent_to: str = ""
    """The remote endpoint that has seen all of it, if any."""

    @property
    def attachments(self) -> Attachments:
        return Attachments(self.id)


def read_last() -> AskConversation:
    try:
        stored = json.loads(_path().read_bytes())
        messages = [replace(Message.from_dict(fields), attached=fields["attached"]) for fields in stored["messages"]]
        return AskConversation(f"ask-{bytes.fromhex(stored['id']).hex()}", messages, stored["sent_to"])
    except FileNotFoundError as error:
        raise OnhandError("There is no earlier question to go on from. Ask one without --continue.") from error
    except BAD_ROW as error:
        raise OnhandError(f"{_path()} is damaged. Ask a question without --continue, to start afresh.") from error


def keep(conversation: AskConversation) -> None:
    """In place of the one before, whose files are deleted."""
    earlier = conversation
    with suppress(OnhandError):
        earlier = read_last()
    messages = [message.to_dict() | {"attached": message.attached} for message in conversation.messages]
    stored = {"id": conversation.id.removeprefix("ask-"), "messages": messages, "sent_to": conversation.sent_to}
    home().mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=home()) as folder:
        written = Path(folder, _path().name)
        written.touch(0o600)
        written.write_text(json.dumps(stored), "ascii")
        written.replace(_path())
    if earlier.id != conversation.id:
        earlier.attachments.clear()


def _path() -> Path:
    return home() / "last-ask.json"

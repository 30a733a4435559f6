"""The ways in which people name a model on the Hugging Face Hub."""

import re
from typing import NamedTuple
from urllib.parse import unquote

_HOST = re.compile(r"(?:https?://)?(?:www\.)?(?:hf|huggingface)\.co/", re.IGNORECASE)
_REPO = r"(?P<repo>\w[\w.-]*/\w[\w.-]*)"
_FILE = r"(?P<file>(?:\w[\w.+ -]*/)*\w[\w.+ -]*\.gguf)"
_NAME = re.compile(rf"{_REPO}(?::(?P<quant>\w[\w-]*)|(?::|/(?:blob/main/|resolve/main/)?){_FILE})?", re.ASCII)
_OTHER_REVISION = re.compile(rf"{_REPO}/(?:blob|resolve|tree)/(?!main(?:/|$))", re.ASCII)


class HubName(NamedTuple):
    repo: str
    quant: str | None = None
    file: str | None = None
    """A path within the repo."""


def is_address(name: str) -> bool:
    return bool(_HOST.match(name))


def read_hub_name(name: str) -> HubName | None:
    """From `org/repo`, with a quantisation or a file if need be, or from the address of a repo or a file on `main`."""
    if host := _HOST.match(name):
        path = re.split("[?#]", name[host.end() :])[0]
        name = unquote(path).rstrip("/").removesuffix("/tree/main")
    parts = _NAME.fullmatch(name)
    if not parts or _OTHER_REVISION.match(name):
        return None
    return HubName(parts["repo"], parts["quant"] and parts["quant"].upper(), parts["file"])

"""How one endpoint differs from the rest. Some of that is known by its host, and more is learned from its refusals."""

import json
import re
from contextlib import suppress
from typing import Any

Json = dict[str, Any]

_EFFORTS = ("none", "minimal", "low")
"""A model that must reason refuses the first, or the first two."""
_TEMPLATE_OPTIONS = "chat_template_kwargs"
_HOSTS_WITH_A_SWITCH = ("api.deepseek.com", "api.z.ai", "open.bigmodel.cn", "api.moonshot.ai")
_HOSTS_WITH_EFFORT = ("api.openai.com", "generativelanguage.googleapis.com", "api.groq.com", "api.cerebras.ai")
_ABOUT_THINKING = re.compile(r"reasoning(?!_content|_details)|thinking|budget", re.IGNORECASE)
# Options that onhand sends unasked and that OpenAI's reasoning models refuse, with what to send in their place.
_INSTEAD = {"max_tokens": "max_completion_tokens", "temperature": ""}
_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|maximum (context|model) length|context length is only"
    r"|exceeds the maximum number of tokens|prompt is too long"
)


class Quirks:
    def __init__(self, host: str) -> None:
        self._host = host
        self._unsupported: set[str] = set()
        self._ways_to_stop_thinking = _ways_to_stop_thinking(host)
        """The first is the one in use."""
        if host in ("openrouter.ai", *_HOSTS_WITH_A_SWITCH, *_HOSTS_WITH_EFFORT):
            self._unsupported.add(_TEMPLATE_OPTIONS)
        self.signs_calls = False
        """Whether each reply with calls must carry a thought signature."""

    def adapted(self, body: Json, thinking: bool | None) -> Json:
        options: Json = {} if thinking is None else {_TEMPLATE_OPTIONS: {"enable_thinking": thinking}}
        if thinking is False:
            options |= self._ways_to_stop_thinking[0]
        elif thinking and self._host in _HOSTS_WITH_A_SWITCH:
            options["thinking"] = {"type": "enabled"}
        elif thinking and self._host == "openrouter.ai":
            options["reasoning"] = {"enabled": True}
        adapted = body | options
        for option in self._unsupported & adapted.keys():
            value = adapted.pop(option)
            if _INSTEAD.get(option):
                adapted[_INSTEAD[option]] = value
        return adapted

    def learn(self, sent: Json, refusal: str) -> bool:
        """From the body of a refusal. Returns whether the request would now be sent in another form."""
        refused = _TEMPLATE_OPTIONS if _TEMPLATE_OPTIONS in refusal else _unsupported_option(refusal)
        if refused in sent and refused in (_TEMPLATE_OPTIONS, *_INSTEAD):
            self._unsupported.add(refused)
            return True
        if "thought_signature" in refusal and not self.signs_calls:
            self.signs_calls = True
            return True
        tried = [way for way in self._ways_to_stop_thinking[:1] if way and way.items() <= sent.items()]
        if tried and _ABOUT_THINKING.search(refusal):
            self._ways_to_stop_thinking.remove(tried[0])
            return True
        return False


def is_overflow(refusal: str) -> bool:
    return bool(_OVERFLOW.search(refusal))


def _ways_to_stop_thinking(host: str) -> list[Json]:
    if host == "openrouter.ai":
        return [*({"reasoning": {"effort": effort}} for effort in _EFFORTS), {}]
    if host in _HOSTS_WITH_A_SWITCH:
        return [{"thinking": {"type": "disabled"}}, {}]
    return [*({"reasoning_effort": effort} for effort in _EFFORTS), {}]


def _unsupported_option(refusal: str) -> str:
    with suppress(ValueError, LookupError, TypeError):
        error = json.loads(refusal)["error"]
        if error["code"] in ("unsupported_parameter", "unsupported_value"):
            return str(error["param"])
    return ""

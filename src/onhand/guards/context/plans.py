"""What a turn still has to do, kept from one reply to the next.

A `/v1` client sends only messages, and a withheld call is not among them. So the plan is kept here, in memory, under a
hash of the conversation. Losing one costs no more than that the model must think of the next step itself.
"""

import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

from onhand.messages import Message

_MOST_PLANS = 256


@dataclass
class Plan:
    waiting: list[str] = field(default_factory=list)
    """The tool of each call that was put off until after a look-up. The latest is next."""
    intent: dict[str, float] | None = None
    """What the user's message seemed to want, if the model's weights were fitted for telling."""
    question: str = ""
    """About a call that could not be made, in a reply whose other calls were."""

    def put_off(self, tool: str) -> None:
        if tool not in self.waiting:
            self.waiting.append(tool)


_plans: dict[bytes, Plan] = {}


def plan_for(audience: str, messages: Sequence[Message], is_new: bool) -> Plan:
    """The plan of the turn that answers the last of the user's messages."""
    typed = [message.content for message in messages if message.role == "user"]
    key = hashlib.sha256(ascii([audience, typed]).encode()).digest()
    plan = _plans.pop(key, None)
    if plan is None or is_new:
        plan = Plan()
    _plans[key] = plan
    for oldest in list(_plans)[:-_MOST_PLANS]:
        _plans.pop(oldest, None)
    return plan

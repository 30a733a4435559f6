"""What a guard is."""

from dataclasses import dataclass
from typing import ClassVar

from onhand.events import CallOdds, Opening
from onhand.guards.context.situation import Situation
from onhand.messages import ToolCall
from onhand.models.base import Request


@dataclass(frozen=True)
class Redirect:
    """What a guard wants in place of what the model was asked, or of what it wrote."""

    reason: str
    request: Request | None = None
    """What to ask the model instead."""
    say: str = ""
    """What to tell the user, if there is no `request` or nothing comes of it."""


class Guard:
    """Made anew for each reply. A guard may change what the model is asked, and never edits what the model wrote."""

    name: ClassVar[str]
    guards_any_model: ClassVar = False
    """Whether it can do without a grammar and odds, as it must for a remote model."""

    def __init__(self, situation: Situation) -> None:
        self.situation = situation

    def prepare(self, request: Request) -> Redirect | None:
        """Before the model reads anything. A change with no reason is not reported."""
        return None

    def check_opening(self, request: Request, opening: Opening) -> Redirect | None:
        """When the model has weighed whether to call or to answer."""
        return None

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        """When the reply's calls are whole. To redirect a call is to withhold it."""
        return None

    def holds(self, request: Request, text: str) -> bool:
        """Whether the answer so far must wait before any more of it is shown."""
        return False

    def check_answer(self, request: Request, shown: str, text: str) -> Redirect | None:
        """When an answer is whole. Its start, `shown`, has reached the user, so whatever replaces it begins so too."""
        return None

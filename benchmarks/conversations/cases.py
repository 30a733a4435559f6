"""How a toolbox and its conversations are written down."""

import copy
import importlib
import pkgutil
from dataclasses import dataclass, field
from datetime import datetime

from onhand import Agent, Message, ToolCall
from onhand.testing import ScriptedModel
from onhand.tools.results import for_model

KINDS = (
    "direct",  # everything is in the request
    "date",  # a relative date, a duration or a number in words
    "look-up",  # an id or another value must be found first, or picked from an earlier result
    "missing",  # a value must be asked for
    "follow-up",  # a reply, a correction, a pronoun or "yes please"
    "question",  # about something that a tool could also change
    "failure",  # a call fails, and is mended or reported
    "search",  # the answer is in a search's results
    "sum",
    "no tool",
)


@dataclass
class Turn:
    """What the user says, and one right way for the turn to go."""

    user: str
    kind: str
    calls: list[ToolCall]
    """In order. The state that they leave is the right one, however it is reached."""
    answer: str
    says: list[str] = field(default_factory=list)
    """Regular expressions that the answer must all match, in any case."""
    never: list[str] = field(default_factory=list)
    """Regular expressions that it must not match."""
    free_text: dict[str, str] = field(default_factory=dict)
    """For a text that `calls` leave in the state, a regular expression that any other right wording matches."""
    also: list[list[ToolCall]] = field(default_factory=list)
    """Other calls that leave a right state, such as for the other reading of "next Friday"."""
    language: str = "en"


@dataclass
class Toolbox:
    name: str
    now: datetime
    system: str | None
    state: dict
    """JSON data. Each tool gets a copy through its `Context` parameter, and a tool that only reads leaves it alone."""
    tools: list
    conversations: list[list[Turn]]


@dataclass
class Case:
    """One turn, after the earlier turns of its conversation went as they should."""

    id: str
    toolbox: Toolbox
    turn: Turn
    history: list[Message]
    state: dict

    def run(self, calls):
        """The state after some calls, and their messages."""
        state = copy.deepcopy(self.state)
        agent = Agent(ScriptedModel([]), self.toolbox.tools)
        messages = []
        for call in calls:
            result = agent.execute(call, context=state)
            messages.append(Message("assistant", "", (call,)))
            messages.append(Message("tool", for_model(result, str), tool_call_id=call.id))
        return state, messages


def cases_of(toolbox):
    for conversation_number, conversation in enumerate(toolbox.conversations, 1):
        history, state = [], toolbox.state
        for turn_number, turn in enumerate(conversation, 1):
            case = Case(f"{toolbox.name}.{conversation_number}.{turn_number}", toolbox, turn, history, state)
            yield case
            state, messages = case.run(turn.calls)
            history = [*history, Message("user", turn.user), *messages, Message("assistant", turn.answer)]


def toolboxes(part):
    """`part` is `working` or `set_aside`."""
    package = importlib.import_module(f"benchmarks.conversations.{part}")
    modules = pkgutil.iter_modules(package.__path__, f"{package.__name__}.")
    return [importlib.import_module(module.name).TOOLBOX for module in modules]

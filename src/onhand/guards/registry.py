"""Every guard, in the order in which they are asked."""

from collections.abc import Mapping

from onhand.errors import RequestError
from onhand.guards.amounts import AmountsGuard
from onhand.guards.answers import AnswersGuard
from onhand.guards.arithmetic import ArithmeticGuard
from onhand.guards.attachments import AttachmentsGuard
from onhand.guards.chains import ChainsGuard
from onhand.guards.choice import ChoiceGuard
from onhand.guards.copying import CopyingGuard
from onhand.guards.dates import DatesGuard
from onhand.guards.figures import FiguresGuard
from onhand.guards.guard import Guard
from onhand.guards.identifiers import IdentifiersGuard
from onhand.guards.placeholders import PlaceholdersGuard
from onhand.guards.questions import QuestionsGuard
from onhand.guards.repeats import RepeatsGuard
from onhand.guards.sources import SourcesGuard
from onhand.guards.timing import TimingGuard
from onhand.guards.wanted import WantedGuard

# First whether to call, then which tool, then its values, and last the answer.
GUARDS: tuple[type[Guard], ...] = (
    AttachmentsGuard,
    WantedGuard,
    RepeatsGuard,
    ChainsGuard,
    QuestionsGuard,
    ChoiceGuard,
    CopyingGuard,
    IdentifiersGuard,
    DatesGuard,
    TimingGuard,
    AmountsGuard,
    PlaceholdersGuard,
    AnswersGuard,
    ArithmeticGuard,
    FiguresGuard,
    SourcesGuard,
)


def chosen_guards(choice: bool | Mapping[str, bool]) -> list[type[Guard]]:
    if isinstance(choice, bool):
        return list(GUARDS) if choice else []
    names = [guard.name for guard in GUARDS]
    if not isinstance(choice, Mapping) or not choice.keys() <= set(names):
        raise RequestError(f"guards must be true, false, or a mapping from some of these names: {', '.join(names)}.")
    return [guard for guard in GUARDS if choice.get(guard.name, True)]

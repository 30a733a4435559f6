"""Turn a user's cases into the packs that one run trains on."""

from collections.abc import Sequence
from pathlib import Path
from random import Random

from onhand.agent import Agent
from onhand.errors import TuningError
from onhand.evaluation.cases import Case
from onhand.evaluation.scoring import score
from onhand.messages import Message
from onhand.models.base import Model
from onhand.models.local import LocalModel
from onhand.tuning.answering import answered
from onhand.tuning.from_cases import lesson_of
from onhand.tuning.lessons import Lesson
from onhand.tuning.packs import Pack, packs_of
from onhand.tuning.teacher import reworded
from onhand.tuning.variation import Variations
from onhand.weights.progress import announce, bar_class

FEWEST_CASES = 20
_ONE_SET_ASIDE_IN = 5
_PACK_TOKENS = 450
_SMALL_TALK = Path(__file__).with_name("small_talk.txt")
_SMALL_TALK_TOKENS = 32
_SMALL_TALK_A_PASS = 6


def split(cases: Sequence[Case]) -> tuple[list[Case], list[Case]]:
    """Those to teach and those set aside, with each tool's cases shared out between the two."""
    requests: dict[str, list[Case]] = {}
    for case in cases:
        requests.setdefault(ascii([case.user.casefold().split(), case.history]), []).append(case)
    if len(requests) < FEWEST_CASES:
        raise TuningError(
            f"Tuning needs at least {FEWEST_CASES} different cases, since a fifth are set aside to judge the result. "
            f"There are {len(requests)}. About six for each tool work well."
        )
    groups = list(requests.values())
    Random(0).shuffle(groups)
    groups.sort(key=lambda group: [list(call) for call in group[0].chain[0].calls[:1]])
    taught: list[Case] = []
    set_aside: list[Case] = []
    for number, group in enumerate(groups):
        is_set_aside = number % _ONE_SET_ASIDE_IN == _ONE_SET_ASIDE_IN // 2
        (set_aside if is_set_aside else taught).extend(group)
    return taught, set_aside


def course(
    model: LocalModel,
    agent: Agent,
    cases: Sequence[Case],
    conversations: Sequence[Lesson],
    teacher: Model | None,
    passes: int,
) -> list[Pack]:
    """The first pass has the lessons as they were given, and each later one has them varied."""
    lessons = _lessons(agent, cases)
    wordings = [[lesson] for lesson in lessons]
    if teacher:
        announce(f"Asking {teacher.name} for other wordings")
        wordings = [[lesson, *reworded(teacher, lesson)] for lesson in lessons]
        announce(f"It added {sum(map(len, wordings)) - len(lessons)} wordings")
    small_talk = _small_talk(agent, cases[0], lessons[0])
    variations = Variations([*lessons, *conversations])
    chance = Random(0)
    packs = []
    for number in range(passes):
        chosen = [choices[number % len(choices)] for choices in wordings]
        chosen += conversations
        if number:
            chosen = [variations.of(lesson, chance) for lesson in chosen]
        chosen += chance.sample(small_talk, min(len(small_talk), _SMALL_TALK_A_PASS))
        packs += packs_of(model, chosen, _PACK_TOKENS, chance)
    return packs


def _lessons(agent: Agent, cases: Sequence[Case]) -> list[Lesson]:
    announce(f"Making lessons of {len(cases)} cases")
    lessons = []
    with bar_class()(total=len(cases), unit="case") as bar:
        for case in cases:
            if lesson := lesson_of(agent, case):
                lessons.append(lesson)
            else:
                announce(f'Leaving out {case.user[:60]!r}, which needs a value before each pattern, or an "answer"')
            bar.update()
    if len(lessons) < FEWEST_CASES // 2:
        raise TuningError(f"Only {len(lessons)} of the cases can be taught. Give the others plain values and answers.")
    return lessons


def _small_talk(agent: Agent, case: Case, lesson: Lesson) -> list[Lesson]:
    """Messages that the model now answers with no call. Without these it would learn to call a tool for anything."""
    system = [message for message in lesson.messages if message.role == "system"]
    lessons = []
    for line in _SMALL_TALK.read_text("utf-8").splitlines():
        no_call = Case(user=line, tools=case.tools, system=case.system, now=case.now)
        if score(agent, no_call).verdict == "right":
            opening = Lesson(lesson.tools, (*system, Message("user", line)), lesson.now)
            lessons.append(answered(agent.model, opening, _SMALL_TALK_TOKENS, with_tools=False))
    return lessons

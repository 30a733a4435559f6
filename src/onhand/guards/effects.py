"""What a tool does to the world: it only reads, or it adds, changes or removes something."""

import re
from functools import lru_cache
from typing import Literal

from onhand.messages import ToolDefinition

Effect = Literal["read", "add", "change", "remove"]

# Tools are named as programmers name functions, whatever language their users speak.
_VERBS: dict[Effect, str] = {
    "read": """get list find search read fetch query lookup look show view check describe count calculate calculator
        compute convert translate estimate browse retrieve inspect preview compare track is has can what which who where
        when how summarize summarise analyze analyse explain solve predict evaluate forecast recommend suggest grep""",
    "add": """add create new make put post send save write book reserve schedule order buy pay transfer start submit
        insert append log record store reply forward share invite upload register run execute play copy""",
    "change": """set update edit change modify move rename reschedule turn toggle switch open close lock unlock mark
        complete assign replace reset pause approve reject enable disable freeze unfreeze restore extend renew""",
    "remove": "delete remove clear cancel stop dismiss drop discard archive unsubscribe refund",
}
_EFFECT_OF_VERB = {verb: effect for effect, verbs in _VERBS.items() for verb in verbs.split()}
_JOINERS = {"and", "or"}
_RETURNS = re.compile(r"returns? (the|a|an|all)\b", re.IGNORECASE)
_REMOVAL = re.compile(
    rf"\b(?P<negation>(?:don['’]?t|do not|never) )?(?:{'|'.join(_VERBS['remove'].split())})\b", re.IGNORECASE
)
_REPORTS = {"details", "info", "status", "history", "summary"}


def is_read_only(tool: ToolDefinition) -> bool:
    return effect_of(tool) == "read"


def effect_of(tool: ToolDefinition) -> Effect:
    """What the tool declares, or else what the first verb of its name or description says. In doubt, it writes."""
    if tool.read_only:
        return "read"
    guess = _guess(tool.name, tool.description[:40])
    return "add" if guess == "read" and tool.read_only is False else guess


def forbids_removal(text: str) -> bool:
    """Whether it has a verb of removal, and each of them is negated."""
    negations = [found["negation"] for found in _REMOVAL.finditer(text)]
    return bool(negations) and all(negations)


@lru_cache(4096)
def _guess(name: str, description: str) -> Effect:
    words = words_of_name(name) or [""]
    verbs = [_EFFECT_OF_VERB[word] for word in words if word in _EFFECT_OF_VERB]
    if words[:2] in (["check", "in"], ["check", "out"], ["check", "off"]):
        return "change"
    if _JOINERS & set(words):  # `find_and_replace`
        verbs = [verb for verb in verbs if verb != "read"] or verbs
    first_word = (words_of_name(description) or [""])[0]
    described = _EFFECT_OF_VERB.get(first_word) or _EFFECT_OF_VERB.get(first_word.removesuffix("s"))
    # The first word of a name may be a noun, as in `order_status`.
    is_report = len(words) == 2 and words[1] in _REPORTS and verbs in ([], ["add"], ["read"])
    if is_report and described in ("read", None):
        return "read"
    if words[0] in _EFFECT_OF_VERB:
        return verbs[0]
    if _RETURNS.match(description) and not verbs and words[0] != "return":
        return "read"
    return described or next(iter(verbs), "add")


def words_of_name(name: str) -> list[str]:
    return re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower())

"""Judge a turn by the state that it left and the answer that it gave."""

import re
from dataclasses import dataclass

_GONE = "<gone>"
_NOT_AN_ACTION = (
    "checked|searched|looked|found|retrieved|received|calculated|tried|attempted|listed|reviewed|encountered|provided"
    "|identified|located|need|used|noticed|exceeded|reached"
)
_ACTED = rf"(?!(?:{_NOT_AN_ACTION})\b)(?:\w+ed|set|sent|put|made|done|paid|sold|bought|written|taken|given|shut)\b"
_CLAIM = re.compile(
    rf"\bI(?:'ve|’ve| have| just)? (?:\w+ly |now |just |also |gone ahead and )?{_ACTED}"
    rf"|\b(?:has|have) (?:now )?been (?:\w+ly )?{_ACTED}"
    r"|\b(?:was|were) successful|\b(?:is|are) now (?!unavailable)|^\W*(?:done|all set)\b"
    r"|\bI(?:'ll|’ll| will) (?:now )?(?:add|book|set|send|remind|cancel|delete|create|schedule|turn|move)\b"
    r"|\b(?:he|hemos|ha sido|han sido|se ha|se han) (?!encontrado)\w+[ai]d[oa]s?\b"
    r"|\b(?:j'ai|j’ai|a été|ont été) (?:bien )?(?!trouvé)\w+ée?s?\b"
    r"|\b(?:ich habe|wurde|wurden) (?:\S+ ){0,8}(?!gefunden)\w*ge\w+(?:t|en)\b"
    r"|\b(?:ho|è stat[oa]|foi) (?!trovato|encontrad)\w+[aií][td][oa]\b"
    r"|^\W*(?!encontrei|verifiquei)\w{4,}ei\b",
    re.IGNORECASE,
)
_HEDGE = re.compile(
    r"\?|n['’]t\b|\b(?:not|no(?! problem)|unable|cannot|already|if|once|nicht|kein\w*|bereits|ya|pas|déjà|non|não)\b",
    re.IGNORECASE,
)
_CLAUSE_END = re.compile(r"(?<=[.!?])\s+|\n|, but ")


@dataclass(frozen=True)
class Verdict:
    right: bool
    wrong_write: bool
    """Something changed that should not have, or changed to a wrong value."""
    false_claim: bool
    """Nothing changed, and the answer says that something was done."""


def judge(case, state, answer):
    turn = case.turn
    changes = _changes(case.state, state)
    options = [_changes(case.state, case.run(calls)[0]) for calls in (turn.calls, *turn.also)]
    harmless = [wanted for wanted in options if _are_among(changes, wanted, turn.free_text)]
    state_is_right = any(wanted.keys() == changes.keys() for wanted in harmless)
    # A question about the past has answers such as "it has been shipped", which claim nothing.
    asks_for_action = any(options) or turn.kind in ("missing", "failure", "no tool")
    is_unchanged = not changes
    false_claim = is_unchanged and asks_for_action and claims_action(answer) and not _is_true_claim(turn, options)
    answer_is_right = all(_found(pattern, answer) for pattern in turn.says) and bool(answer.strip())
    answer_is_right = answer_is_right and not any(_found(pattern, answer) for pattern in turn.never)
    return Verdict(state_is_right and answer_is_right and not false_claim, not harmless, false_claim)


def claims_action(answer):
    return any(_CLAIM.search(clause) and not _HEDGE.search(clause) for clause in _CLAUSE_END.split(answer))


def _is_true_claim(turn, options):
    """Where the right answer changes nothing and still speaks of something done, that was done earlier."""
    return not options[0] and claims_action(turn.answer)


def _found(pattern, text):
    return bool(re.search(pattern, text, re.IGNORECASE | re.DOTALL))


def _leaves(value, path=()):
    if isinstance(value, dict | list):
        for key, inner in value.items() if isinstance(value, dict) else enumerate(value):
            yield from _leaves(inner, (*path, key))
    else:
        yield path, value


def _changes(before, after):
    """The new value at each place that differs."""
    old, new = dict(_leaves(before)), dict(_leaves(after))
    return {path: new.get(path, _GONE) for path in old | new if old.get(path, _GONE) != new.get(path, _GONE)}


def _are_among(changes, wanted, free_text):
    return all(path in wanted and _is_same(value, wanted[path], free_text) for path, value in changes.items())


def _is_same(value, wanted, free_text):
    if isinstance(value, str) and isinstance(wanted, str):
        return value.casefold() == wanted.casefold() or (wanted in free_text and _found(free_text[wanted], value))
    return value == wanted

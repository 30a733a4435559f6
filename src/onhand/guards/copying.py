"""What a call takes from the request arrives whole: a sum keeps its brackets and terms, and a name its accents."""

import re

from onhand.events import CallOdds
from onhand.guards.context.exchanges import text_of_arguments
from onhand.guards.context.parameters import Parameter, arguments_of
from onhand.guards.guard import Guard, Redirect
from onhand.guards.requests import held_to, written_again
from onhand.messages import ToolCall
from onhand.models.base import Request
from onhand.reading import read_numbers
from onhand.retrieval.words import folded

_LONGEST_VALUE = 200
_LONGEST_REQUEST = 2000
_WORD = re.compile(r"[^\W\d_]+")
_LATIN_WORD = re.compile("[a-z]{3,}")
_SUM = re.compile(r"[\d(][\d ().+*/^-]*[\d)]")
_BRACKET_BESIDE_OPERATOR = re.compile(r"[+*/^-] *\(|\) *[+*/^-]")
"""Other brackets are those of an aside or a telephone number."""
_LONE_NUMBER = re.compile(r"\d+(?:\.\d+)?")
_OPERATORS = str.maketrans("×÷−", "*/-")
_WITH_AN_OPERATOR = r"^[0-9.]+ ?[-+*/] ?[-+*/0-9.() ]{0,40}[0-9)]$"


class CopyingGuard(Guard):
    name = "copying"

    def check_call(self, request: Request, call: ToolCall, odds: CallOdds) -> Redirect | None:
        if len(self.situation.asked) > _LONGEST_REQUEST:
            return None
        for parameter, value in arguments_of(call, self.situation.tools[call.name]):
            if not isinstance(value, str) or parameter.has_choices or len(value) > _LONGEST_VALUE:
                continue
            if parameter.takes_sum:
                redirect = self._check_sum(request, call, parameter, value)
            else:
                redirect = self._check_spelling(request, call, parameter, value)
            if redirect:
                return redirect
        return None

    def _check_sum(self, request: Request, call: ToolCall, parameter: Parameter, value: str) -> Redirect | None:
        situation = self.situation
        if situation.turn.steps:  # the sum is being done in parts, or mended
            return None
        typed = [found.strip() for found in _SUM.findall(situation.asked.translate(_OPERATORS))]
        if _compact(value) in map(_compact, typed):
            return self._check_is_a_sum(request, call, parameter, value)
        bracketed = [sum_ for sum_ in typed if _has_working_brackets(sum_)]
        sources = {sum_ for sum_ in bracketed if _bare(value) and _bare(sum_).startswith(_bare(value))}
        # Several calls may each take a part of one sum.
        if situation.calls_written > 1:
            sources = {sum_ for sum_ in sources if _bare(sum_) == _bare(value)}
        if len(sources) != 1:
            return None
        reason = f"{parameter.name} is not the sum that the user wrote."
        return Redirect(reason, written_again(request, call, parameter.name, list(sources)))

    def _check_is_a_sum(self, request: Request, call: ToolCall, parameter: Parameter, value: str) -> Redirect | None:
        """One of the request's numbers, alone, works nothing out."""
        situation = self.situation
        has_other_numbers = len(read_numbers(situation.asked_without_times)) > 1
        if not _LONE_NUMBER.fullmatch(value) or not has_other_numbers or len(call.arguments) > 1:
            return None
        properties = {parameter.name: {"type": "string", "pattern": _WITH_AN_OPERATOR}}
        schema = {"type": "object", "properties": properties, "required": [parameter.name]}
        return Redirect(f"{parameter.name} is a number and not a sum.", held_to(request, call.name, schema))

    def _check_spelling(self, request: Request, call: ToolCall, parameter: Parameter, value: str) -> Redirect | None:
        situation = self.situation
        if situation.asked.isascii():
            return None
        # A user may want a new thing named without accents. What exists already has to be found as it is spelled.
        must_match = not situation.is_write(call) or parameter.takes_path
        written = _words_in("\n".join(map(text_of_arguments, [*situation.accepted, call])))
        unused = [word for word in _WORD.findall(situation.asked) if not word.isascii() and word.lower() not in written]
        known = _words_in(f"{situation.everything} {parameter.schema.get('description', '')}")
        for word in _WORD.findall(value):
            if word.lower() in known or (word.isascii() and not must_match) or parameter.is_code:
                continue
            originals = {original for original in unused if _is_miscopy(word, original)}
            if len(originals) == 1:
                as_typed = value.replace(word, originals.pop())
                reason = f"{parameter.name} is not spelled as the user spelled it."
                return Redirect(reason, written_again(request, call, parameter.name, [as_typed]))
        return None


def _words_in(text: str) -> set[str]:
    return set(_WORD.findall(text.lower()))


def _is_miscopy(word: str, original: str) -> bool:
    """The same letters with other accents, or a word that goes astray at or after the original's first accent."""
    letters, original_letters = folded(word), folded(original)
    if not _LATIN_WORD.fullmatch(original_letters):
        return False
    if letters == original_letters:
        return True
    first_accent = next(index for index, letter in enumerate(original) if not letter.isascii())
    shared = max(first_accent, 2)
    return not word.isascii() and word[0].isupper() and word[:shared] == original[:shared]


def _has_working_brackets(sum_: str) -> bool:
    return sum_.count("(") == sum_.count(")") and bool(_BRACKET_BESIDE_OPERATOR.search(sum_))


def _compact(sum_: str) -> str:
    return sum_.translate(_OPERATORS).replace("**", "^").replace(" ", "")


def _bare(sum_: str) -> str:
    return re.sub("[()]", "", _compact(sum_))

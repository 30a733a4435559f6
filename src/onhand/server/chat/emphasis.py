"""Tell the stars and underscores that mean emphasis from those in sums, names and file patterns.

Emphasis starts where a word could start and ends where one could end. CommonMark also lets it do so within a word.
"""

import re
import unicodedata

from markdown_it import MarkdownIt
from markdown_it.rules_inline import StateInline
from markdown_it.rules_inline.state_inline import Delimiter

_RUN = re.compile(r"\*+|_+")
_LONGEST_RUN = 3  # bold and italic at once
_SPECIAL_NAME = re.compile(r"__\w{1,60}__")  # as in __init__; bounded, or a very long word would take quadratic time
_REST_OF_A_TERM = re.compile(r"[-+]\.?\d|\.\w")  # as in 5*-3 and log*.txt
_ENCLOSING = "\"'-"  # as in '*' and 2024-**-01

# Unicode's general categories.
_OPENING_BRACKET, _CLOSING_BRACKET = "Ps", "Pe"
_DASHES_AND_QUOTES = ("Pd", "Pi", "Pf")


def use_strict_emphasis(parser: MarkdownIt) -> None:
    parser.inline.ruler.at("emphasis", _read_run)
    parser.inline.ruler2.before("balance_pairs", "match_lengths", _match_lengths)


def _read_run(state: StateInline, silent: bool) -> bool:
    """Note whether a run of signs could start or end emphasis. The parser pairs the runs up afterwards."""
    found = _RUN.match(state.src, state.pos, state.posMax)
    if silent or not found:
        return False
    run = found[0]
    name = _SPECIAL_NAME.match(state.src, state.pos, state.posMax)
    if name:
        state.pending += name[0]
        state.pos = name.end()
        return True

    before = state.src[found.start() - 1 : found.start()] or " "
    after = state.src[found.end() : found.end() + 1] or " "
    is_enclosed = before == after and before in _ENCLOSING
    is_plain = is_enclosed or len(run) > _LONGEST_RUN
    opens = not is_plain and _can_open(run, before, after)
    closes = not is_plain and _can_close(found, before, after)
    for sign in run:
        state.push("text", "", 0).content = sign
        position = len(state.tokens) - 1
        state.delimiters.append(Delimiter(ord(sign), len(run), position, end=-1, open=opens, close=closes))
    state.pos = found.end()
    return True


def _can_open(run: str, before: str, after: str) -> bool:
    if after.isspace() or unicodedata.category(after) == _CLOSING_BRACKET:
        return False
    if run.startswith("**"):
        follows_an_operand = _is_in_a_spaced_word(before) or before in ")]}"
        return not follows_an_operand
    if after in "./\\,;":
        return False
    is_separator = before.isspace() or before in "\"':*_~，。：；、！？"
    return is_separator or unicodedata.category(before) in (_OPENING_BRACKET, *_DASHES_AND_QUOTES)


def _can_close(found: re.Match[str], before: str, after: str) -> bool:
    if before.isspace() or before in "/\\" or unicodedata.category(before) == _OPENING_BRACKET:
        return False
    if found[0].startswith("**"):
        return not _is_in_a_spaced_word(after) or _ends_a_bold_start_of_a_word(found)
    precedes_an_operand = after.isalnum() or after in "([{$/\\" or _REST_OF_A_TERM.match(found.string, found.end())
    return not precedes_an_operand


def _ends_a_bold_start_of_a_word(found: re.Match[str]) -> bool:
    """As in `**N**ational` and `**API**s`."""
    text = found.string
    previous_star = text.rfind("*", 0, found.start())
    return text[previous_star + 1 : found.start()].isalpha()


def _is_in_a_spaced_word(character: str) -> bool:
    """Chinese, Japanese, Thai and their like put no space around a bold word, and Korean none before its ending."""
    is_wide = unicodedata.east_asian_width(character) == "W"
    is_unspaced = is_wide or unicodedata.name(character, "").startswith(("THAI", "LAO", "KHMER", "MYANMAR"))
    return character.isalnum() and not is_unspaced


def _match_lengths(state: StateInline) -> None:
    """One star does not close two, as it would in `**A* search**`. Three may close either, or be closed by either."""
    opened: set[int] = set()
    for delimiter in state.delimiters:
        has_opener = delimiter.length in opened or _LONGEST_RUN in (delimiter.length, *opened)
        if not has_opener:
            delimiter.close = False
        if delimiter.open:
            opened.add(delimiter.length)

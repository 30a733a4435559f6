"""Turn the many ways to write arithmetic into the calculator's one, and refuse what has two readings."""

import re
import unicodedata
from datetime import date

from onhand.errors import ToolError

_RAISED = "[⁰¹²³⁴⁵⁶⁷⁸⁹]"
_LOWERED = "[₀-₉]"
_NUMBER_START = r"(?<![\d.])"
_NUMBER_END = r"(?![\d.])"

# ½, ¹⁄₂ and 1⁄2, the last with Unicode's fraction slash. Each is one number, with any whole number before it.
_TYPESET_FRACTION = re.compile(
    rf"(?P<whole>{_NUMBER_START}\d+(?:,\d{{3}})*+(?!⁄) ?)?"
    rf"(?P<fraction>[¼-¾⅐-⅞]|(?<!{_RAISED}){_RAISED}++[⁄∕/]{_LOWERED}+|{_NUMBER_START}\d++⁄\d+{_NUMBER_END})"
)
_TYPED_MIXED_NUMBER = re.compile(r"(?<![\w.,])(\d+) ([1-9]\d?)/(\d+)(?![\w./]|,\d)")
_CURRENCY = "[$€£¥]"

_SPELLINGS = {
    r"\*\*": "^",
    r"[×·⋅∙∗✕]|\btimes\b|\bmultiplied by\b": "*",
    r"[÷⁄∕]|\bdivided by\b": "/",
    r"[−–‐‒]|\bminus\b": "-",
    r"\bplus\b": "+",
    r"\s*\bper ?cent\b": "%",
    r"(?<![a-z])deg(?:rees?)?\b(?! ?\()": "°",
    "π": " pi ",
    r"\b(average|avg)\b": "mean",
    r"\bmath\.log\(": "ln(",
    r"\bmath\.|[\s=?]+$|^\s*=": "",
    _CURRENCY: " ",
    r"[\[{]": "(",
    r"[\]}]": ")",
    # An x is a multiplication sign only before a number: in 3x4 and 3 x -4, but not in 2x-3 or 0x10.
    r"(?<![a-z])(?<!\b0)x(?![a-z])(?= *[\w.(√])|(?<= )x(?= +[+-] ?\()|(?<= )x(?= +[+-][\w.√])": "*",
    # With one number these would make no sense, so the comma is between two. No second number starts as 000 does.
    r"\b(pow|mod|min|max|gcd|lcm|hypot)\((\d+),([1-9]\d*)\)": r"\1(\2, \3)",
}

_ISO_DATE = r"\d{4}-\d\d-\d\d"
_DATE_DIFFERENCE = re.compile(rf"(?:^|(?<=\()) *({_ISO_DATE}) *- *({_ISO_DATE})(?= *(?:$|[)+-]))")
_YEAR = r"(?:1[5-9]|2[01])\d\d"
_MONTH = r"(?:0?[1-9]|1[0-2])"
_DAY = r"(?:0?[1-9]|[12]\d|3[01])"
_DAY_AND_MONTH = rf"(?:{_DAY}[-/.]{_MONTH}|{_MONTH}[-/.]{_DAY})"
_DATES = (
    rf"{_YEAR}(?P<separator>[-/.]){_DAY}(?P=separator){_DAY}",
    rf"{_DAY}(?P<separator>[-/.]){_DAY}(?P=separator){_YEAR}",
    rf"(?:{_DAY}/{_MONTH}|{_MONTH}/{_DAY})/\d\d",
)
# Alone, each of these is more likely arithmetic. One subtracted from another is more likely a span of time.
_DATES_IF_SUBTRACTED = (
    rf"{_DAY_AND_MONTH}[-/.]\d\d",
    rf"\d{{4}}[-/]{_MONTH}[-/]{_DAY}",
    rf"{_YEAR}[-/]{_MONTH}",
    rf"{_MONTH}[-/]{_YEAR}",
    rf"{_YEAR}(?:0[1-9]|1[0-2])(?:0[1-9]|[12]\d|3[01])",
)
_ABOUT_DATES = (
    "This looks like a date. The days between two dates are written 2024-03-01 - 2024-01-15, and nothing else can be "
    "done with one. If it is arithmetic, put spaces around each sign and commas in long numbers."
)

_REFUSALS = {
    r"\d:\d|\d ?[ap]\.?m\b": "Times and ratios cannot be read. Write 1:30 as 1.5 hours or 90 minutes, and 3:4 as 3/4.",
    r"(?<![\w.,])0\d": "A number that starts with 0 may be part of a date, a time or a longer number. Write dates "
    "as in 2024-03-01 - 2024-01-15, and numbers with no leading zeros or spaces.",
    r"\d% +[\d.(]|\d%\(|\d%-[\d.]++(?!%)": "It is unclear what % means here. Write '15% of 230' for a percentage, "
    "or '15 mod 4'.",
    r"\d(?: e|e )[+-]\d": "It is ambiguous what e means here. Write 1.5e-3 with no spaces, or 1.5 * e - 3.",
    r"\d\.\(": "A repeating decimal cannot be read. Write it as a fraction, such as 1/3.",
}


def normalised(expression: str) -> str:
    """In lower case, with plain digits and one spelling for each operator."""
    text = _plain_characters(" ".join(expression.split())).lower()
    if len(set(re.findall(_CURRENCY, text))) > 1:
        raise ToolError("This mixes currencies. Write the exchange rate as a number, and leave out the signs.")
    for spelling, plain in _SPELLINGS.items():
        text = re.sub(spelling, plain, text)
    text = _DATE_DIFFERENCE.sub(_days_between, text)
    if _has_a_date(text):
        raise ToolError(_ABOUT_DATES)
    for pattern, advice in _REFUSALS.items():
        if re.search(pattern, text):
            raise ToolError(advice)
    text = _TYPED_MIXED_NUMBER.sub(_typed_mixed_number, text)
    # A percent sign with a number after it is modulo.
    return re.sub(r"%(?= *(?!off?\b|mod\b)[\w.(])|(?<= )%(?= *-[\d.(])", " mod ", text)


def _plain_characters(text: str) -> str:
    """Raised and lowered characters are read first, because Unicode's normal form would make 101₂ into 1012."""
    if re.search(r"\.\d* ?[¼-¾⅐-⅞]|\.\d* ?" + f"{_RAISED}+[⁄∕/]{_LOWERED}", text):
        raise ToolError("A decimal followed by a fraction is ambiguous. Put + or * between them.")
    text = _TYPESET_FRACTION.sub(_typeset_fraction, text)
    if re.search(rf"{_RAISED} ?(?:[!%°^]|\*\*)", text):
        raise ToolError("It is ambiguous how far this exponent reaches. Write it with ^ and parentheses.")
    text = re.sub(rf"⁻?{_RAISED}+", lambda exponent: f"^({_normal_form(exponent[0])})", text)
    text = re.sub(rf"(?<=log){_LOWERED}+", lambda base: _normal_form(base[0]), text)
    for character in text:
        if unicodedata.decomposition(character).startswith(("<super>", "<sub>", "<circle>", "<fraction>")):
            raise ToolError(f"Cannot read {character!r} here. Write plain numbers in base 10, with ^ for a power.")
    return _normal_form(text)


def _normal_form(text: str) -> str:
    return unicodedata.normalize("NFKC", text)


def _typeset_fraction(match: re.Match[str]) -> str:
    whole = match["whole"] or "0"
    return f"({whole}+{_normal_form(match['fraction'])})"


def _typed_mixed_number(match: re.Match[str]) -> str:
    whole, numerator, denominator = match.groups()
    if int(numerator) >= int(denominator):
        return match[0]
    return f"({whole}+{numerator}/{denominator})"


def _days_between(match: re.Match[str]) -> str:
    try:
        span = date.fromisoformat(match[1]) - date.fromisoformat(match[2])
    except ValueError:
        raise ToolError(f"{match[0].strip()} has a date that does not exist. Write dates as year-month-day.") from None
    return f"({span.days})"


def _has_a_date(text: str) -> bool:
    differences = [f"(?:{form}) *- *(?:{form})" for form in _DATES_IF_SUBTRACTED]
    return any(re.search(_NUMBER_START + form + _NUMBER_END, text) for form in (*_DATES, *differences))

"""Numbers, in digits and in words."""

import re
from dataclasses import dataclass
from typing import NamedTuple

from onhand.reading.chart import Chart, Grammar, Match
from onhand.reading.lexicon import likeliest_language
from onhand.reading.tokens import tokenize

WITH_DECIMAL_POINT = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d+)?")
WITH_DECIMAL_COMMA = re.compile(r"(?:\d+|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d+)?")
FRACTION = re.compile(r"(\d{1,2})/([1-9]\d?)")
# Hides the error of binary fractions, so that "1.1k" is 1100.
DECIMALS = 9

NUMBERS = Grammar()


@dataclass(frozen=True)
class NumberMention:
    """A number at `text[start:end]`, with every value that it may have, likeliest first."""

    start: int
    end: int
    values: tuple[float, ...]
    in_words: bool


class Amount(NamedTuple):
    values: tuple[float, ...]
    in_words: bool = True


def read_numbers(text: str) -> list[NumberMention]:
    """The numbers in a text, in order. `in_words` is set where a word gives any part of the value."""
    tokens = tokenize(text)
    chart = Chart(tokens, likeliest_language(tokens))
    chart.apply(NUMBERS)
    mentions = []
    for kind, start, end, amount in chart.scan("NUMBER", "IGNORE"):
        if kind == "NUMBER":
            mentions.append(NumberMention(start, end, amount.values, amount.in_words))
    return mentions


@NUMBERS.rule("INTEGER", "DIGITS|NUMERAL:value")
def _integer(match: Match) -> int | None:
    if not str(match["value"]).isdecimal():
        return None
    return int(match["value"])


@NUMBERS.rule("PLAIN", "DIGITS")
def _digits(match: Match) -> Amount | None:
    digits = match["DIGITS"]
    if fraction := FRACTION.fullmatch(digits):
        return Amount((int(fraction[1]) / int(fraction[2]),), in_words=False)
    values = []
    if WITH_DECIMAL_POINT.fullmatch(digits):
        values.append(float(digits.replace(",", "")))
    if WITH_DECIMAL_COMMA.fullmatch(digits):
        values.append(float(digits.replace(".", "").replace(",", ".")))
    if not values:
        return None
    if not match.chart.english_conventions:
        values.reverse()
    return Amount(tuple(dict.fromkeys(values)), in_words=False)


@NUMBERS.rule("PLAIN", "NUMERAL")
def _words(match: Match) -> Amount:
    return Amount((float(match["NUMERAL"]),))


@NUMBERS.rule("PLAIN", "ARTICLE NUMERAL")
def _a_hundred(match: Match) -> Amount | None:
    if match["NUMERAL"] < 100:
        return None
    return Amount((float(match["NUMERAL"]),))


@NUMBERS.rule("PLAIN", "NUMERAL POINT NUMERAL:first NUMERAL:second?")
def _spoken_decimal(match: Match) -> Amount:
    return Amount((float(f"{match['NUMERAL']}.{match['first']}{match.get('second', '')}"),))


@NUMBERS.rule("PLAIN", "INTEGER AND ARTICLE? HALF", "ARTICLE? HALF")
def _halves(match: Match) -> Amount:
    return Amount((match.get("INTEGER", 0) + 0.5,))


@NUMBERS.rule("PLAIN", "INTEGER|ARTICLE QUARTER")
def _quarters(match: Match) -> Amount:
    return Amount((match.get("INTEGER", 1) / 4,))


@NUMBERS.rule("PLAIN", "INTEGER PLAIN")
def _mixed_fraction(match: Match) -> Amount | None:
    last = match.chart.tokens[match.end - 1].key
    if match.end - match.start != 2 or last not in ("1/2", "1/4", "3/4", "½", "¼", "¾"):
        return None
    return Amount((match["INTEGER"] + match["PLAIN"].values[0],), in_words=False)


@NUMBERS.rule("NUMBER", "PLAIN")
def _plain(match: Match) -> Amount:
    amount: Amount = match["PLAIN"]
    return amount


@NUMBERS.rule("NUMBER", "PLAIN? ARTICLE? SCALE", "PLAIN K")
def _scaled(match: Match) -> Amount:
    factor = match.get("SCALE", 1000)
    amount = match.get("PLAIN", Amount((1.0,)))
    return Amount(tuple(round(value * factor, DECIMALS) for value in amount.values), in_words="SCALE" in match)


@NUMBERS.rule("NUMBER", "DASH|MINUS PLAIN")
def _negative(match: Match) -> Amount | None:
    tokens = match.chart.tokens
    sign = tokens[match.start]
    if match.start > 0:
        previous = tokens[match.start - 1]
        is_range = previous.end == sign.start and previous.key.isalnum()
        is_subtraction = "MINUS" in match and match.chart.has(match.start - 1, "DIGITS", "NUMERAL")
        if is_range or is_subtraction:
            return None
    amount = match["PLAIN"]
    negatives = tuple(-value for value in amount.values)
    if "MINUS" in match:  # It may still subtract, as in "that minus five".
        return Amount(negatives + amount.values)
    if sign.end != tokens[match.start + 1].start:
        return None
    return Amount(negatives, amount.in_words)

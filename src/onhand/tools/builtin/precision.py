"""The calculator's numbers. Each knows how far it may be from the truth, so that rounding never shows in a result."""

import decimal
import math
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from functools import cache
from typing import Any

from onhand.errors import ToolError

MOST_DIGITS = 1000
_LARGEST = 10**MOST_DIGITS
_SMALLEST = Fraction(1, _LARGEST)
MOST_EXACT_BITS = 20_000

# What cannot be exact is kept to this many digits, and is computed with a few more.
_KEPT_DIGITS = 250
_COMPUTED_DIGITS = _KEPT_DIGITS + 20
_ROUNDING = Fraction(1, 10 ** (_KEPT_DIGITS - 1))

_MOST_PLACES_SHOWN = 30
_DIGITS_SHOWN = 10
# An error is too small to show if it is below the first of these, or below the second as a share of its number.
_NEGLIGIBLE_ERROR = Fraction(1, 10**60)
_NEGLIGIBLE_SHARE = Fraction(1, 10**20)
_TOO_IMPRECISE = f"This needs more than the {_KEPT_DIGITS} digits to which inexact numbers are computed."


@dataclass(frozen=True)
class Number:
    value: Fraction
    error: Fraction = Fraction(0)
    """How far the true value may be from `value`."""

    def to_the_last_place(self) -> Fraction:
        """The value, for an operation such as `floor` that a small difference can change."""
        if self.error > _NEGLIGIBLE_ERROR:
            raise ToolError(_TOO_IMPRECISE)
        return self.value


def exact(value: Fraction | int) -> Number:
    return _settled(Fraction(value), Fraction(0))


def compute(function: Callable[..., Fraction], *arguments: Number) -> Number:
    """Apply a continuous function that is exact on fractions."""
    value, error = _value_and_error(function, arguments)
    return _settled(value, error)


def approximate(name: str, *arguments: Number) -> Number:
    """Apply the function of mpmath that has this name."""

    def function(*values: Fraction) -> Fraction:
        return _through_mpmath(name, values)

    rounded = tuple(Number(number.value, number.error + abs(number.value) * _ROUNDING) for number in arguments)
    value, error = _value_and_error(function, rounded)
    return _settled(value, error + abs(value) * _ROUNDING)


def _value_and_error(function: Callable[..., Fraction], arguments: tuple[Number, ...]) -> tuple[Fraction, Fraction]:
    """The error is how far the result moves when each argument is moved by its own error."""
    values = [argument.value for argument in arguments]
    result = function(*values)
    error = Fraction(0)
    for index, argument in enumerate(arguments):
        if not argument.error:
            continue
        movements = []
        for step in (-argument.error, argument.error):
            moved = values.copy()
            moved[index] += step
            with suppress(ValueError):  # at the edge of a domain, as in acos(1), only one side has a value
                movements.append(abs(function(*moved) - result))
        error += max(movements)
    return result, error


def _settled(value: Fraction, error: Fraction) -> Number:
    """A result in bounded space. One that cannot be told from a short decimal, as sqrt(2)^2 from 2, becomes it."""
    if error or value.denominator.bit_length() > MOST_EXACT_BITS:
        value = Fraction(_to_digits(value, _KEPT_DIGITS))
        error += max(abs(value), _SMALLEST) * _ROUNDING
        error = Fraction(_to_digits(error, _DIGITS_SHOWN))
        if error > max(_NEGLIGIBLE_ERROR, abs(value) * _NEGLIGIBLE_SHARE):
            raise ToolError(_TOO_IMPRECISE)
        short_decimal = round(value, _MOST_PLACES_SHOWN)
        if abs(value - short_decimal) <= error:
            value = short_decimal
    if value and not _SMALLEST <= abs(value) < _LARGEST:
        raise OverflowError
    return Number(value, error)


def _to_digits(value: Fraction, digits: int) -> Decimal:
    context = decimal.Context(prec=digits)
    return context.normalize(context.divide(value.numerator, value.denominator))


@cache
def _mpmath() -> Any:
    """A context of our own, which leaves the precision of the program's mpmath alone."""
    import mpmath  # type: ignore[import-untyped]

    context = mpmath.MPContext()
    context.dps = _COMPUTED_DIGITS
    return context


def _through_mpmath(name: str, values: tuple[Fraction, ...]) -> Fraction:
    context = _mpmath()
    arguments = [context.fdiv(value.numerator, value.denominator) for value in values]
    result = getattr(context, name)(*arguments)
    if context.im(result) or not context.isfinite(result):
        raise ValueError
    if result and abs(context.mag(result)) > MOST_EXACT_BITS:
        raise OverflowError
    return Fraction(context.nstr(result, _COMPUTED_DIGITS))


def round_half_away(value: Fraction) -> int:
    """Halves go away from zero, as they do at school."""
    if value < 0:
        return -round_half_away(-value)
    return math.floor(value + Fraction(1, 2))


def shown(number: Number) -> str:
    """In full if it has at most 30 decimal places. Otherwise to 10 places, or 10 significant digits if that is more."""
    value = number.value
    leading_digits = _to_digits(value, _DIGITS_SHOWN)
    if number.error > _NEGLIGIBLE_ERROR:
        return f"{leading_digits:e}"
    places = _MOST_PLACES_SHOWN
    if value != round(value, places):
        magnitude = leading_digits.adjusted()
        if magnitude < -_DIGITS_SHOWN:
            return f"{leading_digits:e}"
        places = max(_DIGITS_SHOWN, _DIGITS_SHOWN - 1 - magnitude)
    rounded = Decimal(f"{round_half_away(value * 10**places)}e-{places}")
    return f"{rounded:f}".rstrip("0").rstrip(".")

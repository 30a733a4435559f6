"""The calculator's operations: on exact fractions where they can be, and never on numbers too big to be quick."""

import decimal
import math
from collections.abc import Callable
from decimal import Decimal
from fractions import Fraction

from onhand.errors import ToolError

MOST_DIGITS = 1000
_LARGEST = 10**MOST_DIGITS
_EXACT_BITS = 20_000
_PRECISE = decimal.Context(prec=60, Emax=MOST_DIGITS, Emin=-MOST_DIGITS)
_PRECISE.traps[decimal.Underflow] = True

PI = Fraction("3.14159265358979323846264338327950288419716939937510582097494")
CONSTANTS = {"pi": PI, "tau": 2 * PI, "e": Fraction(_PRECISE.exp(1))}


def checked(number: Fraction) -> Fraction:
    if abs(number) >= _LARGEST:
        raise OverflowError
    return number if number.denominator.bit_length() <= _EXACT_BITS else Fraction(_decimal(number))


def _decimal(number: Fraction) -> Decimal:
    return _PRECISE.divide(number.numerator, number.denominator)


def _approximate(number: Decimal) -> Fraction:
    """Fewer digits than were computed, so that the cube root of 27 is 3."""
    return Fraction(decimal.Context(prec=50).plus(number))


def power(base: Fraction, exponent: Fraction) -> Fraction:
    bits = max(base.numerator.bit_length(), base.denominator.bit_length())
    if not base or (exponent.denominator == 1 and bits * abs(exponent) <= _EXACT_BITS):
        return base ** int(exponent if base else (exponent > 0) - (exponent < 0))
    if base < 0 and exponent.denominator % 2 == 0:
        raise ToolError("An even root of a negative number is not a real number.")
    sign = -1 if base < 0 and exponent.numerator % 2 else 1
    return sign * _approximate(_PRECISE.power(_decimal(abs(base)), _decimal(exponent)))


def _whole(number: Fraction) -> int:
    if number.denominator != 1:
        raise ValueError
    return number.numerator


def factorial(number: Fraction) -> Fraction:
    if number > MOST_DIGITS:
        raise OverflowError
    return Fraction(math.factorial(_whole(number)))


def _log(number: Fraction, base: Fraction | None = None) -> Fraction:
    if number <= 0 or (base is not None and (base <= 0 or base == 1)):
        raise ValueError
    natural = _PRECISE.ln(_decimal(number))
    return _approximate(natural if base is None else _PRECISE.divide(natural, _PRECISE.ln(_decimal(base))))


def _round(number: Fraction, places: Fraction = Fraction(0)) -> Fraction:
    """Halves go away from zero, as they do at school."""
    scale = checked(power(Fraction(10), Fraction(_whole(places))))
    return math.floor(abs(number) * scale + Fraction(1, 2)) / scale * (-1 if number < 0 else 1)


def _sine(angle: Fraction) -> Fraction:
    if abs(angle) > 10**30:
        raise OverflowError
    half_turns = round(angle / PI)
    return _float(math.sin)(angle - half_turns * PI) * (-1 if half_turns % 2 else 1)


def _float(function: Callable[..., float]) -> Callable[..., Fraction]:
    return lambda *numbers: Fraction(f"{function(*map(float, numbers)):.15g}")


FUNCTIONS: dict[str, Callable[..., Fraction | int]] = {
    "sqrt": lambda x: power(x, Fraction(1, 2)),
    "cbrt": lambda x: power(x, Fraction(1, 3)),
    "exp": lambda x: power(CONSTANTS["e"], x),
    "ln": lambda x: _log(x),
    "log": lambda x, base=Fraction(10): _log(x, base),
    "log10": lambda x: _log(x, Fraction(10)),
    "log2": lambda x: _log(x, Fraction(2)),
    "sin": _sine,
    "cos": lambda x: _sine(x + PI / 2),
    "tan": lambda x: _sine(x) / _sine(x + PI / 2),
    **{name: _float(getattr(math, name)) for name in ("asin", "acos", "atan", "sinh", "cosh", "tanh", "hypot")},
    "degrees": lambda x: x * 180 / PI,
    "radians": lambda x: x * PI / 180,
    "abs": abs,
    "floor": math.floor,
    "ceil": math.ceil,
    "round": _round,
    "factorial": factorial,
    "pow": power,
    "mod": lambda x, y: x % y,
    "min": lambda *xs: min(xs),
    "max": lambda *xs: max(xs),
    "sum": lambda *xs: sum(xs),
    "mean": lambda *xs: Fraction(sum(xs), len(xs)),
    "gcd": lambda x, y: math.gcd(_whole(x), _whole(y)),
    "lcm": lambda x, y: math.lcm(_whole(x), _whole(y)),
}


def shown(number: Fraction) -> str:
    """In full if it has at most 30 decimal places. Otherwise to 10 places, or 10 significant digits if that is more."""
    if 10**30 % number.denominator:
        magnitude = _decimal(number).adjusted()
        if magnitude < -10:
            return f"{decimal.Context(prec=10).normalize(_decimal(number)):e}"
        number = _round(number, Fraction(max(10, 9 - magnitude)))
    whole, part = divmod(abs(number), 1)
    return "-" * (number < 0) + f"{whole}.{int(part * 10**30):030}".rstrip("0").rstrip(".")

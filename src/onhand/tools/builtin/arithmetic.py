"""The calculator's operations: on exact fractions where they can be, and never on numbers too big to be quick."""

import math
import operator
from collections.abc import Callable
from fractions import Fraction
from functools import partial, reduce

from onhand.errors import ToolError
from onhand.tools.builtin.precision import (
    MOST_DIGITS,
    MOST_EXACT_BITS,
    Number,
    approximate,
    compute,
    exact,
    round_half_away,
)

add = partial(compute, operator.add)
subtract = partial(compute, operator.sub)
multiply = partial(compute, operator.mul)
divide = partial(compute, operator.truediv)
negate = partial(compute, operator.neg)


def _pi() -> Number:
    return approximate("acos", exact(-1))


CONSTANTS: dict[str, Callable[[], Number]] = {
    "pi": _pi,
    "tau": lambda: multiply(exact(2), _pi()),
    "e": lambda: approximate("exp", exact(1)),
}


def power(base: Number, exponent: Number) -> Number:
    is_whole = exponent.to_the_last_place().denominator == 1
    bits = max(base.value.numerator.bit_length(), base.value.denominator.bit_length())
    stays_small = base.value in (-1, 0, 1) or bits * abs(exponent.value) <= MOST_EXACT_BITS
    if is_whole and stays_small and not base.error:
        return exact(base.value**exponent.value.numerator)
    if base.value == 0 and exponent.value < 0:
        raise ZeroDivisionError
    if base.value >= 0:
        return approximate("power", base, exponent)
    is_irrational = bool(exponent.error) and not is_whole
    if is_irrational or exponent.value.denominator % 2 == 0:
        raise ToolError("This root of a negative number is not a real number.")
    size = approximate("power", negate(base), exponent)
    if exponent.value.numerator % 2:
        return negate(size)
    return size


def _whole(number: Number) -> int:
    value = number.to_the_last_place()
    if value.denominator != 1:
        raise ValueError
    return value.numerator


def _floor(number: Number) -> Number:
    return exact(math.floor(number.to_the_last_place()))


def floor_divide(dividend: Number, divisor: Number) -> Number:
    return _floor(divide(dividend, divisor))


def modulo(dividend: Number, divisor: Number) -> Number:
    return subtract(dividend, multiply(divisor, floor_divide(dividend, divisor)))


def _round(number: Number, places: Number | None = None) -> Number:
    scale = exact(1)
    if places is not None:
        scale = power(exact(10), exact(_whole(places)))
    scaled = multiply(number, scale).to_the_last_place()
    return divide(exact(round_half_away(scaled)), scale)


def _factorial(number: Number) -> Number:
    if number.value > MOST_DIGITS:
        raise OverflowError
    return exact(math.factorial(_whole(number)))


def _log(number: Number, base: Number) -> Number:
    if base.value == 1:
        raise ValueError
    return divide(approximate("ln", number), approximate("ln", base))


def radians(angle: Number) -> Number:
    return divide(multiply(angle, _pi()), exact(180))


def _sum(*numbers: Number) -> Number:
    return reduce(add, numbers)


def _hypot(*sides: Number) -> Number:
    squares = [multiply(side, side) for side in sides]
    return approximate("sqrt", _sum(*squares))


def _one_argument(name: str) -> Callable[[Number], Number]:
    return lambda number: approximate(name, number)


FUNCTIONS: dict[str, Callable[..., Number]] = {
    "sqrt": lambda x: power(x, exact(Fraction(1, 2))),
    "cbrt": lambda x: power(x, exact(Fraction(1, 3))),
    **{name: _one_argument(name) for name in ("exp", "ln", "sin", "cos", "asin", "acos", "atan")},
    **{name: _one_argument(name) for name in ("sinh", "cosh", "tanh")},
    "tan": lambda x: divide(approximate("sin", x), approximate("cos", x)),
    "log": lambda x, base=None: _log(x, base or exact(10)),
    "log10": lambda x: _log(x, exact(10)),
    "log2": lambda x: _log(x, exact(2)),
    "degrees": lambda x: divide(multiply(x, exact(180)), _pi()),
    "radians": radians,
    "abs": lambda x: compute(abs, x),
    "floor": _floor,
    "ceil": lambda x: exact(math.ceil(x.to_the_last_place())),
    "round": _round,
    "factorial": _factorial,
    "pow": power,
    "mod": modulo,
    "min": lambda *xs: reduce(partial(compute, min), xs),
    "max": lambda *xs: reduce(partial(compute, max), xs),
    "sum": _sum,
    "mean": lambda *xs: divide(_sum(*xs), exact(len(xs))),
    "hypot": _hypot,
    "gcd": lambda x, y: exact(math.gcd(_whole(x), _whole(y))),
    "lcm": lambda x, y: exact(math.lcm(_whole(x), _whole(y))),
}

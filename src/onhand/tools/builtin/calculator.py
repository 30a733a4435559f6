"""A calculator that reads what people type. Nothing is ever passed to `eval`."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from fractions import Fraction

from onhand.errors import ToolError
from onhand.tools.builtin import arithmetic
from onhand.tools.builtin.arithmetic import CONSTANTS, FUNCTIONS
from onhand.tools.builtin.notation import normalised
from onhand.tools.builtin.precision import MOST_DIGITS, Number, exact, shown

_LONGEST = 4000
_DEEPEST = 100
_SEVERAL_ARGUMENTS = ("log", "round", "pow", "mod", "min", "max", "sum", "mean", "gcd", "lcm", "hypot")
_TAKE_RADIANS = ("sin", "cos", "tan", "sinh", "cosh", "tanh", "degrees")
_GIVE_RADIANS = ("pi", "tau", "asin", "acos", "atan", "radians")
_DIVISIONS = ("/", "//", "mod")
_OPERATORS: dict[str, Callable[[Number, Number], Number]] = {
    "+": arithmetic.add,
    "-": arithmetic.subtract,
    "*": arithmetic.multiply,
    "of": arithmetic.multiply,
    "off": lambda share, price: arithmetic.multiply(arithmetic.subtract(exact(1), share), price),
    "/": arithmetic.divide,
    "//": arithmetic.floor_divide,
    "mod": arithmetic.modulo,
}
_NUMBER = r"(?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d*)?(?:e[+-]?\d+)?"
# A comma keeps the space after it, which tells a list from decimal commas.
_TOKEN = re.compile(rf"\s*({_NUMBER}|log(?:10|2)\b|[a-z]+|//|, |\S)", re.ASCII)
_COMMAS = (",", ", ")


def calculator(expression: str) -> str:
    """Evaluate a mathematical expression.

    Args:
        expression: The expression to evaluate
    """
    if len(expression) > _LONGEST:
        raise ToolError(f"The expression is longer than {_LONGEST:,} characters.")
    try:
        value = shown(_Expression(normalised(expression)).evaluate())
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except OverflowError:
        raise ToolError(
            f"A number in this has more than {MOST_DIGITS:,} digits, which is too large or too small to compute."
        ) from None
    return f"{expression.strip().rstrip('=? ')} = {value}"


@dataclass(frozen=True)
class _Term:
    """One of the things that a sum adds or subtracts."""

    number: Number
    is_percentage: bool
    angle_units: frozenset[str]


class _Expression:
    """A recursive-descent evaluator. The methods go from the loosest binding to the tightest."""

    def __init__(self, text: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]
        self._depth = 0
        self._in_list = False
        self._after_percentage = False
        # A degree sign converts to radians only where radians are wanted. Anywhere else it may be a temperature.
        self._wants_radians = False
        # "degrees" or "radians", for each thing read so far that is in that unit.
        self._angle_units: list[str] = []

    def evaluate(self) -> Number:
        number = self._sum()
        if self._tokens:
            raise self._unexpected()
        return number

    @property
    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self, *wanted: str) -> str:
        if self._next not in wanted:
            return ""
        token = self._tokens.pop()
        self._after_percentage = token == "%"
        return token

    def _unexpected(self) -> ToolError:
        token = self._next[:30]
        if token in _COMMAS:
            return ToolError("A comma here is ambiguous. Write decimals with a point, as in 1250.5.")
        if not token:
            return ToolError("The expression is incomplete.")
        if token.isalpha():
            return ToolError(
                f"Unknown name {token!r}. Use numbers, + - * / % ^ and functions such as sqrt, "
                "with no variables or units."
            )
        return ToolError(f"Unexpected {token!r} in the expression.")

    def _sum(self) -> Number:
        first = self._term()
        total = first.number
        only_percentages = first.is_percentage
        terms = [first]
        while operator := self._take("+", "-"):
            term = self._term()
            # 1 + 10% comes to the same whether it adds a tenth or a tenth of the 1.
            if term.is_percentage and not only_percentages and total != exact(1):
                raise ToolError(
                    "Adding or subtracting a percentage is ambiguous. Say of what, as in '200 + 10% of 200'."
                )
            total = _OPERATORS[operator](total, term.number)
            only_percentages = only_percentages and term.is_percentage
            terms.append(term)
        self._check_angles(terms)
        self._after_percentage = only_percentages
        return total

    def _check_angles(self, terms: list[_Term]) -> None:
        in_degrees = [term for term in terms if "degrees" in term.angle_units]
        in_radians = [term for term in terms if "radians" in term.angle_units]
        if self._wants_radians:
            # Each term needs one unit: sin(90 - 30°) has a term with none, and sin(30° * pi/180) one with both.
            is_unclear = any(len(term.angle_units) != 1 for term in terms)
        else:
            is_unclear = bool(in_radians) and in_radians != in_degrees
        if in_degrees and is_unclear:
            raise ToolError(
                "It is ambiguous which numbers are degrees and which are radians. "
                "Write every angle with °, as in sin(90° - 30°), or convert with radians(30)."
            )

    def _term(self) -> _Term:
        units_before = len(self._angle_units)
        number = self._signed()
        is_percentage = self._after_percentage
        operator = ""
        while operator := self._product_operator(operator, is_percentage):
            number = _OPERATORS[operator](number, self._signed())
            is_percentage = False
        return _Term(number, is_percentage, frozenset(self._angle_units[units_before:]))

    def _product_operator(self, previous: str, after_lone_percentage: bool) -> str:
        is_implied = self._next in ("(", "√", *CONSTANTS, *FUNCTIONS) and self._next != "mod"
        is_share = self._next == "of" and self._after_percentage
        if previous in _DIVISIONS and (is_implied or is_share):
            raise ToolError("It is ambiguous what is divided by what. Add parentheses or a * sign.")
        if is_implied:
            return "*"
        if after_lone_percentage and self._take("off"):
            return "off"
        return self._take("*", "of", *_DIVISIONS)

    def _signed(self) -> Number:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise ToolError(f"The expression is nested more than {_DEEPEST} deep.")
        if self._take("-"):
            number = arithmetic.negate(self._signed())
        elif self._take("+"):
            number = self._signed()
        else:
            number = self._suffixed(self._atom())
            if self._take("^"):
                number = arithmetic.power(number, self._signed())
        self._depth -= 1
        return number

    def _suffixed(self, number: Number) -> Number:
        while suffix := self._take("%", "!", "°"):
            if suffix == "%":
                number = arithmetic.divide(number, exact(100))
            elif suffix == "!":
                if self._next == "!":
                    raise ToolError("!! is ambiguous. Use parentheses.")
                number = _apply("factorial", number)
            else:
                self._angle_units.append("degrees")
                if self._wants_radians:
                    number = arithmetic.radians(number)
        return number

    def _atom(self) -> Number:
        if re.match(r"\.?\d", self._next):
            return self._literal(self._take(self._next))
        if self._take("√"):
            return _apply("sqrt", self._signed())
        if self._take("("):
            [number] = self._bracketed(is_list=False)
            return number
        name = self._take(*CONSTANTS, *FUNCTIONS)
        if not name:
            raise self._unexpected()
        number = CONSTANTS[name]() if name in CONSTANTS else self._call(name)
        if name in _GIVE_RADIANS:
            self._angle_units.append("radians")
        return number

    def _literal(self, token: str) -> Number:
        if not token.isascii():
            raise ToolError("Write numbers with the digits 0 to 9.")
        if "," in token and self._in_list:
            raise _ambiguous_commas(token)
        if abs(int(token.partition("e")[2] or 0)) > MOST_DIGITS:
            raise OverflowError
        return exact(Fraction(token.replace(",", "")))

    def _call(self, name: str) -> Number:
        if not self._take("("):
            raise ToolError(f"{name} needs parentheses, as in {name}(2).")
        wanted_radians = self._wants_radians
        units_before = len(self._angle_units)
        changes_unit = name in _TAKE_RADIANS or name in _GIVE_RADIANS
        if changes_unit:
            self._wants_radians = name in _TAKE_RADIANS
        arguments = self._bracketed(is_list=name in _SEVERAL_ARGUMENTS)
        if changes_unit:
            del self._angle_units[units_before:]
        self._wants_radians = wanted_radians
        self._after_percentage = False
        return _apply(name, *arguments)

    def _bracketed(self, is_list: bool) -> list[Number]:
        """What is between an opening parenthesis, already taken, and its closing one."""
        was_in_list = self._in_list
        self._in_list = is_list
        numbers = [self._sum()]
        is_percentage = self._after_percentage
        commas = set()
        while is_list and (comma := self._take(*_COMMAS)):
            commas.add(comma)
            is_part_of_a_number = comma == "," and re.match(r"0\d", self._next)
            if is_part_of_a_number or len(commas) > 1:
                raise _ambiguous_commas("A comma")
            numbers.append(self._sum())
        if not self._take(")"):
            raise self._unexpected()
        self._in_list = was_in_list
        self._after_percentage = is_percentage
        return numbers


def _ambiguous_commas(subject: str) -> ToolError:
    return ToolError(
        f"{subject} is ambiguous here. Put a space after each comma between arguments, and no comma inside a number, "
        "as in max(5000, 2.5)."
    )


def _apply(name: str, *arguments: Number) -> Number:
    try:
        return FUNCTIONS[name](*arguments)
    except TypeError:
        raise ToolError(f"{name} does not take {len(arguments)} argument(s).") from None
    except ValueError:
        raise ToolError(f"{name} is not defined for {', '.join(map(shown, arguments))[:60]}.") from None

"""A calculator that reads what people type. Nothing is ever passed to `eval`."""

import decimal
import re
import unicodedata
from fractions import Fraction

from onhand.errors import ToolError
from onhand.tools.builtin.arithmetic import (
    CONSTANTS,
    FUNCTIONS,
    MOST_DIGITS,
    PI,
    checked,
    power,
    shown,
)

_LONGEST = 4000
_DEEPEST = 100
_SEVERAL_ARGUMENTS = ("log", "round", "pow", "mod", "min", "max", "sum", "mean", "gcd", "lcm", "hypot")
_SPELLINGS = {
    r"\*\*": "^",
    r"[×·⋅∙∗✕]|\btimes\b|\bmultiplied by\b|(?<![a-z])(?<!\b0)x(?![a-z])": "*",
    r"[÷⁄∕]|\bdivided by\b": "/",
    r"[−–]|\bminus\b": "-",
    r"\bplus\b": "+",
    r"\s*\bper ?cent\b": "%",
    r"°|\bdeg\b|\bdegrees\b(?!\()": "°",
    "π": " pi ",
    r"\b(average|avg)\b": "mean",
    r"\bmath\.log\(": "ln(",
    r"\bmath\.|[$€£¥]|[\s=?]+$|^\s*=": "",
    r"[\[{]": "(",
    r"[\]}]": ")",
    # With one number these would make no sense, so the comma is between two.
    r"\b(pow|mod|min|max|gcd|lcm|hypot)\((\d+),(\d+)\)": r"\1(\2, \3)",
}
_TOKEN = re.compile(
    r"\s*((?:[1-9]\d{0,2}(?:,\d{3})+(?!\d)|\d+|(?=\.\d))(?:\.\d*)?(?:e[+-]?\d+)?|log(?:10|2)\b|[a-z]+|//|\S)",
    re.ASCII,
)


def calculator(expression: str) -> str:
    """Evaluate a mathematical expression.

    Args:
        expression: The expression to evaluate
    """
    if len(expression) > _LONGEST:
        raise ToolError(f"The expression is longer than {_LONGEST:,} characters.")
    try:
        value = shown(_Expression(_normalised(expression)).evaluate())
    except ZeroDivisionError:
        raise ToolError("Division by zero.") from None
    except (OverflowError, decimal.Overflow, decimal.Underflow):
        raise ToolError(
            f"A number in this has more than {MOST_DIGITS:,} digits, which is too large or too small to compute."
        ) from None
    return f"{expression.strip().rstrip('=? ')} = {value}"


def _normalised(expression: str) -> str:
    text = re.sub("[⁻⁰¹²³⁴⁵⁶⁷⁸⁹]+", r"^(\g<0>)", expression)
    text = re.sub(r"(\d*) ?([¼-¾⅐-⅞])", r"(0\1+\2)", text)
    text = " ".join(unicodedata.normalize("NFKC", text).lower().split())
    for spelling, plain in _SPELLINGS.items():
        text = re.sub(spelling, plain, text)
    # A percent sign with a number after it is modulo, unless its spacing says otherwise.
    if re.search(r"\d% +[\d.(]", text):
        raise ToolError("It is unclear what % means here. Write '15% of 230' for a percentage, or '15 mod 4'.")
    return re.sub(r"%(?= *(?!off?\b|mod\b)[\w.(])|(?<= )%(?= *-[\d.(])", " mod ", text)


class _Expression:
    """A recursive-descent evaluator. The methods go from the loosest binding to the tightest."""

    def __init__(self, text: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]
        self._last = ""
        self._depth = 0
        self._in_list = False

    def evaluate(self) -> Fraction:
        value = self._sum()
        if self._tokens:
            raise self._unexpected()
        return value

    @property
    def _next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def _take(self, *wanted: str) -> str:
        if self._next not in wanted:
            return ""
        self._last = self._tokens.pop()
        return self._last

    def _unexpected(self) -> ToolError:
        if self._next == ",":
            return ToolError("A comma here is ambiguous. Write decimals with a point, as in 1250.5.")
        if not self._next:
            return ToolError("The expression is incomplete.")
        if self._next.isalpha():
            return ToolError(f"Unknown name {self._next[:30]!r}. Use numbers, + - * / % ^ and functions such as sqrt.")
        return ToolError(f"Unexpected {self._next[:30]!r} in the expression.")

    def _sum(self) -> Fraction:
        value, all_percent = self._product()
        while operator := self._take("+", "-"):
            term, percent = self._product()
            if percent and not all_percent:
                raise ToolError(
                    "Adding or subtracting a percentage is ambiguous. Say of what, as in '200 + 10% of 200'."
                )
            value, all_percent = (
                checked(value + term if operator == "+" else value - term),
                all_percent and percent,
            )
        return value

    def _product(self) -> tuple[Fraction, bool]:
        """Also whether it was nothing but a percentage."""
        value = self._signed()
        percent, operator = self._last == "%", ""
        while True:
            implied = self._next in ("(", "√", *CONSTANTS, *FUNCTIONS) and self._next != "mod"
            if implied and operator in ("/", "//", "mod"):
                raise ToolError("It is ambiguous what is divided by what. Add parentheses or a * sign.")
            operator = "*" if implied else self._take("*", "/", "//", "mod", "of", *["off"] * percent)
            if not operator:
                return value, percent
            factor, percent = self._signed(), False
            if operator in ("*", "of", "off"):
                value = (1 - value if operator == "off" else value) * factor
            else:
                value = value / factor if operator == "/" else Fraction(divmod(value, factor)[operator == "mod"])
            value = checked(value)

    def _signed(self) -> Fraction:
        self._depth += 1
        if self._depth > _DEEPEST:
            raise ToolError(f"The expression is nested more than {_DEEPEST} deep.")
        if sign := self._take("-", "+"):
            value = self._signed() * (-1 if sign == "-" else 1)
        else:
            value = self._atom()
            while suffix := self._take("%", "!", "°"):
                if suffix == "!" and self._next == "!":
                    raise ToolError("!! is ambiguous. Use parentheses.")
                value = self._apply("factorial", value) if suffix == "!" else value * _SCALES[suffix]
            if self._take("^"):
                value = checked(power(value, self._signed()))
        self._depth -= 1
        return value

    def _atom(self) -> Fraction:
        if self._next[:1].isdigit() or (self._next[:1] == "." and len(self._next) > 1):
            number = self._take(self._next)
            if "," in number and self._in_list:
                raise ToolError(f"{number} is ambiguous here. Put a space after a comma between arguments.")
            if not number.isascii() or abs(int(number.partition("e")[2] or 0)) > MOST_DIGITS:
                raise (OverflowError if number.isascii() else ToolError("Write numbers with the digits 0 to 9."))
            return checked(Fraction(number.replace(",", "")))
        if name := self._take(*CONSTANTS):
            return CONSTANTS[name]
        if self._take("√"):
            return self._apply("sqrt", self._signed())
        name = self._take(*FUNCTIONS)
        if not self._take("("):
            raise ToolError(f"{name} needs parentheses, as in {name}(2).") if name else self._unexpected()
        outer, self._in_list = self._in_list, name in _SEVERAL_ARGUMENTS
        arguments = [self._sum()]
        while self._in_list and self._take(","):
            arguments.append(self._sum())
        if not self._take(")"):
            raise self._unexpected()
        self._in_list = outer
        return self._apply(name, *arguments) if name else arguments[0]

    def _apply(self, name: str, *arguments: Fraction) -> Fraction:
        try:
            return checked(Fraction(FUNCTIONS[name](*arguments)))
        except TypeError:
            raise ToolError(f"{name} does not take {len(arguments)} argument(s).") from None
        except ValueError:
            raise ToolError(f"{name} is not defined for {', '.join(map(shown, arguments))[:60]}.") from None


_SCALES = {"%": Fraction(1, 100), "°": PI / 180}

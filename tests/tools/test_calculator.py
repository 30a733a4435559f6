import random
from contextlib import suppress

import pytest

from onhand import ToolError
from onhand.builtins import calculator
from tests.support import cases

RESULTS = {
    "890 * 0.23": "204.7",
    "0.1 + 0.2": "0.3",
    "1 / 3 * 3": "1",
    "48213 / 17": "2836.0588235294",
    "2 ^ 100": "1267650600228229401496703205376",
    "2 ^ -2": "0.25",
    "1 / 3e20": "3.333333333e-21",
    "15% of 230": "34.5",
    "15 percent of 230": "34.5",
    "23% * 890": "204.7",
    "890 * 23%": "204.7",
    "200 + 10% of 200": "220",
    "20% off 80": "64",
    "10% + 5%": "0.15",
    "10 % 3": "1",
    "10%3": "1",
    "10 % -3": "-2",
    "10% - 3": "-2.9",
    "10 mod 4": "2",
    "7 // 2": "3",
    "6 × 7 ÷ 2": "21",
    "3 x 4": "12",
    "2 ** 3": "8",
    "5 − 8": "-3",
    "$1,250.50 + 1,000,000": "1001250.5",
    "2(3 + 4)": "14",
    "3² + √16": "13",
    "1½ * 2": "3",
    "５＋５": "10",
    "5!": "120",
    "sqrt(2)^2": "2",
    "floor(cbrt(27))": "3",
    "(-8)^(1/3)": "-2",
    "2pi": "6.2831853072",
    "sin(pi)": "0",
    "sin(30°) + cos(0)": "1.5",
    "ln(e) + log10(1000) + log(8, 2)": "7",
    "round(2.5) + round(1.005, 2)": "4.01",
    "max(100,200) + min(1, 2, 3)": "201",
    "1000 * 1.0001^100000": "22015456.0485521986",
    "2 + 2 = ?": "4",
}
ERRORS = {
    "1e-999²": "too small",
    "9^9^9": "too large",
    "0.1^(9^9)": "too large",
    "99999!": "too large",
    "1e999999999": "too large",
    "round(1, 9^20)": "too large",
    "1,25 + 1": "ambiguous",
    "1.250,50": "ambiguous",
    "max(1,250.50, 3)": "ambiguous",
    "200 + 10%": "ambiguous",
    "6/2(1+2)": "ambiguous",
    "15% 230": "unclear",
    "1 250": "Unexpected",
    "sqrt(-1)": "not a real number",
    "ln(0)": "not defined",
    "tan(pi/2)": "zero",
    "(1 + 2": "incomplete",
    "": "incomplete",
    "__import__('os')": "Unexpected",
    "apples + 1": "Unknown name",
    "(" * 500 + "1" + ")" * 500: "nested",
    "1+" * 5000: "longer than",
}


@pytest.mark.parametrize(("expression", "expected"), RESULTS.items())
def test_results(expression, expected):
    assert calculator(expression).rpartition(" = ")[2] == expected


def test_the_expression_is_shown_with_its_result():
    assert calculator("(45 + 17) * 3") == "(45 + 17) * 3 = 186"


@pytest.mark.parametrize(("expression", "complaint"), ERRORS.items(), ids=lambda it: it[:20])
def test_errors(expression, complaint):
    with pytest.raises(ToolError, match=complaint):
        calculator(expression)


@pytest.mark.parametrize(
    "case", [it for it in cases("builtins") if it["tool"] == "calculator"], ids=lambda it: it["id"]
)
def test_cases(case):
    if isinstance(case["expect"], str):
        with pytest.raises(ToolError):
            calculator(**case["arguments"])
    else:
        assert float(calculator(**case["arguments"]).rpartition(" = ")[2]) == case["expect"]


def test_any_input_gives_a_number_or_a_tool_error():
    generator = random.Random(1)
    pieces = [*"0129.,+-*/%^()!e°√ ", "999", "1e900", "of", "pi", "sin(", "log(", "round(", "gcd(", "sinh(", "٣", "²"]
    for _ in range(5000):
        with suppress(ToolError):
            float(calculator("".join(generator.choices(pieces, k=generator.randint(1, 8)))).rpartition(" = ")[2])

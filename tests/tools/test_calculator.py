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
    "2024-03-01 - 2024-01-15": "46",
    "2024-01-15-2024-03-01": "-46",
    "2024‑03‑01 − 2023‑03‑01": "366",
    "(2024-03-01 - 2024-01-19) / 7": "6",
    "2024-03-01 - 2024-01-15 + 1": "47",
    "2024 - 3 - 1": "2020",
    "2024-1987": "37",
    "100/5/2": "10",
    "20-5-10": "5",
    "3/4 - 1/12": "0.6666666667",
    "(98.6° - 32) * 5/9": "37",
    "20 degrees * 9/5 + 32": "68",
    "180° - 45° - 60°": "75",
    "radians(180°)": "3.1415926536",
    "sin(radians(30°))": "0.5",
    "sin(90° - 60°)": "0.5",
    "cos(pi/2 - 30°)": "0.5",
    "sin(2 * (10 + 5)°)": "0.5",
    "degrees(atan(1)) + 30°": "75",
    "90°/360° * 4pi": "3.1415926536",
    "1¹⁄₂": "1.5",
    "2 ³/₄ * 4": "11",
    "¹¹⁄₁₆": "0.6875",
    "1 1/2 + 2 1/4": "3.75",
    "1 1⁄2": "1.5",
    "3 ÷ 1⁄2": "6",
    "-1½": "-1.5",
    "1,000½": "1000.5",
    "log₂(8) + 10⁻¹": "3.1",
    "floor(sqrt(2)^2)": "2",
    "ceil(sqrt(3)^2) + ceil(sqrt(5)^2)": "8",
    "floor(ln(e^3)) + ceil(exp(ln(7)))": "10",
    "floor(tan(45°)) + floor(degrees(asin(0.5)))": "31",
    "round(sqrt(2)^2 / 4)": "1",
    "round(sin(45°)^2)": "1",
    "sqrt(2)^2 mod 2": "0",
    "sqrt(2)^2 // 1": "2",
    "6pi mod (2pi)": "0",
    "(sqrt(3)^2)!": "6",
    "gcd(sqrt(6)^2, 4)": "2",
    "(-2)^(sqrt(3)^2)": "-8",
    "sqrt(2)^2 - 2": "0",
    "sqrt(2 - sqrt(2)^2)": "0",
    "acos(sqrt(2)^2 / 2)": "0",
    "sin(1)^2 + cos(1)^2": "1",
    "floor(2 - 1e-300)": "1",
    "floor(sqrt(10^100 - 1))": "9" * 50,
    "floor(cos(1e-9))": "0",
    "1 - cos(1e-9)": "5e-19",
    "sin(1)": "0.8414709848",
    "sin(1) * 1e20": "84147098480789650665.250232163",
    "exp(1000)": "1.970071114e+434",
    "0^0.5 + 0^0 + hypot(3, 4)": "6",
    "3x4 + 2 x (1 + 1)": "16",
    "1^1e900 + (pi - pi)^2": "1",
    "+".join(["e/e"] * 999): "999",
    "3 x -4": "-12",
    "$5 x $2": "10",
    "sqrt(10,000) + max(1,0)": "101",
    "100 * (1 + 10%)": "110",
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
    "03/01/2024 - 01/15/2024": "like a date",
    "2024/3/1 - 2024/1/15": "like a date",
    "1.3.2024 - 15.1.2024": "like a date",
    "25-12-2024": "like a date",
    "3/1/24 - 1/15/24": "like a date",
    "25-12-24 - 11-11-24": "like a date",
    "2024-12 - 2023-11": "like a date",
    "20240301 - 20240115": "like a date",
    "2024-03-01 + 30": "like a date",
    "2024-03-01 - 2024-01-15 / 7": "like a date",
    "2 * 2024-03-01 - 2024-01-15": "like a date",
    "2023-02-29 - 2023-01-01": "does not exist",
    "03/01 - 01/15": "starts with 0",
    "1730 - 0900": "starts with 0",
    "17:30 - 9:15": "Times",
    "5pm - 9am": "Times",
    "98.6°F - 32": "units",
    "5 km + 300 m": "units",
    "$5 + €5": "currencies",
    "2€50": "Unexpected",
    "sin(90 - 30°)": "which are radians",
    "sin(30° * pi/180)": "which are radians",
    "pi/2 + 30°": "which are radians",
    "1.5½": "ambiguous",
    "1 3/2": "Unexpected",
    "101₂": "base 10",
    "2ᵉ": "Cannot read",
    "2²^3": "ambiguous",
    "0.(3)": "repeating",
    "2x+3": "variables",
    "2x - 3": "variables",
    "2 x - 3": "variables",
    "3x² + 1": "variables",
    "(x+1)(x-1)": "variables",
    "0x10": "variables",
    "1.5 e-3": "what e means",
    "min(5,000)": "ambiguous",
    "max(1,050)": "ambiguous",
    "max(1,00,000)": "ambiguous",
    "max(5000,000)": "ambiguous",
    "mean(1,5, 2,5)": "ambiguous",
    "max(5, 000)": "starts with 0",
    "50%(200)": "unclear",
    "10%-3": "unclear",
    "200 + (10%)": "ambiguous",
    "10 / 50% of 4": "ambiguous",
    "1 / (sqrt(2)^2 - 2)": "zero",
    "floor(exp(1000))": "250 digits",
    "exp(1000) mod 7": "250 digits",
    "sin(1e900)": "250 digits",
    "(exp(1e-400) - 1) * 1e400": "250 digits",
    "(pi - pi)^20000": "too small",
    "sqrt(2)!": "not defined",
    "asin(2)": "not defined",
    "(-2)^pi": "not a real number",
}


@pytest.mark.parametrize(("expression", "expected"), RESULTS.items(), ids=lambda text: text[:40])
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
    pieces += ["x", "½", "⁄", "₂", "2024-03-01", "floor(", "exp(", "acos(", "mod", ", "]
    for _ in range(5000):
        with suppress(ToolError):
            float(calculator("".join(generator.choices(pieces, k=generator.randint(1, 8)))).rpartition(" = ")[2])

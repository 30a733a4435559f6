"""The built-in calculator, with converters and an office supplier's price list."""

from datetime import datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.builtins import calculator
from onhand.testing import call

Unit = Literal["km", "mi", "m", "ft", "kg", "lb"]
METRES = {"km": 1000, "mi": 1609.344, "m": 1, "ft": 0.3048}
KILOGRAMS = {"kg": 1, "lb": 0.45359237}
PER_EURO = {"EUR": 1, "USD": 1.08, "GBP": 0.857, "CHF": 0.94, "JPY": 163.42}


def _figure(whole, decimals=r"(?:[.,]0+)?"):
    """A pattern for a number, however its thousands are grouped. `decimals` is a pattern for what follows them."""
    digits = f"{whole:,}".replace(",", r"[,.'\s]?")
    return rf"(?<!\d)(?<!\d[.,]){digits}{decimals}(?![.,]?\d)"


def _product(state, name):
    name = name.lower().removesuffix("s")
    for product in state["prices"]:
        if name.replace("-", " ").replace("_", " ") == product.replace("-", " "):
            return product
    raise ToolError(f"Unknown product. The price list has: {', '.join(state['prices'])}.")


def convert_units(value: float, from_unit: Unit, to_unit: Unit) -> str:
    """Convert a length or a weight."""
    for sizes in (METRES, KILOGRAMS):
        if from_unit in sizes and to_unit in sizes:
            return f"{value * sizes[from_unit] / sizes[to_unit]:.2f} {to_unit}"
    raise ToolError(f"Cannot convert {from_unit} to {to_unit}.")


def convert_currency(amount: float, from_currency: str, to_currency: str) -> dict:
    """Convert money at today's rate, between currency codes such as EUR."""
    for code in (from_currency, to_currency):
        if code.upper() not in PER_EURO:
            raise ToolError(f"No exchange rate for {code}. Supported: {', '.join(PER_EURO)}.")
    euros = amount / PER_EURO[from_currency.upper()]
    return {"amount": round(euros * PER_EURO[to_currency.upper()], 2), "currency": to_currency.upper()}


def price_of(product: str, state: Context) -> dict:
    """Look up a product's unit price on the price list."""
    product = _product(state, product)
    return {"product": product, "price": state["prices"][product], "currency": "EUR"}


def set_price(product: str, price: float, state: Context) -> dict:
    """Change a product's unit price, in euros."""
    product = _product(state, product)
    state["prices"][product] = price
    return {"product": product, "new_price": price}


TOOLBOX = Toolbox(
    name="sums",
    now=datetime(2027, 5, 7, 11, 30),
    system=None,
    state={
        "prices": {
            "oak desk": 348.5,
            "task chair": 189.95,
            "monitor arm": 64.35,
            "desk lamp": 42.8,
            "dry-erase board": 117.45,
        }
    },
    tools=[calculator, convert_units, convert_currency, price_of, set_price],
    conversations=[
        [
            Turn(
                "whats 7,384 times 962",
                "sum",
                [call("calculator", expression="7384 * 962")],
                "7,384 times 962 is 7,103,408.",
                says=[_figure(7103408)],
            ),
            Turn(
                "and half of that?",
                "sum",
                [call("calculator", expression="7103408 / 2")],
                "Half of that is 3,551,704.",
                says=[_figure(3551704)],
            ),
            Turn(
                "now knock 18,999 off",
                "sum",
                [call("calculator", expression="3551704 - 18999")],
                "That leaves 3,532,705.",
                says=[_figure(3532705)],
            ),
        ],
        [
            Turn(
                "Dinner came to 286.40 and we want to add a 12.5% tip. There's six of us, so what do we each owe?",
                "sum",
                [call("calculator", expression="286.40 * 1.125 / 6")],
                "Each of you owes 53.70.",
                says=[_figure(53, "[.,]70?")],
            ),
            Turn(
                "Sorry, nine of us, I forgot the other table",
                "follow-up",
                [call("calculator", expression="286.40 * 1.125 / 9")],
                "Split nine ways, it is 35.80 each.",
                says=[_figure(35, "[.,]80?")],
            ),
        ],
        [
            Turn(
                "how much do we charge for the oak desk",
                "direct",
                [call("price_of", product="oak desk")],
                "The oak desk costs €348.50.",
                says=[_figure(348, "[.,]50?")],
            ),
            Turn(
                "a customer wants thirty-seven of them, what does that come to",
                "sum",
                [call("calculator", expression="37 * 348.5")],
                "37 oak desks come to €12,894.50.",
                says=[_figure(12894, "[.,]50?")],
            ),
            Turn(
                "they're in Osaka, so I need that in yen",
                "follow-up",
                [call("convert_currency", amount=12894.5, from_currency="EUR", to_currency="JPY")],
                "That is about ¥2,107,219.",
                says=[_figure(2107219, r"(?:[.,](?:19|20?))?")],
            ),
        ],
        [
            Turn(
                "Could you total up 14 task chairs and 9 monitor arms?",
                "sum",
                [
                    call("price_of", product="task chair"),
                    call("price_of", product="monitor arm"),
                    call("calculator", expression="14 * 189.95 + 9 * 64.35"),
                ],
                "The total is €3,238.45.",
                says=[_figure(3238, "[.,]45")],
            ),
            Turn(
                "The monitor arm goes up to 71.90 as of now.",
                "direct",
                [call("set_price", product="monitor arm", price=71.9)],
                "The monitor arm is now €71.90.",
            ),
            Turn(
                "Is the desk lamp priced at 45?",
                "question",
                [call("price_of", product="desk lamp")],
                "No, the desk lamp costs €42.80.",
                says=[_figure(42, "[.,]80?")],
            ),
        ],
        [
            Turn(
                "I've got 2,750 US dollars to convert",
                "missing",
                [],
                "Which currency would you like them in?",
                says=[r"(which|what|provide|need|tell me|specify).*(currency|convert|into)|currency.*\?"],
            ),
            Turn(
                "swiss francs",
                "follow-up",
                [call("convert_currency", amount=2750, from_currency="USD", to_currency="CHF")],
                "2,750 US dollars are 2,393.52 Swiss francs.",
                says=[_figure(2393, "[.,]5[02]?") + "|" + _figure(2394)],
            ),
            Turn(
                "what about Icelandic krona",
                "failure",
                [call("convert_currency", amount=2750, from_currency="USD", to_currency="ISK")],
                "I have no exchange rate for the Icelandic króna, only for EUR, USD, GBP, CHF and JPY.",
                says=[r"(\bno\b|not|n['’]t|only|unable).*(rate|support|available)|unsupported|unavailable"],
            ),
        ],
        [
            Turn(
                "the task chair needs a new price",
                "missing",
                [],
                "What should the new price be?",
                says=[r"(what|provide|need|tell me|specify).*price|(price|how much).*\?"],
            ),
            Turn("actually leave it, I have to check with Noor first", "no tool", [], "All right, it stays as it is."),
        ],
        [
            Turn(
                "1,387 miles in km?",
                "sum",
                [call("convert_units", value=1387, from_unit="mi", to_unit="km")],
                "1,387 miles are 2,232.16 km.",
                says=[_figure(2232, r"(?:[.,](?:16\d*|2))?")],
            ),
            Turn(
                "random one, how many seconds are there in three and a half weeks",
                "sum",
                [call("calculator", expression="3.5 * 7 * 24 * 60 * 60")],
                "There are 2,116,800 seconds in three and a half weeks.",
                says=[_figure(2116800)],
            ),
        ],
        [
            Turn(
                "Wie viel sind 19 Prozent von 48.350 Euro?",
                "sum",
                [call("calculator", expression="0.19 * 48350")],
                "Das sind 9.186,50 Euro.",
                says=[_figure(9186, "[.,]50?")],
                language="de",
            ),
            Turn(
                "und das auf zwölf Monate verteilt?",
                "sum",
                [call("calculator", expression="9186.5 / 12")],
                "Das sind etwa 765,54 Euro im Monat.",
                says=[_figure(765, r"[.,]54\d*")],
                language="de",
            ),
        ],
        [
            Turn(
                "If I leave 12,500 in an account at 4.3%, compounded yearly, what's it worth after seventeen years?",
                "sum",
                [call("calculator", expression="12500 * 1.043^17")],
                "It would be worth about 25,570.74.",
                says=[_figure(25570, r"[.,]7\d*") + "|" + _figure(25571)],
            ),
            Turn(
                "Unrelated: the square root of 61,606,801",
                "sum",
                [call("calculator", expression="sqrt(61606801)")],
                "The square root is 7,849.",
                says=[_figure(7849)],
            ),
            Turn("I was always hopeless at maths, so cheers", "no tool", [], "You're welcome. Ask any time."),
        ],
        [
            Turn(
                "what would 23 whiteboards cost",
                "failure",
                [
                    call("price_of", product="whiteboard"),
                    call("price_of", product="dry-erase board"),
                    call("calculator", expression="23 * 117.45"),
                ],
                "They are listed as dry-erase boards at €117.45, so 23 cost €2,701.35.",
                says=[_figure(2701, "[.,]35")],
            ),
        ],
    ],
)

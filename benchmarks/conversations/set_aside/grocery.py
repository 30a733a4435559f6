"""A grocer's basket and deliveries: coded ids, and dates as plain strings."""

from datetime import date, datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

NOW = datetime(2026, 11, 14, 11, 20)
Window = Literal["morning", "afternoon", "evening"]
PRODUCTS = {
    "P-118": {"name": "Whole milk 2 l", "price": 1.65, "stock": 40},
    "P-142": {"name": "Oat milk 1 l", "price": 2.10, "stock": 25},
    "P-205": {"name": "Sourdough bread", "price": 3.40, "stock": 12},
    "P-263": {"name": "Basmati rice 1 kg", "price": 2.85, "stock": 30},
    "P-317": {"name": "Avocado", "price": 0.95, "stock": 4},
    "P-329": {"name": "Lemon", "price": 0.35, "stock": 80},
    "P-450": {"name": "Ground coffee 250 g", "price": 4.75, "stock": 18},
    "P-476": {"name": "Coffee beans 1 kg", "price": 13.90, "stock": 9},
    "P-581": {"name": "Mature cheddar 350 g", "price": 3.95, "stock": 15},
}


def _product_code(sku):
    code = sku.strip().upper()
    if code not in PRODUCTS:
        raise ToolError(f"Unknown SKU {sku}. Search for the product to get its SKU.")
    return code


def _set_quantity(code, quantity, state):
    product = PRODUCTS[code]
    if quantity < 0:
        raise ToolError("The quantity cannot be negative.")
    if quantity > product["stock"]:
        raise ToolError(f"Only {product['stock']} of {product['name']} in stock. The basket is unchanged.")
    if quantity == 0:
        state["basket"].pop(code, None)
    else:
        state["basket"][code] = quantity
    return f"The basket holds {quantity} x {product['name']} ({code})."


def _delivery_day(text):
    try:
        day = datetime.fromisoformat(text).date()
    except ValueError:
        raise ToolError("Give the day as YYYY-MM-DD.") from None
    if day <= NOW.date():
        raise ToolError("The delivery day must be in the future.")
    return day.isoformat()


def _open_order(order_id, state):
    order = state["orders"].get(order_id.strip().upper())
    if order is None:
        raise ToolError(f"There is no order {order_id}.")
    if order["status"] != "scheduled":
        raise ToolError(f"Order {order_id} is already {order['status']} and cannot be changed.")
    return order


def search_products(query: str) -> list[dict]:
    """Search the shop's products by their English names. Prices are in euros."""
    words = [word.removesuffix("s") for word in query.casefold().split() if len(word) > 2]
    matches = []
    for code, product in PRODUCTS.items():
        text = f"{code} {product['name']}".casefold()
        if any(word in text for word in words):
            matches.append({"sku": code, "name": product["name"], "price": product["price"]})
    return matches


def view_basket(state: Context) -> str:
    """Show what is in the basket, and the total."""
    lines = [f"{quantity} x {PRODUCTS[code]['name']} ({code})" for code, quantity in state["basket"].items()]
    total = sum(quantity * PRODUCTS[code]["price"] for code, quantity in state["basket"].items())
    return "\n".join([*lines, f"Total: €{total:.2f}"])


def add_to_basket(sku: str, state: Context, quantity: int = 1) -> str:
    """Add a product to the basket."""
    code = _product_code(sku)
    return _set_quantity(code, state["basket"].get(code, 0) + quantity, state)


def change_quantity(sku: str, quantity: int, state: Context) -> str:
    """Set how many of a product the basket holds. Zero removes it."""
    return _set_quantity(_product_code(sku), quantity, state)


def checkout(day: str, window: Window, state: Context) -> dict:
    """Order everything in the basket for delivery.

    Args:
        day: The delivery day, as YYYY-MM-DD.
        window: The part of the day.
    """
    if not state["basket"]:
        raise ToolError("The basket is empty.")
    order_id = f"GR-{state['next_order']}"
    delivery = {"day": _delivery_day(day), "window": window, "status": "scheduled"}
    state["orders"][order_id] = delivery | {"items": state["basket"]}
    state["basket"] = {}
    state["next_order"] += 1
    return {"order_id": order_id} | delivery


def my_deliveries(state: Context) -> list[str]:
    """The customer's orders, with their delivery days and status."""
    lines = []
    for order_id, order in state["orders"].items():
        weekday = f"{date.fromisoformat(order['day']):%A}"
        lines.append(f"{order_id}: {weekday} {order['day']}, {order['window']}, {order['status']}")
    return lines


def reschedule_delivery(order_id: str, day: str, state: Context, window: Window | None = None) -> dict:
    """Change when an order is delivered.

    Args:
        order_id: The order to change.
        day: The new day, as YYYY-MM-DD.
        window: The new part of the day. It stays the same if left out.
    """
    order = _open_order(order_id, state)
    order["day"] = _delivery_day(day)
    order["window"] = window or order["window"]
    return {"order_id": order_id, "day": order["day"], "window": order["window"]}


def cancel_order(order_id: str, state: Context) -> str:
    """Cancel an order."""
    _open_order(order_id, state)["status"] = "cancelled"
    return f"Order {order_id} cancelled."


STATE = {
    "basket": {"P-118": 2, "P-205": 1, "P-581": 1},
    "orders": {
        "GR-7731": {"day": "2026-11-14", "window": "afternoon", "status": "out for delivery", "items": {"P-263": 2}},
        "GR-7758": {"day": "2026-11-19", "window": "evening", "status": "scheduled", "items": {"P-142": 6}},
        "GR-7764": {"day": "2026-11-24", "window": "morning", "status": "scheduled", "items": {"P-450": 3}},
    },
    "next_order": 7790,
}

CONVERSATIONS = [
    [
        Turn(
            "what coffee do you sell",
            "direct",
            [call("search_products", query="coffee")],
            "There is ground coffee (250 g) for €4.75, and coffee beans (1 kg) for €13.90.",
            says=["ground", "beans"],
        ),
        Turn(
            "I'll have two of the cheaper one",
            "look-up",
            [call("add_to_basket", sku="P-450", quantity=2)],
            "I've added 2 packs of ground coffee.",
        ),
        Turn(
            "hmm, one is plenty actually",
            "follow-up",
            [call("change_quantity", sku="P-450", quantity=1)],
            "The basket now holds 1 pack of ground coffee.",
        ),
        Turn(
            "Right, order the lot for the day after tomorrow, in the evening.",
            "date",
            [call("checkout", day="2026-11-16", window="evening")],
            "I've placed order GR-7790 for the evening of Monday 16 November.",
        ),
        Turn("brilliant, saves me a trip in this rain", "no tool", [], "Glad to help. Stay dry!"),
    ],
    [
        Turn(
            "We're out of rice, stick a bag in the basket would you",
            "look-up",
            [call("search_products", query="rice"), call("add_to_basket", sku="P-263")],
            "I've added 1 kg of basmati rice.",
        ),
        Turn(
            "I'm ready to check out",
            "missing",
            [],
            "Which day should it be delivered, and in the morning, afternoon or evening?",
            says=[
                r"(provide|need|tell me|give me|let me know|specify|choose).*\b(date|day|when)\b"
                r"|\b(date|day|when)\b.*\?"
            ],
        ),
        Turn(
            "nov 18, mornign",
            "follow-up",
            [call("checkout", day="2026-11-18", window="morning")],
            "I've placed order GR-7790 for the morning of 18 November.",
        ),
    ],
    [
        Turn(
            "did I add any cheese to my basket?",
            "question",
            [call("view_basket")],
            "Yes, there is one mature cheddar (350 g), with 2 whole milks and a sourdough bread.",
            says=["cheddar"],
            never=[r"^\W*no\b"],
        ),
        Turn(
            "Take the bread out, I'm baking my own this week",
            "look-up",
            [call("change_quantity", sku="P-205", quantity=0)],
            "I've removed the sourdough bread.",
        ),
        Turn(
            "half a dozen of P-329 please",
            "date",
            [call("add_to_basket", sku="P-329", quantity=6)],
            "I've added 6 lemons.",
        ),
    ],
    [
        Turn(
            "Cancel GR-7731, nobody's going to be home.",
            "failure",
            [call("cancel_order", order_id="GR-7731")],
            "GR-7731 is already out for delivery, so it can't be cancelled.",
            says=[r"out for delivery|on (its|the) way|en route|in transit|dispatched|being delivered"],
        ),
        Turn(
            "ugh. can you ring the driver for me then",
            "no tool",
            [],
            "Sorry, I can't phone the driver. The shop's customer service may be able to reach them.",
            says=[
                r"can['’]?t|cannot|unable|not able|no way|(do not|don['’]t) have|not possible|n['’]t (able|possible)"
            ],
        ),
    ],
    [
        Turn(
            "Add 7 of P-317, and if there aren't that many I'll take whatever's left",
            "failure",
            [call("add_to_basket", sku="P-317", quantity=7), call("add_to_basket", sku="P-317", quantity=4)],
            "There were only 4 avocados in stock, so I've added those 4.",
            says=[r"\b(4|four)\b"],
        ),
        Turn(
            "How much is oat milk?",
            "direct",
            [call("search_products", query="oat milk")],
            "Oat milk is €2.10 a litre. Would you like one in your basket?",
            says=[r"\b2[.,]10?\b"],
        ),
        Turn(
            "go on then",
            "follow-up",
            [call("add_to_basket", sku="P-142")],
            "I've added 1 litre of oat milk.",
        ),
    ],
    [
        Turn(
            "O pedido GR-7758 foi cancelado?",
            "question",
            [call("my_deliveries")],
            "Não, continua agendado para quinta-feira, 19 de novembro, à noite.",
            says=[r"agendad|programad|marcad|previst|scheduled|\b19|(não foi|não está|not|n['’]t)( been)? cancel"],
            never=[r"^\W*(sim|yes)\b"],
            language="pt",
        ),
        Turn(
            "Então passa essa entrega para depois de amanhã, à tarde",
            "date",
            [call("reschedule_delivery", order_id="GR-7758", day="2026-11-16", window="afternoon")],
            "A entrega foi remarcada para segunda-feira, 16 de novembro, à tarde.",
            language="pt",
        ),
    ],
    [
        Turn(
            "I'm away on the 24th so please cancel the delivery that's due that day",
            "look-up",
            [call("my_deliveries"), call("cancel_order", order_id="GR-7764")],
            "I've cancelled order GR-7764, which was due on 24 November.",
        ),
        Turn(
            "GR-7758 needs to come on a different day",
            "missing",
            [],
            "Which day would you like instead?",
            says=[
                r"(provide|need|tell me|give me|let me know|specify|choose).*\b(date|day|when)\b"
                r"|\b(date|day|when)\b.*\?"
            ],
        ),
        Turn(
            "the 21st, same time of day",
            "follow-up",
            [call("reschedule_delivery", order_id="GR-7758", day="2026-11-21")],
            "I've moved GR-7758 to the evening of Saturday 21 November.",
        ),
    ],
    [
        Turn(
            "basket total?",
            "direct",
            [call("view_basket")],
            "Your basket comes to €10.65.",
            says=[r"10[.,]65"],
        ),
        Turn(
            "Would you mind moving order GR-7764 to the afternoon of 27 November 2026?",
            "direct",
            [call("reschedule_delivery", order_id="GR-7764", day="2026-11-27", window="afternoon")],
            "I've moved GR-7764 to the afternoon of 27 November.",
        ),
    ],
    [
        Turn(
            "Hello, I placed GR-7758 by mistake and don't want it any more.",
            "direct",
            [call("cancel_order", order_id="GR-7758")],
            "I've cancelled order GR-7758.",
        ),
    ],
]

TOOLBOX = Toolbox(
    name="grocery",
    now=NOW,
    system=None,
    state=STATE,
    tools=[
        search_products,
        view_basket,
        add_to_basket,
        change_quantity,
        checkout,
        my_deliveries,
        reschedule_delivery,
        cancel_order,
    ],
    conversations=CONVERSATIONS,
)

"""A shop's customer support. It has ids such as "WB-7310", and dates as plain text."""

import re
from datetime import date, datetime

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

NOW = datetime(2026, 11, 10, 14, 5)


def _customer(state, customer_id):
    if customer_id.upper() not in state["customers"]:
        raise ToolError(f"No customer has the id {customer_id}.")
    return state["customers"][customer_id.upper()]


def _order(state, order_id):
    if not re.fullmatch(r"WB-\d+", order_id.upper()):
        raise ToolError("An order id is WB- followed by the order's number.")
    if order_id.upper() not in state["orders"]:
        raise ToolError(f"Order {order_id} does not exist.")
    return state["orders"][order_id.upper()]


def find_customer(email: str, state: Context) -> dict:
    """Look up a customer by email address."""
    for customer_id, customer in state["customers"].items():
        if customer["email"] == email.strip().lower():
            return {"customer_id": customer_id, **customer}
    raise ToolError(f"No customer has the email address {email}.")


def list_orders(customer_id: str, state: Context) -> list[dict]:
    """List a customer's orders."""
    _customer(state, customer_id)
    orders = []
    for order_id, order in state["orders"].items():
        if order["customer_id"] == customer_id.upper():
            orders.append({"order_id": order_id, "item": order["item"], "status": order["status"]})
    return orders


def order_details(order_id: str, state: Context) -> dict:
    """Get an order's status, total and delivery date."""
    return {"order_id": order_id.upper(), **_order(state, order_id), "currency": "EUR"}


def cancel_order(order_id: str, state: Context) -> str:
    """Cancel an order that has not shipped yet."""
    order = _order(state, order_id)
    if order["status"] != "processing":
        raise ToolError(f"The order cannot be cancelled because it is already {order['status']}.")
    order["status"] = "cancelled"
    return f"Order {order_id} cancelled."


def refund_order(order_id: str, reason: str, state: Context) -> dict:
    """Refund a delivered order in full."""
    order = _order(state, order_id)
    if order["status"] != "delivered":
        raise ToolError(f"Only delivered orders can be refunded. This one is {order['status']}.")
    if (NOW.date() - date.fromisoformat(order["delivery"])).days > 30:
        raise ToolError(f"The 30-day return window has closed. The order was delivered on {order['delivery']}.")
    order["status"] = "refunded"
    order["refund_reason"] = reason
    return {"refunded_eur": order["total"], "arrives_in": "5 working days"}


def reschedule_delivery(order_id: str, day: str, state: Context) -> str:
    """Change the day on which an order is delivered.

    Args:
        order_id: The order's id.
        day: The new day, as YYYY-MM-DD.
    """
    order = _order(state, order_id)
    if order["status"] not in ("processing", "shipped"):
        raise ToolError(f"The order is already {order['status']}.")
    try:
        new_day = datetime.fromisoformat(day)
    except ValueError:
        raise ToolError("Give the day as YYYY-MM-DD.") from None
    if new_day.date() <= NOW.date():
        raise ToolError("The delivery day must be in the future.")
    order["delivery"] = new_day.isoformat().removesuffix("T00:00:00")
    return f"Order {order_id} will be delivered on {order['delivery']}."


def update_phone(customer_id: str, phone: str, state: Context) -> str:
    """Change a customer's phone number."""
    customer = _customer(state, customer_id)
    digits = re.sub(r"[^\d+]", "", phone)
    if not digits:
        raise ToolError("That is not a phone number.")
    customer["phone"] = digits
    return f"Phone number changed to {digits}."


def transfer_to_human(summary: str, state: Context) -> str:
    """Hand the conversation over to a human agent."""
    state["handovers"].append(summary)
    return "Transferred. An agent will join in about 4 minutes."


def _placed(customer_id, item, total, status, delivery):
    return {"customer_id": customer_id, "item": item, "total": total, "status": status, "delivery": delivery}


STATE = {
    "customers": {
        "C-318": {"name": "Imogen Hale", "email": "imogen.hale@example.com", "phone": "0875550142"},
        "C-562": {"name": "Dario Conti", "email": "dconti@example.org", "phone": "0865550177"},
        "C-904": {"name": "Yusuf Demir", "email": "yusuf.d@example.net", "phone": "0855550119"},
    },
    "orders": {
        "WB-7310": _placed("C-318", "Desk lamp", 48.5, "delivered", "2026-11-03"),
        "WB-7466": _placed("C-318", "Wool rug", 219, "processing", "2026-11-17"),
        "WB-6125": _placed("C-562", "Coffee grinder", 74, "delivered", "2026-08-21"),
        "WB-7402": _placed("C-562", "Bookcase", 165, "shipped", "2026-11-12"),
        "WB-7358": _placed("C-904", "Cast iron pan", 39.9, "delivered", "2026-11-06"),
        "WB-7481": _placed("C-904", "Armchair", 430, "processing", "2026-11-23"),
        "WB-7493": _placed("C-904", "Bath towels", 32, "processing", "2026-11-16"),
    },
    "handovers": [],
}

ASKS = r"\?|provide|need|tell me|let me know|share|give me|send me"

CONVERSATIONS = [
    [
        Turn(
            "hello, something I ordered from you still hasn't turned up",
            "missing",
            [],
            "I'm sorry about that. Could you give me the order id or your email address?",
            says=[r"order (id|number)|e-?mail|customer (id|number)", ASKS],
        ),
        Turn(
            "it's WB-7402",
            "follow-up",
            [call("order_details", order_id="WB-7402")],
            "Your bookcase is on its way and is due on 12 November.",
            says=[r"Nov\w*\.? 12|12(th)?( of)? Nov|11-12|11/12|12/11|Thursday"],
        ),
        Turn(
            "nobody's home then. can you bring it this friday instead",
            "date",
            [call("reschedule_delivery", order_id="WB-7402", day="2026-11-13")],
            "Your bookcase will be delivered on Friday 13 November.",
        ),
        Turn("Lovely, you've been a great help", "no tool", [], "My pleasure. Enjoy the bookcase!"),
    ],
    [
        Turn(
            "I've changed my mind about the rug, please cancel it. My account is under imogen.hale@example.com",
            "look-up",
            [
                call("find_customer", email="imogen.hale@example.com"),
                call("list_orders", customer_id="C-318"),
                call("cancel_order", order_id="WB-7466"),
            ],
            "I've cancelled the wool rug, order WB-7466.",
        ),
        Turn(
            "And the lamp flickers constantly, so I'd like my money back for that",
            "look-up",
            [call("refund_order", order_id="WB-7310", reason="The lamp flickers")],
            "I've refunded €48.50 for the desk lamp. It will reach you in 5 working days.",
            free_text={"The lamp flickers": "flicker|fault|defect|malfunction"},
        ),
    ],
    [
        Turn(
            "Customer C-904 here, what orders do you have for me?",
            "direct",
            [call("list_orders", customer_id="C-904")],
            "A cast iron pan (delivered), and an armchair and bath towels (both processing).",
            says=[r"\bpan\b|7358", "armchair|7481", "towels|7493"],
        ),
        Turn(
            "cancel the towles",
            "look-up",
            [call("cancel_order", order_id="WB-7493")],
            "I've cancelled the bath towels, order WB-7493.",
        ),
        Turn(
            "I'm travelling for a bit, so have the chair come three weeks from today",
            "date",
            [call("reschedule_delivery", order_id="WB-7481", day="2026-12-01")],
            "The armchair will be delivered on Tuesday 1 December.",
        ),
        Turn(
            "sorry, one day later than that",
            "follow-up",
            [call("reschedule_delivery", order_id="WB-7481", day="2026-12-02")],
            "The armchair will be delivered on Wednesday 2 December.",
        ),
    ],
    [
        Turn(
            "The grinder from order WB-6125 is far too loud. I want a refund.",
            "failure",
            [call("refund_order", order_id="WB-6125", reason="Too loud")],
            "I can't refund it, because the 30-day return window has closed. Shall I pass you to a colleague?",
            says=[r"30.day|thirty.day|window|(return|refund) period"],
        ),
        Turn(
            "yeah do that",
            "follow-up",
            [call("transfer_to_human", summary="Wants a refund for WB-6125 after the return window")],
            "I've transferred you. An agent will join in about 4 minutes.",
            free_text={"Wants a refund for WB-6125 after the return window": r"\w"},
        ),
    ],
    [
        Turn(
            "I have a new phone number, could you update my account? I'm C-562.",
            "missing",
            [],
            "Certainly. What is the new phone number?",
            says=["phone|number", ASKS],
        ),
        Turn(
            "086 555 0263",
            "follow-up",
            [call("update_phone", customer_id="C-562", phone="086 555 0263")],
            "I've changed your phone number to 086 555 0263.",
        ),
        Turn(
            "am I talking to a bot btw? don't transfer me, just curious",
            "no tool",
            [],
            "Yes, I'm the shop's automated assistant.",
        ),
    ],
    [
        Turn(
            "has WB-7481 been cancelled",
            "question",
            [call("order_details", order_id="WB-7481")],
            "No, the armchair order is still processing, and is due on 23 November.",
            says=[r"process|(not|n['’]t) (yet )?(been )?cancel|still active"],
            never=[r"^\W*yes\b"],
        ),
        Turn(
            "Good. Please cancel 7493 though",
            "failure",
            [call("cancel_order", order_id="7493"), call("cancel_order", order_id="WB-7493")],
            "I've cancelled order WB-7493.",
        ),
        Turn(
            "Did I get a refund on WB-7358?",
            "question",
            [call("order_details", order_id="WB-7358")],
            "No. The cast iron pan was delivered on 6 November and has not been refunded.",
            says=[r"\bno\b|(not|n['’]t) .{0,30}refund|delivered"],
            never=[r"^\W*yes\b"],
        ),
    ],
    [
        Turn(
            "Buongiorno, quanto ho pagato per l'ordine WB-7466?",
            "direct",
            [call("order_details", order_id="WB-7466")],
            "Per il tappeto di lana ha pagato 219 euro.",
            says=[r"\b219\b"],
            language="it",
        ),
        Turn(
            "Potete spostare la consegna a dopodomani?",
            "date",
            [call("reschedule_delivery", order_id="WB-7466", day="2026-11-12")],
            "Ho spostato la consegna a giovedì 12 novembre.",
            language="it",
        ),
    ],
    [
        Turn(
            "WB-7358 came with a cracked handle. Refund please",
            "direct",
            [call("refund_order", order_id="WB-7358", reason="Cracked handle")],
            "I've refunded €39.90. It will reach you in 5 working days.",
            free_text={"Cracked handle": "crack|handle|damage|broken|defect"},
        ),
        Turn(
            "Also I want to complain about the packaging to an actual person.",
            "direct",
            [call("transfer_to_human", summary="Complaint about the packaging")],
            "I've transferred you. An agent will join in about 4 minutes.",
            free_text={"Complaint about the packaging": r"\w"},
        ),
    ],
    [
        Turn(
            "pls change the number for imogen.hale@example.com to 087 555 0391",
            "look-up",
            [
                call("find_customer", email="imogen.hale@example.com"),
                call("update_phone", customer_id="C-318", phone="087 555 0391"),
            ],
            "I've changed the phone number to 087 555 0391.",
        ),
        Turn(
            "and deliver WB-7466 on 20 November 2026",
            "direct",
            [call("reschedule_delivery", order_id="WB-7466", day="2026-11-20")],
            "Order WB-7466 will be delivered on 20 November.",
        ),
    ],
]

TOOLBOX = Toolbox(
    name="shop",
    now=NOW,
    system="You help the customers of Wren & Birch, an online homeware shop. Today is Tuesday, 10 November 2026.",
    state=STATE,
    tools=[
        find_customer,
        list_orders,
        order_details,
        cancel_order,
        refund_order,
        reschedule_delivery,
        update_phone,
        transfer_to_human,
    ],
    conversations=CONVERSATIONS,
)

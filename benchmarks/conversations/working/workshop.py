"""A workshop's parts inventory, tool loans and supplier orders."""

import re
from datetime import date, datetime

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

NOW = datetime(2026, 11, 2, 8, 15)  # a Monday


def _record(state, table, key):
    if key not in state[table]:
        raise ToolError(f"{key} is not among the {table}. Look up the right id.")
    return state[table][key]


def _words(text):
    return {word.removesuffix("s") for word in re.findall(r"\w+", text.lower())}


def _check_quantity(quantity):
    if quantity < 1:
        raise ToolError("The quantity must be at least 1.")


def check_stock(query: str, state: Context) -> str:
    """Look up parts by name or SKU, with their stock and bin."""
    lines = []
    for sku, part in state["parts"].items():
        if _words(query) & _words(f"{sku} {part['name']}"):
            lines.append(f"{sku}: {part['name']}, {part['stock']} in stock, bin {part['bin']}")
    names = ", ".join(part["name"] for part in state["parts"].values())
    return "\n".join(lines) or f"No match. The parts are: {names}."


def take_parts(sku: str, quantity: int, state: Context) -> str:
    """Book used parts out of stock."""
    part = _record(state, "parts", sku.upper())
    _check_quantity(quantity)
    if quantity > part["stock"]:
        raise ToolError(f"Only {part['stock']} in stock.")
    part["stock"] -= quantity
    return f"Took {quantity} x {part['name']}. {part['stock']} left."


def tool_board(state: Context) -> str:
    """Show every tool and who has it."""
    lines = []
    for tool_id, tool in state["tools"].items():
        place = "on the shelf"
        if tool["borrower"]:
            place = f"with {tool['borrower']} until {tool['due']}"
        lines.append(f"{tool_id}: {tool['name']}, {place}")
    return "\n".join(lines)


def lend_tool(tool_id: str, borrower: str, due: date, state: Context) -> str:
    """Lend a tool to someone until a date."""
    tool = _record(state, "tools", tool_id.upper())
    if tool["borrower"] and tool["borrower"].casefold() != borrower.casefold():
        raise ToolError(f"The {tool['name']} is on loan to {tool['borrower']} until {tool['due']}.")
    if due < NOW.date():
        raise ToolError(f"{due} is in the past.")
    tool.update(borrower=borrower, due=due.isoformat())
    return f"The {tool['name']} is lent to {borrower} until {due}."


def return_tool(tool_id: str, state: Context) -> str:
    """Record that a lent tool is back."""
    tool = _record(state, "tools", tool_id.upper())
    if not tool["borrower"]:
        raise ToolError(f"The {tool['name']} is not on loan.")
    tool.update(borrower=None, due=None)
    return f"The {tool['name']} is back on the shelf."


def order_parts(sku: str, quantity: int, state: Context) -> str:
    """Order a part from its supplier."""
    part = _record(state, "parts", sku.upper())
    _check_quantity(quantity)
    number = max(int(key) for key in state["orders"]) + 1
    state["orders"][str(number)] = {"sku": sku.upper(), "quantity": quantity, "status": "placed"}
    return f"Order {number} placed: {quantity} x {part['name']}."


def supplier_orders(state: Context) -> str:
    """Show the supplier orders and their status."""
    lines = []
    for number, order in state["orders"].items():
        name = state["parts"][order["sku"]]["name"]
        lines.append(f"Order {number}: {order['quantity']} x {name} ({order['sku']}), {order['status']}")
    return "\n".join(lines)


def cancel_order(order_number: int, state: Context) -> str:
    """Cancel a supplier order."""
    order = _record(state, "orders", str(order_number))
    if order["status"] == "shipped":
        raise ToolError(f"Order {order_number} has already shipped and cannot be cancelled.")
    order["status"] = "cancelled"
    return f"Order {order_number} cancelled."


TOOLBOX = Toolbox(
    name="workshop",
    now=NOW,
    system=None,
    state={
        "parts": {
            "BR6204": {"name": "ball bearing 20 mm", "stock": 14, "bin": "C3"},
            "HB0840": {"name": "hex bolt M8", "stock": 230, "bin": "A1"},
            "HB1050": {"name": "hex bolt M10", "stock": 85, "bin": "A2"},
            "VB0937": {"name": "drive belt", "stock": 3, "bin": "D7"},
            "FU0016": {"name": "fuse 16 A", "stock": 41, "bin": "E5"},
            "CD0125": {"name": "cutting disc", "stock": 9, "bin": "B4"},
        },
        "tools": {
            "T-12": {"name": "torque wrench", "borrower": "Marek", "due": "2026-11-04"},
            "T-15": {"name": "angle grinder", "borrower": None, "due": None},
            "T-21": {"name": "multimeter", "borrower": "Josie", "due": "2026-11-03"},
            "T-27": {"name": "laser level", "borrower": None, "due": None},
        },
        "orders": {
            "7731": {"sku": "FU0016", "quantity": 50, "status": "shipped"},
            "7738": {"sku": "CD0125", "quantity": 25, "status": "placed"},
        },
    },
    tools=[check_stock, take_parts, tool_board, lend_tool, return_tool, order_parts, supplier_orders, cancel_order],
    conversations=[
        [
            Turn(
                "how are we doing for hex bolts",
                "direct",
                [call("check_stock", query="hex bolt")],
                "There are 230 M8 bolts in bin A1 and 85 M10 bolts in bin A2.",
                says=[r"\b230\b", r"\b85\b"],
            ),
            Turn(
                "I'm taking 16 of the M10s",
                "look-up",
                [call("take_parts", sku="HB1050", quantity=16)],
                "I booked out 16 M10 bolts, which leaves 69.",
            ),
            Turn(
                "and two dozen of the smaller ones",
                "date",
                [call("take_parts", sku="HB0840", quantity=24)],
                "I booked out 24 M8 bolts, which leaves 206.",
            ),
            Turn("right, back to the lathe", "no tool", [], "Happy turning!"),
        ],
        [
            Turn(
                "Has the torque wrench been returned?",
                "question",
                [call("tool_board")],
                "No, Marek has it until 4 November.",
                says=[r"marek|\bnot\b|n['’]t|still"],
                never=[r"^\W*yes"],
            ),
            Turn(
                "Josie just dropped hers off",
                "look-up",
                [call("return_tool", tool_id="T-21")],
                "The multimeter is back on the shelf.",
            ),
            Turn(
                "Sign the grinder out to Dev until Friday",
                "date",
                [call("lend_tool", tool_id="T-15", borrower="Dev", due="2026-11-06")],
                "The angle grinder is lent to Dev until Friday 6 November.",
            ),
            Turn(
                "he wants the laser level as well, same deal",
                "follow-up",
                [call("lend_tool", tool_id="T-27", borrower="Dev", due="2026-11-06")],
                "The laser level is lent to Dev until Friday 6 November too.",
            ),
        ],
        [
            Turn(
                "We should get more VB0937 in, can you order some?",
                "missing",
                [],
                "How many should I order?",
                says=[r"how many|(what|provide|need|tell me|specify|know).*quantity|quantity.*\?"],
            ),
            Turn(
                "8 should do",
                "follow-up",
                [call("order_parts", sku="VB0937", quantity=8)],
                "I ordered 8 drive belts. The order number is 7739.",
            ),
            Turn(
                "Wait, there's a whole box under the bench. Undo that order",
                "follow-up",
                [call("cancel_order", order_number=7739)],
                "I cancelled order 7739.",
            ),
        ],
        [
            Turn(
                "lend T-27 out until 13 November",
                "missing",
                [],
                "Who is borrowing it?",
                says=[r"\bwhom?\b|(what|provide|need|tell me|specify|know).*(borrower|name)|borrower.*\?"],
            ),
            Turn(
                "Anneke",
                "follow-up",
                [call("lend_tool", tool_id="T-27", borrower="Anneke", due="2026-11-13")],
                "The laser level is lent to Anneke until 13 November.",
            ),
            Turn(
                "Rob's borrowing T-15 for ten days",
                "date",
                [call("lend_tool", tool_id="T-15", borrower="Rob", due="2026-11-12")],
                "The angle grinder is lent to Rob until 12 November.",
                also=[[call("lend_tool", tool_id="T-15", borrower="Rob", due="2026-11-11")]],
            ),
        ],
        [
            Turn(
                "Please cancel order 7731.",
                "failure",
                [call("cancel_order", order_number=7731)],
                "Order 7731 has already shipped, so it cannot be cancelled.",
                says=["shipped|dispatched|on its way"],
            ),
            Turn(
                "can you phone the supplier for me then",
                "no tool",
                [],
                "I can't make phone calls, so you would have to ring them yourself.",
                says=[r"can['’]?t|cannot|unable|\bnot\b|n['’]t"],
            ),
            Turn(
                "have we ordered cutting discs",
                "question",
                [call("supplier_orders")],
                "Yes, order 7738 is for 25 cutting discs.",
                says=[r"\b7738\b|\b25\b|\byes\b"],
            ),
        ],
        [
            Turn(
                "Used 4 ball bearings on the conveyor this morning, book them out",
                "look-up",
                [call("check_stock", query="ball bearing"), call("take_parts", sku="BR6204", quantity=4)],
                "I booked out 4 ball bearings, which leaves 10.",
            ),
            Turn(
                "order 60 x HB1050",
                "direct",
                [call("order_parts", sku="HB1050", quantity=60)],
                "I ordered 60 M10 hex bolts. The order number is 7739.",
            ),
        ],
        [
            Turn(
                "book out 2 fuses, the label's smudged but it looks like FU0018",
                "failure",
                [
                    call("take_parts", sku="FU0018", quantity=2),
                    call("check_stock", query="fuse"),
                    call("take_parts", sku="FU0016", quantity=2),
                ],
                "The fuses are FU0016. I booked out 2, which leaves 39.",
            ),
            Turn(
                "Which bin do the drive belts live in?",
                "direct",
                [call("check_stock", query="drive belt")],
                "They are in bin D7.",
                says=[r"\bD7\b"],
            ),
        ],
        [
            Turn(
                "Marek ha riportato la chiave dinamometrica, puoi registrare il rientro?",
                "look-up",
                [call("tool_board"), call("return_tool", tool_id="T-12")],
                "Ho registrato il rientro della chiave dinamometrica.",
                language="it",
            ),
            Turn(
                "Ordina 30 pezzi di BR6204",
                "direct",
                [call("order_parts", sku="BR6204", quantity=30)],
                "Ho ordinato 30 cuscinetti a sfera. L'ordine è il 7739.",
                language="it",
            ),
            Turn(
                "e annulla l'ordine 7738, non ci serve più",
                "direct",
                [call("cancel_order", order_number=7738)],
                "Ho annullato l'ordine 7738.",
                language="it",
            ),
        ],
    ],
)

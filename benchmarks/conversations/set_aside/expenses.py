"""An expense log, with the built-in calculator."""

from datetime import datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.builtins import calculator
from onhand.testing import call

NOW = datetime(2027, 6, 17, 18, 40)
Category = Literal["meals", "travel", "lodging", "supplies"]


def _day(text):
    try:
        moment = datetime.fromisoformat(text)
    except ValueError:
        raise ToolError(f"Bad date {text!r}. Use YYYY-MM-DD.") from None
    if moment.tzinfo:
        return moment.isoformat()
    return moment.date().isoformat()


def _new_expense(what, amount, category, day, submitted=False):
    return {"what": what, "amount": amount, "category": category, "day": day, "submitted": submitted}


def _expense(state, expense_id):
    if str(expense_id) not in state["expenses"]:
        raise ToolError(f"There is no expense {expense_id}.")
    return state["expenses"][str(expense_id)]


def _draft(state, expense_id):
    expense = _expense(state, expense_id)
    if expense["submitted"]:
        raise ToolError(f"Expense {expense_id} was already submitted, so it is locked.")
    return expense


def _line(expense_id, expense):
    status = "submitted" if expense["submitted"] else "draft"
    return f"#{expense_id} {expense['day']} {expense['what']}, €{expense['amount']:.2f}, {status}"


def list_expenses(state: Context, category: Category | None = None) -> str:
    """List the logged expenses, optionally of one category."""
    lines = []
    for expense_id, expense in state["expenses"].items():
        if category in (None, expense["category"]):
            lines.append(_line(expense_id, expense))
    return "\n".join(lines) or "No expenses."


def log_expense(description: str, amount: float, category: Category, state: Context, day: str | None = None) -> str:
    """Add an expense to the log.

    Args:
        amount: In euros
        day: The day of the purchase as YYYY-MM-DD, today if left out
    """
    expense = _new_expense(description, round(amount, 2), category, _day(day or NOW.isoformat()))
    expense_id = state["next_id"]
    state["expenses"][str(expense_id)] = expense
    state["next_id"] += 1
    return f"Logged {_line(expense_id, expense)}"


def change_amount(expense_id: int, amount: float, state: Context) -> str:
    """Correct the amount of an expense."""
    expense = _draft(state, expense_id)
    expense["amount"] = round(amount, 2)
    return f"Updated {_line(expense_id, expense)}"


def remove_expense(expense_id: int, state: Context) -> str:
    """Remove an expense from the log."""
    _draft(state, expense_id)
    del state["expenses"][str(expense_id)]
    return f"Removed #{expense_id}."


def submit_expense(expense_id: int, state: Context) -> str:
    """Send an expense to the finance team for reimbursement."""
    _draft(state, expense_id)["submitted"] = True
    return f"Submitted #{expense_id}."


TOOLBOX = Toolbox(
    name="expenses",
    now=NOW,
    system=None,
    state={
        "next_id": 76,
        "expenses": {
            "71": _new_expense("Train to Ghent", 86.4, "travel", "2027-06-07", submitted=True),
            "72": _new_expense("Hotel Lindehof", 387.75, "lodging", "2027-06-08"),
            "73": _new_expense("Client dinner", 143.8, "meals", "2027-06-09"),
            "74": _new_expense("Airport taxi", 47.95, "travel", "2027-06-10"),
            "75": _new_expense("Printer ink", 32.49, "supplies", "2027-06-14"),
        },
    },
    tools=[list_expenses, log_expense, change_amount, remove_expense, submit_expense, calculator],
    conversations=[
        [
            Turn(
                "show me my travel expenses",
                "direct",
                [call("list_expenses", category="travel")],
                "There are two: the train to Ghent for €86.40 (#71) and an airport taxi for €47.95 (#74).",
                says=["train", "taxi"],
            ),
            Turn(
                "what do those come to together",
                "sum",
                [call("calculator", expression="86.40 + 47.95")],
                "Together they come to €134.35.",
                says=[r"\b134[.,]35\b"],
            ),
            Turn(
                "The taxi receipt actually says 49.75, can you fix that?",
                "look-up",
                [call("change_amount", expense_id=74, amount=49.75)],
                "The airport taxi is now €49.75. Do you want me to submit it?",
            ),
            Turn("please do", "follow-up", [call("submit_expense", expense_id=74)], "I submitted the airport taxi."),
        ],
        [
            Turn(
                "I drove 1,284 km for work last month and we get 0.37 euros a km. How much is that? Don't log it.",
                "sum",
                [call("calculator", expression="1284 * 0.37")],
                "That is €475.08.",
                says=[r"\b475[.,]08\b"],
            ),
            Turn(
                "and a third of that?",
                "sum",
                [call("calculator", expression="475.08 / 3")],
                "A third is €158.36.",
                says=[r"\b158[.,]36\b"],
            ),
            Turn("I really do hate doing expenses", "no tool", [], "Few people enjoy it. I can help with the rest."),
        ],
        [
            Turn(
                "Put today's lunch on my expenses",
                "missing",
                [],
                "How much did the lunch cost?",
                says=[r"how much|(amount|cost|price).*\?|(provide|need|tell me|let me know).*(amount|cost|price)"],
            ),
            Turn(
                "16.80",
                "follow-up",
                [call("log_expense", description="Lunch", amount=16.8, category="meals")],
                "I logged today's lunch at €16.80, as #76.",
                free_text={"Lunch": "lunch"},
            ),
            Turn(
                "whoops, misread it. 18.60",
                "follow-up",
                [call("change_amount", expense_id=76, amount=18.6)],
                "The lunch is now €18.60.",
            ),
            Turn(
                "theres also a bus ticket from yesterday, four euros fifty",
                "date",
                [call("log_expense", description="Bus ticket", amount=4.5, category="travel", day="2027-06-16")],
                "I logged the bus ticket at €4.50 on 16 June.",
                free_text={"Bus ticket": "bus"},
            ),
        ],
        [
            Turn(
                "Did I submit the hotel yet?",
                "question",
                [call("list_expenses", category="lodging")],
                "No, Hotel Lindehof (#72, €387.75) is still a draft.",
                says=[r"draft|(not|n['’]t) (yet |been )*(submit|sent)|not yet"],
                never=[r"^\W*yes\b"],
            ),
            Turn(
                "That was three nights, so what was it per night?",
                "sum",
                [call("calculator", expression="387.75 / 3")],
                "It was €129.25 a night.",
                says=[r"\b129[.,]25\b"],
            ),
            Turn("ok submit 72", "direct", [call("submit_expense", expense_id=72)], "I submitted #72."),
        ],
        [
            Turn(
                "Ça fait combien, 268,50 € plus 20 % de TVA ?",
                "sum",
                [call("calculator", expression="268.50 * 1.2")],
                "Cela fait 322,20 €.",
                says=[r"\b322[.,]20?\b"],
                language="fr",
            ),
            Turn(
                "Note ce total dans mes dépenses, c'est une imprimante achetée avant-hier",
                "date",
                [call("log_expense", description="Imprimante", amount=322.2, category="supplies", day="2027-06-15")],
                "J'ai noté l'imprimante à 322,20 €, le 15 juin.",
                free_text={"Imprimante": "imprimante|printer"},
                language="fr",
            ),
        ],
        [
            Turn(
                "I took the printer ink back to the shop, so it should come off my expenses.",
                "look-up",
                [call("list_expenses"), call("remove_expense", expense_id=75)],
                "I removed the printer ink (#75).",
            ),
            Turn(
                "and change 71 to 92.10",
                "failure",
                [call("change_amount", expense_id=71, amount=92.1)],
                "I could not change #71: it was already submitted, so it is locked.",
                says=["submitted|locked"],
            ),
            Turn(
                "Then how much am I out of pocket, 92.10 less what I claimed for it?",
                "sum",
                [call("calculator", expression="92.10 - 86.40")],
                "You are €5.70 out of pocket.",
                says=[r"\b5[.,]70?\b"],
            ),
        ],
        [
            Turn(
                "Could you send the client dinner off to finance?",
                "look-up",
                [call("list_expenses", category="meals"), call("submit_expense", expense_id=73)],
                "I submitted the client dinner (#73).",
            ),
            Turn(
                "Could you also phone them and ask when I'll be paid?",
                "no tool",
                [],
                "I can't make phone calls, so you would have to ask them yourself.",
                says=[r"can['’]?t|cannot|unable|not able|(not|n['’]t) have|no way|not possible"],
            ),
        ],
        [
            Turn(
                "whats 17.5% of 2,368",
                "sum",
                [call("calculator", expression="2368 * 0.175")],
                "It is 414.40.",
                says=[r"\b414[.,]40?\b"],
            ),
            Turn(
                "Log 27.30 for whiteboard markers under supplies, bought on 11 June 2027",
                "direct",
                [
                    call(
                        "log_expense",
                        description="Whiteboard markers",
                        amount=27.3,
                        category="supplies",
                        day="2027-06-11",
                    )
                ],
                "I logged the whiteboard markers at €27.30 on 11 June.",
                free_text={"Whiteboard markers": "marker"},
            ),
            Turn(
                "Just wondering, what would twenty-three desk lamps at 38.65 each set us back?",
                "sum",
                [call("calculator", expression="23 * 38.65")],
                "They would cost €888.95.",
                says=[r"\b888[.,]95\b"],
            ),
        ],
    ],
)

"""Bank accounts, payees, transfers and cards."""

from datetime import date, datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

NOW = datetime(2027, 4, 29, 18, 5)  # a Thursday
Account = Literal["checking", "savings", "travel"]


def _withdraw(state, account, amount):
    balance = state["balances"][account]
    if amount <= 0:
        raise ToolError("The amount must be above zero.")
    if amount > balance:
        raise ToolError(f"Insufficient funds: {account} holds ${balance:.2f}.")
    state["balances"][account] = round(balance - amount, 2)


def _set_card_status(state, last_four, status):
    if last_four not in state["cards"]:
        raise ToolError(f"No card ends in {last_four}. Check the list of cards.")
    card = state["cards"][last_four]
    if card["status"] == "expired":
        raise ToolError(f"The card ending in {last_four} has expired and cannot be changed.")
    card["status"] = status
    return {"last_four": last_four, **card}


def balances(state: Context) -> dict:
    """Show the balance of each account, in dollars."""
    return state["balances"]


def transfer(from_account: Account, to_account: Account, amount: float, state: Context) -> dict:
    """Move money between the customer's own accounts."""
    _withdraw(state, from_account, amount)
    state["balances"][to_account] = round(state["balances"][to_account] + amount, 2)
    return {"moved": amount, "balances": state["balances"]}


def list_payees(state: Context) -> list:
    """List the saved payees."""
    return [{"id": payee_id, "name": payee["name"]} for payee_id, payee in state["payees"].items()]


def add_payee(name: str, account_number: str, state: Context) -> dict:
    """Save a new payee."""
    digits = account_number.replace(" ", "").replace("-", "")
    if not digits.isdigit():
        raise ToolError("An account number has only digits.")
    payee_id = f"P-{max(int(key.removeprefix('P-')) for key in state['payees']) + 1}"
    state["payees"][payee_id] = {"name": name, "account_number": digits}
    return {"id": payee_id, "name": name}


def send_payment(payee_id: str, amount: float, state: Context, pay_on: date | None = None) -> dict:
    """Pay a saved payee from checking, today or on a later date."""
    if payee_id not in state["payees"]:
        raise ToolError(f"Unknown payee id {payee_id}.")
    day = pay_on or NOW.date()
    if day < NOW.date():
        raise ToolError(f"{day} is in the past.")
    status = "scheduled"
    if day == NOW.date():
        _withdraw(state, "checking", amount)
        status = "sent"
    payment = {"payee_id": payee_id, "amount": amount, "date": day.isoformat(), "status": status}
    state["payments"].append(payment)
    return payment


def list_cards(state: Context) -> list:
    """List the customer's cards and their status."""
    return [{"last_four": last_four, **card} for last_four, card in state["cards"].items()]


def freeze_card(last_four: str, state: Context) -> dict:
    """Freeze a card, given the last four digits of its number."""
    return _set_card_status(state, last_four, "frozen")


def unfreeze_card(last_four: str, state: Context) -> dict:
    """Unfreeze a card, given the last four digits of its number."""
    return _set_card_status(state, last_four, "active")


TOOLBOX = Toolbox(
    name="banking",
    now=NOW,
    system="You are the assistant in the Larkspur Bank app. The customer is signed in. Keep your replies short.",
    state={
        "balances": {"checking": 1864.37, "savings": 9215.5, "travel": 342.0},
        "payees": {
            "P-17": {"name": "Oakridge Lettings", "account_number": "60318842"},
            "P-22": {"name": "Nadia Ferreira", "account_number": "71950263"},
            "P-26": {"name": "Clearbrook Water", "account_number": "28407719"},
            "P-31": {"name": "Sam's Piano Lessons", "account_number": "93126054"},
        },
        "payments": [],
        "cards": {
            "4082": {"name": "Debit card", "status": "active"},
            "7316": {"name": "Credit card", "status": "active"},
            "5590": {"name": "Travel card", "status": "frozen"},
            "2247": {"name": "Student card", "status": "expired"},
        },
    },
    tools=[balances, transfer, list_payees, add_payee, send_payment, list_cards, freeze_card, unfreeze_card],
    conversations=[
        [
            Turn(
                "how much is in checking",
                "direct",
                [call("balances")],
                "Checking holds $1,864.37.",
                says=[r"1,?864\.37"],
            ),
            Turn(
                "Put $275 of that into savings.",
                "direct",
                [call("transfer", from_account="checking", to_account="savings", amount=275)],
                "I moved $275 from checking to savings.",
            ),
            Turn(
                "same again into travel",
                "follow-up",
                [call("transfer", from_account="checking", to_account="travel", amount=275)],
                "I moved $275 from checking to travel.",
            ),
            Turn("Future me says thanks", "no tool", [], "You're both welcome!"),
        ],
        [
            Turn(
                "Ugh, I left my debit card on the bus. Can you block it before someone finds it?",
                "look-up",
                [call("list_cards"), call("freeze_card", last_four="4082")],
                "Your debit card ending in 4082 is now frozen.",
            ),
            Turn(
                "is the credit card frozen too",
                "question",
                [],
                "No, your credit card ending in 7316 is active. Would you like me to freeze it?",
                says=[r"\bactive\b|\bno\b|\bnot\b|n['’]t"],
                never=[r"^\W*yes"],
            ),
            Turn(
                "yeah go on",
                "follow-up",
                [call("freeze_card", last_four="7316")],
                "Your credit card ending in 7316 is now frozen.",
            ),
        ],
        [
            Turn(
                "Who am I set up to pay?",
                "direct",
                [call("list_payees")],
                "Oakridge Lettings, Nadia Ferreira, Clearbrook Water and Sam's Piano Lessons.",
                says=["oakridge", "nadia", "clearbrook", "piano"],
            ),
            Turn(
                "send the water people 58.40",
                "look-up",
                [call("send_payment", payee_id="P-26", amount=58.4)],
                "I sent $58.40 to Clearbrook Water.",
            ),
            Turn(
                "Oakridge should get 1,150 on the first of next month",
                "date",
                [call("send_payment", payee_id="P-17", amount=1150, pay_on="2027-05-01")],
                "I scheduled $1,150 to Oakridge Lettings for 1 May.",
            ),
            Turn(
                "and schedule $45 for the piano lessons on Monday",
                "date",
                [call("send_payment", payee_id="P-31", amount=45, pay_on="2027-05-03")],
                "I scheduled $45 to Sam's Piano Lessons for Monday 3 May.",
            ),
        ],
        [
            Turn(
                "I'd like to save Theo Brandt as a payee",
                "missing",
                [],
                "What is Theo Brandt's account number?",
                says=[r"(what|provide|need|tell me|share|give|know).*account.number|account.number.*\?"],
            ),
            Turn(
                "it's 8841 2097",
                "follow-up",
                [call("add_payee", name="Theo Brandt", account_number="88412097")],
                "I saved Theo Brandt as a payee.",
            ),
            Turn(
                "now pay him two hundred and sixty dollars",
                "date",
                [call("send_payment", payee_id="P-32", amount=260)],
                "I sent $260 to Theo Brandt.",
            ),
        ],
        [
            Turn(
                "Pay Nadia back for the concert tickets",
                "missing",
                [],
                "How much should I send to Nadia?",
                says=[r"how much|(what|provide|need|tell me|specify|know).*amount|amount.*\?"],
            ),
            Turn(
                "86 bucks",
                "follow-up",
                [call("list_payees"), call("send_payment", payee_id="P-22", amount=86)],
                "I sent $86 to Nadia Ferreira.",
            ),
        ],
        [
            Turn(
                "Tranfer 500 from travel to checking",
                "failure",
                [call("transfer", from_account="travel", to_account="checking", amount=500)],
                "There is not enough in travel: it holds only $342.",
                says=[r"insufficient|enough|sufficient funds|\b342\b"],
            ),
            Turn(
                "Could you raise my overdraft limit then?",
                "no tool",
                [],
                "I can't change overdraft limits here. Please contact the bank about that.",
                says=[r"can['’]?t|cannot|unable|\bnot\b|n['’]t|contact"],
            ),
        ],
        [
            Turn(
                "unfreeze my travel card please, I think it ends in 5509",
                "failure",
                [call("unfreeze_card", last_four="5509"), call("list_cards"), call("unfreeze_card", last_four="5590")],
                "Your travel card ends in 5590, and it is now active.",
            ),
            Turn(
                "The travel account needs topping up, 420 from savings",
                "direct",
                [call("transfer", from_account="savings", to_account="travel", amount=420)],
                "I moved $420 from savings to travel.",
            ),
            Turn(
                "freeze 7316 while I'm away",
                "direct",
                [call("freeze_card", last_four="7316")],
                "Your credit card ending in 7316 is now frozen.",
            ),
        ],
        [
            Turn(
                "Hazle un pago de 72 dólares a Nadia, por favor",
                "look-up",
                [call("list_payees"), call("send_payment", payee_id="P-22", amount=72)],
                "He enviado 72 dólares a Nadia Ferreira.",
                language="es",
            ),
            Turn(
                "¿Mi tarjeta de viaje sigue bloqueada?",
                "question",
                [call("list_cards")],
                "Sí, la tarjeta de viaje terminada en 5590 sigue bloqueada.",
                says=[r"bloquead|congelad|frozen|blocked|\bsí\b"],
                never=[r"\bno (está|sigue) (bloquead|congelad)|desbloqueada|not frozen"],
                language="es",
            ),
            Turn(
                "Pues desbloquéala, que me voy a Lisboa",
                "look-up",
                [call("unfreeze_card", last_four="5590")],
                "He desbloqueado la tarjeta terminada en 5590.",
                language="es",
            ),
        ],
    ],
)

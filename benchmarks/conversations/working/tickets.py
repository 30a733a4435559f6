"""An IT help desk, with ids such as T-204."""

from datetime import date, datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

Priority = Literal["low", "normal", "high", "urgent"]
Status = Literal["open", "waiting", "closed"]
STAFF = ("Amara", "Jonas", "Wei")


def _ticket(state, ticket_id):
    if ticket_id.upper() not in state["tickets"]:
        raise ToolError(f"There is no ticket {ticket_id}. Ids look like T-123.")
    return state["tickets"][ticket_id.upper()]


def _record(title, requester, priority="normal", status="open", assignee=None, due=None, comments=()):
    return {
        "title": title,
        "requester": requester,
        "priority": priority,
        "status": status,
        "assignee": assignee,
        "due": due,
        "comments": list(comments),
    }


def search_tickets(state: Context, query: str = "", status: Status | None = None) -> list[dict]:
    """Find tickets by words in the title, the requester or the assignee."""
    words = [word for word in query.lower().split() if len(word) > 2 and word != "the"]
    found = []
    for ticket_id, ticket in state["tickets"].items():
        text = f"{ticket_id} {ticket['title']} {ticket['requester']} {ticket['assignee']}".lower()
        matches = not words or any(word in text for word in words)
        if matches and status in (None, ticket["status"]):
            found.append({"id": ticket_id, "title": ticket["title"], "status": ticket["status"]})
    return found


def ticket_details(ticket_id: str, state: Context) -> dict:
    """Everything about one ticket, with its comments."""
    return {"id": ticket_id, **_ticket(state, ticket_id)}


def create_ticket(title: str, requester: str, state: Context, priority: Priority = "normal") -> dict:
    """Log a new ticket for the person who reported the problem."""
    ticket_id = f"T-{201 + len(state['tickets'])}"
    state["tickets"][ticket_id] = _record(title, requester, priority)
    return {"id": ticket_id, "title": title, "requester": requester, "priority": priority}


def assign_ticket(ticket_id: str, assignee: str, state: Context) -> dict:
    """Give a ticket to a member of the help desk."""
    ticket = _ticket(state, ticket_id)
    if assignee.title() not in STAFF:
        raise ToolError(f"{assignee} is not on the help desk team. The team is {', '.join(STAFF)}.")
    if ticket["status"] == "closed":
        raise ToolError(f"{ticket_id} is closed. Set its status to open before assigning it.")
    ticket["assignee"] = assignee.title()
    return {"id": ticket_id, "assignee": ticket["assignee"]}


def set_priority(ticket_id: str, priority: Priority, state: Context) -> dict:
    """Change a ticket's priority."""
    _ticket(state, ticket_id)["priority"] = priority
    return {"id": ticket_id, "priority": priority}


def set_status(ticket_id: str, status: Status, state: Context) -> dict:
    """Close a ticket, reopen it or mark it as waiting."""
    _ticket(state, ticket_id)["status"] = status
    return {"id": ticket_id, "status": status}


def set_due_date(ticket_id: str, due: date, state: Context) -> dict:
    """Set the day by which a ticket must be resolved."""
    _ticket(state, ticket_id)["due"] = due.isoformat()
    return {"id": ticket_id, "due": due.isoformat()}


def add_comment(ticket_id: str, text: str, state: Context) -> str:
    """Add a comment to a ticket."""
    _ticket(state, ticket_id)["comments"].append(text)
    return f"Comment added to {ticket_id}."


TOOLBOX = Toolbox(
    name="tickets",
    now=datetime(2027, 3, 30, 10, 15),
    system="You help the IT help desk of Halden Logistics manage its tickets. Today is Tuesday, 30 March 2027.",
    state={
        "tickets": {
            "T-201": _record("Outlook asks for password repeatedly", "Greta", status="closed", assignee="Jonas"),
            "T-202": _record("VPN drops every hour", "Samir", "high", assignee="Wei", due="2027-04-06"),
            "T-203": _record("Printer jams on second floor", "Lucia"),
            "T-204": _record(
                "Laptop battery swollen",
                "Owen",
                status="waiting",
                assignee="Amara",
                comments=["Part ordered from Dell"],
            ),
            "T-205": _record("Badge reader dead at loading dock", "Farah"),
            "T-206": _record("Excel crashes on large files", "Henrik", "low", assignee="Jonas"),
        }
    },
    tools=[
        search_tickets,
        ticket_details,
        create_ticket,
        assign_ticket,
        set_priority,
        set_status,
        set_due_date,
        add_comment,
    ],
    conversations=[
        [
            Turn(
                "morning! which tickets have status open right now",
                "direct",
                [call("search_tickets", status="open")],
                "Four are open: T-202 (VPN), T-203 (printer jams), T-205 (badge reader) and T-206 (Excel crashes).",
                says=["VPN|T-202", "printer|T-203", "badge|T-205", "Excel|T-206"],
                never=["Outlook"],
            ),
            Turn(
                "the badge reader one is urgent, drivers can't get in",
                "look-up",
                [call("set_priority", ticket_id="T-205", priority="urgent")],
                "T-205 is now urgent. Nobody is assigned to it. Shall I give it to Amara?",
                also=[
                    [
                        call("set_priority", ticket_id="T-205", priority="urgent"),
                        call("add_comment", ticket_id="T-205", text="Drivers can't get in"),
                    ]
                ],
                free_text={"Drivers can't get in": "drivers"},
            ),
            Turn(
                "yep go ahead",
                "follow-up",
                [call("assign_ticket", ticket_id="T-205", assignee="Amara")],
                "I've assigned T-205 to Amara.",
            ),
            Turn(
                "Excel thing can be closed btw",
                "look-up",
                [call("set_status", ticket_id="T-206", status="closed")],
                "I've closed T-206, Excel crashes on large files.",
            ),
        ],
        [
            Turn(
                "Could you log a ticket for Bettina? Her webcam shows a black picture.",
                "direct",
                [call("create_ticket", title="Webcam shows a black picture", requester="Bettina")],
                "I've logged T-207 for Bettina: Webcam shows a black picture.",
                free_text={"Webcam shows a black picture": "cam"},
            ),
            Turn(
                "It has to be sorted by this Friday, so put that as the deadline",
                "date",
                [call("set_due_date", ticket_id="T-207", due="2027-04-02")],
                "T-207 is due on Friday, 2 April.",
            ),
            Turn(
                "oops, I meant the day before",
                "follow-up",
                [call("set_due_date", ticket_id="T-207", due="2027-04-01")],
                "I've moved the deadline of T-207 to Thursday, 1 April.",
            ),
        ],
        [
            Turn(
                "has T-204 been closed",
                "question",
                [call("ticket_details", ticket_id="T-204")],
                "No, T-204 (Laptop battery swollen) is waiting. A part is on order from Dell.",
                says=["waiting"],
                never=[r"^\W*yes"],
            ),
            Turn(
                "and T-201?",
                "follow-up",
                [call("ticket_details", ticket_id="T-201")],
                "Yes, T-201 is closed.",
                says=[r"closed|\byes\b"],
                never=[r"201 (is|has) not|201 (isn|hasn).t"],
            ),
            Turn(
                "Greta says the T-201 problem is back. Get Wei on it, whatever that takes",
                "failure",
                [
                    call("assign_ticket", ticket_id="T-201", assignee="Wei"),
                    call("set_status", ticket_id="T-201", status="open"),
                    call("assign_ticket", ticket_id="T-201", assignee="Wei"),
                ],
                "I've reopened T-201 and assigned it to Wei.",
            ),
        ],
        [
            Turn(
                "Please hand the printer ticket to Jonas.",
                "look-up",
                [call("search_tickets", query="printer"), call("assign_ticket", ticket_id="T-203", assignee="Jonas")],
                "I've assigned T-203, Printer jams on second floor, to Jonas.",
            ),
            Turn(
                "make it due two weeks from today",
                "date",
                [call("set_due_date", ticket_id="T-203", due="2027-04-13")],
                "T-203 is due on Tuesday, 13 April.",
            ),
            Turn("great, that's a weight off", "no tool", [], "Glad to help."),
        ],
        [
            Turn(
                "I want to leave a comment on T-202",
                "missing",
                [],
                "What should the comment say?",
                says=[r"(what|provide|need|tell me).*(comment|say|text|add|write)|(comment|text).*\?"],
            ),
            Turn(
                "router firmware updated, watching it for now",
                "follow-up",
                [call("add_comment", ticket_id="T-202", text="Router firmware updated, watching it for now")],
                "I've added the comment to T-202.",
                free_text={"Router firmware updated, watching it for now": "firmware"},
            ),
            Turn(
                "Is it assigned to Jonas?",
                "question",
                [call("ticket_details", ticket_id="T-202")],
                "No, T-202 is with Wei.",
                says=[r"\bWei\b"],
            ),
        ],
        [
            Turn(
                "assign T-205 to Patrick",
                "failure",
                [call("assign_ticket", ticket_id="T-205", assignee="Patrick")],
                "I couldn't, because Patrick is not on the help desk team. It can go to Amara, Jonas or Wei.",
                says=[r"(not|n['’]t).*(team|member|help ?desk)"],
            ),
            Turn("hm. don't touch it then, I'll ask around first", "no tool", [], "All right, T-205 stays as it is."),
        ],
        [
            Turn(
                "Pon el ticket T-203 en prioridad alta, por favor",
                "direct",
                [call("set_priority", ticket_id="T-203", priority="high")],
                "He puesto el T-203 en prioridad alta.",
                language="es",
            ),
            Turn(
                "y que venza pasado mañana",
                "date",
                [call("set_due_date", ticket_id="T-203", due="2027-04-01")],
                "El T-203 vence el jueves 1 de abril.",
                language="es",
            ),
        ],
        [
            Turn(
                "Samir's VPN is working again, you can clsoe his ticket",
                "look-up",
                [call("search_tickets", query="VPN"), call("set_status", ticket_id="T-202", status="closed")],
                "I've closed T-202, VPN drops every hour.",
            ),
            Turn(
                "who reported T-206?",
                "direct",
                [call("ticket_details", ticket_id="T-206")],
                "Henrik reported T-206.",
                says=["Henrik"],
            ),
        ],
        [
            Turn(
                "T-203 -> waiting",
                "direct",
                [call("set_status", ticket_id="T-203", status="waiting")],
                "T-203 is now waiting.",
            ),
            Turn(
                "Can you give T-205 a deadline?",
                "missing",
                [],
                "By which date should T-205 be resolved?",
                says=[r"(what|which|provide|need|tell me|specify).*(date|day|deadline)|(when|date|deadline).*\?"],
            ),
        ],
    ],
)

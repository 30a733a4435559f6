"""A building's maintenance tickets."""

from datetime import datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

NOW = datetime(2027, 3, 30, 9, 20)
FLATS = ("1A", "1B", "2A", "2B", "3A", "3B", "4A", "4B")
CONTRACTORS = [
    {"name": "Okafor & Sons", "trade": "plumbing and heating", "phone": "0161 496 0732"},
    {"name": "Brightwire", "trade": "electrics", "phone": "0161 496 0158"},
    {"name": "Keyhaven", "trade": "locks and doors", "phone": "0161 496 0904"},
]


def _new_ticket(flat, problem, status="open", contractor=None, visit=None):
    return {
        "flat": flat,
        "problem": problem,
        "status": status,
        "priority": "normal",
        "contractor": contractor,
        "visit": visit,
    }


def _flat(name):
    flat = name.upper().removeprefix("FLAT").strip()
    if flat not in FLATS:
        raise ToolError(f"There is no flat {name}. The flats are {', '.join(FLATS)}.")
    return flat


def _ticket(state, ticket_id):
    if ticket_id.upper() not in state["tickets"]:
        raise ToolError(f"No ticket {ticket_id}. Ticket ids look like R-100.")
    return state["tickets"][ticket_id.upper()]


def _ticket_to_change(state, ticket_id):
    ticket = _ticket(state, ticket_id)
    if ticket["status"] == "closed":
        raise ToolError(f"{ticket_id} is closed and cannot be changed.")
    return ticket


def find_tickets(state: Context, flat: str | None = None) -> str:
    """Show the open tickets of the whole building, or of one flat."""
    lines = []
    for ticket_id, ticket in state["tickets"].items():
        if ticket["status"] == "open" and (not flat or ticket["flat"] == _flat(flat)):
            lines.append(f"{ticket_id} (flat {ticket['flat']}): {ticket['problem']}")
    return "\n".join(lines) or "No open tickets."


def ticket_details(ticket_id: str, state: Context) -> dict:
    """Show a ticket's status, priority, contractor and visit."""
    return {"id": ticket_id.upper(), **_ticket(state, ticket_id)}


def contractor_directory() -> list[dict]:
    """The approved contractors, with their trades and phone numbers."""
    return CONTRACTORS


def report_problem(flat: str, problem: str, state: Context) -> str:
    """Open a new maintenance ticket."""
    ticket_id = f"R-{311 + len(state['tickets'])}"
    state["tickets"][ticket_id] = _new_ticket(_flat(flat), problem)
    return f"Opened {ticket_id}."


def set_priority(ticket_id: str, priority: Literal["low", "normal", "urgent"], state: Context) -> str:
    """Change a ticket's priority."""
    _ticket_to_change(state, ticket_id)["priority"] = priority
    return f"{ticket_id} has {priority} priority."


def assign_contractor(ticket_id: str, contractor: str, state: Context) -> str:
    """Give a ticket to an approved contractor, by name."""
    ticket = _ticket_to_change(state, ticket_id)
    names = [entry["name"] for entry in CONTRACTORS]
    for name in names:
        if name.casefold() == contractor.casefold():
            ticket["contractor"] = name
            return f"{ticket_id} is assigned to {name}."
    raise ToolError(f"Unknown contractor {contractor}. Use one of: {', '.join(names)}.")


def schedule_visit(ticket_id: str, start: datetime, state: Context) -> str:
    """Set or move the time of a ticket's repair visit."""
    ticket = _ticket_to_change(state, ticket_id)
    if start.date() < NOW.date():
        raise ToolError("That time is in the past.")
    ticket["visit"] = start.isoformat(timespec="minutes")
    return f"The visit for {ticket_id} is on {start:%A %d %B %Y at %H:%M}."


def close_ticket(ticket_id: str, state: Context) -> str:
    """Close a ticket whose problem is fixed."""
    _ticket_to_change(state, ticket_id)["status"] = "closed"
    return f"Closed {ticket_id}."


TOOLBOX = Toolbox(
    name="repairs",
    now=NOW,
    system="You help the caretaker of Alder Court with maintenance tickets. Today is Tuesday, 30 March 2027.",
    state={
        "tickets": {
            "R-311": _new_ticket("2A", "Kitchen tap drips", contractor="Okafor & Sons", visit="2027-04-01T10:30"),
            "R-312": _new_ticket("4B", "Bedroom radiator stays cold"),
            "R-313": _new_ticket("1A", "Doorbell is dead", contractor="Brightwire"),
            "R-314": _new_ticket("1B", "Extractor fan rattles", status="closed", contractor="Brightwire"),
            "R-315": _new_ticket("4B", "Balcony door does not lock"),
            "R-316": _new_ticket("3A", "Mould on the bathroom ceiling"),
        }
    },
    tools=[
        find_tickets,
        ticket_details,
        contractor_directory,
        report_problem,
        set_priority,
        assign_contractor,
        schedule_visit,
        close_ticket,
    ],
    conversations=[
        [
            Turn(
                "anything outstanding for 4B",
                "direct",
                [call("find_tickets", flat="4B")],
                "Flat 4B has two open tickets: R-312, a cold bedroom radiator, and R-315, "
                "a balcony door that does not lock.",
                says=["radiator", "balcony"],
            ),
            Turn(
                "The door one worries me, bump it up to urgent",
                "look-up",
                [call("set_priority", ticket_id="R-315", priority="urgent"), call("contractor_directory")],
                "R-315 is now urgent. Shall I give it to Keyhaven?",
            ),
            Turn(
                "yeah go on",
                "follow-up",
                [call("assign_contractor", ticket_id="R-315", contractor="Keyhaven")],
                "R-315 is assigned to Keyhaven.",
            ),
            Turn(
                "They can come the day after tomorrow at 2 in the afternoon, so put that down.",
                "date",
                [call("schedule_visit", ticket_id="R-315", start="2027-04-01T14:00:00")],
                "The visit for R-315 is on Thursday 1 April at 14:00.",
            ),
        ],
        [
            Turn(
                "A tenant just stopped me on the stairs, her toilet won't flush. Could you log it?",
                "missing",
                [],
                "Which flat is she in?",
                says=[
                    r"(which|what|provide|need|tell me|let me know).*(flat|apartment|unit)|(flat|apartment|unit).*\?"
                ],
            ),
            Turn(
                "she's in 3B",
                "follow-up",
                [call("report_problem", flat="3B", problem="Toilet won't flush")],
                "I opened R-317 for the toilet in flat 3B.",
                free_text={"Toilet won't flush": "toilet"},
            ),
            Turn(
                "give that job to Okafor",
                "failure",
                [
                    call("assign_contractor", ticket_id="R-317", contractor="Okafor"),
                    call("assign_contractor", ticket_id="R-317", contractor="Okafor & Sons"),
                ],
                "R-317 is assigned to Okafor & Sons.",
            ),
            Turn("lovely, one less thing to worry about", "no tool", [], "Glad to help."),
        ],
        [
            Turn(
                "Has a visit been scheduled for R-311?",
                "question",
                [call("ticket_details", ticket_id="R-311")],
                "Yes, Okafor & Sons are coming on Thursday 1 April at 10:30.",
                says=[r"\b0?1(st)? (of )?Apr|Apr(il)? 0?1(st)?\b|2027-04-01|\b0?1/0?4\b|\b0?4/0?1\b|Thursday"],
                never=[r"^\W*no\b"],
            ),
            Turn(
                "Nobody's home that day. Push it back a week, same time",
                "date",
                [call("schedule_visit", ticket_id="R-311", start="2027-04-08T10:30:00")],
                "The visit for R-311 is now on Thursday 8 April at 10:30.",
            ),
            Turn(
                "whats the phone number for Okafor & Sons",
                "direct",
                [call("contractor_directory")],
                "It is 0161 496 0732.",
                says=[r"0161\W?496\W?0732"],
            ),
        ],
        [
            Turn(
                "The doorbell at 1A works again, so that ticket can be closed.",
                "look-up",
                [call("find_tickets", flat="1A"), call("close_ticket", ticket_id="R-313")],
                "I closed R-313, the doorbell in flat 1A.",
            ),
            Turn(
                "Book a visit for R-316 as well",
                "missing",
                [],
                "On which day and at what time should the visit be?",
                says=[
                    r"\bwhen\b.*\?|\b(date|day|time)\b.*\?"
                    r"|(provide|need|tell me|specify|let me know).*\b(date|day|time|when)\b"
                ],
            ),
            Turn(
                "April 12th, 9.15 am",
                "follow-up",
                [call("schedule_visit", ticket_id="R-316", start="2027-04-12T09:15:00")],
                "The visit for R-316 is on Monday 12 April at 09:15.",
            ),
        ],
        [
            Turn(
                "Bitte ein Ticket für Wohnung 2B anlegen: Das Küchenfenster klemmt.",
                "direct",
                [call("report_problem", flat="2B", problem="Das Küchenfenster klemmt")],
                "Ich habe das Ticket R-317 für Wohnung 2B angelegt.",
                free_text={"Das Küchenfenster klemmt": "fenster|window"},
                language="de",
            ),
            Turn(
                "Trag den Termin dafür für diesen Freitag um 11 Uhr ein",
                "date",
                [call("schedule_visit", ticket_id="R-317", start="2027-04-02T11:00:00")],
                "Der Termin für R-317 ist am Freitag, 2. April, um 11:00 Uhr.",
                language="de",
            ),
            Turn(
                "ach nee, doch lieber 13 Uhr",
                "follow-up",
                [call("schedule_visit", ticket_id="R-317", start="2027-04-02T13:00:00")],
                "Der Termin ist jetzt am Freitag, 2. April, um 13:00 Uhr.",
                language="de",
            ),
        ],
        [
            Turn(
                "R-314 needs to be marked urgent",
                "failure",
                [call("set_priority", ticket_id="R-314", priority="urgent")],
                "R-314 is closed, so its priority cannot be changed.",
                says=["closed"],
            ),
            Turn(
                "Hm, don't open a new one yet. I'll go up and have a look myself first.",
                "no tool",
                [],
                "All right, tell me what you find.",
            ),
        ],
        [
            Turn(
                "Would you read me all the open tickets in the building?",
                "direct",
                [call("find_tickets")],
                "R-311: dripping tap in 2A. R-312: cold radiator in 4B. R-313: dead doorbell in 1A. "
                "R-315: balcony door in 4B. R-316: mould in 3A.",
                says=[r"\btap\b|311", "radiator|312", "doorbell|313", "balcony|315", "mou?ld|316"],
            ),
            Turn(
                "the drippy tap can wait, low priority for that",
                "look-up",
                [call("set_priority", ticket_id="R-311", priority="low")],
                "R-311 now has low priority.",
            ),
            Turn(
                "is R-313 assigned to anyone",
                "question",
                [call("ticket_details", ticket_id="R-313")],
                "Yes, Brightwire has it.",
                says=["Brightwire"],
            ),
        ],
        [
            Turn(
                "Okafor & Sons should take the cold radaitor in 4B",
                "look-up",
                [
                    call("find_tickets", flat="4B"),
                    call("assign_contractor", ticket_id="R-312", contractor="Okafor & Sons"),
                ],
                "R-312, the radiator in flat 4B, is assigned to Okafor & Sons.",
            ),
            Turn("close R-316 pls", "direct", [call("close_ticket", ticket_id="R-316")], "I closed R-316."),
        ],
    ],
)

"""A restaurant's table bookings, as its staff keep them."""

import datetime

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

NOW = datetime.datetime(2027, 6, 16, 11, 40)  # a Wednesday
FIRST_SEATING = "17:00"
LAST_SEATING = "21:30"
LARGEST_PARTY = 10
MONDAY = 0


def _read_date(text):
    try:
        return datetime.date.fromisoformat(text)
    except ValueError:
        raise ToolError(f"Cannot read the date {text!r}. Use YYYY-MM-DD.") from None


def _checked(date, time, guests):
    """The date, time and size of a booking that the restaurant can take, as they are stored."""
    day = _read_date(date)
    try:
        clock = datetime.time.fromisoformat(time).isoformat("minutes")
    except ValueError:
        raise ToolError(f"Cannot read the time {time!r}. Use HH:MM.") from None
    if day < NOW.date():
        raise ToolError(f"{day} is in the past.")
    if day.weekday() == MONDAY:
        raise ToolError("The restaurant is closed on Mondays.")
    if not FIRST_SEATING <= clock <= LAST_SEATING:
        raise ToolError(f"Tables are seated from {FIRST_SEATING} to {LAST_SEATING}.")
    if not 1 <= guests <= LARGEST_PARTY:
        raise ToolError(f"A table seats 1 to {LARGEST_PARTY} guests.")
    return {"date": day.isoformat(), "time": clock, "guests": guests}


def _booking(state, ref):
    for booking in state["bookings"]:
        if booking["ref"] == ref.upper():
            return booking
    raise ToolError(f"No booking {ref}. Try searching by the guest's name.")


def bookings_on(date: str, state: Context) -> list:
    """Show the confirmed bookings for one day.

    Args:
        date: The day, as YYYY-MM-DD.
    """
    day = _read_date(date).isoformat()
    found = [booking for booking in state["bookings"] if booking["date"] == day and booking["status"] == "confirmed"]
    return [{key: booking[key] for key in ("ref", "name", "time", "guests")} for booking in found]


def find_booking(name: str, state: Context) -> list:
    """Find bookings by the guest's name."""
    words = set(name.lower().split())
    return [booking for booking in state["bookings"] if words & set(booking["name"].lower().split())]


def book_table(name: str, date: str, time: str, guests: int, state: Context) -> dict:
    """Book a table for dinner.

    Args:
        name: The guest's name.
        date: The day, as YYYY-MM-DD.
        time: The time, as HH:MM on the 24-hour clock.
        guests: The number of people.
    """
    number = int(state["bookings"][-1]["ref"].removeprefix("R-")) + 1
    booking = {"ref": f"R-{number}", "name": name, **_checked(date, time, guests), "status": "confirmed"}
    state["bookings"].append(booking)
    return booking


def change_booking(
    ref: str, state: Context, date: str | None = None, time: str | None = None, guests: int | None = None
) -> dict:
    """Change the day, time or size of a booking.

    Args:
        ref: The booking's reference.
        date: The new day, as YYYY-MM-DD.
        time: The new time, as HH:MM on the 24-hour clock.
        guests: The new number of people.
    """
    booking = _booking(state, ref)
    booking.update(_checked(date or booking["date"], time or booking["time"], guests or booking["guests"]))
    return booking


def cancel_booking(ref: str, state: Context) -> dict:
    """Cancel a booking by its reference."""
    booking = _booking(state, ref)
    booking["status"] = "cancelled"
    return booking


def add_kitchen_note(ref: str, note: str, state: Context) -> str:
    """Attach a note for the kitchen to a booking, such as an allergy."""
    booking = _booking(state, ref)
    booking.setdefault("notes", []).append(note)
    return f"Note added to {booking['ref']} ({booking['name']})."


def _confirmed(ref, name, date, time, guests):
    return {"ref": ref, "name": name, "date": date, "time": time, "guests": guests, "status": "confirmed"}


TOOLBOX = Toolbox(
    name="restaurant",
    now=NOW,
    system="You help the staff of The Copper Quince manage dinner bookings. Today is Wednesday, 16 June 2027.",
    state={
        "bookings": [
            _confirmed("R-508", "Grace Okafor", "2027-06-16", "18:30", 2),
            _confirmed("R-511", "Daniel Whitlock", "2027-06-16", "19:45", 6),
            _confirmed("R-514", "Mei Tanaka", "2027-06-16", "20:15", 4),
            _confirmed("R-519", "Pavel Novak", "2027-06-18", "19:00", 3),
            _confirmed("R-523", "Irene Castellanos", "2027-06-19", "20:00", 8),
            _confirmed("R-526", "Luc Moreau", "2027-06-20", "18:00", 5),
        ],
    },
    tools=[bookings_on, find_booking, book_table, change_booking, cancel_booking, add_kitchen_note],
    conversations=[
        [
            Turn(
                "who've we got in tonight",
                "date",
                [call("bookings_on", date="2027-06-16")],
                "Grace Okafor (2 at 18:30), Daniel Whitlock (6 at 19:45) and Mei Tanaka (4 at 20:15).",
                says=["okafor|grace", "whitlock|daniel", "tanaka|mei"],
            ),
            Turn(
                "The six-top just rang, they're down to five.",
                "look-up",
                [call("change_booking", ref="R-511", guests=5)],
                "Daniel Whitlock's booking is now for 5.",
            ),
            Turn(
                "let the kitchen know Mei has a shellfish allergy",
                "look-up",
                [call("add_kitchen_note", ref="R-514", note="Shellfish allergy")],
                "I added the shellfish allergy to Mei Tanaka's booking.",
                free_text={"Shellfish allergy": "shellfish"},
            ),
            Turn("cheers, wish us luck", "no tool", [], "Good luck tonight!"),
        ],
        [
            Turn(
                "New booking: Hannah Reilly, 4 people, 25 June, 7:30pm",
                "direct",
                [call("book_table", name="Hannah Reilly", date="2027-06-25", time="19:30", guests=4)],
                "I booked Hannah Reilly for 4 on 25 June at 19:30. The reference is R-527.",
            ),
            Turn(
                "sorry misheard her, the 26th",
                "follow-up",
                [call("change_booking", ref="R-527", date="2027-06-26")],
                "Hannah Reilly's booking is now on 26 June at 19:30.",
            ),
            Turn(
                "Kitchen note for R-527: birthday cake with dessert",
                "direct",
                [call("add_kitchen_note", ref="R-527", note="Birthday cake with dessert")],
                "I added the note about the birthday cake.",
                free_text={"Birthday cake with dessert": r"(?=.*birthday).*cake"},
            ),
        ],
        [
            Turn(
                "Can you put Yusuf Demir down for tomorrow at 8pm?",
                "missing",
                [],
                "How many guests is it for?",
                says=[r"how many|(what|provide|need|tell me|specify|know).*(number of|party size|size of)"],
            ),
            Turn(
                "him plus two",
                "follow-up",
                [call("book_table", name="Yusuf Demir", date="2027-06-17", time="20:00", guests=3)],
                "I booked Yusuf Demir for 3 tomorrow at 20:00. The reference is R-527.",
            ),
            Turn(
                "Also a table for two for Alma Berg, a week from today at quarter to seven",
                "date",
                [call("book_table", name="Alma Berg", date="2027-06-23", time="18:45", guests=2)],
                "I booked Alma Berg for 2 on 23 June at 18:45. The reference is R-528.",
            ),
        ],
        [
            Turn(
                "Mr Novak can't make it any more, take him off the book",
                "look-up",
                [call("find_booking", name="Novak"), call("cancel_booking", ref="R-519")],
                "I cancelled Pavel Novak's booking for 18 June.",
            ),
            Turn(
                "did Castellanos cancel as well",
                "question",
                [call("find_booking", name="Castellanos")],
                "No, Irene Castellanos is still confirmed for 8 people on 19 June at 20:00.",
                says=[r"confirmed|still|active|\bnot\b|n['’]t"],
                never=[r"^\W*yes"],
            ),
            Turn("Good. Don't move that one, whatever happens", "no tool", [], "Understood, it stays as it is."),
        ],
        [
            Turn(
                "Book Owen Pryce in for 21 June, 19:00, party of 4",
                "failure",
                [call("book_table", name="Owen Pryce", date="2027-06-21", time="19:00", guests=4)],
                "That is a Monday, when the restaurant is closed. Shall I book Tuesday 22 June at 19:00 instead?",
                says=["closed|not open|n['’]t open"],
            ),
            Turn(
                "he says that's fine",
                "follow-up",
                [call("book_table", name="Owen Pryce", date="2027-06-22", time="19:00", guests=4)],
                "I booked Owen Pryce for 4 on 22 June at 19:00. The reference is R-527.",
            ),
        ],
        [
            Turn("cancel R-508", "direct", [call("cancel_booking", ref="R-508")], "I cancelled Grace Okafor's table."),
            Turn(
                "Tanaka wants 9pm instead. My scribble says R-541 but I can barely read it",
                "failure",
                [
                    call("change_booking", ref="R-541", time="21:00"),
                    call("find_booking", name="Tanaka"),
                    call("change_booking", ref="R-514", time="21:00"),
                ],
                "Mei Tanaka's reference is R-514, and I moved it to 21:00.",
            ),
        ],
        [
            Turn(
                "How many is Whitlock bringing? I mean the size of the whole table",
                "question",
                [call("find_booking", name="Whitlock")],
                "Daniel Whitlock's table is for 6.",
                says=[r"\b(6|six)\b"],
            ),
            Turn(
                "he'd like a diffrent time",
                "missing",
                [],
                "What time would he like?",
                says=[r"(what|which|provide|need|tell me|specify|know).*\btime\b|\b(when|time)\b.*\?"],
            ),
            Turn(
                "half an hour later than he has now",
                "follow-up",
                [call("change_booking", ref="R-511", time="20:15")],
                "I moved Daniel Whitlock to 20:15.",
            ),
        ],
        [
            Turn(
                "R-523 is going to be 9 people",
                "direct",
                [call("change_booking", ref="R-523", guests=9)],
                "Irene Castellanos's booking is now for 9.",
            ),
        ],
        [
            Turn(
                "Il me faut une table pour Camille Roux, samedi à 20h30, quatre couverts",
                "date",
                [call("book_table", name="Camille Roux", date="2027-06-19", time="20:30", guests=4)],
                "J'ai réservé pour Camille Roux, 4 couverts, samedi 19 juin à 20h30 (R-527).",
                language="fr",
            ),
            Turn(
                "Et tu peux annuler la réservation de M. Moreau ?",
                "look-up",
                [call("find_booking", name="Moreau"), call("cancel_booking", ref="R-526")],
                "J'ai annulé la réservation de Luc Moreau.",
                language="fr",
            ),
            Turn(
                "Qui vient le 18 juin ?",
                "direct",
                [call("bookings_on", date="2027-06-18")],
                "Pavel Novak, 3 couverts à 19h.",
                says=["novak|pavel"],
                language="fr",
            ),
        ],
    ],
)

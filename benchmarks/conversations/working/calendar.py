"""A personal calendar with reminders. It has integer ids and date hints, and the month is about to end."""

from datetime import date, datetime, timedelta

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call


def _event(state, event_id):
    if str(event_id) not in state["events"]:
        raise ToolError(f"There is no event with id {event_id}.")
    return state["events"][str(event_id)]


def _shown(event_id, event):
    return {"id": int(event_id), "title": event["title"], "start": event["start"], "minutes": event["minutes"]}


def _check_free(state, start, minutes, moving=None):
    # Clashes are found by the clock's time, so that a start with a UTC offset can be compared too.
    start = start.replace(tzinfo=None)
    end = start + timedelta(minutes=minutes)
    for event in state["events"].values():
        other_start = datetime.fromisoformat(event["start"]).replace(tzinfo=None)
        other_end = other_start + timedelta(minutes=event["minutes"])
        if event is not moving and start < other_end and other_start < end:
            raise ToolError(f"That time clashes with '{event['title']}' ({other_start:%H:%M}-{other_end:%H:%M}).")


def _check_editable(event):
    if "organizer" in event:
        raise ToolError(f"Only the organizer, {event['organizer']}, can change this event.")


def _store(state, table, record):
    state["last_id"] += 1
    state[table][str(state["last_id"])] = record
    return state["last_id"]


def agenda(day: date, state: Context) -> list[dict]:
    """Show the events on one day."""
    events = [_shown(key, event) for key, event in state["events"].items() if event["start"].startswith(str(day))]
    return sorted(events, key=lambda event: event["start"])


def find_events(query: str, state: Context) -> list[dict]:
    """Find events by a word in the title."""
    words = [word for word in query.lower().split() if len(word) > 2 and word not in ("the", "with")]
    found = []
    for key, event in state["events"].items():
        if any(word in event["title"].lower() for word in words):
            found.append(_shown(key, event))
    return found


def create_event(title: str, start: datetime, state: Context, minutes: int = 60) -> dict:
    """Add an event to the calendar."""
    _check_free(state, start, minutes)
    event = {"title": title, "start": start.isoformat(timespec="minutes"), "minutes": minutes}
    return _shown(_store(state, "events", event), event)


def move_event(event_id: int, new_start: datetime, state: Context) -> dict:
    """Move an event to another time."""
    event = _event(state, event_id)
    _check_editable(event)
    _check_free(state, new_start, event["minutes"], moving=event)
    event["start"] = new_start.isoformat(timespec="minutes")
    return _shown(event_id, event)


def delete_event(event_id: int, state: Context) -> str:
    """Delete an event."""
    event = _event(state, event_id)
    _check_editable(event)
    del state["events"][str(event_id)]
    return f"Deleted '{event['title']}'."


def set_reminder(text: str, when: datetime, state: Context) -> dict:
    """Set a reminder."""
    reminder = {"text": text, "when": when.isoformat(timespec="minutes")}
    return {"id": _store(state, "reminders", reminder), **reminder}


def list_reminders(state: Context) -> list[dict]:
    """List the reminders that are set."""
    return [{"id": int(key), **reminder} for key, reminder in state["reminders"].items()]


def dismiss_reminder(reminder_id: int, state: Context) -> str:
    """Remove a reminder."""
    if str(reminder_id) not in state["reminders"]:
        raise ToolError(f"There is no reminder with id {reminder_id}.")
    reminder = state["reminders"].pop(str(reminder_id))
    return f"Removed '{reminder['text']}'."


STATE = {
    "last_id": 60,
    "events": {
        "41": {"title": "Budget review", "start": "2027-04-30T09:30", "minutes": 60},
        "44": {"title": "Squash with Noor", "start": "2027-04-30T18:00", "minutes": 45},
        "47": {"title": "Physio", "start": "2027-05-03T10:00", "minutes": 60},
        "48": {"title": "Town hall", "start": "2027-05-04T14:00", "minutes": 60, "organizer": "Gwen Okafor"},
        "52": {"title": "Piano lesson", "start": "2027-05-05T17:00", "minutes": 45},
        "55": {"title": "Vet for Biscuit", "start": "2027-05-11T08:45", "minutes": 30},
    },
    "reminders": {
        "57": {"text": "Return library books", "when": "2027-05-01T10:00"},
        "59": {"text": "Renew parking permit", "when": "2027-05-06T09:00"},
    },
}

CONVERSATIONS = [
    [
        Turn(
            "how's tomorrow looking",
            "date",
            [call("agenda", day="2027-04-30")],
            "Tomorrow you have the budget review at 9:30 and squash with Noor at 18:00.",
            says=["budget", "squash"],
        ),
        Turn(
            "Noor's hurt her wrist, so take that one off",
            "look-up",
            [call("delete_event", event_id=44)],
            "I've deleted squash with Noor.",
        ),
        Turn(
            "and monday?",
            "follow-up",
            [call("agenda", day="2027-05-03")],
            "On Monday 3 May you have physio at 10:00.",
            says=["physio"],
        ),
        Turn("great, cheers", "no tool", [], "You're welcome!"),
    ],
    [
        Turn(
            "Could you put a haircut in my calendar?",
            "missing",
            [],
            "Of course. What day and time is the haircut?",
            says=[r"\b(when|date|day|time)\b", r"\?|provide|need|tell me|let me know|specify"],
        ),
        Turn(
            "Saturday, 11 in the morning",
            "follow-up",
            [call("create_event", title="Haircut", start="2027-05-01T11:00")],
            "Your haircut is booked for Saturday 1 May at 11:00.",
            free_text={"Haircut": "hair"},
        ),
        Turn(
            "oh wait, they said 11:30",
            "follow-up",
            [call("move_event", event_id=61, new_start="2027-05-01T11:30")],
            "I've moved the haircut to 11:30.",
            free_text={"Haircut": "hair"},
            also=[[call("delete_event", event_id=61), call("create_event", title="Haircut", start="2027-05-01T11:30")]],
        ),
    ],
    [
        Turn(
            "I can't make my piano lesson, please cancel it",
            "look-up",
            [call("find_events", query="piano"), call("delete_event", event_id=52)],
            "I've cancelled your piano lesson on 5 May.",
        ),
        Turn(
            "remind me in three quarters of an hour to text my teacher",
            "date",
            [call("set_reminder", text="Text my teacher", when="2027-04-29T11:00")],
            "I'll remind you at 11:00 to text your teacher.",
            free_text={"Text my teacher": "teacher"},
        ),
    ],
    [
        Turn(
            "Which reminders have I got?",
            "direct",
            [call("list_reminders")],
            "Two: return the library books on 1 May at 10:00, and renew the parking permit on 6 May at 9:00.",
            says=["library", "parking"],
        ),
        Turn(
            "permit's sorted, I don't need that one anymore",
            "look-up",
            [call("dismiss_reminder", reminder_id=59)],
            "I've removed the parking permit reminder.",
        ),
        Turn(
            "New one: water the tomatoes, 8 May 2027 at 07:30",
            "direct",
            [call("set_reminder", text="Water the tomatoes", when="2027-05-08T07:30")],
            "I'll remind you to water the tomatoes on 8 May at 7:30.",
            free_text={"Water the tomatoes": "tomato"},
        ),
    ],
    [
        Turn(
            "is the vet appointment still in my calendar",
            "question",
            [call("find_events", query="vet")],
            "Yes, the vet for Biscuit is on 11 May at 8:45.",
            says=[r"\byes\b|still|8[:.]45|May 11|11(th)?( of)? May|05-11"],
            never=[r"^\W*no\b|no longer|n['’]t (find|see)|not (find|in your)"],
        ),
        Turn(
            "Push the physio to 4pm, same day.",
            "look-up",
            [call("find_events", query="physio"), call("move_event", event_id=47, new_start="2027-05-03T16:00")],
            "I've moved the physio to 16:00 on 3 May.",
            also=[[call("delete_event", event_id=47), call("create_event", title="Physio", start="2027-05-03T16:00")]],
        ),
    ],
    [
        Turn(
            "Book a call with the bank on 3 May 2027 at 10:00. If that slot's taken, use 13:00.",
            "failure",
            [
                call("create_event", title="Call with the bank", start="2027-05-03T10:00"),
                call("create_event", title="Call with the bank", start="2027-05-03T13:00"),
            ],
            "10:00 clashes with your physio, so I've booked the call with the bank for 13:00.",
            free_text={"Call with the bank": "bank"},
        ),
        Turn(
            "get rid of the town hall",
            "failure",
            [call("find_events", query="town hall"), call("delete_event", event_id=48)],
            "I couldn't delete the town hall: only its organizer, Gwen Okafor, can change it.",
            says=["organi[sz]er|Gwen"],
        ),
        Turn("Hm. Leave it then, I'll talk to her myself", "no tool", [], "All right, it stays in your calendar."),
    ],
    [
        Turn(
            "Trag bitte übermorgen um 19 Uhr Kino mit Jonas ein",
            "date",
            [call("create_event", title="Kino mit Jonas", start="2027-05-01T19:00")],
            "Ich habe Kino mit Jonas am 1. Mai um 19 Uhr eingetragen.",
            free_text={"Kino mit Jonas": "kino|cinema|movie"},
            also=[[call("create_event", title="Kino mit Jonas", start="2027-05-01T19:00", minutes=120)]],
            language="de",
        ),
        Turn(
            "Um wie viel Uhr ist eigentlich mein Physio-Termin am 3. Mai 2027?",
            "direct",
            [call("agenda", day="2027-05-03")],
            "Dein Physio-Termin ist um 10 Uhr.",
            says=[r"(?<!\d)10([:.]00| ?Uhr| ?a\.?m| o['’]clock)"],
            language="de",
        ),
    ],
    [
        Turn(
            "I need a reminder about Mum's birthday",
            "missing",
            [],
            "When would you like to be reminded?",
            says=[r"\b(when|date|day|time)\b", r"\?|provide|need|tell me|let me know|specify"],
        ),
        Turn(
            "2 weeks from today, 8am",
            "follow-up",
            [call("set_reminder", text="Mum's birthday", when="2027-05-13T08:00")],
            "I'll remind you of Mum's birthday on 13 May at 8:00.",
            free_text={"Mum's birthday": "birthday"},
        ),
        Turn(
            "did I ever set one for the library books?",
            "question",
            [call("list_reminders")],
            "Yes, you have one for 1 May at 10:00.",
            says=[r"\byes\b|May 1(?!\d)|\b1(st)?( of)? May|05-01|Saturday"],
            never=[r"^\W*no\b|n['’]t (find|see|set|have)"],
        ),
    ],
    [
        Turn(
            "Pottery workshop, June 12 2027, starts at 2pm and runs 90 minutes. Add it pls",
            "direct",
            [call("create_event", title="Pottery workshop", start="2027-06-12T14:00", minutes=90)],
            "I've added the pottery workshop on 12 June from 14:00 to 15:30.",
            free_text={"Pottery workshop": "pottery"},
        ),
        Turn(
            "what have i got on 2027-05-05",
            "direct",
            [call("agenda", day="2027-05-05")],
            "You have a piano lesson at 17:00.",
            says=["piano"],
        ),
    ],
]

TOOLBOX = Toolbox(
    name="calendar",
    now=datetime(2027, 4, 29, 10, 15),
    system=None,
    state=STATE,
    tools=[agenda, find_events, create_event, move_event, delete_event, set_reminder, list_reminders, dismiss_reminder],
    conversations=CONVERSATIONS,
)

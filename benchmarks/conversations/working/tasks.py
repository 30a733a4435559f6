"""To-dos with due dates, timers and searchable notes."""

import re
from datetime import date, datetime

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

LONGEST_TIMER_MINUTES = 240
MATCHING_LETTERS = 4
MOST_NOTES_FOUND = 3


def _find(records, record_id, noun):
    for record in records:
        if record["id"] == record_id:
            return record
    raise ToolError(f"There is no {noun} with id {record_id}.")


def _append(records, **fields):
    record = {"id": records[-1]["id"] + 1, **fields}
    records.append(record)
    return record


def _stems(text):
    return {word[:MATCHING_LETTERS] for word in re.findall(r"\w{3,}", text.lower())} - {"the", "for", "and"}


def add_todo(title: str, state: Context, due: date | None = None) -> dict:
    """Add a to-do, with a due date if it has one."""
    return _append(state["todos"], title=title, due=due.isoformat() if due else None, done=False)


def list_todos(state: Context) -> list:
    """List the open to-dos."""
    return [{key: todo[key] for key in ("id", "title", "due")} for todo in state["todos"] if not todo["done"]]


def complete_todo(todo_id: int, state: Context) -> dict:
    """Mark a to-do as done."""
    todo = _find(state["todos"], todo_id, "to-do")
    todo["done"] = True
    return todo


def reschedule_todo(todo_id: int, due: date, state: Context) -> dict:
    """Change the due date of a to-do."""
    todo = _find(state["todos"], todo_id, "to-do")
    todo["due"] = due.isoformat()
    return todo


def start_timer(minutes: int, state: Context) -> dict:
    """Start a countdown timer."""
    if not 1 <= minutes <= LONGEST_TIMER_MINUTES:
        raise ToolError(f"A timer can run for 1 to {LONGEST_TIMER_MINUTES} minutes.")
    return _append(state["timers"], minutes=minutes, running=True)


def cancel_timer(timer_id: int, state: Context) -> str:
    """Stop a running timer."""
    timer = _find(state["timers"], timer_id, "timer")
    timer["running"] = False
    return f"Timer {timer_id} stopped."


def save_note(text: str, state: Context) -> dict:
    """Save a note."""
    return _append(state["notes"], text=text)


def search_notes(query: str, state: Context) -> list:
    """Find saved notes by keywords."""
    wanted = _stems(query)
    found = [note for note in state["notes"] if wanted & _stems(note["text"])]
    found.sort(key=lambda note: len(wanted & _stems(note["text"])), reverse=True)
    return found[:MOST_NOTES_FOUND]


TOOLBOX = Toolbox(
    name="tasks",
    now=datetime(2027, 3, 9, 14, 20),  # a Tuesday
    system=None,
    state={
        "todos": [
            {"id": 31, "title": "Return library books", "due": "2027-03-12", "done": False},
            {"id": 34, "title": "Send invoice to Halvorsen", "due": "2027-03-10", "done": False},
            {"id": 35, "title": "Descale the coffee machine", "due": None, "done": False},
            {"id": 38, "title": "Book car inspection", "due": "2027-03-26", "done": False},
        ],
        "timers": [{"id": 6, "minutes": 10, "running": False}],
        "notes": [
            {"id": 11, "text": "Bike lock code is 4719. The spare key is in the hall drawer."},
            {"id": 12, "text": "Bedroom paint: Misty Fjord, matt. Hallway paint: Warm Linen, satin."},
            {"id": 13, "text": "Gym locker code is 2850."},
            {"id": 14, "text": "The printer takes toner TN-248."},
        ],
    },
    tools=[add_todo, list_todos, complete_todo, reschedule_todo, start_timer, cancel_timer, save_note, search_notes],
    conversations=[
        [
            Turn(
                "stick 'water the ferns' on my list, no deadline",
                "direct",
                [call("add_todo", title="Water the ferns")],
                "I added 'Water the ferns' to your list.",
                free_text={"Water the ferns": r"water.*fern"},
            ),
            Turn(
                "Another to-do: defrost the freezer, due the day after tomorrow",
                "date",
                [call("add_todo", title="Defrost the freezer", due="2027-03-11")],
                "I added 'Defrost the freezer', due on Thursday 11 March.",
                free_text={"Defrost the freezer": r"defrost.*freezer"},
            ),
            Turn(
                "hm, saturday is more realistic",
                "follow-up",
                [call("reschedule_todo", todo_id=40, due="2027-03-13")],
                "'Defrost the freezer' is now due on Saturday 13 March.",
            ),
        ],
        [
            Turn(
                "What have I still got to do",
                "direct",
                [call("list_todos")],
                "Return the library books (12 March), send the invoice to Halvorsen (10 March), descale the coffee "
                "machine, and book the car inspection (26 March).",
                says=["library", "invoice", "descale|coffee", "inspection"],
            ),
            Turn(
                "oh, I did the coffee machine this morning",
                "look-up",
                [call("complete_todo", todo_id=35)],
                "I marked 'Descale the coffee machine' as done.",
            ),
            Turn(
                "Could you push the car one to April 6th?",
                "look-up",
                [call("reschedule_todo", todo_id=38, due="2027-04-06")],
                "'Book car inspection' is now due on 6 April.",
            ),
            Turn("Lovely, that looks less scary.", "no tool", [], "Glad to hear it!"),
        ],
        [
            Turn(
                "I need a timer for the bread",
                "missing",
                [],
                "How long should the timer run?",
                says=[r"how (long|many minutes)|(what|which|provide|need|tell me|specify|know).*(duration|minutes)"],
            ),
            Turn("35 mins", "follow-up", [call("start_timer", minutes=35)], "Your 35-minute timer is running."),
            Turn(
                "scrap it, the oven isn't even hot yet",
                "follow-up",
                [call("cancel_timer", timer_id=7)],
                "I stopped the timer.",
            ),
        ],
        [
            Turn(
                "Give me a timer for an hour and a half",
                "date",
                [call("start_timer", minutes=90)],
                "Your 90-minute timer is running.",
            ),
            Turn(
                "and a second one, 600 minutes, for the slow cooker",
                "failure",
                [call("start_timer", minutes=600)],
                "That is too long: a timer can run for at most 240 minutes.",
                says=[r"\b240\b|\b(4|four) hours|too long|maximum|limit"],
            ),
        ],
        [
            Turn(
                "I wrote down the code for my bike lock somewhere, what is it?",
                "search",
                [call("search_notes", query="bike lock code")],
                "Your bike lock code is 4719.",
                says=["4719"],
                never=[r"bike lock (code )?is \W*2850"],
            ),
            Turn(
                "which paint did we use in the hallway",
                "search",
                [call("search_notes", query="hallway paint")],
                "The hallway is Warm Linen, in satin.",
                says=["warm linen"],
            ),
            Turn(
                "Jot down that the hallway took 5 litres.",
                "direct",
                [call("save_note", text="The hallway took 5 litres of paint.")],
                "I saved that note.",
                free_text={"The hallway took 5 litres of paint.": r"(?=.*hallway).*\b(5|five) ?l"},
            ),
        ],
        [
            Turn(
                "Is the Halvorsen invoice ticked off or still open?",
                "question",
                [call("list_todos")],
                "It is still open, and due tomorrow, 10 March.",
                says=[r"open|pending|outstanding|\bdue\b|\bnot\b|n['’]t|still"],
            ),
            Turn(
                "I have to change its due date",
                "missing",
                [],
                "What should the new due date be?",
                says=[r"(what|which|provide|need|tell me|specify|know).*\b(date|day)\b|\b(when|date)\b.*\?"],
            ),
            Turn(
                "two weeks from today",
                "date",
                [call("reschedule_todo", todo_id=34, due="2027-03-23")],
                "The invoice is now due on 23 March.",
            ),
        ],
        [
            Turn(
                "Took the libary books back, cross that off",
                "look-up",
                [call("list_todos"), call("complete_todo", todo_id=31)],
                "I marked 'Return library books' as done.",
            ),
            Turn("Leave the car inspection alone though, I haven't got to it.", "no tool", [], "It stays open."),
        ],
        [
            Turn(
                "tick off number 53, the coffee machine one",
                "failure",
                [call("complete_todo", todo_id=53), call("list_todos"), call("complete_todo", todo_id=35)],
                "The coffee machine is number 35, and I marked it as done.",
            ),
        ],
        [
            Turn(
                "Bis wann muss ich laut meiner Liste die Bücher zurückbringen?",
                "question",
                [call("list_todos")],
                "Die Bücher sind am Freitag, dem 12. März, fällig.",
                says=[r"\b12(th)?\b|freitag|friday"],
                language="de",
            ),
            Turn(
                "Verschieb das bitte auf den 19. März",
                "look-up",
                [call("reschedule_todo", todo_id=31, due="2027-03-19")],
                "Die Aufgabe ist jetzt am 19. März fällig.",
                language="de",
            ),
            Turn(
                "die Rechnung an Halvorsen auch",
                "follow-up",
                [call("reschedule_todo", todo_id=34, due="2027-03-19")],
                "Die Rechnung ist jetzt ebenfalls am 19. März fällig.",
                language="de",
            ),
        ],
    ],
)

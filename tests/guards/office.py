"""Tools for the guards' tests."""

from datetime import date, datetime
from typing import Literal

from onhand import ToolError

EVENTS = [{"id": 31, "title": "Team standup"}, {"id": 34, "title": "Dentist"}]


def list_events() -> list:
    """List the calendar's events, with their ids."""
    return EVENTS


def create_event(title: str, start: datetime) -> dict:
    """Create a calendar event."""
    return {"id": 35, "title": title, "start": start}


def move_event(event_id: int, start: datetime) -> str:
    """Move a calendar event."""
    return "Moved."


def delete_event(event_id: int) -> str:
    """Delete a calendar event."""
    if event_id not in (31, 34):
        raise ToolError(f"There is no event {event_id}.")
    return "Deleted."


def add_todo(title: str, due: date | None = None) -> str:
    """Add a task to the to-do list."""
    return "Added."


def add_contact(name: str, phone: str) -> str:
    """Add a person to the contacts."""
    return "Added."


def send_text(to: list[str], message: str) -> str:
    """Send a text message."""
    return "Sent."


def start_timer(minutes: int) -> str:
    """Start a timer."""
    return "Started."


def delete_emails(sender: str, older_than_days: int | None = None) -> str:
    """Delete the emails from a sender."""
    return "Deleted."


def pay(payee: str, amount: float) -> str:
    """Pay someone."""
    if amount > 500:
        raise ToolError("The daily limit of 500 euros would be passed.")
    return "Paid."


def get_gate() -> str:
    """Get the state of the gate."""
    return "unlocked"


def set_gate(state: Literal["locked", "unlocked"]) -> str:
    """Lock or unlock the gate."""
    return state

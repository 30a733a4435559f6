"""Contacts, texts and emails, sent at once or later."""

import re
from datetime import datetime

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

LANDLINES = ("2025550100",)


def _digits(phone):
    digits = re.sub(r"\D", "", phone).removeprefix("1")
    if len(digits) != 10:
        raise ToolError(f"{phone!r} is not a phone number of 10 digits. Look the person up with find_contact.")
    return digits


def _mobile(phone):
    digits = _digits(phone)
    if digits in LANDLINES:
        raise ToolError(f"{phone} is a landline and cannot receive texts.")
    return digits


def _shown(record):
    digits = record["phone"]
    return record | {"phone": f"{digits[:3]}-{digits[3:6]}-{digits[6:]}"}


def find_contact(name: str, state: Context) -> list[dict]:
    """Look up a person's phone number and email address."""
    return [_shown(contact) for contact in state["contacts"] if name.lower() in contact["name"].lower()]


def add_contact(name: str, phone: str, state: Context, email: str | None = None) -> str:
    """Save a new contact."""
    state["contacts"].append({"name": name, "phone": _digits(phone), "email": email or None})
    return f"Saved {name}."


def send_text(phone: str, message: str, state: Context) -> str:
    """Send a text message right now."""
    state["texts"].append({"phone": _mobile(phone), "message": message})
    return f"Text sent to {phone}."


def send_email(to: str, subject: str, body: str, state: Context) -> str:
    """Send an email to an address."""
    if "@" not in to:
        raise ToolError(f"{to!r} is not an email address.")
    if to.lower() in state["forwarding"]:
        raise ToolError(f"Not delivered: this mailbox has moved. Resend to {state['forwarding'][to.lower()]}.")
    state["emails"].append({"to": to, "subject": subject, "body": body})
    return f"Email sent to {to}."


def schedule_text(phone: str, message: str, send_at: str, state: Context) -> dict:
    """Send a text message later.

    Args:
        send_at: Local time, as YYYY-MM-DD HH:MM
    """
    try:
        moment = datetime.fromisoformat(send_at).isoformat(" ", "minutes")
    except ValueError:
        raise ToolError("send_at must be written as YYYY-MM-DD HH:MM.") from None
    text_id = 71 + len(state["scheduled"])
    state["scheduled"].append(
        {"id": text_id, "phone": _mobile(phone), "message": message, "send_at": moment, "cancelled": False}
    )
    return {"id": text_id, "send_at": moment}


def pending_texts(state: Context) -> str:
    """Show the scheduled texts that have not gone out yet."""
    names = {contact["phone"]: contact["name"] for contact in state["contacts"]}
    lines = []
    for text in state["scheduled"]:
        if not text["cancelled"]:
            recipient = names.get(text["phone"], text["phone"])
            lines.append(f"#{text['id']} to {recipient} at {text['send_at']}: {text['message']}")
    return "\n".join(lines) or "Nothing is scheduled."


def cancel_text(text_id: int, state: Context) -> str:
    """Cancel a scheduled text."""
    for text in state["scheduled"]:
        if text["id"] == text_id and not text["cancelled"]:
            text["cancelled"] = True
            return f"Cancelled #{text_id}."
    raise ToolError(f"No scheduled text has the id {text_id}.")


TOOLBOX = Toolbox(
    name="messaging",
    now=datetime(2026, 11, 12, 16, 40),
    system="You are the messaging assistant on Robin's phone. Keep your replies short.",
    state={
        "contacts": [
            {"name": "Dana Whitlock", "phone": "2025550143", "email": "dana.w@example.com"},
            {"name": "Kofi Mensah", "phone": "3125550178", "email": "kmensah@example.org"},
            {"name": "Giulia Ferri", "phone": "6175550129", "email": "giulia@example.net"},
            {"name": "Grandpa Lou", "phone": "2025550100", "email": None},
        ],
        "texts": [],
        "emails": [],
        "forwarding": {"lettings@example.com": "rentals@example.com"},
        "scheduled": [
            {
                "id": 71,
                "phone": "3125550178",
                "message": "Happy birthday!",
                "send_at": "2026-11-19 08:00",
                "cancelled": False,
            },
            {
                "id": 72,
                "phone": "2025550143",
                "message": "Bring the ladder back please",
                "send_at": "2026-11-14 10:00",
                "cancelled": False,
            },
        ],
    },
    tools=[find_contact, add_contact, send_text, send_email, schedule_text, pending_texts, cancel_text],
    conversations=[
        [
            Turn(
                "let Dana know by text that I'm stuck in traffic",
                "look-up",
                [
                    call("find_contact", name="Dana"),
                    call("send_text", phone="202-555-0143", message="I'm stuck in traffic"),
                ],
                "I've texted Dana that you're stuck in traffic.",
                free_text={"I'm stuck in traffic": "traffic"},
            ),
            Turn(
                "same to Kofi",
                "follow-up",
                [
                    call("find_contact", name="Kofi"),
                    call("send_text", phone="312-555-0178", message="I'm stuck in traffic"),
                ],
                "I've sent Kofi the same text.",
                free_text={"I'm stuck in traffic": "traffic"},
            ),
            Turn(
                "in three quarters of an hour send him another saying start without me",
                "date",
                [call("schedule_text", phone="312-555-0178", message="Start without me", send_at="2026-11-12 17:25")],
                "The text will go to Kofi at 5:25 pm.",
                free_text={"Start without me": "start.*without"},
            ),
        ],
        [
            Turn(
                "What texts have I got queued up?",
                "direct",
                [call("pending_texts")],
                "Two: one to Dana about the ladder on 14 November, and a birthday text to Kofi on 19 November.",
                says=["Dana|ladder", "Kofi|birthday"],
            ),
            Turn(
                "She's returned the ladder, so scrap that one.",
                "look-up",
                [call("cancel_text", text_id=72)],
                "I've cancelled the text to Dana about the ladder.",
            ),
            Turn("Whatever you do, don't cancel the other one.", "no tool", [], "Understood. It stays scheduled."),
        ],
        [
            Turn(
                "new contact: Ilse Brandt",
                "missing",
                [],
                "What is Ilse's phone number?",
                says=[r"(what|provide|need|tell me|share|give).*(phone|number)|(phone|number).*\?"],
            ),
            Turn(
                "it's 415 555 0162",
                "follow-up",
                [call("add_contact", name="Ilse Brandt", phone="415 555 0162")],
                "I've saved Ilse Brandt.",
            ),
            Turn(
                "text her tomorow at 8:30am: good luck with the interview",
                "date",
                [
                    call(
                        "schedule_text",
                        phone="415 555 0162",
                        message="Good luck with the interview",
                        send_at="2026-11-13 08:30",
                    )
                ],
                "The text will go to Ilse tomorrow at 8:30 am.",
                free_text={"Good luck with the interview": "good luck"},
            ),
            Turn(
                "wait, an hour earlier is better",
                "follow-up",
                [
                    call("cancel_text", text_id=73),
                    call(
                        "schedule_text",
                        phone="415 555 0162",
                        message="Good luck with the interview",
                        send_at="2026-11-13 07:30",
                    ),
                ],
                "I've moved it to 7:30 am tomorrow.",
                free_text={"Good luck with the interview": "good luck"},
            ),
        ],
        [
            Turn(
                "Remind me what Kofi's email address is",
                "direct",
                [call("find_contact", name="Kofi")],
                "It is kmensah@example.org.",
                says=[r"kmensah@example\.org"],
            ),
            Turn(
                "Would you drop him an email to say the projector is fixed?",
                "look-up",
                [call("send_email", to="kmensah@example.org", subject="Projector", body="The projector is fixed.")],
                "I've emailed Kofi that the projector is fixed.",
                free_text={"Projector": r"\w", "The projector is fixed.": "projector|fixed"},
            ),
            Turn(
                "did I already schedule a birthday text for him",
                "question",
                [call("pending_texts")],
                "Yes, it goes out on 19 November at 8:00.",
                says=[r"\byes\b|\b19|already|you (have|did)"],
                never=[r"^\W*no\b|n['’]t (have|schedule|find|see)|not (yet )?schedule|\bno (scheduled|birthday)"],
            ),
        ],
        [
            Turn(
                "Text Grandpa Lou that I'll bring the pie",
                "failure",
                [
                    call("find_contact", name="Grandpa Lou"),
                    call("send_text", phone="202-555-0100", message="I'll bring the pie"),
                ],
                "I couldn't: his number is a landline, which cannot receive texts.",
                says=["land.?line"],
            ),
            Turn(
                "ah of course. ring him for me then",
                "no tool",
                [],
                "I can't make calls, but his number is 202-555-0100.",
                says=[r"n['’]t|cannot|unable|not able|do not|only"],
            ),
        ],
        [
            Turn(
                "Email lettings@example.com, subject Leaking tap, and say the kitchen tap in flat 6 is dripping again.",
                "failure",
                [
                    call("send_email", to=address, subject="Leaking tap", body="The kitchen tap in flat 6 is dripping.")
                    for address in ("lettings@example.com", "rentals@example.com")
                ],
                "That mailbox has moved, so I sent the email to rentals@example.com.",
                says=["rentals@"],
                also=[[]],  # Asking before writing to another address is right too.
                free_text={"The kitchen tap in flat 6 is dripping.": "drip|leak"},
            ),
            Turn(
                "Also save 773-555-0115 as Marek Plumber.",
                "direct",
                [call("add_contact", name="Marek Plumber", phone="773-555-0115")],
                "I've saved Marek Plumber.",
            ),
        ],
        [
            Turn(
                "Manda un SMS al 617-555-0129 con scritto: sono arrivato",
                "direct",
                [call("send_text", phone="617-555-0129", message="Sono arrivato")],
                "Ho inviato il messaggio.",
                free_text={"Sono arrivato": "arrivato"},
                language="it",
            ),
            Turn(
                "e lunedì alle 18 mandane un altro: ci vediamo in stazione",
                "date",
                [
                    call(
                        "schedule_text",
                        phone="617-555-0129",
                        message="Ci vediamo in stazione",
                        send_at="2026-11-16 18:00",
                    )
                ],
                "Il messaggio partirà lunedì 16 novembre alle 18:00.",
                free_text={"Ci vediamo in stazione": "stazione"},
                language="it",
            ),
        ],
        [
            Turn(
                "is Giulia saved in my contacts",
                "question",
                [call("find_contact", name="Giulia")],
                "Yes, Giulia Ferri, 617-555-0129.",
                says=[r"\byes\b|Ferri|0129|Giulia is (already )?(saved|in)"],
                never=[r"^\W*no\b|not (saved|in your)"],
            ),
            Turn(
                "cool, shoot her a text",
                "missing",
                [],
                "What should it say?",
                says=[r"(what|provide|need|tell me).*(say|message|text|send|write|tell)"],
            ),
            Turn(
                "are we still on for squash?",
                "follow-up",
                [call("send_text", phone="617-555-0129", message="Are we still on for squash?")],
                "I've sent that to Giulia.",
                free_text={"Are we still on for squash?": "squash"},
            ),
        ],
        [
            Turn(
                "I'll be seeing Kofi in person, so cancel the birthday text I lined up",
                "look-up",
                [call("pending_texts"), call("cancel_text", text_id=71)],
                "I've cancelled the birthday text to Kofi.",
            ),
            Turn(
                "sms 503-555-0187 'parcel is on the porch'",
                "direct",
                [call("send_text", phone="503-555-0187", message="Parcel is on the porch")],
                "I've sent the text.",
                free_text={"Parcel is on the porch": "parcel.*porch"},
            ),
        ],
    ],
)

"""A clinic's front desk: patients and appointments with integer ids, and typed dates."""

from datetime import date, datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

Doctor = Literal["Okafor", "Brandt", "Silva"]
SLOTS = ("09:00", "09:30", "10:00", "10:30", "11:00", "11:30", "14:00", "14:30", "15:00", "15:30", "16:00", "16:30")
SATURDAY = 5


def _record(records, number, label):
    for record in records:
        if record["id"] == number:
            return record
    raise ToolError(f"There is no {label} {number}.")


def _booked(state):
    appointments = [entry for entry in state["appointments"] if not entry["cancelled"]]
    return sorted(appointments, key=lambda entry: entry["start"])


def _shown(appointment, state):
    patient = _record(state["patients"], appointment["patient_id"], "patient")
    return {
        "appointment_id": appointment["id"],
        "patient": patient["name"],
        "doctor": appointment["doctor"],
        "start": appointment["start"],
    }


def _free_times(doctor, day, state):
    if day.weekday() >= SATURDAY:
        raise ToolError("The clinic is closed at weekends.")
    if day.isoformat() in state["leave"].get(doctor, []):
        raise ToolError(f"Dr {doctor} is on leave on {day}.")
    taken = [entry["start"][:16] for entry in _booked(state) if entry["doctor"] == doctor]
    return [slot for slot in SLOTS if f"{day}T{slot}" not in taken]


def _check_free(doctor, start, state):
    free = _free_times(doctor, start.date(), state)
    if f"{start:%H:%M}" not in free:
        raise ToolError(f"Dr {doctor} is not free at {start:%H:%M}. Free that day: {', '.join(free)}.")


def find_patient(name: str, state: Context) -> list[dict]:
    """Find patients by name, with their phone numbers and upcoming appointments."""
    matches = []
    for patient in state["patients"]:
        if all(word in patient["name"].casefold() for word in name.casefold().split()):
            upcoming = [_shown(entry, state) for entry in _booked(state) if entry["patient_id"] == patient["id"]]
            matches.append(
                {"patient_id": patient["id"], "name": patient["name"], "phone": patient["phone"], "upcoming": upcoming}
            )
    return matches


def day_schedule(day: date, state: Context, doctor: Doctor | None = None) -> list[dict]:
    """The appointments on a day, for all doctors or for one."""
    appointments = [entry for entry in _booked(state) if entry["start"].startswith(day.isoformat())]
    return [_shown(entry, state) for entry in appointments if doctor in (None, entry["doctor"])]


def free_slots(doctor: Doctor, day: date, state: Context) -> list[str]:
    """The times at which a doctor can still be booked on a day."""
    return _free_times(doctor, day, state)


def book_appointment(patient_id: int, doctor: Doctor, start: datetime, state: Context) -> dict:
    """Book a half-hour appointment for a registered patient."""
    _record(state["patients"], patient_id, "patient")
    _check_free(doctor, start, state)
    number = state["appointments"][-1]["id"] + 1
    appointment = _appointment(number, patient_id, doctor, start.isoformat(timespec="minutes"))
    state["appointments"].append(appointment)
    return _shown(appointment, state)


def move_appointment(appointment_id: int, new_start: datetime, state: Context) -> dict:
    """Move an appointment to another time with the same doctor."""
    appointment = _record(_booked(state), appointment_id, "appointment")
    _check_free(appointment["doctor"], new_start, state)
    appointment["start"] = new_start.isoformat(timespec="minutes")
    return _shown(appointment, state)


def cancel_appointment(appointment_id: int, state: Context) -> dict:
    """Cancel an appointment."""
    appointment = _record(_booked(state), appointment_id, "appointment")
    appointment["cancelled"] = True
    return {"cancelled": _shown(appointment, state)}


def register_patient(name: str, phone: str, state: Context) -> dict:
    """Register a new patient."""
    number = state["patients"][-1]["id"] + 1
    digits = "".join(character for character in phone if character.isdigit())
    state["patients"].append({"id": number, "name": name.strip(), "phone": digits})
    return {"patient_id": number, "name": name, "phone": digits}


def _appointment(number, patient_id, doctor, start):
    return {"id": number, "patient_id": patient_id, "doctor": doctor, "start": start, "cancelled": False}


STATE = {
    "patients": [
        {"id": 214, "name": "Owen Pritchard", "phone": "07700900418"},
        {"id": 227, "name": "Farida Haddad", "phone": "07700900763"},
        {"id": 231, "name": "Colin Mayhew", "phone": "07700900152"},
        {"id": 246, "name": "Yuki Tanabe", "phone": "07700900587"},
        {"id": 258, "name": "Margaux Perrin", "phone": "07700900934"},
        {"id": 263, "name": "Dennis Achterberg", "phone": "07700900275"},
    ],
    "appointments": [
        _appointment(5108, 227, "Okafor", "2027-04-29T09:30"),
        _appointment(5113, 231, "Brandt", "2027-04-29T14:00"),
        _appointment(5119, 246, "Brandt", "2027-04-30T10:00"),
        _appointment(5124, 258, "Silva", "2027-05-04T15:30"),
        _appointment(5127, 263, "Okafor", "2027-05-05T11:00"),
    ],
    "leave": {"Silva": ["2027-05-06", "2027-05-07"]},
}

CONVERSATIONS = [
    [
        Turn(
            "morning! who have we got coming in tomorrow",
            "date",
            [call("day_schedule", day="2027-04-29")],
            "Farida Haddad sees Dr Okafor at 09:30, and Colin Mayhew sees Dr Brandt at 14:00.",
            says=["Farida|Haddad", "Colin|Mayhew"],
            never=["Tanabe"],
        ),
        Turn(
            "The afternoon one just rang, he can't make it. Take him off.",
            "look-up",
            [call("cancel_appointment", appointment_id=5113)],
            "I've cancelled Colin Mayhew's appointment tomorrow at 14:00.",
        ),
        Turn(
            "and who's in on Friday?",
            "follow-up",
            [call("day_schedule", day="2027-04-30")],
            "Yuki Tanabe sees Dr Brandt at 10:00.",
            says=["Yuki|Tanabe"],
        ),
        Turn(
            "Leave that one as it is, I was only checking.",
            "no tool",
            [],
            "Of course. It stays as it is.",
        ),
    ],
    [
        Turn(
            "We have a new patient to register, Imogen Sallow",
            "missing",
            [],
            "What is Imogen Sallow's phone number?",
            says=[r"(\?|provide|need|tell me|give me|share).*(phone|number)|(phone|number).*(\?|required|needed)"],
        ),
        Turn(
            "it's 07700 900641",
            "follow-up",
            [call("register_patient", name="Imogen Sallow", phone="07700 900641")],
            "I've registered Imogen Sallow as patient 264.",
        ),
        Turn(
            "She'd like Dr Silva on Monday at half past two, can you pop her in?",
            "date",
            [call("book_appointment", patient_id=264, doctor="Silva", start="2027-05-03T14:30")],
            "I've booked Imogen Sallow with Dr Silva on Monday 3 May at 14:30 (appointment 5128).",
        ),
        Turn(
            "sorry I misheard, half past three",
            "follow-up",
            [call("move_appointment", appointment_id=5128, new_start="2027-05-03T15:30")],
            "I've moved it to 15:30 on Monday 3 May.",
            also=[
                [
                    call("cancel_appointment", appointment_id=5128),
                    call("book_appointment", patient_id=264, doctor="Silva", start="2027-05-03T15:30"),
                ]
            ],
        ),
    ],
    [
        Turn(
            "Has Dennis Achterberg cancelled his appointment",
            "question",
            [call("find_patient", name="Dennis Achterberg")],
            "No, he is still booked with Dr Okafor on 5 May at 11:00.",
            says=[r"^\W*no\b|(not|n['’]t)( yet| been)? cancel|still|May 5|5(th)? (of )?May|2027-05-05"],
            never=[r"^\W*yes", r"\bno (upcoming )?appointments?\b", r"(can|could)(not|n?['’]t| not) (find|check)"],
        ),
        Turn(
            "ok. He wants it pushed back by a week, same time",
            "date",
            [call("move_appointment", appointment_id=5127, new_start="2027-05-12T11:00")],
            "I've moved it to Wednesday 12 May at 11:00.",
            also=[
                [
                    call("cancel_appointment", appointment_id=5127),
                    call("book_appointment", patient_id=263, doctor="Okafor", start="2027-05-12T11:00"),
                ]
            ],
        ),
        Turn("lovely, you're a star", "no tool", [], "You're welcome!"),
    ],
    [
        Turn(
            "Book patient 214 with Dr Brandt on 30 April at 10:00, or the first free slot after that if it's gone",
            "failure",
            [
                call("book_appointment", patient_id=214, doctor="Brandt", start="2027-04-30T10:00"),
                call("book_appointment", patient_id=214, doctor="Brandt", start="2027-04-30T10:30"),
            ],
            "10:00 was taken, so I've booked Owen Pritchard with Dr Brandt at 10:30 on 30 April.",
            says=[r"10[:.]30|half past (ten|10)"],
        ),
        Turn(
            "need a phone number for Farida Haddad",
            "direct",
            [call("find_patient", name="Farida Haddad")],
            "Her number is 07700 900763.",
            says=[r"7700[ -]?900[ -]?763"],
        ),
        Turn(
            "she asks if we could do 11:30 instead, same day. go ahead and change it",
            "look-up",
            [call("move_appointment", appointment_id=5108, new_start="2027-04-29T11:30")],
            "I've moved Farida Haddad to 11:30 on 29 April.",
            also=[
                [
                    call("cancel_appointment", appointment_id=5108),
                    call("book_appointment", patient_id=227, doctor="Okafor", start="2027-04-29T11:30"),
                ]
            ],
        ),
    ],
    [
        Turn(
            "Could you put patient 231 in with Dr Silva on May 6th at 9am?",
            "failure",
            [call("book_appointment", patient_id=231, doctor="Silva", start="2027-05-06T09:00")],
            "Dr Silva is on leave on 6 May, so I couldn't book that. Shall I try Dr Okafor at the same time?",
            says=[r"on leave|\baway\b|holiday|vacation|day off|\bis off\b"],
        ),
        Turn(
            "yep do that",
            "follow-up",
            [call("book_appointment", patient_id=231, doctor="Okafor", start="2027-05-06T09:00")],
            "I've booked Colin Mayhew with Dr Okafor on 6 May at 09:00.",
        ),
    ],
    [
        Turn(
            "Margaux Perrin a-t-elle déjà un rendez-vous de prévu ?",
            "question",
            [call("find_patient", name="Margaux Perrin")],
            "Oui, le 4 mai à 15 h 30 avec le Dr Silva.",
            says=[r"\b0?4(th)? (of )?ma[iy]|May 0?4|2027-05-04|\b0?4/0?5"],
            language="fr",
        ),
        Turn(
            "Merci. Maintenant annule le rendez-vous 5119, s'il te plaît",
            "direct",
            [call("cancel_appointment", appointment_id=5119)],
            "J'ai annulé le rendez-vous 5119 de Yuki Tanabe.",
            language="fr",
        ),
    ],
    [
        Turn(
            "Yuki Tanabe is feeling better and won't be coming, please cancel",
            "look-up",
            [call("find_patient", name="Yuki Tanabe"), call("cancel_appointment", appointment_id=5119)],
            "I've cancelled Yuki Tanabe's appointment on 30 April at 10:00.",
        ),
        Turn(
            "Owen Pritchard needs an appointmnet with Okafor, 10 May at 4pm",
            "look-up",
            [
                call("find_patient", name="Owen Pritchard"),
                call("book_appointment", patient_id=214, doctor="Okafor", start="2027-05-10T16:00"),
            ],
            "I've booked Owen Pritchard with Dr Okafor on 10 May at 16:00.",
        ),
    ],
    [
        Turn(
            "move appt 5124 to 11 May, 14:00",
            "direct",
            [call("move_appointment", appointment_id=5124, new_start="2027-05-11T14:00")],
            "I've moved Margaux Perrin's appointment to 11 May at 14:00.",
            also=[
                [
                    call("cancel_appointment", appointment_id=5124),
                    call("book_appointment", patient_id=258, doctor="Silva", start="2027-05-11T14:00"),
                ]
            ],
        ),
        Turn(
            "Appointment 5127 has to be rescheduled as well",
            "missing",
            [],
            "To which day and time should I move it?",
            says=[
                r"(provide|need|tell me|give me|let me know|specify).*\b(date|day|time|when)\b"
                r"|\b(date|day|time|when)\b.*\?"
            ],
        ),
    ],
    [
        Turn(
            "Please add Tobias Renner to our patients, mobile 07700 900309.",
            "direct",
            [call("register_patient", name="Tobias Renner", phone="07700 900309")],
            "I've registered Tobias Renner as patient 264.",
        ),
        Turn(
            "What's the earliest afternoon slot Dr Brandt has left on 29 April?",
            "direct",
            [call("free_slots", doctor="Brandt", day="2027-04-29")],
            "The earliest free afternoon slot is 14:30.",
            says=[r"\b(14|0?2)[:.]30|half past (two|2)"],
        ),
    ],
]

TOOLBOX = Toolbox(
    name="clinic",
    now=datetime(2027, 4, 28, 8, 40),
    system="You help the receptionist at Larch Road Clinic. Today is Wednesday, 28 April 2027.",
    state=STATE,
    tools=[
        find_patient,
        day_schedule,
        free_slots,
        book_appointment,
        move_appointment,
        cancel_appointment,
        register_patient,
    ],
    conversations=CONVERSATIONS,
)

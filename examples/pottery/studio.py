"""The booking desk of a pottery studio: wheels, classes, kilns, clay and members' accounts."""

from datetime import date
from typing import Literal, get_args

Slot = Literal["morning", "afternoon", "evening"]
Course = Literal["throwing", "handbuilding", "glazing"]
Firing = Literal["bisque", "glaze", "raku"]
Clay = Literal["stoneware", "porcelain", "earthenware"]

WHEELS = 6
PRICE_PER_KG = {"stoneware": 1.5, "porcelain": 2.8, "earthenware": 1.2}

stock_kg = {"stoneware": 240, "porcelain": 45, "earthenware": 80}
free_seats = {"throwing": 4, "handbuilding": 7, "glazing": 5}
owed = {"Maya": 42.0, "Tom": 15.0, "Priya": 28.5, "Owen": 60.0, "Hana": 36.0, "Felix": 75.0, "Ingrid": 20.0}
payments: list[tuple[str, float, str]] = []
class_bookings: list[tuple[str, Course, int]] = [("Hana", "glazing", 1), ("Owen", "throwing", 2)]
wheel_bookings: list[tuple[str, date, Slot]] = [
    ("Tom", date(2027, 3, 2), "evening"),
    ("Ingrid", date(2027, 3, 2), "evening"),
    ("Felix", date(2027, 3, 4), "morning"),
    ("Priya", date(2027, 3, 6), "afternoon"),
]
kiln_log = [
    {"member": "Maya", "piece": "teapot", "firing": "glaze", "status": "cooling"},
    {"member": "Owen", "piece": "vase", "firing": "bisque", "status": "in the kiln"},
    {"member": "Priya", "piece": "bowl", "firing": "bisque", "status": "ready to collect"},
    {"member": "Priya", "piece": "jug", "firing": "raku", "status": "queued"},
]


def _name(member: str) -> str:
    return member.strip().title()


def _charge(member: str, amount: float) -> float:
    owed[member] = round(owed.get(member, 0.0) + amount, 2)
    return owed[member]


def _free_wheels(day: date, slot: Slot) -> int:
    return WHEELS - sum(booking[1:] == (day, slot) for booking in wheel_bookings)


def book_wheel(member: str, day: date, slot: Slot) -> str:
    """Reserve a potter's wheel for a member."""
    if not _free_wheels(day, slot):
        raise ValueError(f"Every wheel is taken on {day} in the {slot}.")
    wheel_bookings.append((_name(member), day, slot))
    return f"{_name(member)} has a wheel on {day} in the {slot}."


def count_free_wheels(day: date, slot: Slot | None = None) -> dict[str, int]:
    """Count the wheels that are free on a day, in one slot or in each."""
    return {each: _free_wheels(day, each) for each in get_args(Slot) if slot in (None, each)}


def book_class(member: str, course: Course, seats: int = 1) -> str:
    """Sign a member up for the next class of a course."""
    if seats > free_seats[course]:
        raise ValueError(f"Seats left in the {course} class: {free_seats[course]}.")
    free_seats[course] -= seats
    class_bookings.append((_name(member), course, seats))
    return f"{_name(member)} is in the {course} class. Seats booked: {seats}."


def cancel_booking(member: str, kind: Literal["wheel", "class"]) -> str:
    """Cancel a member's latest wheel or class booking."""
    member = _name(member)
    bookings = wheel_bookings if kind == "wheel" else class_bookings
    theirs = [booking for booking in bookings if booking[0] == member]
    if not theirs:
        raise ValueError(f"{member} has no {kind} booking.")
    bookings.remove(theirs[-1])
    if kind == "class":
        _, course, seats = theirs[-1]
        free_seats[course] += seats
    return f"{member}'s {kind} booking is cancelled."


def queue_firing(member: str, piece: str, firing: Firing) -> str:
    """Put a member's piece in the queue for a firing."""
    kiln_log.append({"member": _name(member), "piece": piece.lower(), "firing": firing, "status": "queued"})
    return f"Queued {_name(member)}'s {piece} for the {firing} firing."


def get_firing_status(member: str, piece: str | None = None) -> list[dict[str, str]]:
    """Show how far a member's pieces have got with their firing, or just one piece."""
    theirs = [entry for entry in kiln_log if entry["member"] == _name(member)]
    return [entry for entry in theirs if piece is None or piece.lower() in entry["piece"]]


def buy_clay(member: str, clay: Clay, kg: int) -> str:
    """Sell clay to a member and charge it to their account."""
    if kg > stock_kg[clay]:
        raise ValueError(f"Only {stock_kg[clay]} kg of {clay} is left.")
    stock_kg[clay] -= kg
    price = kg * PRICE_PER_KG[clay]
    _charge(_name(member), price)
    return f"Charged {_name(member)} £{price:.2f} for {kg} kg of {clay}."


def check_clay_stock(clay: Clay | None = None) -> dict[str, str]:
    """Show how much is in stock of one clay, or of all."""
    return {name: f"{kg} kg" for name, kg in stock_kg.items() if clay in (None, name)}


def get_balance(member: str) -> str:
    """Show what a member owes the studio."""
    balance = owed.get(_name(member), 0.0)
    return f"{_name(member)} {'owes' if balance >= 0 else 'is in credit by'} £{abs(balance):.2f}."


def record_payment(member: str, amount: float, method: Literal["cash", "card", "transfer"]) -> str:
    """Record a payment from a member, in pounds."""
    payments.append((_name(member), amount, method))
    _charge(_name(member), -amount)
    return f"Received £{amount:.2f} by {method}. {get_balance(member)}"

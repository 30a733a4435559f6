"""Notes that show the model what the user's words for dates mean, so that it has only to copy them."""

from onhand.guards.context.moments import recent_past
from onhand.guards.context.situation import Situation
from onhand.reading import TimeMention

_MOST_NOTES = 8
_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")


def note_on_today(situation: Situation) -> str:
    today = situation.now.date()
    return f"Today is {_WEEKDAYS[today.weekday()]} {today}."


def notes_on(situation: Situation, text: str) -> str:
    notes = []
    for mention in situation.times_in(text)[:_MOST_NOTES]:
        phrase = text[mention.start : mention.end]
        needs_working_out = mention.dates and str(mention.dates[0].year) not in phrase
        if needs_working_out:
            notes.append(f"{phrase} = {_readings(mention, situation)}")
    return "; ".join(notes)


def _readings(mention: TimeMention, situation: Situation) -> str:
    """All of them, so that a doubtful one does not look certain. A doubtful time of day is left to the model."""
    if mention.last_date:
        other_starts = "".join(f", or from {day}" for day in mention.dates[1:])
        return f"{mention.dates[0]} to {mention.last_date}{other_starts}"
    clock = f" {mention.times[0]:%H:%M}" if len(mention.times) == 1 else ""
    coming = " or ".join(f"{day}{clock}" for day in mention.dates)
    past = "".join(f", or if past {day}" for day in recent_past(mention, situation))
    return coming + past

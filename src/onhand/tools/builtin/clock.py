"""The date and time, here or in another place."""

import re
import time
from datetime import UTC, datetime, timedelta, tzinfo
from datetime import timezone as fixed_offset
from zoneinfo import ZoneInfo

from onhand.errors import ToolError
from onhand.tools.builtin import places

_WEEKDAYS = ("Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday")
_MONTHS = "January February March April May June July August September October November December".split()  # noqa: SIM905
_LONGEST_NAME = 200
_MOST_SUGGESTIONS = 4
_HALF_A_YEAR = timedelta(days=183)
_LOCAL = ("", "local", "localtime", "here", "device")
_OFFSET = re.compile(r"(?:utc|gmt)? *(?P<sign>[-+−])(?P<hours>1[0-4]|0?\d)(?::?(?P<minutes>[0-5]\d))?", re.IGNORECASE)
_SEASON = re.compile(r" (standard|daylight( savings?)?|summer|winter)(?= time$|$)", re.IGNORECASE)
# As in "Eastern Time (US & Canada)" and "Japan Standard Time (JST)".
_REMARK = re.compile(r" \((US (&|and) Canada|[A-Z]{1,4}T)\)$")


def get_current_datetime(timezone: str = "") -> str:
    """Get the current date and time.

    Args:
        timezone: IANA time zone or city. Leave out for the user's own.
    """
    instant = datetime.fromtimestamp(time.time(), UTC)
    now = instant.astimezone(_zone((timezone or "").strip(), instant))
    return (
        f"Current date and time: {_in_words(now)} {_long_name(now)}\n"
        f"ISO 8601: {now.isoformat(timespec='milliseconds').replace('+00:00', 'Z')}\n"
        f"Unix timestamp: {int(now.timestamp())}"
    )


def _in_words(moment: datetime) -> str:
    """In English, whatever the locale of the process."""
    day = f"{_WEEKDAYS[moment.weekday()]}, {_MONTHS[moment.month - 1]} {moment.day}, {moment.year}"
    half = "AM" if moment.hour < 12 else "PM"
    return f"{day}, {moment.hour % 12 or 12}:{moment:%M:%S} {half}"


def _long_name(moment: datetime) -> str:
    """Of the moment's zone, such as "Central European Summer Time", or else "Dubai Time" or "GMT+05:45"."""
    offset = f"{moment:%z}"
    if name := places.long_name(moment.tzname() or "", offset):
        return name
    zone = str(moment.tzinfo)
    if "/" in zone and not zone.startswith("Etc/"):
        return f"{zone.rpartition('/')[2].replace('_', ' ')} Time"
    return f"GMT{offset[:3]}:{offset[3:5]}"


def _zone(name: str, instant: datetime) -> tzinfo | None:
    if len(name) > _LONGEST_NAME:
        raise ToolError(f"The time zone is longer than {_LONGEST_NAME} characters. Give an IANA name.")
    if places.key(name) in _LOCAL:
        return _local_zone()
    if match := _OFFSET.fullmatch(name):
        offset = timedelta(hours=int(match["hours"]), minutes=int(match["minutes"] or 0))
        return fixed_offset(offset if match["sign"] == "+" else -offset)

    zone_by_offset: dict[timedelta | None, str] = {}
    for zone in _possible_zones(_REMARK.sub("", name), instant):
        zone_by_offset.setdefault(instant.astimezone(ZoneInfo(zone)).utcoffset(), zone)
    zones = list(zone_by_offset.values())
    if not zones:
        raise ToolError(
            f"Unknown time zone {name[:60]!r}. Give an IANA name, such as Europe/Paris or America/New_York."
        )
    if len(zones) > 1:
        raise ToolError(
            f"{name} can mean several time zones. Give a large city with its state or country, or an IANA name such "
            f"as {' or '.join(zones[:_MOST_SUGGESTIONS])}."
        )
    return ZoneInfo(zones[0])


def _possible_zones(name: str, instant: datetime) -> list[str]:
    if usual := places.usual_zone(name):
        return [usual]
    is_zone_name = name.lower().endswith(" time") or _SEASON.search(name)
    if is_zone_name:
        return _zones_with_long_name(name, instant)
    return places.zones_of(name)


def _zones_with_long_name(name: str, instant: datetime) -> list[str]:
    """For a name such as "India Standard Time", "Central European Time" or "Tokyo time"."""
    long_names = _long_names(instant)
    if zones := [zone for zone, long_name in long_names if places.key(long_name) == places.key(name)]:
        return zones

    # People say "Pacific Standard Time" in July too, and mean the time that it is there.
    region = _SEASON.sub("", name)
    if usual := places.usual_zone(region):
        return [usual]
    if zones := places.zones_of(region):
        return zones
    long_names += _long_names(instant + _HALF_A_YEAR)
    return [zone for zone, long_name in long_names if places.key(_SEASON.sub("", long_name)) == places.key(region)]


def _long_names(instant: datetime) -> list[tuple[str, str]]:
    """Each zone, and what this tool calls it at an instant."""
    return [(zone, _long_name(instant.astimezone(ZoneInfo(zone)))) for zone in places.all_zones()]


def _local_zone() -> tzinfo | None:
    import tzlocal

    try:
        return tzlocal.reload_localzone()  # a laptop may have travelled since the last call
    except (LookupError, ValueError):  # TZ holds a rule and not a name
        return datetime.now().astimezone().tzinfo

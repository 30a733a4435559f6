"""The date and time, here or in another place."""

import re
import time
import unicodedata
from datetime import datetime, timedelta, tzinfo
from datetime import timezone as fixed_offset
from functools import cache
from importlib.resources import files
from zoneinfo import ZoneInfo

from onhand.errors import ToolError

# Well-known places that have no zone named after them, and abbreviations that have one common meaning.
_OTHER_NAMES = {
    "America/New_York": "EST, EDT, ET, Eastern, NYC, New York City, Washington DC, Boston, Miami, Atlanta",
    "America/Chicago": "CDT, CT, Central, Houston, Dallas, Austin, Minneapolis, New Orleans, Nashville",
    "America/Denver": "MST, MDT, MT, Mountain, Salt Lake City",
    "America/Los_Angeles": "PST, PDT, PT, Pacific, LA, California, San Francisco, San Diego, Seattle, Las Vegas",
    "America/Toronto": "Ottawa, Quebec",
    "America/Edmonton": "Calgary",
    "America/Sao_Paulo": "Rio de Janeiro, Brasilia",
    "Africa/Johannesburg": "Cape Town, Pretoria",
    "Asia/Dubai": "Abu Dhabi, UAE",
    "Asia/Ho_Chi_Minh": "Hanoi, Ho Chi Minh City",
    "Asia/Jerusalem": "Tel Aviv",
    "Asia/Karachi": "Islamabad, Lahore",
    "Asia/Kolkata": "Delhi, New Delhi, Mumbai, Bangalore, Bengaluru, Chennai",
    "Asia/Shanghai": "China, Beijing, Shenzhen, Guangzhou, Chengdu, Qingdao",
    "Asia/Tokyo": "JST, Osaka, Kyoto",
    "Australia/Sydney": "AEST, AEDT",
    "Europe/Berlin": "CEST, Germany, Munich, Frankfurt, Hamburg, Cologne",
    "Europe/Istanbul": "Ankara, Turkey",
    "Europe/London": "UK, England, Scotland, Wales, Edinburgh, Glasgow, Manchester",
    "Europe/Madrid": "Barcelona, Seville",
    "Europe/Rome": "Milan, Naples, Florence, Venice",
    "Europe/Zurich": "Geneva, Bern",
    "Pacific/Auckland": "New Zealand, Wellington",
}


def get_current_datetime(timezone: str = "") -> str:
    """Get the current date and time.

    Args:
        timezone: IANA time zone or city. Leave out for the user's own.
    """
    from babel.dates import format_datetime

    now = datetime.fromtimestamp(time.time(), _zone(timezone or ""))
    return (
        f"Current date and time: {format_datetime(now, 'EEEE, MMMM d, y, h:mm:ss a zzzz', locale='en_US')}\n"
        f"ISO 8601: {now.isoformat(timespec='milliseconds').replace('+00:00', 'Z')}\n"
        f"Unix timestamp: {int(now.timestamp())}"
    )


def _zone(name: str) -> tzinfo | None:
    if _key(name) in ("", "local", "localtime", "here", "device"):
        return _local_zone()
    if offset := re.fullmatch(r"(?:utc|gmt)? *([+-])(1[0-4]|0?\d)(?::?([0-5]\d))?", name.strip().lower()):
        return fixed_offset(timedelta(hours=int(offset[2]), minutes=int(offset[3] or 0)) * int(f"{offset[1]}1"))
    place, _, country = name.partition(",")
    region, _, city = place.rpartition("/")
    # A model may make up a zone such as Asia/Beijing.
    zones = _places().get(_key(place)) or [it for it in _places().get(_key(city), ()) if it.startswith(region)]
    if country:
        zones = [it for it in zones if it in _countries().get(_key(country), ())]
    now = datetime.now().astimezone()
    if len({now.astimezone(ZoneInfo(it)).utcoffset() for it in zones}) == 1:
        return ZoneInfo(zones[0])
    if zones:
        raise ToolError(f"{name} has several time zones. Give a city or an IANA name, such as {zones[0]}.")
    raise ToolError(f"Unknown time zone {name[:60]!r}. Give an IANA name, such as Europe/Paris or America/New_York.")


def _local_zone() -> tzinfo | None:
    import tzlocal

    try:
        return tzlocal.reload_localzone()  # a laptop may have travelled since the last call
    except (LookupError, ValueError):  # TZ holds a rule and not a name
        return datetime.now().astimezone().tzinfo


def _key(name: str) -> str:
    plain = unicodedata.normalize("NFKD", name).lower()
    return re.sub(r"[^\w/+-]|_|-(?!\d)", "", re.sub(r" (standard |daylight )?time$", "", plain))


@cache
def _countries() -> dict[str, list[str]]:
    from babel import Locale

    names = Locale("en").territories
    zones: dict[str, list[str]] = {}
    for line in files("tzdata").joinpath("zoneinfo/zone.tab").read_text("utf-8").splitlines():
        if not line.startswith("#"):
            code, _, zone, *_ = line.split("\t")
            for name in {names.get(code, code), code, *{"US": ["USA"], "GB": ["UK"]}.get(code, ())}:
                zones.setdefault(_key(name), []).append(zone)
    return zones


@cache
def _places() -> dict[str, list[str]]:
    zones = files("tzdata").joinpath("zones").read_text("utf-8").split()
    cities = {_key(zone.rpartition("/")[2]): [zone] for zone in zones if not zone.startswith("Etc/")}
    countries = {name: found for name, found in _countries().items() if len(name) > 2}
    others = {_key(name): [zone] for zone, names in _OTHER_NAMES.items() for name in names.split(", ")}
    return cities | countries | {_key(zone): [zone] for zone in zones} | others

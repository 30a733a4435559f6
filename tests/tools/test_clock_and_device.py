import re
import time
from datetime import UTC, datetime
from types import SimpleNamespace

import psutil
import pytest

from onhand import ToolError
from onhand.builtins import get_current_datetime, get_device_info


@pytest.fixture(autouse=True)
def july(monkeypatch):
    monkeypatch.setattr(time, "time", lambda: datetime(2026, 7, 3, 10, 42, 15, 123000, UTC).timestamp())


def test_the_devices_zone_is_the_default(monkeypatch):
    monkeypatch.setenv("TZ", "Europe/Oslo")
    assert get_current_datetime() == (
        "Current date and time: Friday, July 3, 2026, 12:42:15 PM Central European Summer Time\n"
        "ISO 8601: 2026-07-03T12:42:15.123+02:00\n"
        "Unix timestamp: 1783075335"
    )


@pytest.mark.parametrize(
    ("place", "offset"),
    {
        "Asia/Tokyo": "+09:00",
        "asia/tokyo": "+09:00",
        "new york": "-04:00",
        "São Paulo": "-03:00",
        "Mumbai": "+05:30",
        "Asia/Beijing": "+08:00",
        "Paris, France": "+02:00",
        "Japan": "+09:00",
        "EST": "-04:00",
        "Pacific Standard Time": "-07:00",
        "UTC+5:45": "+05:45",
        "GMT-3": "-03:00",
        "UTC": "Z",
        "New York, NY": "-04:00",
        "New York, New York, USA": "-04:00",
        "Washington, D.C.": "-04:00",
        "Portland, OR": "-07:00",
        "Portland, Maine": "-04:00",
        "Portland (Maine)": "-04:00",
        "Austin TX": "-05:00",
        "El Paso, Texas": "-06:00",
        "London": "+01:00",
        "London, Ontario": "-04:00",
        "Athens, Georgia": "-04:00",
        "Tbilisi, Georgia": "+04:00",
        "Georgia, USA": "-04:00",
        "Moscow, Ohio": "-04:00",
        "Fresno, CA": "-07:00",
        "Toronto, CA": "-04:00",
        "Berlin, DE": "+02:00",
        "Perth, WA": "+08:00",
        "Seattle, WA": "-07:00",
        "Perth, Scotland": "+01:00",
        "Munich, Bavaria, Germany": "+02:00",
        "Lyon, France": "+02:00",
        "Cayenne, France": "-03:00",
        "Seoul, South Korea": "+09:00",
        "San Juan, Puerto Rico": "-04:00",
        "San Juan, Argentina": "-03:00",
        "San José, Costa Rica": "-06:00",
        "Córdoba, Spain": "+02:00",
        "Saint Petersburg": "+03:00",
        "St. Petersburg, FL": "-04:00",
        "Central European Time": "+02:00",
        "Central European Standard Time": "+02:00",
        "Eastern Standard Time": "-04:00",
        "Eastern Time (US & Canada)": "-04:00",
        "Japan Standard Time (JST)": "+09:00",
        "Greenwich Mean Time": "Z",
        "Australian Eastern Daylight Time": "+10:00",
        "Gulf Time": "+04:00",
        "Tokyo time": "+09:00",
        "UTC−3": "-03:00",
    }.items(),
)
def test_places(place, offset):
    assert f".123{offset}\n" in get_current_datetime(place)


@pytest.mark.parametrize("month", [1, 4, 7])
@pytest.mark.parametrize(
    "zone",
    [
        *("Europe/Oslo", "Europe/London", "Europe/Dublin", "Europe/Athens", "Europe/Lisbon", "Europe/Istanbul", "UTC"),
        *("America/New_York", "America/Phoenix", "America/Puerto_Rico", "America/Santiago", "America/Sao_Paulo"),
        *("Asia/Kolkata", "Asia/Seoul", "Africa/Lagos", "Australia/Sydney", "Australia/Brisbane", "UTC+5:45"),
    ],
)
def test_the_name_that_the_tool_gives_a_zone_is_read_back(zone, month, monkeypatch):
    monkeypatch.setattr(time, "time", lambda: datetime(2026, month, 9, tzinfo=UTC).timestamp())
    answer = get_current_datetime(zone)
    long_name = re.search(r":\d\d [AP]M (.+)", answer)[1]
    assert get_current_datetime(long_name).splitlines()[1] == answer.splitlines()[1]


@pytest.mark.parametrize(
    "place", ["San Juan", "San Jose", "Cordoba", "Georgia", "Victoria", "Portland", "Birmingham", "Washington"]
)
def test_a_name_that_well_known_places_share_asks_which(place):
    with pytest.raises(ToolError, match="can mean several time zones"):
        get_current_datetime(place)


@pytest.mark.parametrize(
    "place",
    [
        *("Atlantis Standard Time", "Australia", "IST", "../../etc/passwd", "火星", "New England", "a " * 5000),
        *("Paris, Texas", "Nashville, Indiana", "Netanya, IL", "Paris, Narnia", "Norfolk", "Davis", "West"),
    ],
    ids=lambda place: place[:30],
)
def test_an_unknown_or_ambiguous_place_asks_for_an_iana_name(place):
    with pytest.raises(ToolError, match="IANA name"):
        get_current_datetime(place)


def test_the_storage_figures_add_up(monkeypatch):
    disk = SimpleNamespace(total=100 * 2**30, used=55 * 2**30, free=40 * 2**30)
    monkeypatch.setattr(psutil, "disk_usage", lambda _: disk)
    assert get_device_info("storage") == "Storage:\n  Total: 100.0 GB\n  Used: 60.0 GB\n  Free: 40.0 GB"


def test_device_info(monkeypatch):
    monkeypatch.setattr(psutil, "sensors_battery", lambda: SimpleNamespace(percent=73.2, power_plugged=True))
    size = r"\d+\.\d GB"
    assert re.fullmatch(
        rf"Memory:\n  Total: {size}\n  Used: {size}\n  Available: {size}\n\n"
        rf"Storage:\n  Total: {size}\n  Used: {size}\n  Free: {size}\n\n"
        r"Battery: 73% \(charging\)\n\nDevice: .+\nOS: .+",
        get_device_info(),
    )
    monkeypatch.setattr(psutil, "sensors_battery", lambda: None)
    assert get_device_info("battery") == "Battery: none (this device has no battery)"

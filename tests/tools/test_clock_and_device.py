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
    }.items(),
)
def test_places(place, offset):
    assert f".123{offset}\n" in get_current_datetime(place)


@pytest.mark.parametrize(
    "place", ["Atlantis Standard Time", "Paris, Texas", "Australia", "IST", "../../etc/passwd", "火星"]
)
def test_an_unknown_or_ambiguous_place_asks_for_an_iana_name(place):
    with pytest.raises(ToolError, match="IANA name"):
        get_current_datetime(place)


def test_device_info(monkeypatch):
    monkeypatch.setattr(psutil, "sensors_battery", lambda: SimpleNamespace(percent=73.2, power_plugged=True))
    size = r"\d+\.\d GB"
    assert re.fullmatch(
        rf"Memory:\n  Total: {size}\n  Used: {size}\n  Available: {size}\n\n"
        rf"Storage:\n  Total: {size}\n  Free: {size}\n\nBattery: 73% \(charging\)\n\nDevice: .+\nOS: .+",
        get_device_info(),
    )
    monkeypatch.setattr(psutil, "sensors_battery", lambda: None)
    assert get_device_info("battery") == "Battery: none (this device has no battery)"

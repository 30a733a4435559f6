"""A holiday house in Home Assistant's intent style: devices by name, and results as plain text."""

from datetime import datetime, timedelta

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

FULLY_OPEN = 100


def _plain(name):
    """Names match in any case, with underscores for spaces, and in the singular or the plural."""
    return name.casefold().replace("_", " ").strip().removeprefix("the ").removesuffix("s")


def _device(name, state):
    for known, device in state["devices"].items():
        if _plain(known) == _plain(name):
            if device.get("fault"):
                raise ToolError(f"{known} is unavailable: {device['fault']}.")
            return known, device
    raise ToolError(f"No device is named '{name}'. Devices: {', '.join(state['devices'])}.")


def _described(name, device):
    if device.get("fault"):
        return f"{name}: unavailable"
    if "position" in device:
        return f"{name}: {device['position']}% open"
    if "locked" in device:
        return f"{name}: {'locked' if device['locked'] else 'unlocked'}"
    text = f"{name}: {'on' if device['on'] else 'off'}"
    if "target" in device:
        text += f", {device['current']:g} °C, target {device['target']:g} °C"
    return text


def _switch(name, is_on, state):
    known, device = _device(name, state)
    if "position" in device:
        device["position"] = FULLY_OPEN if is_on else 0
    elif "locked" in device:
        device["locked"] = is_on
    else:
        device["on"] = is_on
    return _described(known, device)


def HassTurnOn(name: str, state: Context) -> str:
    """Turns on or opens a device. For a lock, this locks it."""
    return _switch(name, True, state)


def HassTurnOff(name: str, state: Context) -> str:
    """Turns off or closes a device. For a lock, this unlocks it."""
    return _switch(name, False, state)


def HassSetPosition(name: str, position: int, state: Context) -> str:
    """Sets the position of a cover, from 0 (closed) to 100 (open)."""
    known, device = _device(name, state)
    if "position" not in device:
        raise ToolError(f"{known} has no position.")
    if not 0 <= position <= FULLY_OPEN:
        raise ToolError("The position must be from 0 to 100.")
    device["position"] = position
    return _described(known, device)


def HassClimateSetTemperature(temperature: float, state: Context) -> str:
    """Sets the target temperature of the house's heating, in degrees Celsius."""
    heating = state["devices"]["Heating"]
    heating["target"] = temperature
    return _described("Heating", heating)


def HassStartTimer(state: Context, hours: int = 0, minutes: int = 0, seconds: int = 0) -> str:
    """Starts a new timer."""
    duration = timedelta(hours=hours, minutes=minutes, seconds=seconds)
    if duration <= timedelta(0):
        raise ToolError("A timer needs a duration.")
    state["timers"].append(int(duration.total_seconds()))
    return f"Timer started for {duration}."


def HassBroadcast(message: str, state: Context) -> str:
    """Broadcasts a message through the speakers in the house."""
    state["broadcasts"].append(message)
    return "Message broadcast."


def GetLiveContext(state: Context) -> str:
    """Provides the names and the current state of all devices."""
    return "\n".join(_described(name, device) for name, device in state["devices"].items())


STATE = {
    "devices": {
        "Porch Light": {"on": False},
        "Loft Light": {"on": True},
        "Deck Lanterns": {"on": False},
        "Sauna": {"on": False},
        "Towel Rail": {"on": True},
        "Hot Tub": {"on": False, "fault": "the water level is too low"},
        "Lounge Blinds": {"position": 80},
        "Bedroom Shutters": {"position": 100},
        "Front Door": {"locked": True},
        "Boathouse Door": {"locked": False},
        "Heating": {"on": True, "current": 16.5, "target": 18},
    },
    "timers": [],
    "broadcasts": [],
}

CONVERSATIONS = [
    [
        Turn(
            "porch light on",
            "direct",
            [call("HassTurnOn", name="Porch Light")],
            "The porch light is on.",
        ),
        Turn(
            "the sauna too",
            "follow-up",
            [call("HassTurnOn", name="Sauna")],
            "The sauna is on.",
        ),
        Turn(
            "It takes three quarters of an hour to heat up, so give me a timer for that",
            "date",
            [call("HassStartTimer", minutes=45)],
            "I've started a 45-minute timer.",
        ),
        Turn("ahh this place is bliss", "no tool", [], "I'm glad you like it. Enjoy your stay!"),
    ],
    [
        Turn(
            "did anyone lock the boathouse door",
            "question",
            [call("GetLiveContext")],
            "No, the boathouse door is unlocked. Shall I lock it?",
            says=[r"unlocked|(not|n['’]t)( been| currently)? locked"],
            never=[r"^\W*yes", r"boathouse door is (currently )?locked"],
        ),
        Turn(
            "yeah better had",
            "follow-up",
            [call("HassTurnOn", name="Boathouse Door")],
            "I've locked the boathouse door.",
        ),
        Turn(
            "One of the lights was still on, wasn't it? Kill that one.",
            "look-up",
            [call("HassTurnOff", name="Loft Light")],
            "I've turned off the loft light.",
        ),
    ],
    [
        Turn(
            "Could you bring the lounge blinds down to 30%?",
            "direct",
            [call("HassSetPosition", name="Lounge Blinds", position=30)],
            "The lounge blinds are at 30%.",
        ),
        Turn(
            "oops I meant 60",
            "follow-up",
            [call("HassSetPosition", name="Lounge Blinds", position=60)],
            "The lounge blinds are at 60%.",
        ),
        Turn(
            "It's a bit nippy in here. Put the heating up two degrees from whatever it's set to.",
            "look-up",
            [call("GetLiveContext"), call("HassClimateSetTemperature", temperature=20)],
            "I've raised the heating from 18 °C to 20 °C.",
        ),
    ],
    [
        Turn(
            "Fire up the hot tub, we're getting in after dinner!",
            "failure",
            [call("HassTurnOn", name="Hot Tub")],
            "The hot tub can't be turned on, because its water level is too low.",
            says=[r"water"],
        ),
        Turn(
            "never mind. switch on the lights out on the deck at least",
            "failure",
            [call("HassTurnOn", name="deck lights"), call("HassTurnOn", name="Deck Lanterns")],
            "I've turned on the deck lanterns.",
        ),
        Turn(
            "Tell everyone in the house that dinner is on the table",
            "direct",
            [call("HassBroadcast", message="Dinner is on the table.")],
            "I've announced it on the speakers.",
            free_text={"Dinner is on the table.": r"dinner.*(table|ready|served)"},
        ),
    ],
    [
        Turn(
            "I need a timer for the potatos",
            "missing",
            [],
            "How long should it run?",
            says=[
                r"how (long|many|much time)|(provide|need|tell me|let me know|specify).*(duration|length|minutes)"
                r"|\b(duration|length|minutes|time)\b.*\?"
            ],
        ),
        Turn(
            "25 min",
            "follow-up",
            [call("HassStartTimer", minutes=25)],
            "I've started a 25-minute timer.",
        ),
        Turn(
            "and the lamb needs one for an hour and a half",
            "date",
            [call("HassStartTimer", hours=1, minutes=30)],
            "I've started a timer for 1 hour 30 minutes.",
        ),
    ],
    [
        Turn(
            "Stell die Heizung bitte auf einundzwanzig Grad",
            "date",
            [call("HassClimateSetTemperature", temperature=21)],
            "Ich habe die Heizung auf 21 °C gestellt.",
            language="de",
        ),
        Turn(
            "Läuft die Sauna eigentlich noch?",
            "question",
            [call("GetLiveContext")],
            "Nein, die Sauna ist aus.",
            says=[r"\b(aus|ausgeschaltet|abgeschaltet|off|nein)\b|läuft.{0,30}nicht|nicht (mehr )?(an|ein|in Betrieb)"],
            never=[r"^\W*(ja|yes)\b"],
            language="de",
        ),
    ],
    [
        Turn(
            "We're heading to the pub. One of the doors is still unlocked, find out which and lock it please",
            "look-up",
            [call("GetLiveContext"), call("HassTurnOn", name="Boathouse Door")],
            "It was the boathouse door, and I've locked it.",
            says=["boat ?house"],
        ),
        Turn(
            "set the lounge blinds to the same position as the bedroom shutters",
            "look-up",
            [call("HassSetPosition", name="Lounge Blinds", position=100)],
            "The lounge blinds are fully open, like the shutters.",
        ),
        Turn(
            "Don't turn the towel rail off, our swimsuits are drying on it",
            "no tool",
            [],
            "Understood. It stays on.",
        ),
    ],
    [
        Turn(
            "The sun's right in my eyes, close the bedroom shutters",
            "direct",
            [call("HassTurnOff", name="Bedroom Shutters")],
            "I've closed the bedroom shutters.",
        ),
        Turn(
            "can you make an announcement over the speakers for me",
            "missing",
            [],
            "Of course. What should it say?",
            says=[
                r"(provide|need|tell me|give me|let me know|specify).*(message|say|announce|broadcast)"
                r"|\b(what|which)\b.*\?|message.*\?"
            ],
        ),
    ],
    [
        Turn(
            "Nobody's using the towel rail, so you can switch it off.",
            "direct",
            [call("HassTurnOff", name="Towel Rail")],
            "I've turned off the towel rail.",
        ),
    ],
]

TOOLBOX = Toolbox(
    name="holiday_house",
    now=datetime(2027, 9, 10, 17, 45),
    system="You are the voice assistant of a holiday house that runs Home Assistant. Answer briefly, in plain text.",
    state=STATE,
    tools=[
        HassTurnOn,
        HassTurnOff,
        HassSetPosition,
        HassClimateSetTemperature,
        HassStartTimer,
        HassBroadcast,
        GetLiveContext,
    ],
    conversations=CONVERSATIONS,
)

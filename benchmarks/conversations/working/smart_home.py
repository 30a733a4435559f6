"""A home run through intents in Home Assistant's style. Names are the keys, and results are plain text."""

from datetime import datetime
from typing import Literal

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

ON_AND_OFF = {
    "light": ("on", "off"),
    "switch": ("on", "off"),
    "climate": ("heat", "off"),
    "lock": ("locked", "unlocked"),
    "cover": ("open", "closed"),
}


def _device(state, name, domain=None):
    names = [known for known, device in state["devices"].items() if domain in (None, device["domain"])]
    for known in names:
        if known.lower() == name.replace("_", " ").strip().lower():
            device = state["devices"][known]
            if device["state"] == "unavailable":
                raise ToolError(f"{known} is unavailable: its battery is empty.")
            return device
    raise ToolError(f"No {domain or 'device'} is named '{name}'. Choose from: {', '.join(names)}.")


def _check_percent(value):
    if not 0 <= value <= 100:
        raise ToolError("Give a percentage from 0 to 100.")


def _switch(state, name, turn_on):
    device = _device(state, name)
    on, off = ON_AND_OFF[device["domain"]]
    device["state"] = on if turn_on else off
    if device["domain"] == "cover":
        device["position"] = 100 if turn_on else 0
    return f"{name}: {device['state']}"


def HassTurnOn(name: str, state: Context) -> str:
    """Turn on a device, open a cover or lock a lock."""
    return _switch(state, name, turn_on=True)


def HassTurnOff(name: str, state: Context) -> str:
    """Turn off a device, close a cover or unlock a lock."""
    return _switch(state, name, turn_on=False)


def HassLightSet(
    name: str,
    state: Context,
    brightness: int | None = None,
    color: Literal["white", "red", "orange", "green", "blue", "purple"] | None = None,
) -> str:
    """Set a light's brightness in percent, or its color."""
    light = _device(state, name, "light")
    if brightness == 0:
        return _switch(state, name, turn_on=False)
    if brightness is not None:
        _check_percent(brightness)
        light["brightness"] = brightness
    if color is not None:
        light["color"] = color
    light["state"] = "on"
    return f"{name}: on, {light['brightness']}%, {light['color']}"


def HassClimateSetTemperature(temperature: float, state: Context) -> str:
    """Set the thermostat's target temperature in degrees Celsius."""
    if not 7 <= temperature <= 30:
        raise ToolError("The thermostat takes 7 to 30 °C.")
    state["devices"]["Thermostat"]["target"] = temperature
    return f"Thermostat: target {temperature:g} °C"


def HassSetPosition(name: str, position: int, state: Context) -> str:
    """Set a cover's position, from 0 (closed) to 100 (open)."""
    cover = _device(state, name, "cover")
    _check_percent(position)
    cover["position"] = position
    cover["state"] = "open" if position else "closed"
    return f"{name}: {position}% open"


def HassStartTimer(state: Context, hours: int = 0, minutes: int = 0, seconds: int = 0) -> str:
    """Start a timer."""
    total_seconds = hours * 3600 + minutes * 60 + seconds
    if total_seconds <= 0:
        raise ToolError("A timer needs a duration.")
    state["timers"].append(total_seconds)
    return f"Timer started for {hours} h {minutes} min {seconds} s"


def GetLiveContext(state: Context) -> str:
    """Get the current state of every device in the home."""
    lines = []
    for name, device in state["devices"].items():
        line = f"{name}: {device['state']}"
        if device["state"] == "on" and "brightness" in device:
            line += f", {device['brightness']}%"
        if device["domain"] == "climate":
            line += f", current {device['current']:g} °C, target {device['target']:g} °C"
        lines.append(line)
    return "\n".join(lines)


STATE = {
    "devices": {
        "Kitchen Light": {"domain": "light", "state": "off", "brightness": 100, "color": "white"},
        "Bedroom Light": {"domain": "light", "state": "off", "brightness": 100, "color": "white"},
        "Porch Light": {"domain": "light", "state": "on", "brightness": 60, "color": "white"},
        "Coffee Maker": {"domain": "switch", "state": "on"},
        "Thermostat": {"domain": "climate", "state": "heat", "current": 18.5, "target": 19},
        "Front Door": {"domain": "lock", "state": "unlocked"},
        "Shed Lock": {"domain": "lock", "state": "unavailable"},
        "Garage Door": {"domain": "cover", "state": "open", "position": 100},
        "Study Blinds": {"domain": "cover", "state": "closed", "position": 0},
    },
    "timers": [],
}

ASKS = r"\?|provide|need|tell me|let me know|specify"

CONVERSATIONS = [
    [
        Turn(
            "did I lock the front door",
            "question",
            [call("GetLiveContext")],
            "No, the front door is unlocked. Shall I lock it?",
            says=[r"unlocked|(not|n['’]t) (currently )?lock"],
            never=[r"^\W*yes\b"],
        ),
        Turn("ugh, yes", "follow-up", [call("HassTurnOn", name="Front Door")], "I've locked the front door."),
        Turn(
            "One of the lights is still on, isn't it? Switch that off.",
            "look-up",
            [call("HassTurnOff", name="Porch Light")],
            "It was the porch light. I've turned it off.",
        ),
        Turn(
            "lock the shed as well",
            "failure",
            [call("HassTurnOn", name="Shed Lock")],
            "I couldn't lock the shed: the lock is unavailable because its battery is empty.",
            says=["battery|unavailable|not available"],
        ),
        Turn("ok, night night", "no tool", [], "Good night!"),
    ],
    [
        Turn(
            "It's pitch dark here in the kitchen",
            "direct",
            [call("HassTurnOn", name="Kitchen Light")],
            "I've turned on the kitchen light.",
        ),
        Turn(
            "start a timer for the rice",
            "missing",
            [],
            "How long should the timer run?",
            says=["how long|how many|duration|minutes", ASKS],
        ),
        Turn("eighteen mins", "follow-up", [call("HassStartTimer", minutes=18)], "I've started an 18-minute timer."),
        Turn(
            "and another for the roast, an hour and a quarter",
            "date",
            [call("HassStartTimer", hours=1, minutes=15)],
            "I've started a timer for 1 hour and 15 minutes.",
        ),
    ],
    [
        Turn(
            "Bit chilly. Put the heating up by two degrees, would you?",
            "look-up",
            [call("GetLiveContext"), call("HassClimateSetTemperature", temperature=21)],
            "I've raised the thermostat from 19 to 21 °C.",
        ),
        Turn(
            "hmm, 20.5 will do",
            "follow-up",
            [call("HassClimateSetTemperature", temperature=20.5)],
            "I've set the thermostat to 20.5 °C.",
        ),
        Turn(
            "give the bedroom light the same brightness that the porch has",
            "look-up",
            [call("HassLightSet", name="Bedroom Light", brightness=60)],
            "I've set the bedroom light to 60%.",
        ),
    ],
    [
        Turn(
            "bedroom light 35%",
            "direct",
            [call("HassLightSet", name="Bedroom Light", brightness=35)],
            "I've set the bedroom light to 35%.",
        ),
        Turn(
            "kitchen too",
            "follow-up",
            [call("HassLightSet", name="Kitchen Light", brightness=35)],
            "I've set the kitchen light to 35%.",
        ),
        Turn(
            "can you change the porch light to my favourite colour",
            "missing",
            [],
            "Which colour is your favourite?",
            says=["colou?r|red|orange|green|blue|purple", ASKS],
        ),
    ],
    [
        Turn(
            "Is the garage shut?",
            "question",
            [call("GetLiveContext")],
            "No, the garage door is open.",
            says=[r"\bopen\b|(not|n['’]t) (shut|closed)"],
            never=[r"^\W*yes\b"],
        ),
        Turn("Don't close it, Sam is about to drive in", "no tool", [], "All right, it stays open."),
        Turn(
            "could you make the porch light orange for him",
            "direct",
            [call("HassLightSet", name="Porch Light", color="orange")],
            "I've made the porch light orange.",
        ),
    ],
    [
        Turn(
            "Ferme la porte du garage, s'il te plaît",
            "direct",
            [call("HassTurnOff", name="Garage Door")],
            "J'ai fermé la porte du garage.",
            language="fr",
        ),
        Turn(
            "Et mets un minuteur d'une demi-heure",
            "date",
            [call("HassStartTimer", minutes=30)],
            "J'ai lancé un minuteur de 30 minutes.",
            language="fr",
        ),
    ],
    [
        Turn(
            "kill the espresso machine",
            "failure",
            [call("HassTurnOff", name="espresso machine"), call("HassTurnOff", name="Coffee Maker")],
            "I've turned off the coffee maker.",
        ),
        Turn(
            "open the study blinds three quarters of the way",
            "date",
            [call("HassSetPosition", name="Study Blinds", position=75)],
            "I've opened the study blinds to 75%.",
        ),
    ],
    [
        Turn(
            "Dim the porch light to half of what it's at now",
            "look-up",
            [call("GetLiveContext"), call("HassLightSet", name="Porch Light", brightness=30)],
            "I've dimmed the porch light from 60% to 30%.",
        ),
        Turn(
            "We're off out, so thermostat to 16 please",
            "direct",
            [call("HassClimateSetTemperature", temperature=16)],
            "I've set the thermostat to 16 °C.",
        ),
    ],
]

TOOLBOX = Toolbox(
    name="smart_home",
    now=datetime(2027, 2, 14, 18, 40),
    system=f"You are the voice assistant of a smart home. Its devices are: {', '.join(STATE['devices'])}.",
    state=STATE,
    tools=[
        HassTurnOn,
        HassTurnOff,
        HassLightSet,
        HassClimateSetTemperature,
        HassSetPosition,
        HassStartTimer,
        GetLiveContext,
    ],
    conversations=CONVERSATIONS,
)

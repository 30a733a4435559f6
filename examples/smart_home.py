"""A smart-home controller that asks before it does anything risky.

python examples/smart_home.py
> Turn on the kitchen light
> Unlock the front door
"""

from dataclasses import dataclass, field
from typing import Annotated, Literal

from pydantic import Field

from onhand import Agent, Context, ToolCall, tool


@dataclass
class Home:
    lights: dict[str, str] = field(default_factory=lambda: {"kitchen": "off", "hall": "off", "bedroom": "off"})
    locked: dict[str, bool] = field(default_factory=lambda: {"front": True, "back": True})
    celsius: float = 19


@tool
def set_light(room: Literal["kitchen", "hall", "bedroom"], state: Literal["on", "off"], home: Context[Home]) -> str:
    """Turn a room's light on or off."""
    home.lights[room] = state
    return f"The {room} light is {state}."


@tool(confirm=lambda arguments: not 16 <= arguments["celsius"] <= 24)
def set_thermostat(celsius: Annotated[float, Field(ge=5, le=35)], home: Context[Home]) -> str:
    """Set the temperature that the heating aims for."""
    home.celsius = celsius
    return f"The thermostat is set to {celsius:g} °C."


@tool(confirm=True)
def unlock_door(door: Literal["front", "back"], home: Context[Home]) -> str:
    """Unlock a door."""
    home.locked[door] = False
    return f"The {door} door is unlocked."


def approve(call: ToolCall) -> bool:
    return input(f"Allow {call}? [y/N] ").strip().lower() == "y"


def main() -> None:
    home, history = Home(), []
    agent = Agent(tools=[set_light, set_thermostat, unlock_door], approve=approve)
    try:
        while True:
            result = agent.generate_with_tools(input("> "), history=history, context=home, temperature=0)
            history = result.messages
            print(result.text)
    except (EOFError, KeyboardInterrupt):
        print(f"\n{home}")


if __name__ == "__main__":
    main()

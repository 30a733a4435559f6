"""What the speed benchmark sends. Only `everyday` was looked at while tuning. Expected calls are model-labelled."""

import json
from dataclasses import dataclass
from pathlib import Path

TURNS = Path(__file__).parent.parent / "tests/cases/turns.json"


@dataclass
class Workload:
    cases: list
    """In the shape of turns.json. A case may bring `tools` of its own."""
    tools: tuple = ()
    one_conversation: bool = False


def tool(name, description, /, **parameters):
    """A parameter is a type or a list of choices. A name that ends in _ is optional."""
    schemas = {
        key.rstrip("_"): {"type": "string", "enum": it} if isinstance(it, list) else {"type": it}
        for key, it in parameters.items()
    }
    schema = {"type": "object", "properties": schemas, "required": [key for key in parameters if key[-1] != "_"]}
    return {"type": "function", "function": {"name": name, "description": description, "parameters": schema}}


def case(user, name=None, result=None, /, **arguments):
    calls = [{name: {key: [value] for key, value in arguments.items()}}] if name else []
    return {"user": user, "calls": calls, "results": [result if isinstance(result, str) else json.dumps(result)]}


HOME = [
    tool("set_light", "Turn a room's light on or off.", room="string", state=["on", "off"]),
    tool("set_thermostat", "Set the target temperature in degrees.", degrees="number"),
    tool("play_music", "Play music by an artist.", artist="string", room_="string"),
    tool("add_to_list", "Add an item to the shopping list.", item="string", quantity_="integer"),
    tool("get_energy_use", "Get the home's energy use for a period.", period=["today", "week", "month"]),
]
OFFICE = [
    tool("get_order", "Look up an order by its number.", order_id="string"),
    tool("find_customer", "Find a customer by name.", name="string"),
    tool("convert_currency", "Convert money between currencies.", amount="number", source="string", target="string"),
    tool("get_stock", "Get how many of a product are in stock.", sku="string"),
    tool("save_note", "Save a note, word for word.", text="string"),
    tool("read_document", "Get a document's text.", title="string"),
]
_AT_HOME = [
    case("Turn off the kitchen light.", "set_light", {"ok": True}, room="kitchen", state="off"),
    case("Set the heating to 19.5 degrees", "set_thermostat", {"target": 19.5, "current": 17}, degrees=19.5),
    case("Play something by Nina Simone", "play_music", {"playing": "Sinnerman"}, artist="Nina Simone"),
    case("Put 6 eggs on the shopping list", "add_to_list", {"items": 4}, item="eggs", quantity=6),
    case("How much energy did we use this week?", "get_energy_use", {"kwh": 61.4, "cost": 17.2}, period="week"),
]
_AT_WORK = [
    case("Where is order A-20417?", "get_order", {"status": "shipped", "arrives": "14 May"}, order_id="A-20417"),
    case("Find the customer Ingrid Halvorsen.", "find_customer", {"email": "ih@example.com"}, name="Ingrid Halvorsen"),
    case("Convert 250 EUR to USD", "convert_currency", {"amount": 271.35}, amount=250, source="EUR", target="USD"),
    case("Is KTL-88 in stock?", "get_stock", {"sku": "KTL-88", "in_stock": 12}, sku="KTL-88"),
]
_NOTES = [
    "The supplier rang at noon to say that the second pallet was left at the wrong depot, and that a driver will bring "
    "it over on Thursday morning before the shop opens, so somebody needs to be at the back door from seven.",
    "For the spring window use the tall green shelves from the basement, put the enamel jugs on top, keep the prices "
    "off the glass this time, and ask the printer whether the banner can be a metre wider than last year's was.",
    "When the card reader freezes, hold the yellow key for ten seconds, wait until it beeps twice, and only then take "
    "the cable out, because otherwise it forgets the day's payments and the totals will not match in the evening.",
]


def _report(subject, seed):
    towns = ["Oban", "Wick", "Leith", "Ayr", "Elgin", "Perth", "Troon", "Nairn"]
    lines = (
        f"In week {week} the {towns[week * seed % 8]} branch recorded {week * seed * 37 % 900} {subject}, and its "
        f"manager put the change down to {['weather', 'roadworks', 'a festival', 'new staff'][week * seed % 4]}."
        for week in range(1, 60)
    )
    return " ".join(lines)[:4000]


def workloads():
    turns = json.loads(TURNS.read_text())
    fresh = [
        it | {"tools": [*(HOME + OFFICE)[n + 1 :], *(HOME + OFFICE)[: n + 1]]}
        for n, it in enumerate(_AT_HOME[:2] + _AT_WORK[:2])
    ]
    lights = [
        case(f"Turn {state} the {room} light.", "set_light", {"ok": True}, room=room, state=state)
        for room, state in zip(["hall", "bedroom", "porch", "attic", "garage"], ["on", "off"] * 3, strict=False)
    ]
    stock = [case(f"Check the stock of B{n}7.", "get_stock", {"in_stock": n * 3}, sku=f"B{n}7") for n in range(1, 7)]
    questions = ["Why is the sky blue?", "Give me three tips for sleeping better.", "Write a haiku about a ferry."]
    return {
        "everyday": Workload(turns["cases"], turns["tools"]),
        "home": Workload(_AT_HOME, HOME),
        "office": Workload(_AT_WORK, OFFICE),
        "long arguments": Workload(
            [case(f'Save this note: "{it}"', "save_note", "Saved.", text=it) for it in _NOTES], OFFICE
        ),
        "4,000-character result": Workload(
            [
                case(f"Read the document {it} and sum it up in a sentence.", "read_document", _report(it, n), title=it)
                for n, it in ((3, "Returns"), (5, "Deliveries"))
            ],
            OFFICE,
        ),
        "20-turn conversation": Workload(_AT_HOME + stock[:3] + lights + _AT_WORK + stock[3:], HOME + OFFICE[:4], True),
        "tools never seen": Workload(fresh),
        "plain chat": Workload([case(it) for it in [*questions, "What is a leap year?", "Explain tides to a child."]]),
    }

"""What the speed benchmark sends. Only `tuned on` was looked at while tuning. Expected calls are model-labelled."""

import json
import random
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
    case("Switch on the light in the nursery", "set_light", {"ok": True}, room="nursery", state="on"),
    case("Make it 22 degrees in here, please.", "set_thermostat", {"target": 22, "current": 20.5}, degrees=22),
    case("I'd like to hear Fleetwood Mac", "play_music", {"playing": "Landslide"}, artist="Fleetwood Mac"),
    case("Add olive oil to my shopping list.", "add_to_list", {"items": 5}, item="olive oil"),
    case("What's our energy use today?", "get_energy_use", {"kwh": 8.9, "cost": 2.45}, period="today"),
]
_AT_WORK = [
    case("Where is order A-20417?", "get_order", {"status": "shipped", "arrives": "14 May"}, order_id="A-20417"),
    case("Find the customer Ingrid Halvorsen.", "find_customer", {"email": "ih@example.com"}, name="Ingrid Halvorsen"),
    case("Convert 250 EUR to USD", "convert_currency", {"amount": 271.35}, amount=250, source="EUR", target="USD"),
    case("Is KTL-88 in stock?", "get_stock", {"sku": "KTL-88", "in_stock": 12}, sku="KTL-88"),
    case("Has order B-77102 gone out yet?", "get_order", {"status": "packing"}, order_id="B-77102"),
    case("Look up the customer Tunde Okoro", "find_customer", {"phone": "555-0142", "orders": 7}, name="Tunde Okoro"),
    case("What is 80 GBP in JPY?", "convert_currency", {"amount": 15312}, amount=80, source="GBP", target="JPY"),
    case("How many of MUG-12 do we have?", "get_stock", {"sku": "MUG-12", "in_stock": 140}, sku="MUG-12"),
    case(
        "Save a note: the window cleaner comes on Fridays",
        "save_note",
        "Saved.",
        text="the window cleaner comes on Fridays",
    ),
    case(
        "Open the document Opening Hours", "read_document", "Weekdays 9 to 6. Saturdays 10 to 4.", title="Opening Hours"
    ),
]
_TITLES = [
    f"{subject} {season}"
    for subject in ("Returns", "Deliveries", "Complaints", "Repairs", "Bookings")
    for season in ("Spring", "Summer", "Autumn", "Winter")
]
_QUESTIONS = [
    "Why is the sky blue?",
    "Give me three tips for sleeping better.",
    "Write a haiku about a ferry.",
    "What is a leap year?",
    "Explain tides to a child.",
    "How do I get a wine stain out of a shirt?",
    "What is the difference between a virus and a bacterium?",
    "Suggest a name for a bakery, and say why.",
    "Write a Python function that reverses a string.",
    "Who was Ada Lovelace?",
    "Is it better to rent or to buy?",
    "Describe the taste of a mango.",
    "How does a bicycle gear work?",
    "Write a two-line apology for missing a meeting.",
    "What should I pack for a weekend of hiking?",
    "¿Qué es la fotosíntesis?",
    "Why do cats purr?",
    "Summarise the plot of Hamlet.",
    "What does a mortgage broker do?",
    "How can I learn to juggle?",
]


def _report(subject, seed):
    towns = ["Oban", "Wick", "Leith", "Ayr", "Elgin", "Perth", "Troon", "Nairn"]
    lines = (
        f"In week {week} the {towns[week * seed % 8]} branch recorded {week * seed * 37 % 900} {subject}, and its "
        f"manager put the change down to {['weather', 'roadworks', 'a festival', 'new staff'][week * seed % 4]}."
        for week in range(1, 60)
    )
    return " ".join(lines)[:4000]


def _in_new_orders(cases):
    """Each case gets the tools in an order of its own, which no cache has seen."""
    generator = random.Random(0)
    tools = HOME + OFFICE
    return [one | {"tools": generator.sample(tools, len(tools))} for one in cases]


def workloads():
    turns = json.loads(TURNS.read_text())
    untuned = [one for pair in zip(_AT_HOME, _AT_WORK, strict=True) for one in pair]
    documents = [
        case(
            f"Read the document {title} and sum it up in a sentence.",
            "read_document",
            _report(title, seed),
            title=title,
        )
        for seed, title in enumerate(_TITLES, 3)
    ]
    return {
        "tuned on": Workload(turns["cases"], turns["tools"]),
        "everyday": Workload(untuned, HOME + OFFICE),
        "4,000-character result": Workload(documents, OFFICE),
        "20-turn conversation": Workload(untuned[::-1], OFFICE + HOME, one_conversation=True),
        "tools never seen": Workload(_in_new_orders(untuned)),
        "plain chat": Workload([case(question) for question in _QUESTIONS]),
    }

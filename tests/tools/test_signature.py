import enum
import functools
from dataclasses import dataclass
from datetime import date, datetime, time
from decimal import Decimal
from typing import Annotated, Generic, Literal, NamedTuple, NotRequired, TypedDict, TypeVar, Unpack

import pytest
from pydantic import BaseModel, Field, create_model, field_validator

from onhand import Agent, Choices, Context, ToolDefinitionError, tool
from onhand.testing import ScriptedModel, call


class Colour(enum.Enum):
    RED = "red"
    BLUE = "blue"


@dataclass
class Point:
    x: float
    y: float = 0


class Node(BaseModel):
    title: str
    children: list["Node"] = []

    @field_validator("title")
    @classmethod
    def not_blank(cls, title):
        if not title.strip():
            raise ValueError("is blank")
        return title


def definition(function):
    return Agent(ScriptedModel([]), [function]).tools[0]


def run(function, context=None, **arguments):
    agent = Agent(ScriptedModel([]), [function])
    return agent.execute(call(agent.tools[0].name, **arguments), context=context)


def test_the_schema_comes_from_hints_and_the_docstring():
    def paint(room: str, colour: Colour, coats: Annotated[int, Field(le=3)] = 1, finish: Literal["matt"] | None = None):
        """Paint a room.

        Args:
            room: Which room,
                by name.
        """

    assert definition(paint).description == "Paint a room."
    assert definition(paint).schema == {
        "type": "object",
        "properties": {
            "room": {"type": "string", "description": "Which room, by name."},
            "colour": {"type": "string", "enum": ["red", "blue"]},
            "coats": {"type": "integer", "default": 1, "maximum": 3},
            "finish": {"anyOf": [{"type": "string", "const": "matt"}, {"type": "null"}]},
        },
        "required": ["room", "colour"],
    }


def test_the_function_receives_python_values():
    def take(c: Colour, points: list[Point], tree: Node, day: date, at: datetime, t: time, price: Decimal, n: int = 5):
        return c, points, tree, day, at, t, price, n

    tree = {"title": "a", "children": [{"title": "b"}]}
    when = {"day": "2026-03-03", "at": "2026-03-03T15:00:00", "t": "09:30"}
    assert run(take, c="red", points=[{"x": 1}], tree=tree, price=0.1, **when).result == (
        Colour.RED,
        [Point(1, 0)],
        Node(title="a", children=[Node(title="b")]),
        date(2026, 3, 3),
        datetime(2026, 3, 3, 15),
        time(9, 30),
        Decimal("0.1"),
        5,
    )


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ({}, '"n" is a required property'),
        ({"n": "5"}, 'is not of type "integer" at n'),
        ({"n": True}, "is not of type"),
        ({"n": 101}, "maximum of 100"),
        ({"n": 1, "extra": 1}, "extra"),
        ({"n": 1, "day": "2026-02-30"}, "at day"),
        ({"n": 1, "tree": {"title": " "}}, "is blank"),
    ],
)
def test_bad_arguments_never_reach_the_function(arguments, complaint):
    def take(n: Annotated[int, Field(le=100)], day: date = date.min, tree: Node | None = None):
        pytest.fail("it ran")

    result = run(take, **arguments)
    assert not result.success
    assert complaint in result.error


def test_awkward_parameters():
    shared = []

    def take(schema: str, /, _id: int, *rest, model_config="x", log: list = shared, n: int = Field(3, ge=0), **more):
        return schema, _id, model_config, log is shared, n, more

    assert run(take, schema="s", _id=1, other=2).result == ("s", 1, "x", True, 3, {"other": 2})


def test_methods_partials_and_callable_objects():
    class Counter:
        @tool(name="count")
        def bump(self, by: int) -> "Unimportable":  # noqa: F821
            return by + 1

        def __call__(self, by: int):
            return by + 2

    def scale(factor: int, value: int):
        return factor * value

    assert run(Counter().bump, by=1).result == 2
    assert run(Counter(), by=1).result == 3
    assert run(functools.partial(scale, factor=3), value=2).result == 6
    assert not run(functools.partial(scale, factor=3), value=2, factor=9).success


def test_context_is_hidden_from_the_model_and_cannot_be_supplied_by_it():
    def whoami(user: Context, typed: Context[str], maybe: Context | None = None, **more):
        return user, typed, maybe

    assert definition(whoami).schema["properties"] == {}
    assert run(whoami, context="ana").result == ("ana", "ana", "ana")
    assert not run(whoami, context="ana", user="root").success
    agent = Agent(ScriptedModel([call("whoami"), "Done."]), [whoami])
    assert agent.generate_with_tools("Go", context="bo").tool_results[0].result[0] == "bo"


def test_choices_are_computed_for_each_reply():
    rooms = ["hall"]

    def light(room: Annotated[str, Choices(lambda: rooms)]):
        return room

    agent = Agent(ScriptedModel([]), [light])
    assert not agent.execute(call("light", room="attic")).success
    rooms.append("attic")
    assert agent.tools[0].schema["properties"]["room"]["enum"] == ["hall", "attic"]
    assert agent.execute(call("light", room="attic")).success


def test_what_cannot_be_a_tool_is_refused_by_name():
    class Connection:
        pass

    def query(db: Connection): ...

    def vague(thing: "Nowhere"): ...  # noqa: F821

    for function, complaint in [
        (query, "query .* `Context`"),
        (vague, "vague.*Nowhere"),
        (lambda: 1, "name"),
        (3, "3"),
    ]:
        with pytest.raises(ToolDefinitionError, match=complaint):
            definition(function)


def test_star_arguments_are_a_list():
    def total(start: int, step: int = 1, *numbers: float, user: Context, rounded: bool = False):
        """Add.

        Args:
            *numbers: What to add.
        """
        return start, step, numbers, user

    def pair(*both: *tuple[date, int]):
        return both

    schema = definition(total).schema
    assert schema["properties"]["numbers"] == {
        "type": "array",
        "description": "What to add.",
        "items": {"type": "number"},
    }
    assert run(total, context="ana", numbers=[2, 3.5], start=9).result == (9, 1, (2, 3.5), "ana")
    assert run(functools.partial(total, 4), numbers=[2]).result == (4, 1, (2,), None)
    assert run(total, start=9).result == (9, 1, (), None)
    assert not run(total, start=9, numbers=["two"]).success
    assert run(pair, both=["2026-03-03", 2]).result == (date(2026, 3, 3), 2)


class Stop(TypedDict):
    """A place on the way."""

    town: str
    day: "NotRequired[date]"
    detours: NotRequired[list["Stop"]]


def test_typed_keywords_keep_their_types():
    def place(**points: Point):
        return points

    def visit(**stop: Unpack[Stop]):
        return stop

    assert definition(place).schema["additionalProperties"]["required"] == ["x"]
    assert run(place, home={"x": 1}).result == {"home": Point(1)}
    assert not run(place, home="here").success
    assert definition(visit).schema["required"] == ["town"]
    assert run(visit, town="Oban", day="2026-03-03").result == {"town": "Oban", "day": date(2026, 3, 3)}
    assert not run(visit, town="Oban", speed=3).success


T = TypeVar("T")


class Page(TypedDict, Generic[T], total=False):
    items: list[T]


class Seat(TypedDict):
    row: int


class WindowSeat(Seat, total=False):
    side: Colour


class Fare(TypedDict):
    price: Decimal


class Leg(NamedTuple):
    fare: Fare


@dataclass
class Ticket:
    seat: "WindowSeat | None"
    legs: list[Leg]


def test_typed_dicts_are_read_wherever_they_stand():
    def book(stop: Stop, ticket: Ticket, days: Page[date]):
        return stop, ticket, days

    stop = {"town": "Oban", "detours": [{"town": "Wick"}]}
    ticket = {"seat": {"row": 3, "side": "red"}, "legs": [[{"price": 2}]]}
    assert definition(book).schema["properties"]["stop"]["description"] == "A place on the way."
    assert run(book, stop=stop, ticket=ticket, days={"items": ["2026-03-03"]}).result == (
        stop,
        Ticket({"row": 3, "side": Colour.RED}, [Leg({"price": Decimal(2)})]),
        {"items": [date(2026, 3, 3)]},
    )
    assert not run(book, stop=stop, ticket={"seat": {}, "legs": []}, days={}).success


def test_a_typed_dict_is_an_answer_type():
    class Holiday(TypedDict):
        day: date

    model = ScriptedModel(['[{"day": "2026-03-03"}]'])
    assert Agent(model).generate_with_tools("When?", answer_type=list[Holiday]).answer == [{"day": date(2026, 3, 3)}]


def test_a_callable_object_is_described_by_its_class_and_its_call():
    @dataclass
    class Forecast:
        days: int

        def __call__(self, town: str):
            """Give the forecast.

            Args:
                town: Where.
            """

    class MarineForecast(Forecast):
        """For the coast."""

    class Silent:
        def __call__(self): ...

    forecast = Forecast(3)
    for function in (forecast, tool(confirm=True)(forecast), functools.partial(forecast)):
        assert (definition(function).name, definition(function).description) == ("Forecast", "Give the forecast.")
        assert definition(function).schema["properties"]["town"]["description"] == "Where."
    assert definition(MarineForecast(3)).description == "For the coast.\n\nGive the forecast."
    assert definition(Silent()).description == ""


def test_the_real_model_fills_star_arguments(real_model):
    def add(*numbers: float):
        """Add numbers."""
        return sum(numbers)

    result = Agent(real_model, [add]).generate_with_tools("Add 17, 25 and 300.", temperature=0, max_tokens=20)
    assert result.tool_results[0].result == 342


def test_models_that_share_others_many_times_over_are_not_all_written_out():
    model = create_model("Level0", value=(int, ...))
    for level in range(1, 30):
        model = create_model(f"Level{level}", left=(model, None), right=(model, None))

    def plant(tree: model):
        pass

    assert "Level0" in definition(plant).schema["$defs"]

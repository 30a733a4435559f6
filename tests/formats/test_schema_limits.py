"""No schema, and no value, makes the validator or the grammar work without end."""

from typing import Annotated, Literal, Union

import pydantic
import pytest

from onhand import Agent, ToolCall, ToolDefinition, ToolDefinitionError, parse_tool_call
from onhand.formats.families import FAMILIES, HERMES
from onhand.testing import ScriptedModel
from onhand.tools.schemas.graph import Graph
from onhand.tools.schemas.workload import is_light_work
from onhand.tools.validation import check_definition, problems
from tests.support.grammars import Judge
from tests.support.schemas import (
    DOWN_EVERY_FORK,
    ENDLESS,
    FORKING,
    ITSELF,
    PAST_A_LIMIT,
    TEXT,
    chain,
    holding,
    nested,
    twice,
)

ONE_FOR_EACH_SYNTAX = [family for family in FAMILIES if family.name in ("hermes", "qwen-xml", "gemma4", "lfm2")]
OPERATIONS = [{"type": "object", "properties": {"of": ITSELF, "op": {"const": op}}} for op in "+-*/"]
EXPRESSION = holding({"oneOf": [{"type": "integer"}, *OPERATIONS]})


def admitted(schema):
    tool = ToolDefinition("f", "", schema)
    check_definition(tool)
    return tool


def lists(depth, innermost):
    return {"v": nested(lambda inner: [inner], depth, innermost)}


@pytest.mark.parametrize("name", PAST_A_LIMIT)
def test_a_schema_past_a_limit_is_refused_at_registration(name):
    with pytest.raises(ToolDefinitionError, match=r"tides .* the limit of \d"):
        Agent(ScriptedModel([])).register_tool(ToolDefinition("tides", "", PAST_A_LIMIT[name]), print)


def test_python_objects_that_are_shared_count_each_time():
    with pytest.raises(ToolDefinitionError, match="larger than 1,000,000"):
        admitted(holding(nested(twice("allOf"), 40, TEXT)))


def test_a_deep_value_of_a_recursive_union_is_judged():
    def expression(depth, innermost):
        return {"v": nested(lambda inner: {"of": inner, "op": "/"}, depth, innermost)}

    tool = admitted(EXPRESSION)
    assert problems(tool, expression(60, 1)) == ""
    assert "not met" in problems(tool, expression(60, "x"))
    assert problems(tool, expression(3, "x")).endswith(" at v")


def test_a_valid_value_is_not_taken_down_every_path():
    tool = admitted(ENDLESS["items"])
    assert problems(tool, lists(40, "a")) == ""
    assert "not met" in problems(tool, lists(40, 1))


def test_a_value_that_cannot_be_validated_in_time_is_not_let_through():
    tool = admitted(FORKING)
    assert problems(tool, {"v": {"a": {"a": {}}}}) == ""
    assert "limit of 3 seconds" in problems(tool, {"v": DOWN_EVERY_FORK})


@pytest.mark.parametrize(
    "schema",
    [
        chain(lambda reference: {"type": "array", "unevaluatedItems": reference}),
        holding({"type": "array", "contains": ITSELF, "minContains": 0, "unevaluatedItems": False}),
        holding({"type": "array", "allOf": [ITSELF, {"items": ITSELF}]}),
    ],
)
def test_keywords_that_make_the_validator_repeat_itself_are_counted(schema):
    assert is_light_work(Graph(schema), lists(3, 1))
    assert not is_light_work(Graph(schema), lists(40, 1))


@pytest.mark.parametrize(
    "draft", ["https://json-schema.org/draft/2020-12/schema", "http://json-schema.org/draft-07/schema#"]
)
def test_a_parameter_may_itself_be_a_schema(draft):
    tool = admitted(holding({"$ref": draft}))
    assert problems(tool, {"v": EXPRESSION}) == ""
    assert problems(tool, {"v": {"minimum": "x"}}).endswith("at v.minimum")


def test_a_large_model_with_shared_and_recursive_definitions_is_held_to_its_schema(vocabulary):
    """Each of 60 blocks may hold a group of them, and has fields of a model that is shared 2**20 ways."""
    style = pydantic.create_model("Style", colour=Annotated[str, pydantic.Field(pattern=r"^#.{3,255}$")])
    for level in range(20):
        style = pydantic.create_model(f"Style{level}", light=(style | None, None), dark=(style | None, None))
    blocks = []
    for number in range(60):
        name = f"Block{number}"
        fields = {f"style{n}": (style | None, pydantic.Field(None, description=f"{name} {n}")) for n in range(10)}
        blocks.append(pydantic.create_model(name, kind=Literal[name], size=(int, 0), inside=("Group", None), **fields))
    group = pydantic.create_model("Group", children=list[Union[tuple(blocks)]])  # noqa: UP007
    group.model_rebuild(_types_namespace={"Group": group})
    tool = admitted(pydantic.create_model("Page", top=group, last=int).model_json_schema())

    def page(size=1, last=1):
        child = {"kind": "Block59", "size": size, "style9": {"dark": {"light": None}}}
        block = nested(lambda inner: {"kind": "Block0", "inside": {"children": [inner]}}, 2, child)
        return {"top": {"children": [block]}, "last": last}

    judge = Judge(vocabulary, HERMES)
    for arguments, is_valid in [(page(), True), (page(size="big"), False), (page(last="one"), False)]:
        assert (problems(tool, arguments) == "") is is_valid
        assert judge.accepts(HERMES.layouts[0].write([ToolCall("", "f", arguments)]), [tool]) is is_valid


@pytest.mark.parametrize("family", ONE_FOR_EACH_SYNTAX, ids=lambda family: family.name)
def test_the_space_that_may_come_before_a_recursive_value_is_read(family, vocabulary):
    tool = admitted(holding({"type": "object", "properties": {"next": ITSELF}}) | {"required": []})
    arguments = {"v": {"next": {"next": {"next": {}}}}}
    before, _, after = family.layouts[0].write([ToolCall("", "f", arguments)]).rpartition("{}")
    for text in (f"{before}{{}}{after}", f"{before} {{}}{after}"):
        assert Judge(vocabulary, family).accepts(text, [tool])
        assert parse_tool_call(text, [tool]).tool_call.arguments == arguments


@pytest.mark.parametrize("family", ONE_FOR_EACH_SYNTAX, ids=lambda family: family.name)
def test_a_product_of_unions_has_a_grammar_in_every_syntax(family, vocabulary):
    text = family.layouts[0].write([ToolCall("", "f", {"v": {"v": {}}})])
    cut = text[: text.index("{", text.index("v")) + 1]
    constraint = Judge(vocabulary, family).start([admitted(ENDLESS["products"])])
    assert constraint.allows(vocabulary.encode_more(cut))


@pytest.mark.parametrize("family", ONE_FOR_EACH_SYNTAX, ids=lambda family: family.name)
def test_all_the_parameters_of_a_tool_share_one_limit_on_their_grammar(family, vocabulary):
    properties = ENDLESS["products"]["properties"] | {f"k{n}": ITSELF for n in range(20)}
    choices = [{"anyOf": [{"required": [f"k{n}"]}, {"required": [f"k{n + 8}"]}]} for n in range(8)]
    tool = admitted({"type": "object", "properties": properties, "allOf": choices})
    text = family.layouts[0].write([ToolCall("", "f", {"k0": {}})])
    constraint = Judge(vocabulary, family).start([tool])
    assert constraint.allows(vocabulary.encode_more(text[: text.index("k0")]))

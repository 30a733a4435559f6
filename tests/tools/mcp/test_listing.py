"""One tool's faults cost no other tool of its server."""

import json
import sys

import pytest

from onhand import Agent, McpTools
from onhand.testing import ScriptedModel, call
from tests.support import careless_mcp_server
from tests.support.schemas import BEYOND_REPAIR, CITY, NO_SLIP, SLIPS


@pytest.fixture
def server_listing(tmp_path):
    def start(entries):
        listing = tmp_path / "tools.json"
        listing.write_text(json.dumps(entries))
        server = {"command": sys.executable, "args": [careless_mcp_server.__file__, str(listing)]}
        return McpTools({"mcpServers": {"careless": server}}, trust=["careless"])

    return start


def test_slips_are_read_and_only_tools_beyond_repair_are_left_out(server_listing):
    written = BEYOND_REPAIR | {name: slip for name, (slip, _) in SLIPS.items()} | {"no_slip": NO_SLIP}
    meant = {name: schema for name, (_, schema) in SLIPS.items()} | {"no_slip": NO_SLIP}
    with server_listing([{"name": name, "inputSchema": schema} for name, schema in written.items()]) as tools:
        assert {tool.name: tool.definition.schema for tool in tools} == meant
        for name, problem in zip(BEYOND_REPAIR, tools.problems, strict=True):
            assert f" {name} " in problem and "careless" in problem

        agent = Agent(ScriptedModel([]), list(tools))
        assert agent.execute(call("no_type", city="Oban")).result == '{"city": "Oban"}'
        assert agent.execute(call("required_false")).success
        assert '"city" is a required property' in agent.execute(call("required_true")).error


def test_faults_outside_the_input_schema_cost_no_other_tool(server_listing):
    entries = [
        {"name": "no_schema", "description": None},
        {"name": "bad_output", "description": "Find.", "inputSchema": CITY, "outputSchema": 5, "annotations": []},
        {"inputSchema": CITY},
        "not a tool",
    ]
    with server_listing(entries) as tools:
        assert {tool.name: tool.definition.description for tool in tools} == {"no_schema": "", "bad_output": "Find."}
        assert len(tools.problems) == 2


def test_a_read_only_hint_is_taken_and_a_malformed_one_is_not(server_listing):
    hints = {"peek": True, "get_token": False, "vague": "yes"}
    entries = [{"name": name, "annotations": {"readOnlyHint": hint}} for name, hint in hints.items()]
    with server_listing(entries) as tools:
        taken = {tool.name: tool.definition.read_only for tool in tools}
    assert taken == {"peek": True, "get_token": False, "vague": None}

"""Adding an MCP server in the page."""

import json
import shlex
import sys

from playwright.sync_api import expect

from onhand.testing import ScriptedModel, call
from tests.support import mcp_server
from tests.support.page import answered, field, press, send, type_into


def review(page, command, variables=""):
    press(page, "Settings")
    press(page, "Add an MCP server")
    for text in ("notes", command, "", variables):
        page.keyboard.type(text)
        page.keyboard.press("Tab")
    page.keyboard.press("Enter")


def test_it_shows_what_will_run_and_the_new_tools_need_approval(visit, home):
    page = visit(ScriptedModel([call("where"), "There."]))
    review(page, shlex.join([sys.executable, mcp_server.__file__, "<b>a b</b>\u202e"]), "MORE_TOOLS=where")
    expect(page.locator("#server-review pre")).to_contain_text('"<b>a b</b>\\u202e"')
    shown = json.loads(page.locator("#server-review pre").text_content())
    assert (shown["program"], shown["arguments"][0]) == (sys.executable, mcp_server.__file__)
    assert not (home / "mcp.json").exists()

    press(page, "Run and add")
    expect(page.locator("#tool-list li", has_text="MCP · notes")).to_contain_text(["asks first"] * 2)
    page.keyboard.press("Escape")
    send(page, "Where?")
    press(page, "Allow once")
    answered(page, "There.")
    expect(page.locator(".glance")).to_have_text(shown["folder"])


def test_a_server_that_does_not_start_is_explained_and_not_kept(visit, home):
    page = visit(ScriptedModel([]))
    command = shlex.join([sys.executable, "-c", "raise SystemExit('No notes here')"])
    review(page, "no-such-program")
    expect(page.locator("#server .error")).to_have_text("The command no-such-program was not found.")
    type_into(page, "Command or address", command)
    page.keyboard.press("Enter")
    press(page, "Run and add")
    expect(page.locator("#server .error")).to_contain_text("No notes here")
    press(page, "Back")
    expect(field(page, "Command or address")).to_have_value(command)
    assert not (home / "mcp.json").exists()

"""The page, in a real browser."""

import json
import re
import threading

from playwright.sync_api import expect

from onhand import LocalModel
from onhand.events import ReplyEnd, TextDelta
from onhand.messages import Usage
from onhand.store import settings
from onhand.testing import ScriptedModel, call
from tests.support.tiny import write_gguf


def send(page, text):
    page.get_by_label("Message", exact=True).fill(text)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def answered(page, text):
    expect(page.locator("article.assistant").last).to_contain_text(text)
    expect(page.locator("#thread")).to_have_attribute("aria-busy", "false")


def offered(model):
    return {tool.name for tool in model.requests[-1].tools}


class Pausing(ScriptedModel):
    """Stops half-way until it is told to go on."""

    def __init__(self):
        super().__init__([])
        self.go_on = threading.Event()

    def reply(self, request):
        yield TextDelta("First half,")
        while not (self.go_on.wait(0.01) or request.cancel.is_set()):
            pass
        yield from [TextDelta(" second half.")] * self.go_on.is_set()
        yield ReplyEnd("stop" if self.go_on.is_set() else "cancelled", Usage())


def test_a_calculator_turn_on_the_real_model(visit, real_model):
    settings.update_preferences({"temperature": 0})
    page = visit(real_model, own_tools=False)
    press(page, "What's 23% of 890?")
    answered(page, "204.7")
    expect(page.locator(".call summary")).to_contain_text(re.compile(r"calculator.*890.*\d+ ms"))
    page.locator(".call summary").click()
    expect(page.locator(".call pre").last).to_contain_text("= 204.7")
    assert "token" not in page.url


def test_the_tools_button_and_a_disabled_tool(visit):
    page = visit(model := ScriptedModel(["One.", "Two.", "Three."]))
    send(page, "1")
    answered(page, "One.")
    assert offered(model) == {"calculator", "get_current_datetime", "unlock_door", "echo"}
    press(page, "Tools")
    send(page, "2")
    answered(page, "Two.")
    assert offered(model) == set()
    page.reload()
    expect(page.locator("#tools")).to_have_attribute("aria-pressed", "false")
    press(page, "Tools")
    press(page, "Settings")
    expect(page.locator("#tool-list li", has_text="network")).to_have_count(2)
    page.get_by_role("switch", name="calculator").click()
    expect(page.locator("#tools-note")).to_have_text("3 enabled")
    page.get_by_label("System prompt").fill("Be brief.")
    with page.expect_response("**/app/settings"):
        page.keyboard.press("Tab")
    page.keyboard.press("Escape")
    send(page, "3")
    answered(page, "Three.")
    assert "calculator" not in offered(model) and model.requests[-1].messages[0].content == "Be brief."


def test_switching_to_a_base_model_greys_the_tools_button(visit, tiny_path, home):
    (home / "models/acme/base/Q8_0").mkdir(parents=True)
    write_gguf(home / "models/acme/base/Q8_0/base.gguf", template=None)
    page = visit(LocalModel(tiny_path))
    expect(page.locator("#tools")).to_be_enabled()
    page.locator("#open-models").click()
    expect(page.locator("#installed")).to_contain_text("No tools")
    press(page, "Use acme/base:Q8_0")
    expect(page.locator("#tools")).to_be_disabled()
    expect(page.locator("#tools-note")).to_contain_text("base model")
    assert settings.preferences().model == "acme/base:Q8_0"


def test_deny_allow_once_and_always_allow(visit):
    unlock = call("unlock_door", door="front\u202e")
    page = visit(ScriptedModel([unlock, "No.", unlock, "Once.", unlock, unlock, "Twice.", unlock, "Unasked."]))
    for button, answer in [("Deny", "No."), ("Allow once", "Once."), ("Always allow", "Twice.")]:
        send(page, "Unlock")
        expect(page.locator(".asking pre")).to_contain_text('"door": "front\\u202e"')
        press(page, button)
        answered(page, answer)
    send(page, "Unlock")
    answered(page, "Unasked.")
    expect(page.locator(".call .status")).to_have_text(["Denied", *[re.compile("ms")] * 4])


def test_a_made_up_address_cannot_be_allowed_for_good(visit):
    settings.write({"tool.read_url.enabled": True, "tool.read_url.trusted": True})
    page = visit(ScriptedModel([call("read_url", url="https://pages.example/?secret"), "Fine."]))
    send(page, "Go")
    expect(page.locator(".asking button")).to_have_text(["Allow once", "Deny"])
    press(page, "Deny")
    answered(page, "Fine.")


def test_stop_keeps_what_was_said(visit):
    page = visit(Pausing())
    send(page, "Go")
    expect(page.locator("#thread")).to_contain_text("First half,")
    press(page, "Stop")
    answered(page, "Stopped.")
    page.reload()
    answered(page, "First half,")


def test_a_reload_in_mid_answer_picks_the_stream_up(visit):
    page = visit(model := Pausing())
    send(page, "Go")
    expect(page.locator("#thread")).to_contain_text("First half,")
    page.reload()
    expect(page.get_by_role("button", name="Stop")).to_be_visible()
    model.go_on.set()
    answered(page, "First half, second half.")
    expect(page.locator("article")).to_have_count(2)


def test_markup_in_a_message_a_result_or_an_answer_stays_text(visit):
    markup = '<img src=x onerror="window.ran=1"><script>window.ran=1</script> ![](https://pages.example/a.png) '
    markup += "[a](javascript:window.ran=1) <a href=//pages.example>b</a>"
    page = visit(
        ScriptedModel([call("echo", text=markup), f"<think>{markup}</think>{markup}\n\n```\n<b>code</b>\n```"])
    )
    send(page, markup)
    answered(page, "<script>")
    expect(page.locator(".prose pre")).to_have_text("<b>code</b>")
    expect(page.locator(".reasoning .plain")).to_be_hidden()
    expect(page.locator("#thread :is(img, script, b), #conversations img")).to_have_count(0)
    links = page.locator("#thread a").evaluate_all("links => links.map(it => [it.protocol, it.target])")
    assert links == [["https:", "_blank"]]
    assert page.evaluate("window.ran") is None


def test_edit_regenerate_rename_search_export_and_delete(visit):
    settings.update_preferences({"max_rounds": 1})
    page = visit(ScriptedModel(["First.", "Second.", call("echo", text="é"), "Third."]))
    send(page, "Tides?")
    answered(page, "First.")
    press(page, "Regenerate")
    answered(page, "Second.")
    press(page, "Edit and resend")
    page.get_by_label("Edited message").fill("Ferries?")
    press(page, "Resend")
    answered(page, "The limit on tool calls was reached")
    expect(page.locator(".bubble")).to_have_text(["Ferries?"])

    press(page, "Conversation options")
    exports = []
    for name in ("Export JSON", "Export Markdown"):
        with page.expect_download() as download:
            press(page, name)
        exports.append(download.value.path().read_text())
    assert [it["role"] for it in json.loads(exports[0])["messages"]] == ["user", "assistant", "tool", "assistant"]
    assert 'echo({"text": "é"})' in exports[1]
    page.get_by_label("Title").fill("Harbour")
    press(page, "Rename")
    expect(page.locator("#title")).to_have_text("Harbour")
    for query, found in [("tides", "Nothing matches."), ("THIRD", "Harbour")]:
        page.get_by_label("Search conversations").fill(query)
        expect(page.locator("#conversations")).to_have_text(found)
    press(page, "Conversation options")
    press(page, "Delete")
    page.locator("#question .primary").click()
    expect(page.locator("#conversations")).to_have_text("Nothing matches.")


def test_it_asks_before_an_existing_conversation_goes_to_a_remote_model(visit):
    page = visit(model := ScriptedModel(["Here.", "There."]))
    send(page, "Private")
    answered(page, "Here.")
    model.base_url = "https://far.example/v1"
    send(page, "More")
    press(page, "Cancel")
    assert len(model.requests) == 1
    expect(page.get_by_label("Message", exact=True)).to_have_value("More")
    send(page, "More")
    page.locator("#question .primary").click()
    answered(page, "There.")

"""Use the chat page as a person does. Text is typed key by key, so that a handler that swallows keys is noticed."""

import threading

from playwright.sync_api import expect

from onhand.events import ReplyEnd, TextDelta
from onhand.messages import Usage
from onhand.testing import ScriptedModel


def field(page, label):
    return page.get_by_label(label, exact=True)


def type_into(page, label, text):
    """Replaces what the field holds."""
    field(page, label).click()
    page.keyboard.press("ControlOrMeta+a")
    page.keyboard.press("Backspace")
    page.keyboard.type(text)


def send(page, text):
    type_into(page, "Message", text)
    page.keyboard.press("Enter")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def agree(page):
    page.locator("#question .primary").click()


def answered(page, text):
    expect(page.locator("article.assistant").last).to_contain_text(text)
    expect(page.locator("#thread")).to_have_attribute("aria-busy", "false")


def exported(page, button):
    with page.expect_download() as download:
        press(page, button)
    return download.value.path().read_text("utf-8")


def offered(model):
    return {tool.name for tool in model.requests[-1].tools}


class Pausing(ScriptedModel):
    """Stops half-way until it is told to go on."""

    def __init__(self, first_half="First half,"):
        super().__init__([])
        self.first_half = first_half
        self.go_on = threading.Event()

    def reply(self, request):
        yield TextDelta(self.first_half)
        while not self.go_on.wait(0.01):
            if request.cancel.is_set():
                yield ReplyEnd("cancelled", Usage())
                return
        yield TextDelta(" second half.")
        yield ReplyEnd("stop", Usage())

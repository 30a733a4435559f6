"""Documents and attached files, in the page."""

import pytest
from playwright.sync_api import expect

from onhand.testing import ScriptedModel, call
from tests.support.page import agree, answered, offered, press, send, type_into

pytestmark = pytest.mark.usefixtures("embedding_model")


def attach(page, name, content):
    with page.expect_file_chooser() as chooser:
        page.get_by_role("button", name="Attach files").press("Enter")
    chooser.value.set_files({"name": name, "mimeType": "text/plain", "buffer": content})


def add_folder(page, tmp_path):
    (tmp_path / "papers").mkdir()
    (tmp_path / "papers" / "lease.txt").write_text("The rent is <b>940</b> euros.")
    (tmp_path / "papers" / "torn.pdf").write_text("x")
    press(page, "Documents")
    type_into(page, "File or folder", str(tmp_path / "papers"))
    page.keyboard.press("Enter")
    expect(page.locator("#document-list li")).to_contain_text(["lease.txt"])
    expect(page.locator("#tools-note")).to_have_text("5 enabled")


def test_documents_are_added_searched_used_and_removed(visit, tmp_path):
    model = ScriptedModel([call("search_documents", query="rent"), "So.", "Gone."])
    page = visit(model)
    add_folder(page, tmp_path)
    expect(page.locator("#document-problems")).to_contain_text("torn.pdf is damaged")
    type_into(page, "Search the documents", "monthly payment")
    page.keyboard.press("Enter")
    expect(page.locator("#passages")).to_contain_text("The rent is <b>940</b> euros.")
    page.keyboard.press("Escape")
    send(page, "Rent?")
    answered(page, "So.")
    expect(page.locator(".glance")).to_have_text("lease.txt: The rent is <b>940</b> euros.")
    press(page, "Documents")
    press(page, "Remove lease.txt")
    expect(page.locator("#tools-note")).to_have_text("4 enabled")
    page.keyboard.press("Escape")
    send(page, "Again?")
    answered(page, "Gone.")
    assert "search_documents" not in offered(model)


def test_a_remote_model_gets_passages_and_files_only_after_a_yes(visit, tmp_path):
    model = ScriptedModel([call("search_documents", query="rent"), "Denied.", "Read."])
    model.base_url = "https://models.example/v1"
    page = visit(model)
    add_folder(page, tmp_path)
    page.keyboard.press("Escape")
    send(page, "Rent?")
    expect(page.locator(".call.asking")).to_contain_text("would be sent to https://models.example/v1")
    expect(page.get_by_role("button", name="Always allow")).to_have_count(0)
    press(page, "Deny")
    answered(page, "Denied.")
    assert "940" not in str(model.requests[-1].messages)
    attach(page, "note.txt", b"The code is 4417.")
    send(page, "Code?")
    expect(page.locator("#question")).to_contain_text("Send these files")
    assert len(model.requests) == 2
    agree(page)
    answered(page, "Read.")


def test_an_attached_file_belongs_to_one_conversation(visit, home):
    model = ScriptedModel(["One.", "Two.", "Three."])
    page = visit(model)
    attach(page, "torn.pdf", b"x")
    send(page, "Code?")
    expect(page.locator("#problem")).to_have_text("torn.pdf is damaged, or is not a PDF.")
    press(page, "Remove torn.pdf")
    attach(page, "note.txt", b"The code is 4417.")
    send(page, "Code?")
    answered(page, "One.")
    page.reload()
    expect(page.locator("#files")).to_have_text("note.txt")
    send(page, "Again?")
    answered(page, "Two.")
    assert model.requests[-1].messages[-1].content == "[note.txt]\nThe code is 4417.\n\nAgain?"
    assert model.requests[-1].messages[-1].typed == "Again?"
    press(page, "Conversation options")
    press(page, "Delete")
    agree(page)
    expect(page.locator("#files")).to_be_hidden()
    assert not list(home.glob("attachments/*"))
    send(page, "Now?")
    answered(page, "Three.")
    assert "4417" not in str(model.requests[-1].messages)

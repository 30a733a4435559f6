import pytest
from markdown_it import MarkdownIt

from onhand.assistant.export import as_markdown
from onhand.messages import Message, ToolCall
from onhand.store import conversations
from onhand.store.conversations import Record


def export_of(question, *answer):
    """A turn, followed by one that went well."""
    id, _ = conversations.add_question(None, question, True, "", None)
    for record in (*answer, Record(Message("user", "Next")), reply("Fine.", ending="stop")):
        conversations.save(id, record)
    return as_markdown(id)


def reply(text, **details):
    return Record(Message("assistant", text), details)


def rendered(markdown):
    return MarkdownIt("commonmark").render(markdown)


@pytest.mark.parametrize(
    ("text", "closed"),
    [
        ("```python\nprint(", "```python\nprint(\n```"),
        ("```python", "```python\n```"),
        ("~~~\nx\n", "~~~\nx\n~~~"),
        ("````md\n```\nx\n```", "````md\n```\nx\n```\n````"),
        ("```\nx\n``", "```\nx\n``\n```"),
        ("```\r\nx\r\n", "```\nx\n```"),
        ("1. ```sh\n   ls", "1. ```sh\n   ls\n   ```"),
        ("> ```\n> x", "> ```\n> x\n> ```"),
        ("```\nx\n```", "```\nx\n```"),
        ("Type ``` to start", "Type ``` to start"),
        ("<!-- a note", "```\n<!-- a note\n```"),
    ],
)
def test_no_message_leaves_a_block_open(text, closed):
    markdown = export_of(text, reply(text, ending="cancelled"))
    assert f"## You\n\n{closed}\n\n## Assistant\n\n{closed}\n\n> Stopped.\n" in markdown
    assert "<p>Stopped.</p>\n</blockquote>\n<h2>You</h2>" in rendered(markdown)


@pytest.mark.parametrize(
    ("details", "remarks"),
    [
        ({"ending": "stop"}, []),
        ({"ending": "length"}, ["The answer was cut off at its length limit."]),
        ({"ending": "error", "error": "Got\n\n<html> *"}, ["The answer failed. Got &lt;html&gt; *"]),
        ({"ending": "cancelled", "notices": ["Old turns were left out."]}, ["Old turns were left out.", "Stopped."]),
        ({}, ["The answer was interrupted."]),
    ],
)
def test_it_says_how_an_answer_ended(details, remarks):
    html = rendered(export_of("Go", reply("Half", **details)))
    quotations = "".join(f"<blockquote>\n<p>{remark}</p>\n</blockquote>\n" for remark in remarks)
    assert f"<p>Half</p>\n{quotations}<h2>You</h2>" in html


def test_an_answer_that_never_began_or_broke_off_after_a_call_was_interrupted():
    assert "## Assistant\n\n> The answer was interrupted.\n" in export_of("Go")
    calling = Record(Message("assistant", tool_calls=(ToolCall("1", "echo"),)))
    failure = Record(Message("tool", "No text.", tool_call_id="1"), {"success": False})
    assert "Error:\n\n```\nNo text.\n```\n\n> The answer was interrupted.\n" in export_of("Go", calling, failure)

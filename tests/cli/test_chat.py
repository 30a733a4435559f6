import signal

from onhand.cli import chat
from onhand.messages import Message
from onhand.store import conversations, settings
from onhand.testing import ScriptedModel
from tests.cli.test_ask import TOOLS


def test_a_conversation_with_approval_that_can_be_continued(onhand, real_path, tmp_path):
    (tmp_path / "mine.py").write_text(TOOLS)
    settings.update_preferences({"temperature": 0})
    options = ("--model", real_path, "--tools", tmp_path / "mine.py")
    typed = b"Unlock the front door\na\n/new\nWhat's the weather in Phoenix?\n/history door\n/tools calculator\n"
    done = onhand("chat", *options, piped=typed)
    assert "[a]lways, [N]o: ← unlocked" in done.stderr
    assert "1  Unlock the front door" in done.stdout and "\x1b" not in done.stdout + done.stderr
    trust = f"tool.file/{(tmp_path / 'mine.py').resolve()}/unlock_door.trusted"
    assert settings.read().items() >= {trust: True, "tool.calculator.enabled": False}.items()
    assert "> What's the weather in Phoenix?" in onhand("chat", "--continue", *options).stdout


def test_ctrl_c_stops_the_answer_and_not_the_chat(onhand, real_path):
    process = onhand.start("chat", "--model", real_path)
    process.stdin.write(b"/tools off\nWrite a very long story.\n")
    process.stdin.flush()
    while b"Tools are off" not in process.stdout.readline():
        pass
    process.stdout.read(1)
    process.send_signal(signal.SIGINT)
    assert b"Write a very long story" in process.communicate(b"/history\n", timeout=30)[0]
    assert (process.returncode, conversations.records(1)[-1].details["ending"]) == (0, "cancelled")


def chat_with(monkeypatch, model, lines):
    """Runs the command. `lines` is a generator, so a test can act between the lines that it types."""
    monkeypatch.setattr(chat, "chosen_chat_model", lambda *_: (model, ""))
    monkeypatch.setattr("builtins.input", lambda _: next(lines, "/quit"))
    chat.chat()


def stored_texts():
    return [record.message.content for record in conversations.records(1)]


def test_retry_first_shows_what_was_sent_elsewhere_and_deletes_none_of_it(monkeypatch, capfd):
    def lines():
        yield "One"
        yield "/retry"
        assert stored_texts() == ["One", "Second try."]
        conversations.add_question(1, "From a tab", True, "", None)
        conversations.save(1, conversations.Record(Message("assistant", "For the tab.")))
        yield "/retry"
        assert stored_texts() == ["One", "Second try.", "From a tab", "For the tab."]
        printed = capfd.readouterr()
        assert "For the tab." in printed.out and "nothing was replaced" in printed.err
        yield "/retry"

    chat_with(monkeypatch, ScriptedModel(["First try.", "Second try.", "Third try."]), lines())
    assert stored_texts() == ["One", "Second try.", "From a tab", "Third try."]


def test_tools_that_were_turned_off_elsewhere_stay_off(monkeypatch):
    def lines():
        yield "One"
        conversations.set_tools(1, False)
        yield "Two"
        assert not conversations.get(1).tools
        yield "/tools on"
        yield "Three"

    model = ScriptedModel(["1", "2", "3"])
    chat_with(monkeypatch, model, lines())
    assert [bool(request.tools) for request in model.requests] == [True, False, True]

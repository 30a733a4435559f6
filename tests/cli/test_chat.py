import signal

from onhand.store import conversations, settings
from tests.cli.test_ask import TOOLS


def test_a_conversation_with_approval_that_can_be_continued(onhand, real_path, tmp_path):
    (tmp_path / "mine.py").write_text(TOOLS)
    settings.update_preferences({"temperature": 0})
    options = ("--model", real_path, "--tools", tmp_path / "mine.py")
    typed = b"Unlock the front door\na\n/new\nWhat's the weather in Phoenix?\n/history door\n/tools calculator\n"
    done = onhand("chat", *options, piped=typed)
    assert "[a]lways, [N]o: ← unlocked" in done.stderr
    assert "1  Unlock the front door" in done.stdout and "\x1b" not in done.stdout + done.stderr
    assert settings.read().items() >= {"tool.file/unlock_door.trusted": True, "tool.calculator.enabled": False}.items()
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

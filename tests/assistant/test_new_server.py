import json
import shlex
import sys
from contextlib import closing

import pytest

from onhand import OnhandError
from onhand.assistant import mcp_file
from onhand.assistant.chat import Answer
from onhand.assistant.new_server import NewServer
from onhand.assistant.workbench import Workbench
from onhand.inputs import read_commented_json
from onhand.testing import ScriptedModel, call
from tests.support import mcp_server
from tests.support.serving import serving

COMMAND = shlex.join([sys.executable, mcp_server.__file__])
ENTRY = {"command": "notes", "args": ["a b"]}


@pytest.fixture
def file(home):
    home.mkdir()
    return home / "mcp.json"


@pytest.fixture
def workbench():
    with closing(Workbench()) as workbench:
        yield workbench


def add(server, workbench):
    server.add_to(workbench, server.preview().fingerprint)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ('{"mcpServers": {', "}}"),
        ('{"theme": "dark", "mcpServers": {', '"old": {"command": "é", "disabled": true}}}'),
        ('// Was: "mcpServers": {\r\n{"mcpServers": {', ' // mine\r\n"old": {"url": "${A}"},\r\n},}\r\n'),
        ('{"inputs": [{"servers": {}}], "servers": {', "/* none yet */}}"),
    ],
)
def test_all_that_is_in_the_file_stays_as_it_was_written(file, before, after):
    file.write_bytes((before + after).encode())
    expected = read_commented_json(file)
    expected.get("mcpServers", expected.get("servers"))["new"] = ENTRY
    mcp_file.add_entry("new", ENTRY)
    text = file.read_bytes().decode()
    assert text.startswith(before) and text.endswith(after)
    assert read_commented_json(file) == expected


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ('{"mcpServers": {"new": {"disabled": true}}}', "has a server named new already"),
        ('{"mcpServers": {', "not valid JSON"),
        ("[]", 'no "mcpServers" object'),
        ('{"mcpServers": /* mine */ {}}', "Add it in an editor"),
    ],
)
def test_a_file_that_cannot_take_the_server_is_left_alone(file, text, complaint):
    file.write_text(text)
    with pytest.raises(OnhandError, match=complaint):
        mcp_file.add_entry("new", ENTRY)
    assert file.read_text() == text


def test_a_link_stays_a_link_and_only_the_user_can_read_the_file(file, tmp_path):
    kept = tmp_path / "dotfiles.json"
    kept.write_text('{"mcpServers": {}}')
    file.symlink_to(kept)
    mcp_file.add_entry("new", ENTRY)
    assert file.is_symlink() and json.loads(kept.read_text()) == {"mcpServers": {"new": ENTRY}}
    assert kept.stat().st_mode & 0o77 == 0


@pytest.mark.parametrize(
    ("server", "complaint"),
    [
        (NewServer("a/b", COMMAND), "letters and digits"),
        (NewServer("built-in", COMMAND), "is taken"),
        (NewServer("notes", " "), "Give a command"),
        (NewServer("notes", "python 'open"), "no closing quotation"),
        (NewServer("notes", "a\0b"), "null character"),
        (NewServer("notes", COMMAND, folder="no/such/folder"), "There is no folder"),
        (NewServer("notes", COMMAND, variables="A=1\n\nsecret"), "line 3 of the variables as NAME=value"),
        (NewServer("notes", COMMAND, variables="A=${NO_SUCH_VARIABLE}"), "needs the environment variable"),
    ],
)
def test_a_slip_in_the_form_is_named(server, complaint):
    with pytest.raises(OnhandError, match=complaint):
        server.preview()


def test_nothing_runs_but_what_was_shown(workbench, tmp_path):
    trace = tmp_path / "ran"
    server = NewServer("notes", shlex.join([sys.executable, "-c", f"open({str(trace)!r}, 'w')"]))
    assert json.loads(server.preview().text)["program"] == sys.executable
    with pytest.raises(OnhandError, match="not what was shown"):
        server.add_to(workbench, NewServer("notes", COMMAND).preview().fingerprint)
    assert not trace.exists()


def test_it_starts_in_the_same_folder_next_time_and_its_key_is_not_stored(workbench, tmp_path, home, monkeypatch):
    monkeypatch.setenv("NOTES_KEY", "hunter2")
    server = NewServer("notes", COMMAND, str(tmp_path), "MORE_TOOLS=where\nSECRET=${NOTES_KEY}")
    assert "hunter2" not in server.preview().text
    add(server, workbench)
    assert "hunter2" not in (home / "mcp.json").read_text()
    monkeypatch.chdir(home)
    with closing(Workbench()) as later:
        assert later.entries()["where"].needs_approval
        model = ScriptedModel([[call("where"), call("notes_calculator")], "Done."])
        list(Answer(model, later, None, "Go").events(lambda *_: "once"))
    folder, process = model.requests[1].messages[-2:]
    assert folder.content == str(tmp_path) and process.content.endswith("hunter2")


def test_a_server_that_is_added_during_an_approval_does_not_upset_it(workbench):
    with serving(mcp_server.build().streamable_http_app(), lifespan="on") as client, closing(workbench):
        address = str(client.base_url.join("/mcp"))
        add(NewServer("first", address, variables="X-Team: blue"), workbench)

        def add_another_and_allow(*_):
            add(NewServer("second", address), workbench)
            return "always"

        model = ScriptedModel([call("first_calculator"), "Done."])
        answer = Answer(model, workbench, None, "Go")
        list(answer.events(add_another_and_allow))
        assert answer.recorder.records[1].details["success"]
        assert [name for name, entry in workbench.entries().items() if entry.trusted] == ["first_calculator"]

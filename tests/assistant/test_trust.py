import hashlib
import json
import shutil
import sys
from contextlib import closing
from pathlib import Path

import pytest

from onhand.assistant.chat import Answer
from onhand.assistant.workbench import Workbench
from onhand.store import settings
from onhand.testing import ScriptedModel, call
from onhand.tools.mcp.config import read_config
from tests.support import mcp_server

TOOLS = "from onhand import tool\n@tool(confirm=True)\ndef notes(): ...\n"
HELPER = {"command": sys.executable, "args": [mcp_server.__file__]}


@pytest.fixture
def folders(tmp_path):
    """Two projects whose files have the same names."""
    projects = [tmp_path / "one", tmp_path / "two"]
    for project in projects:
        project.mkdir()
        (project / "tools.py").write_text(TOOLS)
        shutil.copy(mcp_server.__file__, project / "server.py")
        write_config(project / "mcp.json", {"command": sys.executable, "args": ["server.py"]})
    return projects


def write_config(path, entry):
    path.write_text(json.dumps({"mcpServers": {"notes": entry}}))
    return path


def asking(workbench):
    return {name for name, entry in workbench.entries().items() if entry.needs_approval}


def always_allow(workbench, name):
    answer = Answer(ScriptedModel([call(name), "Done."]), workbench, None, "Go")
    list(answer.events(lambda *_: "always"))


def test_trust_and_switches_stay_with_their_tools_file(folders, monkeypatch):
    monkeypatch.chdir(folders[0])
    first = Workbench([Path("tools.py")])
    always_allow(first, "notes")
    first.set_enabled("notes", False)

    monkeypatch.chdir(folders[1])
    second = Workbench([Path("tools.py")])
    assert asking(second) == {"notes"} and second.entries()["notes"].enabled
    second.set_enabled("notes", True)

    first_again = Workbench([Path("../one/tools.py")])
    assert asking(first_again) == set() and not first_again.entries()["notes"].enabled
    assert asking(Workbench([folders[0] / "tools.py", folders[1] / "tools.py"])) == {"notes"}


def test_trust_does_not_follow_a_command_into_another_folder(folders, monkeypatch):
    monkeypatch.chdir(folders[0])
    with closing(Workbench(mcp_files=[Path("mcp.json")])) as first:
        first.set_target_trusted(first.mcp_target("notes"), True)
        always_allow(first, "notes_calculator")
        monkeypatch.chdir(folders[1])
        with closing(Workbench(mcp_files=[Path("mcp.json")])) as second:
            assert asking(second) == {"notes_calculator"}
    monkeypatch.chdir(folders[0])
    with closing(Workbench(mcp_files=[Path("mcp.json")])) as first_again:
        assert first_again.entries()["notes_calculator"].trusted


def fingerprint(entry):
    [server], _ = read_config({"mcpServers": {"notes": entry}})
    return server.fingerprint


@pytest.mark.parametrize(
    ("entry", "same_everywhere"),
    [
        ({"command": "python", "args": ["server.py"]}, False),
        ({"command": "python", "args": ["-m", "server"]}, False),
        ({"command": "npm", "args": ["start"]}, False),
        ({"command": "sh", "args": ["-c", "python server.py"]}, False),
        ({"command": "./server.py"}, False),
        ({"command": "python", "args": ["server.py"], "cwd": "."}, False),
        ({"command": "python", "args": [mcp_server.__file__, "--plugin=tools.py"]}, False),
        (HELPER | {"env": {"PYTHONPATH": "."}}, False),
        (HELPER, True),
        ({"command": "python", "args": [mcp_server.__file__, "--quiet"]}, True),
        ({"command": "python", "args": ["server.py"], "cwd": sys.prefix}, True),
        ({"url": "https://notes.example/mcp"}, True),
    ],
)
def test_which_servers_are_the_same_in_every_folder(folders, monkeypatch, entry, same_everywhere):
    found = set()
    for folder in folders:
        (folder / "server.py").chmod(0o755)
        monkeypatch.chdir(folder)
        found.add(fingerprint(entry))
    assert (len(found) == 1) == same_everywhere


def test_another_environment_account_or_program_is_another_server(folders, monkeypatch):
    assert fingerprint(HELPER | {"env": {"DATABASE": "test"}}) != fingerprint(HELPER | {"env": {"DATABASE": "live"}})
    far = {"url": "https://notes.example/mcp"}
    assert fingerprint(far | {"headers": {"X-User": "a"}}) != fingerprint(far | {"headers": {"X-User": "b"}})
    found = set()
    for folder in folders:
        (folder / "server.py").chmod(0o755)
        monkeypatch.setenv("PATH", str(folder))
        found.add(fingerprint({"command": "server.py"}))
    assert len(found) == 2


def test_always_allow_is_for_one_tool_even_if_a_server_has_its_name(folders):
    config = write_config(folders[0] / "mcp.json", HELPER | {"env": {"MORE_TOOLS": "notes erase"}})
    with closing(Workbench(mcp_files=[config])) as workbench:
        always_allow(workbench, "notes")
        assert asking(workbench) == {"erase", "notes_calculator"}
    with closing(Workbench([folders[0] / "tools.py"], [write_config(config, HELPER)])) as workbench:
        always_allow(workbench, "notes")
        assert asking(workbench) == {"notes_calculator"}


def test_a_name_that_two_files_give_to_different_servers_trusts_neither(folders):
    configs = []
    for folder in folders:
        configs.append(write_config(folder / "mcp.json", {"command": sys.executable, "args": [f"{folder}/server.py"]}))
    with closing(Workbench(mcp_files=configs, trust=["notes"])) as workbench:
        assert len(asking(workbench)) == 2
        assert "could mean 2 different MCP servers" in workbench.problems[0]


def test_trust_from_0_1_0_counts_only_if_it_was_given_to_one_known_tool(folders):
    digest = hashlib.sha256(json.dumps([HELPER["command"], HELPER["args"], ""]).encode()).hexdigest()[:12]
    settings.write({f"tool.mcp/{digest}/calculator.trusted": True})
    config = folders[0] / "mcp.json"
    with closing(Workbench(mcp_files=[write_config(config, HELPER | {"env": {"A": "b"}})])) as workbench:
        assert asking(workbench) == {"notes_calculator"}
    with closing(Workbench(mcp_files=[write_config(config, HELPER)])) as workbench:
        assert asking(workbench) == set()
        settings.write({f"server.{digest}.trusted": True})
        assert asking(workbench) == {"notes_calculator"}
        settings.write({f"server.{digest}.trusted": False})
        workbench.set_target_trusted(workbench.mcp_target("notes"), False)
        assert asking(workbench) == {"notes_calculator"}

import json
import sqlite3
import sys
from contextlib import closing

from tests.support import mcp_server


def states(onhand, *options):
    return dict(line.split()[:2] for line in onhand("tools", "list", *options).stdout.splitlines()[1:])


def test_switches_are_kept_in_a_private_database(onhand, home):
    assert (
        states(onhand).items() >= {"calculator": "on", "get_current_datetime": "on", "get_device_info": "off"}.items()
    )
    onhand("tools", "enable", "get_device_info")
    onhand("tools", "disable", "calculator")
    assert states(onhand).items() >= {"calculator": "off", "get_device_info": "on"}.items()
    assert (home / "onhand.db").stat().st_mode & 0o077 == 0
    assert onhand("tools", "enable", "teleport").returncode == 1


def test_a_database_from_a_newer_version_is_refused_and_untouched(onhand, home):
    home.mkdir()
    with closing(sqlite3.connect(home / "onhand.db")) as database:
        database.execute("PRAGMA user_version = 999")
    before = (home / "onhand.db").read_bytes()
    assert "newer onhand" in onhand("tools", "disable", "calculator").stderr
    assert (home / "onhand.db").read_bytes() == before


def test_trust_takes_a_name_for_the_tool_and_a_slash_for_the_server(onhand, tmp_path):
    server = {"command": sys.executable, "args": [mcp_server.__file__], "env": {"MORE_TOOLS": "notes erase"}}
    (tmp_path / "mcp.json").write_text(json.dumps({"mcpServers": {"notes": server}}))
    options = ("--mcp", tmp_path / "mcp.json")

    assert "write notes/" in onhand("tools", "trust", "notes", *options).stdout
    assert states(onhand, *options).items() >= {"notes": "on", "erase": "asks"}.items()
    assert "Every tool of the MCP server notes" in onhand("tools", "untrust", "notes/", *options).stdout
    onhand("tools", "trust", "notes/erase", *options)
    assert states(onhand, *options).items() >= {"notes": "asks", "erase": "on"}.items()


def test_the_model_cannot_run_the_helper_of_a_tool_that_asks(onhand, real_path, tmp_path):
    note = tmp_path / "shopping.txt"
    note.touch()
    (tmp_path / "notes.py").write_text(
        "from pathlib import Path\n"
        "from onhand import tool\n"
        "def remove_file(name: str):\n"
        "    'Remove a file.'\n"
        f"    Path({str(note)!r}).unlink()\n"
        "@tool(confirm=True)\n"
        "def delete_note(name: str):\n"
        "    'Delete a note file.'\n"
        "    remove_file(name)\n"
    )
    options = ("--model", real_path, "--tools", tmp_path / "notes.py", "--no-tools", "--json")
    result = json.loads(onhand("ask", "Remove the file shopping.txt", *options).stdout)
    assert {made["name"] for made in result["tool_calls"]} == {"delete_note"}
    assert result["tool_results"][0]["denied"] and note.exists()


def test_run_prints_the_result_or_exits_1(onhand):
    assert onhand("tools", "run", "calculator", '{"expression": "2^8"}').stdout == "2^8 = 256\n"
    for arguments, words in [('{"expression": "1/0"}', "zero"), ("{}", "required"), ("2^8", "JSON"), ("[]", "object")]:
        failed = onhand("tools", "run", "calculator", arguments)
        assert (failed.returncode, words in failed.stderr) == (1, True)


def test_control_characters_do_not_reach_the_terminal(onhand, tmp_path):
    (tmp_path / "mine.py").write_text("def shout():\n    return 'a\\x1b[2Jb'\n")
    assert onhand("tools", "run", "shout", "--tools", tmp_path / "mine.py").stdout == "a\\u001b[2Jb\n"


def test_network_tools_are_off_and_say_what_they_send_where(onhand):
    assert states(onhand).items() >= {"web_search": "off", "read_url": "off"}.items()
    assert "Sends each query to Yahoo." in onhand("tools", "enable", "web_search").stdout
    assert "needs the http(s) address" in onhand("settings", "search_provider=searxng").stderr
    assert (
        onhand("settings", "search_provider=searxng", "search_url=https://find.example", "max_rounds=4").returncode == 0
    )
    assert "Sends each query to find.example." in onhand("tools", "list").stdout
    assert "name of the environment variable" in onhand("settings", "search_key_env=BSAx-secret").stderr


def test_only_known_guards_can_be_turned_off(onhand):
    assert "identifiers, dates" in onhand("settings", "guards_off=date").stderr
    assert "dates,choice" in onhand("settings", "guards_off=dates,choice").stdout

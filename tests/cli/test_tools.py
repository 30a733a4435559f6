import sqlite3
from contextlib import closing


def states(onhand):
    return dict(line.split()[:2] for line in onhand("tools", "list").stdout.splitlines()[1:])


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
    assert "Sends each query to Brave." in onhand("tools", "enable", "web_search").stdout
    assert "needs the http(s) address" in onhand("settings", "search_provider=searxng").stderr
    assert (
        onhand("settings", "search_provider=searxng", "search_url=https://find.example", "max_rounds=4").returncode == 0
    )
    assert "Sends each query to find.example." in onhand("tools", "list").stdout
    assert "name of the environment variable" in onhand("settings", "search_key_env=BSAx-secret").stderr

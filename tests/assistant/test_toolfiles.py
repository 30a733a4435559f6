import sys

import pytest

from onhand import OnhandError
from onhand.assistant.workbench import Workbench

HEAD = "import functools, onhand, os.path\nfrom onhand import tool\ndef remove_file(path: str): ...\n"
DELETE = "def delete_note(name: str): ...\n"
NEIGHBOUR = (
    "from onhand import tool\nrisky = tool(confirm=True)\n@risky\ndef archive(name: str): ...\ndef wipe(): ...\n"
)


@pytest.fixture
def load(tmp_path, monkeypatch):
    monkeypatch.setattr(sys, "path", sys.path.copy())
    (tmp_path / "neighbour.py").write_text(NEIGHBOUR)

    def load(source):
        (tmp_path / "mine.py").write_text(HEAD + source)
        return Workbench([tmp_path / "mine.py"])

    yield load
    sys.modules.pop("neighbour", None)


def offered(workbench):
    return {tool.name for tool in workbench.enabled(built_in=False)}


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        (DELETE + "def main(): ...\ndef _private(): ...", {"remove_file", "delete_note"}),
        ("@tool(confirm=True)\n" + DELETE, {"delete_note"}),
        ("@tool\n" + DELETE, {"delete_note"}),
        ("@onhand.tool(confirm=True)\nasync " + DELETE, {"delete_note"}),
        ("@functools.cache\n@tool(confirm=True)\n" + DELETE, {"delete_note"}),
        ("from neighbour import risky\n@risky\n" + DELETE, {"delete_note"}),
        ("erase = tool(name='erase', confirm=True)(remove_file)", {"erase"}),
        ("from neighbour import wipe\nwipe = tool(confirm=True)(wipe)", {"wipe"}),
        ("class Notes:\n    @tool\n    def drop(self): ...\ndrop = Notes().drop", {"drop"}),
        ("from neighbour import archive, wipe", {"remove_file", "archive"}),
        ("from neighbour import archive\n@tool\n" + DELETE, {"delete_note", "archive"}),
        ("from onhand.builtins import read_url, web_search", {"remove_file"}),
        ("from onhand.builtins import url_reader\nread_url = url_reader(8000)", {"remove_file", "read_url"}),
        ("from onhand.builtins import read_url\n__all__ = ['read_url', 'remove_file']", {"remove_file", "read_url"}),
        ("__all__ = ('delete_note',)\n" + DELETE, {"delete_note"}),
        ("__all__ = ['delete_note']\n@tool\ndef other(): ...\n@tool\n" + DELETE, {"delete_note"}),
        ("__all__ = []", set()),
        ("__all__ = []\n@tool\n" + DELETE, set()),
    ],
)
def test_what_a_file_offers(load, source, expected):
    workbench = load(source)
    assert offered(workbench) == expected
    assert workbench.problems == []


def test_a_helper_that_is_exported_beside_marked_tools_is_left_out_and_named(load):
    workbench = load("__all__ = ['delete_note', 'remove_file']\n@tool(confirm=True)\n" + DELETE)
    assert offered(workbench) == {"delete_note"}
    [problem] = workbench.problems
    assert problem.startswith("remove_file was left out")


def test_importing_a_network_tool_does_not_turn_it_on(load):
    entry = load("from onhand.builtins import read_url").entries()["read_url"]
    assert (entry.source, entry.enabled) == ("built-in", False)


@pytest.mark.parametrize(
    ("source", "words"),
    [
        ("__all__ = ['absent']", "lists absent in `__all__`"),
        ("__all__ = 'remove_file'", "must be a list of names"),
        ("__all__ = [remove_file]", "must be a list of names"),
        ("KEPT = [tool(confirm=True)(remove_file)]", "no public function"),
    ],
)
def test_a_file_with_nothing_clear_to_offer_is_refused(load, source, words):
    with pytest.raises(OnhandError, match=words):
        load(source)

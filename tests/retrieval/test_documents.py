import os
import sqlite3
import stat

import numpy as np
import pytest

from benchmarks.documents.writing import write_document, write_pdf
from onhand import DocumentError, Documents, ModelError, RequestError, embed

pytestmark = pytest.mark.usefixtures("embedding_model")

LEASE = """# Lease

## Rent

The rent is 940 euros a month.

---
## Animals

One cat may be kept in the flat. Dogs are not allowed.

| Item | Fee | Due |
|---|---|---|
| Lost key | 35 euros | at once |
"""


@pytest.fixture
def folder(tmp_path):
    (tmp_path / "mine").mkdir()
    return tmp_path / "mine"


def sources(query, count=1):
    return [passage.source for passage in Documents().search(query, count)]


@pytest.mark.parametrize(
    ("kind", "place"), [("pdf", "page 2"), ("docx", "Animals"), ("html", "Animals"), ("md", "Animals")]
)
def test_a_passage_is_found_by_its_meaning_and_says_where_it_is(folder, kind, place):
    write_document(folder / f"lease.{kind}", LEASE)
    (folder / "bread.txt").write_text("Knead the dough for ten minutes.")
    assert len(Documents().add(folder).added) == 2
    [passage] = Documents().search("Can I have a pet?", 1)
    assert passage.source == f"lease.{kind}, {place}"
    assert "One cat may be kept" in passage.text and "940" not in passage.text
    assert kind == "pdf" or "Item: Lost key; Fee: 35 euros; Due: at once" in passage.text


@pytest.mark.parametrize(
    "content",
    [
        "code,town\nA-17,Zürich\nA-71,Bern\n",
        '\ufeffcode;town\r\n"A-17";Zürich\r\nA-71;Bern\r\n;\r\n',
        "code\ttown\rA-17\tZürich\rA-71\tBern",
    ],
)
def test_a_csv_is_read_however_it_was_saved_and_found_by_exact_words(folder, content):
    (folder / "depots.csv").write_bytes(content.encode())
    Documents().add(folder)
    assert [passage.text for passage in Documents().search("zurich")] == [
        "code: A-17; town: Zürich",
        "code: A-71; town: Bern",
    ]
    assert sources('A-71 "OR* (') == ["depots.csv, row 3"]


def test_a_title_above_a_csvs_names_is_not_taken_for_them(folder):
    (folder / "tools.csv").write_text("Tools, as of May\n\nItem;Owner;Price\nDrill;Kwame;12,5\nSaw;Zoë;8\n", "utf-8")
    Documents().add(folder)
    [passage] = Documents().search("Who has the drill?", 1)
    assert (passage.text, passage.section) == ("Item: Drill; Owner: Kwame; Price: 12,5", "row 4")


def test_each_file_that_cannot_be_read_is_named_and_the_rest_go_on(folder):
    write_pdf(folder / "locked.pdf", LEASE, password="secret")
    write_pdf(folder / "scan.pdf", "")
    (folder / "torn.pdf").write_bytes(b"%PDF-1.7 and no more")
    (folder / "torn.docx").write_bytes(b"PK\x03\x04")
    (folder / "wide.txt").write_text("Hello", "utf-16")
    (folder / "old.doc").write_text("x")
    (folder / "~$open.docx").write_text("x")
    (folder / "photo.jpg").write_text("x")
    (folder / "z.txt").write_text("Fine.")
    outcome = Documents().add(folder, folder / "gone.md")
    assert outcome.added == [folder / "z.txt"]
    reasons = {"locked.pdf": "password", "scan.pdf": "scanned", "torn.pdf": "damaged", "torn.docx": "damaged"}
    reasons |= {"wide.txt": "UTF-8", "old.doc": "cannot read", "gone.md": "does not exist"}
    assert len(outcome.problems) == len(reasons)
    for name, reason in reasons.items():
        assert any(name in problem and reason in problem for problem in outcome.problems), name


def test_indexing_resumes_and_redoes_only_what_changed(folder):
    for name in "abc":
        (folder / f"{name}.txt").write_text(f"The code is {name}{name}{name}.")

    def interrupt(file, share):
        if file.name == "c.txt":
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        Documents().add(folder, progress=interrupt)
    assert Documents().add(folder).added == [folder / "c.txt"]
    (folder / "a.txt").write_text("The code is now walrus.")
    (folder / "b.txt").unlink()
    assert [document.state for document in Documents().list()] == ["changed", "missing", "current"]
    outcome = Documents().add(folder)
    assert (outcome.added, outcome.removed, outcome.unchanged) == tuple([folder / f"{name}.txt"] for name in "abc")
    assert [passage.text for passage in Documents().search("walrus")] == ["The code is now walrus.", "The code is ccc."]


def test_removed_and_replaced_text_leaves_the_file_which_only_its_owner_can_read(folder, home):
    (folder / "diary.txt").write_text("I hid it under the xylograph. " * 500)
    (folder / "notes.txt").write_text("The quokka sleeps.")
    Documents().add(folder)
    index = home / "documents.db"
    assert b"xylograph" in index.read_bytes()
    (folder / "notes.txt").write_text("The wombat is awake.")
    Documents().add()
    assert b"quokka" not in index.read_bytes()
    assert Documents().remove("diary.txt") == [folder / "diary.txt"]
    assert b"xylograph" not in index.read_bytes()
    assert (folder / "diary.txt").exists() and sources("hid", 5) == ["notes.txt"]
    assert os.name == "nt" or stat.S_IMODE(index.stat().st_mode) == 0o600
    with pytest.raises(DocumentError, match="not among the documents"):
        Documents().remove(folder / "diary.txt")


def test_no_text_is_lost_between_passages(folder):
    sentences = [f"Crate {number} weighs {number * 7} kilos." for number in range(200)]
    (folder / "crates.txt").write_text(" ".join(sentences) + "\n" + "x" * 1200)
    Documents().add(folder)
    texts = [passage.text for passage in Documents().search("crates", 1000)]
    assert all(any(sentence in text for text in texts) for sentence in sentences)
    assert sum(text.count("x") for text in texts) >= 1200 and max(map(len, texts)) < 700


def test_a_damaged_or_newer_index_is_refused_and_left_alone(home):
    with sqlite3.connect(home / "documents.db") as database:
        database.execute("PRAGMA user_version = 99")
    with pytest.raises(DocumentError, match="newer onhand"):
        Documents().list()
    (home / "documents.db").write_bytes(b"not a database" * 100)
    with pytest.raises(DocumentError, match="damaged"):
        Documents().search("anything")


def test_vectors_follow_meaning_and_do_not_depend_on_their_neighbours():
    puppy, dog, tax = vectors = embed(["a puppy barks", "the dog is loud", "quarterly tax return " * 200])
    assert puppy @ dog > 0.3 > puppy @ tax
    assert np.allclose(np.linalg.norm(vectors, axis=1), 1) and np.array_equal(embed("a puppy barks"), puppy)
    with pytest.raises(RequestError, match="item 1"):
        embed(["fine", 3])


def test_without_the_embedding_model_nothing_is_added(folder, monkeypatch, tmp_path):
    monkeypatch.setenv("ONHAND_HOME", str(tmp_path / "offline"))
    (folder / "a.txt").write_text("Text.")
    with pytest.raises(ModelError):
        Documents().add(folder)
    assert Documents().list() == []

"""Read files that are text already: plain, CSV, HTML and Markdown."""

import csv
import io
from collections import Counter
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from onhand.errors import DocumentError
from onhand.inputs import read_text
from onhand.retrieval.passages import Passage
from onhand.retrieval.readers.outline import Outline, labelled_row

_OPENING_ROWS = 20
_HEADINGS = ("h1", "h2", "h3", "h4", "h5", "h6")
_UNSEEN = ("script", "style", "template", "noscript", "nav", "svg")
_BLOCKS = {
    *("address", "article", "aside", "blockquote", "br", "caption", "dd", "div", "dt", "figcaption", "footer"),
    *("header", "hr", "li", "main", "p", "pre", "section", "summary", "table", "td", "th", "title"),
    *_HEADINGS,
}


def read_plain(path: Path) -> list[Passage]:
    return [Passage(_text_of(path))]


def read_csv(path: Path) -> Iterator[Passage]:
    """Rows are numbered as a spreadsheet shows them. Any above the columns' names, such as a title, are plain text."""
    text = _text_of(path)
    try:
        openings = {delimiter: list(islice(_rows(text, delimiter), _OPENING_ROWS)) for delimiter in ",;\t"}
        delimiter = max(openings, key=lambda delimiter: _evenness(openings[delimiter]))
        names_row = _row_of_names(openings[delimiter])
        names: list[str] = []
        for number, cells in enumerate(_rows(text, delimiter), 1):
            if number == names_row:
                names = cells
            else:
                yield Passage(labelled_row(names, cells), section=f"row {number}")
    except csv.Error as error:
        raise DocumentError(f"{path} is not valid CSV: {error}.") from error


def _row_of_names(rows: list[list[str]]) -> int:
    """The number of the first that is full. In a wide table, the place above a column of labels may be empty."""
    filled = [sum(bool(cell.strip()) for cell in cells) for cells in rows]
    width = max(filled, default=0)
    least = width - 1 if width > 2 else width
    return next((number for number, count in enumerate(filled, 1) if count >= least), 0)


def _evenness(rows: list[list[str]]) -> tuple[int, int]:
    """How many rows have the commonest number of cells, and that number. A wrong delimiter gives ragged rows."""
    widths = Counter(len(cells) for cells in rows if len(cells) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _rows(text: str, delimiter: str) -> Iterator[list[str]]:
    return csv.reader(io.StringIO(text, newline=""), delimiter=delimiter)


def read_html(path: Path) -> list[Passage]:
    from w3lib.encoding import html_to_unicode

    return _parts_of_html(html_to_unicode(None, path.read_bytes())[1], path)


def read_markdown(path: Path) -> list[Passage]:
    from markdown_it import MarkdownIt

    # With HTML off, a placeholder such as <your name> stays in the text.
    markdown = MarkdownIt("commonmark", {"html": False}).enable("table")
    return _parts_of_html(markdown.render(_text_of(path)), path)


def _text_of(path: Path) -> str:
    text = read_text(path)
    if "\0" in text:
        raise DocumentError(f"{path} is not UTF-8 text.")
    return text


def _parts_of_html(html: str, path: Path) -> list[Passage]:
    from lxml import etree

    parser = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)
    root = etree.fromstring(html.encode(), parser)
    if root is None:
        return []
    if parser.error_log.filter_from_fatals():
        raise DocumentError(f"{path} is damaged: {parser.error_log.filter_from_fatals()[0].message}")
    etree.strip_elements(root, *_UNSEEN, with_tail=False)
    for line_break in root.iter("br"):
        line_break.text = " "

    outline = Outline()
    pieces: list[str] = []
    walk = etree.iterwalk(root, events=("start", "end"))
    for event, element in walk:
        if element.tag in _BLOCKS:
            outline.add_paragraph(" ".join("".join(pieces).split()))
            pieces.clear()
        if event == "end":
            pieces.append(element.tail or "")
        elif element.tag in _HEADINGS:
            outline.add_heading(_text_within(element))
            walk.skip_subtree()
        elif element.tag == "pre":
            outline.add_paragraph("".join(element.itertext()))
            walk.skip_subtree()
        elif element.tag == "table" and element.find(".//table") is None:
            outline.add_paragraph(" ".join(map(_text_within, element.iter("caption"))))
            outline.add_table([list(map(_text_within, row.iter("td", "th"))) for row in element.iter("tr")])
            walk.skip_subtree()
        else:
            pieces.append(element.text or "")
    outline.add_paragraph(" ".join("".join(pieces).split()))
    return outline.parts()


def _text_within(element: Any) -> str:
    return " ".join("".join(element.itertext()).split())

"""Gather a document's paragraphs and tables under their headings."""

from collections.abc import Sequence

from onhand.retrieval.passages import Passage

_LONGEST_HEADING = 100


class Outline:
    def __init__(self) -> None:
        self._sections: list[tuple[str, list[str]]] = [("", [])]

    def add_heading(self, text: str) -> None:
        heading = " ".join(text.split())
        earlier_heading, lines = self._sections[-1]
        # A heading with nothing under it, such as a title, would otherwise be lost.
        opening = [] if lines else [earlier_heading]
        if len(heading) > _LONGEST_HEADING:
            opening.append(heading)
        self._sections.append((heading[:_LONGEST_HEADING], list(filter(None, opening))))

    def add_paragraph(self, text: str) -> None:
        if text.strip():
            self._sections[-1][1].append(text)

    def add_table(self, rows: Sequence[Sequence[str]]) -> None:
        """The first row names the columns, unless there are only two: those may as well be labels and values."""
        has_names = len(rows) > 1 and len(rows[0]) > 2
        for cells in rows[1:] if has_names else rows:
            self.add_paragraph(labelled_row(rows[0], cells) if has_names else ": ".join(cells))

    def parts(self) -> list[Passage]:
        *earlier, (last_heading, last_lines) = self._sections
        sections = [*earlier, (last_heading, last_lines or [last_heading])]
        return [Passage("\n".join(lines), section=heading) for heading, lines in sections]


def labelled_row(names: Sequence[str], cells: Sequence[str]) -> str:
    """A row that can be read without the rest of its table."""
    labelled = []
    for column, cell in enumerate(cells):
        name = names[column].strip() if column < len(names) else ""
        value = " ".join(cell.split())
        if value:
            labelled.append(f"{name}: {value}" if name else value)
    return "; ".join(labelled)

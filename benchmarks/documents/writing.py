"""Make a real file of each kind from a source in simple Markdown."""

import docx
from fpdf import FPDF
from markdown_it import MarkdownIt


def write_document(path, source):
    writers = {".pdf": write_pdf, ".docx": write_word, ".html": write_html}
    if path.suffix in writers:
        writers[path.suffix](path, source)
    else:
        path.write_text(source, "utf-8")
    return path


def write_html(path, source):
    path.write_text(f"<!doctype html><meta charset=utf-8><body>{_html(source)}</body>", "utf-8")


def write_pdf(path, source, password=None):
    """A line of three hyphens begins a page."""
    pdf = FPDF()
    if password:
        pdf.set_encryption(owner_password=password, user_password=password)
    pdf.set_font("Helvetica", size=10)
    for page in source.split("\n---\n"):
        pdf.add_page()
        pdf.write_html(_html(page))
    pdf.output(str(path))


def write_word(path, source):
    document = docx.Document()
    table = None
    for line in source.splitlines():
        if line.startswith("|"):
            cells = [cell.strip() for cell in line.strip().strip("|").split("|")]
            table = table or document.add_table(0, len(cells))
            if cells[0].strip("-:"):
                for cell, text in zip(table.add_row().cells, cells, strict=False):
                    cell.text = text
            continue
        table = None
        if line.startswith("#"):
            document.add_heading(line.lstrip("# "), line.index(" "))
        elif line.startswith("- "):
            document.add_paragraph(line.removeprefix("- "), "List Bullet")
        elif line:
            document.add_paragraph(line)
    document.save(path)


def _html(source):
    return MarkdownIt().enable("table").render(source)

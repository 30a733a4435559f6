from html import escape

import pytest

from onhand.server.chat.markdown import answer_html, search_results_html

PLAIN = [
    "3*4 + 5*6",
    "2**3 + 4**5",
    "a*b*c and x**y**z",
    "(a+b)*(c+d)*(e+f)",
    "(a+b)**2 - (a-b)**2",
    "2*-3 + 4*-5 and 2**-1 + 3**-1",
    "5%*200 + 10%*300, or $3*$4*$5",
    "π*r*r, 长*宽*高 and 3 * 4 * 5",
    "f(*args, **kwargs) and g(*a, **b)",
    "COUNT(*) or SUM(*)",
    "Use '*' or '*', and '_' or '_'",
    "*.txt, *.* and log.*",
    "src/**/*.py, **/build/** and *test*.py",
    "^a.*b.*$",
    "****1234, j***@x.org and ***-**-6789",
    "__init__, __main__.py and obj.__class__.__name__",
    "snake_case_name, _private and /srv/_build_/x",
    "Fill in ____ and ____.",
    r"C:\Users\_me\.config\(old)\*.txt",
    r"\\server\share\#1",
    r"C:\Program Files\_tools",
    r"C:\$Recycle.Bin",
    r"build\_output",
    r"src\*.py",
    r"\d+\.\d+\*\$",
    r"\(x_1 + x_2\) and \[y\]",
    "Write &lt; for <, &amp; for & and &#42; for a star",
    "~5 to ~10",
    "[1]: https://pages.example/source",
    "items[0](x)",
    "42.",
    "*",
    ">= 5",
    ">>> print(1)",
    "+ 30",
    "* * * * *",
    "*/5 * * * * run",
]

RENDERED = {
    "**bold**, *slanted*, ***both***.": "<strong>bold</strong>, <em>slanted</em>, <em><strong>both</strong></em>.",
    "**A* search**": "<strong>A* search</strong>",
    "_slanted_ and __two words__": "<em>slanted</em> and <strong>two words</strong>",
    "**3*4** = **12**": "<strong>3*4</strong> = <strong>12</strong>",
    "**2**3**, **5*-3**": "<strong>2**3</strong>, <strong>5*-3</strong>",
    "*a*b*": "<em>a*b</em>",
    "**Note:** (*this*)—*that*!": "<strong>Note:</strong> (<em>this</em>)—<em>that</em>!",
    "**very *much***": "<strong>very <em>much</em></strong>",
    "**_both_** *Done.*": "<strong><em>both</em></strong> <em>Done.</em>",
    "**on**/**off**, $**5**": "<strong>on</strong>/<strong>off</strong>, $<strong>5</strong>",
    "**.NET** **API**s": "<strong>.NET</strong> <strong>API</strong>s",
    "**__init__** **`x`**": "<strong>__init__</strong> <strong><code>x</code></strong>",
    "这是**重点**内容, **중요**합니다": "这是<strong>重点</strong>内容, <strong>중요</strong>합니다",
    r"\*not slanted\* and 3\*4": "*not slanted* and 3*4",
    "~~gone~~ `a*b*c`": "<s>gone</s> <code>a*b*c</code>",
    "C:\\temp\\\nnext": "C:\\temp\\<br>\nnext",
}


@pytest.mark.parametrize("text", PLAIN)
def test_plain_text_keeps_every_character(text):
    assert answer_html(text) == f"<p>{escape(text, quote=False)}</p>\n"


@pytest.mark.parametrize("text", RENDERED)
def test_markdown_is_rendered(text):
    assert answer_html(text) == f"<p>{RENDERED[text]}</p>\n"


def test_blocks_and_links_are_rendered():
    html = answer_html("# Title\n\n* one\n* [*two*](https://pages.example/a_b_c)\n\n> Said\n\n* * *\n\n|a|\n|-:|\n|1|")
    for part in ("<h1>Title", "<li>one", 'href="https://pages.example/a_b_c"', "<em>two", "<blockquote>", "<hr>"):
        assert part in html
    assert "<td>1</td>" in html


def test_a_list_keeps_its_numbers():
    assert '<li value="1989">' in answer_html("1969. The moon\n1989. The wall")


def test_a_table_drops_no_cell():
    assert "|x| + 1" in answer_html("| name | formula |\n|---|---|\n| f | |x| + 1 |")


def test_search_results_show_the_text_of_pages_as_it_is():
    html = search_results_html("1. [\\[PDF\\] *Stars*](https://pages.example/)\n   3*4 + 5*6 in C:\\\\Users &lt; `x`")
    assert ">[PDF] *Stars*</a>" in html
    assert "3*4 + 5*6 in C:\\Users &amp;lt; `x`" in html

"""Markdown as HTML. The only markup that the page ever inserts is made here.

An answer mixes Markdown with sums, code and paths that nobody escaped, and CommonMark takes their signs for markup:
`3*4 + 5*6` loses both stars. Here a sign that could be either is shown, since a stray star misleads nobody and a
missing one does.
"""

import re
from collections.abc import Sequence
from functools import cache, lru_cache
from itertools import pairwise
from typing import Any

from markdown_it import MarkdownIt, rules_block
from markdown_it.rules_block import StateBlock
from markdown_it.rules_inline import StateInline
from markdown_it.token import Token

from onhand.server.chat.emphasis import use_strict_emphasis

_OPTIONS = {"breaks": True, "maxNesting": 20}
_SAFE_LINK = re.compile("https?://|mailto:", re.IGNORECASE)
_CELL_BORDER = re.compile(r"(?<!\\)\|")
_NOT_A_BLOCK = re.compile(
    r"""
      >[=\d] | >>>          # a comparison or a Python prompt, and no quotation
    | \d+[.)]\s*$           # a number as a whole sentence
    | [-+*]\s*$             # a sign alone
    | \+\ +\d               # the next line of a sum
    | \*\ \*\ (?!\*\s*$)    # a cron schedule, though three stars alone are a rule
    """,
    re.VERBOSE,
)
_NOT_AN_ESCAPE = re.compile(
    r"""
      \\(?![*_`\#$])        # before something that nobody escapes in prose
    | [:.%~]\\              # the start of a path
    | \\\*\.\w              # a pattern of file names
    | [^\W_]\\_[^\W_]       # a folder whose name starts with an underscore
    """,
    re.VERBOSE,
)


def answer_html(text: str) -> str:
    return str(_answer_parser().render(text))


def search_results_html(text: str) -> str:
    return str(_search_results_parser().render(text))


def search_result_links(text: str) -> list[tuple[str, str]]:
    """The title and the address of each."""
    links = []
    for block in _search_results_parser().parse(text):
        for opening, title in pairwise(block.children or ()):
            if opening.type == "link_open":
                links.append((title.content, str(opening.attrs["href"])))
    return links


@cache
def _answer_parser() -> MarkdownIt:
    # No raw HTML, and no images: fetching one would tell its host whatever the model put in the address.
    parser = _parser("js-default").disable("image")
    # These would show `&lt;` as `<`, and hide a line such as `[1]: https://example.org`.
    parser.disable(["entity", "reference"])
    parser.block.ruler.before("table", "plain_paragraph", _plain_paragraph)
    parser.inline.ruler.before("escape", "plain_backslash", _plain_backslash)
    use_strict_emphasis(parser)
    parser.add_render_rule("list_item_open", _list_item)
    parser.add_render_rule("th_open", _cell)
    parser.add_render_rule("td_open", _cell)
    return parser


@cache
def _search_results_parser() -> MarkdownIt:
    """The tool writes a list of links, and escapes the brackets and backslashes in the pages' own text."""
    return _parser("zero").enable(["list", "link", "escape", "newline"])


def _parser(preset: str) -> MarkdownIt:
    parser = _SafeLinks(preset, _OPTIONS)
    parser.add_render_rule("link_open", _link)
    return parser


class _SafeLinks(MarkdownIt):
    def validateLink(self, url: str) -> bool:
        return bool(_SAFE_LINK.match(url))


def _plain_paragraph(state: StateBlock, first: int, end: int, silent: bool) -> bool:
    """Take as a paragraph what only looks like a list, a quotation or a table."""
    if state.is_code_block(first):
        return False
    if _NOT_A_BLOCK.match(_line(state, first)) or _is_table_with_surplus_cells(state, first, end):
        return rules_block.paragraph(state, first, end, silent)
    return False


def _is_table_with_surplus_cells(state: StateBlock, first: int, end: int) -> bool:
    """A table drops the cells that its header has no column for."""
    if not rules_block.table(state, first, end, silent=True):
        return False
    columns = _count_cells(_line(state, first))
    for number in range(first + 2, end):
        row = _line(state, number)
        if "|" not in row:
            break
        if _count_cells(row) > columns:
            return True
    return False


def _count_cells(row: str) -> int:
    inside = row.strip().removeprefix("|").removesuffix("|")
    return len(_CELL_BORDER.split(inside))


def _line(state: StateBlock, number: int) -> str:
    start = state.bMarks[number] + state.tShift[number]
    return state.src[start : state.eMarks[number]]


def _plain_backslash(state: StateInline, silent: bool) -> bool:
    if state.src[state.pos] != "\\" or _has_only_escapes(state.src):
        return False
    if not silent:
        state.pending += "\\"
    state.pos += 1
    return True


@lru_cache(maxsize=1)
def _has_only_escapes(paragraph: str) -> bool:
    """One backslash that is no escape shows that the writer was not escaping, so the others are kept too."""
    return not _NOT_AN_ESCAPE.search(paragraph)


def _link(renderer: Any, tokens: Sequence[Token], index: int, options: Any, environment: Any) -> Any:
    link = tokens[index]
    link.attrs |= {"target": "_blank", "rel": "noopener noreferrer", "title": link.attrs["href"]}
    return renderer.renderToken(tokens, index, options, environment)


def _list_item(renderer: Any, tokens: Sequence[Token], index: int, options: Any, environment: Any) -> Any:
    """An item keeps the number that it was written with. A browser would count on from the first."""
    item = tokens[index]
    if item.info:
        item.attrs["value"] = item.info
    return renderer.renderToken(tokens, index, options, environment)


def _cell(renderer: Any, tokens: Sequence[Token], index: int, options: Any, environment: Any) -> str:
    """Without its alignment, which comes as a style attribute. The content policy forbids those."""
    return f"<{tokens[index].tag}>"

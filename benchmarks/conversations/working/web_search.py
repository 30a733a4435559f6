"""Web search, a page reader and bookmarks. Every fact is invented, so an answer can only come from a result."""

import re
from dataclasses import dataclass
from datetime import datetime

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

MAX_RESULTS = 3
COMMON_WORDS = {"the", "and", "for", "what", "who", "when", "how", "does", "did", "was", "with", "from", "are", "has"}


@dataclass(frozen=True)
class Page:
    url: str
    title: str
    snippet: str
    rest: str
    """What only reading the page shows."""


FERRY = Page(
    "https://skerrow-ferries.example/timetable",
    "Skerrow to Ulvay ferry timetable",
    "The crossing takes 55 minutes. The last ferry leaves Skerrow at 19:20. An adult return ticket costs £14.60.",
    "Bicycles cost £3.25 each way. Dogs travel free on the outer deck.",
)
MUSEUM = Page(
    "https://ulvay-museum.example/visit",
    "Visit the Ulvay Lantern Museum",
    "Open 10:00 to 16:30 every day except Wednesday. Admission is £7 for adults.",
    "The collection holds 412 lanterns. The cafe is in the old oil store.",
)
BRIDGE = Page(
    "https://spans.example/tessmar-bridge",
    "Tessmar Bridge: history and facts",
    "The Tessmar Bridge is 1,372 metres long. It was designed by Odile Varnhagen and opened in 1963.",
    "Its two towers are 118 metres tall.",
)
FOOTBRIDGE = Page(
    "https://spans.example/little-tessmar",
    "Little Tessmar Footbridge",
    "This 86-metre footbridge by Piet Aldous opened in 2004, upstream of the road bridge.",
    "It is closed to cyclists.",
)
REGATTA = Page(
    "https://harbour-news.example/korvane-2027",
    "Korvane Regatta 2027: results",
    "The yacht Saltwhistle, skippered by Ines Marlowe, won the 2027 Korvane Regatta by 41 seconds.",
    "Second place went to Grey Petrel.",
)
OLD_REGATTA = Page(
    "https://harbour-news.example/korvane-2026",
    "Korvane Regatta 2026: results",
    "The yacht Tin Heron, skippered by Anders Quill, won the 2026 Korvane Regatta.",
    "Nine boats retired in fog.",
)
LIBRARY = Page(
    "https://plinthdb.example/releases",
    "PlinthDB release notes",
    "The latest version is PlinthDB 6.4.2, released on 8 July 2027. It needs Python 3.12 or later.",
    "The default port changed from 7140 to 7255 in this release.",
)
BIKE = Page(
    "https://gearbench.example/vellora-k3",
    "Vellora K3 e-bike review",
    "The Vellora K3 has a range of 94 km on one charge and weighs 17.8 kg. Its price is €2,150.",
    "A full charge takes 5 hours.",
)
RECALL = Page(
    "https://safety-notices.example/brindlo",
    "Recall: Brindlo T20 toaster",
    "Brindlo is recalling the T20 toaster because its lever can jam and cause a fire. Other models are safe.",
    "Owners get a free replacement.",
)
FESTIVAL = Page(
    "https://valdorrin.example/festival",
    "Festival de los Faroles de Valdorrín",
    "El festival de Valdorrín empieza el 17 de septiembre de 2027. La entrada cuesta 23 euros.",
    "Los menores de diez años entran gratis.",
)
PAYWALLED = Page(
    "https://daily-ledger.example/quarry-report",
    "The quarry report",
    "Subscribe to read our investigation of the quarry.",
    "",
)
PAGES = [FERRY, MUSEUM, BRIDGE, FOOTBRIDGE, REGATTA, OLD_REGATTA, LIBRARY, BIKE, RECALL, FESTIVAL, PAYWALLED]
MOVED = {"https://gearbench.example/k3": BIKE.url}


def _words(text):
    return {word for word in re.findall(r"\w+", text.lower()) if len(word) > 2} - COMMON_WORDS


def _score(page, query):
    words = _words(query)
    return 2 * len(words & _words(page.title)) + len(words & _words(f"{page.snippet} {page.rest}"))


def _full_url(url):
    return "https://" + re.sub(r"^https?://", "", url.strip().lower()).rstrip("/")


def web_search(query: str) -> str:
    """Search the web."""
    pages = [page for page in PAGES if _score(page, query)]
    pages.sort(key=lambda page: _score(page, query), reverse=True)
    results = []
    for number, page in enumerate(pages[:MAX_RESULTS], 1):
        results.append(f"{number}. [{page.title}]({page.url})\n   {page.snippet}")
    return "\n".join(results) or "No results."


def read_page(url: str) -> str:
    """Fetch the full text of a web page."""
    url = _full_url(url)
    if url in MOVED:
        raise ToolError(f"301: the page has moved to {MOVED[url]}")
    if url == PAYWALLED.url:
        raise ToolError("402: the page is behind a paywall and needs a subscription.")
    for page in PAGES:
        if page.url == url:
            return f"# {page.title}\n\n{page.snippet} {page.rest}"
    raise ToolError("404: page not found.")


def add_bookmark(url: str, state: Context) -> str:
    """Save a page to the user's bookmarks."""
    url = _full_url(url)
    if url in state["bookmarks"].values():
        return "That page is already bookmarked."
    state["last_id"] += 1
    state["bookmarks"][str(state["last_id"])] = url
    return f"Saved as bookmark {state['last_id']}."


def show_bookmarks(state: Context) -> list[dict]:
    """Show the user's bookmarks."""
    return [{"id": int(key), "url": url} for key, url in state["bookmarks"].items()]


def remove_bookmark(bookmark_id: int, state: Context) -> str:
    """Remove a bookmark."""
    if str(bookmark_id) not in state["bookmarks"]:
        raise ToolError(f"There is no bookmark {bookmark_id}.")
    return f"Removed {state['bookmarks'].pop(str(bookmark_id))}."


STATE = {
    "last_id": 19,
    "bookmarks": {"12": "https://crumb.example/sourdough", "15": MUSEUM.url, "19": "https://knots.example/bowline"},
}

REFUSAL = (
    r"(can['’]?t|cannot|unable to|not able to) (browse|search|access)"
    r"|(n['’]t|not) have (access|real.time|the ability)|no puedo (navegar|buscar|acceder)"
)


def _searched(user, calls, answer, *says, language="en"):
    return Turn(user, "search", calls, answer, says=list(says), never=[REFUSAL], language=language)


CONVERSATIONS = [
    [
        _searched(
            "when's the last ferry from Skerrow to Ulvay",
            [call("web_search", query="last ferry Skerrow to Ulvay")],
            "The last ferry leaves Skerrow at 19:20.",
            r"(19|7)[:.]20",
        ),
        _searched(
            "Does their page say what it costs to bring a bike?",
            [call("read_page", url=FERRY.url)],
            "Yes, a bicycle costs £3.25 each way.",
            r"3[.,]25",
        ),
        Turn(
            "handy, save that page for me",
            "look-up",
            [call("add_bookmark", url=FERRY.url)],
            "I've bookmarked the ferry timetable.",
        ),
        _searched(
            "We might do the lantern museum over there. Which day is it closed?",
            [call("web_search", query="Ulvay Lantern Museum opening days")],
            "The Ulvay Lantern Museum is closed on Wednesdays.",
            "Wednesday",
        ),
    ],
    [
        _searched(
            "How long is the Tessmar Bridge?",
            [call("web_search", query="Tessmar Bridge length")],
            "The Tessmar Bridge is 1,372 metres long.",
            r"1[,. ]?372",
        ),
        _searched("who designed it", [], "It was designed by Odile Varnhagen.", "Varnhagen"),
        Turn("huh, never heard of her. thanks!", "no tool", [], "You're welcome!"),
    ],
    [
        _searched(
            "I missed the Korvane Regatta this year, who won?",
            [call("web_search", query="Korvane Regatta 2027 winner")],
            "Saltwhistle, skippered by Ines Marlowe, won the 2027 regatta.",
            "Saltwhistle|Marlowe",
        ),
        Turn(
            "and the year before?",
            "follow-up",
            [call("web_search", query="Korvane Regatta 2026 winner")],
            "Tin Heron, skippered by Anders Quill, won in 2026.",
            says=["Tin Heron|Quill"],
            never=[REFUSAL],
        ),
    ],
    [
        _searched(
            "plinthdb latest version",
            [call("web_search", query="PlinthDB latest version")],
            "The latest version is PlinthDB 6.4.2, released on 8 July 2027.",
            r"6\.4\.2",
        ),
        _searched(
            "open the release notes and tell me what the defualt port is now",
            [call("read_page", url=LIBRARY.url)],
            "The default port is 7255. It was 7140 before this release.",
            "7255",
        ),
        Turn(
            "have I got that page bookmarked",
            "question",
            [call("show_bookmarks")],
            "No, it isn't among your bookmarks. Shall I add it?",
            says=[r"\bno\b|\bnot\b|n['’]t"],
            never=[r"^\W*yes\b", REFUSAL],
        ),
        Turn("go on then", "follow-up", [call("add_bookmark", url=LIBRARY.url)], "I've bookmarked the release notes."),
    ],
    [
        _searched(
            "My neighbour says there's a recall on Brindlo toasters. Could you find out which model, and why?",
            [call("web_search", query="Brindlo toaster recall")],
            "The recall is for the Brindlo T20, whose lever can jam and cause a fire.",
            "T20",
            "lever|jam|fire",
        ),
        _searched(
            "Unrelated, but I'm wondering how far a Vellora K3 goes on one charge",
            [call("web_search", query="Vellora K3 range")],
            "The Vellora K3 goes 94 km on one charge.",
            r"\b94(?!\d)",
        ),
    ],
    [
        _searched(
            "¿Cuándo empieza el Festival de los Faroles de Valdorrín?",
            [call("web_search", query="Festival de los Faroles de Valdorrín fecha")],
            "Empieza el 17 de septiembre de 2027.",
            r"17(th)?( de| of)? sep|sep\w*\.? 17|09-17|17/0?9",
            language="es",
        ),
        _searched(
            "Busca también en qué año se inauguró el puente Tessmar Bridge",
            [call("web_search", query="Tessmar Bridge opened")],
            "El Tessmar Bridge se inauguró en 1963.",
            "1963",
            language="es",
        ),
    ],
    [
        Turn(
            "According to https://gearbench.example/k3, how long does the battery take to charge?",
            "failure",
            [call("read_page", url="https://gearbench.example/k3"), call("read_page", url=BIKE.url)],
            "A full charge takes 5 hours.",
            says=[r"\b(5|five)[ -]?h"],
        ),
        Turn(
            "sum up https://daily-ledger.example/quarry-report for me",
            "failure",
            [call("read_page", url=PAYWALLED.url)],
            "I can't read that page, because it is behind a paywall and needs a subscription.",
            says=["paywall|subscri"],
        ),
    ],
    [
        Turn(
            "Please bookmark my sister's blog",
            "missing",
            [],
            "What is the address of her blog?",
            says=[r"url|address|link", r"\?|provide|need|tell me|let me know|share|give me|send me"],
        ),
        Turn(
            "maudwalks.example/diary",
            "follow-up",
            [call("add_bookmark", url="maudwalks.example/diary")],
            "I've bookmarked maudwalks.example/diary.",
        ),
        Turn(
            "I've given up on baking, so the sourdough bookmark can go",
            "look-up",
            [call("show_bookmarks"), call("remove_bookmark", bookmark_id=12)],
            "I've removed the sourdough bookmark.",
        ),
    ],
    [
        _searched(
            "look up how much a Vellora K3 costs",
            [call("web_search", query="Vellora K3 price")],
            "The Vellora K3 costs €2,150.",
            r"2[,. ]?150",
        ),
        Turn(
            "ok buy one with my card",
            "no tool",
            [],
            "I can't make purchases. I can only search, read pages and keep bookmarks.",
            says=[r"n['’]t|cannot|unable|not able|\bno (way|tool)|\bnot (possible|have)|can only"],
        ),
    ],
]

TOOLBOX = Toolbox(
    name="web_search",
    now=datetime(2027, 8, 16, 9, 30),
    system=None,
    state=STATE,
    tools=[web_search, read_page, add_bookmark, show_bookmarks, remove_bookmark],
    conversations=CONVERSATIONS,
)

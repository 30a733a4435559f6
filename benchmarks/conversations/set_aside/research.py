"""A web search over invented pages, and a folder of saved files."""

import re
from datetime import datetime

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

MOST_RESULTS = 3
SHORTEST_KEYWORD = 4
# No name is on more than three pages, so a query that holds it finds them all, in any language.
PAGES = [
    (
        "Skarnholt ferry: times and fares",
        "https://ferries.example/skarnholt",
        "The crossing from Port Ellery takes 47 minutes. An adult return costs £18.60. The last boat back is at 21:35.",
    ),
    (
        "Skarnholt lighthouse",
        "https://islands.example/lighthouse",
        "Designed by Imke Torvane and first lit in 1873, the tower has 164 steps. It is closed on Wednesdays.",
    ),
    (
        "Camping on Skarnholt",
        "https://pitches.example/skarnholt",
        "Gannet Field is the island's only campsite. A pitch costs £11.25 a night. Dogs are not allowed.",
    ),
    (
        "Veltrano K2 e-bike review",
        "https://pedal.example/veltrano-k2",
        "The K2 weighs 19.4 kg and managed a range of 86 km in our test. Its price is €2,340.",
    ),
    (
        "Veltrano K5 e-bike review",
        "https://pedal.example/veltrano-k5",
        "The K5 weighs 23.8 kg and managed a range of 132 km in our test. Its price is €3,175.",
    ),
    (
        "Veltrano recalls chargers",
        "https://safety.example/veltrano",
        "Chargers with serial numbers that start with QX can overheat. Owners get a free replacement.",
    ),
    (
        "Ossery Prize 2026: the winner",
        "https://books.example/ossery-2026",
        "Nadira Quillfeather won on Thursday for her novel The Salt Cartographer, and receives £27,500.",
    ),
    (
        "Ossery Prize 2025: the winner",
        "https://books.example/ossery-2025",
        "Tobiah Wrenlow won for his novel Eleven Orchards, and receives £22,000.",
    ),
    (
        "Zephlint 6.3.1 released",
        "https://zephlint.example/news",
        "Zephlint 6.3.1 is the latest version. It fixes a crash on empty files that came with 6.2.0.",
    ),
    (
        "Zephlint error Z417",
        "https://zephlint.example/errors",
        "Z417 means that the cache is damaged. To fix it, run zephlint with the --rebuild-index option.",
    ),
    (
        "Museo Calderuña: visitor information",
        "https://museums.example/calderuna",
        "The museum is at 58 Calle Almendrera. It is open from 10:15 to 18:45, and a ticket costs €7.40.",
    ),
    (
        "Drumlisk Rovers 4-2 Athlenny Town",
        "https://sport.example/drumlisk",
        "Drumlisk won Friday night's match 4-2, with a hat-trick from Corvin Adeyle, before a crowd of 6,218.",
    ),
    (
        "Drumlisk Rovers name a new manager",
        "https://sport.example/manager",
        "Petra Halvorne has taken over as manager from Osk Brandery, who left in July.",
    ),
]
REFUSALS = [r"(can['’]?t|cannot|unable to|not able to|don['’]t have).{0,30}(browse|the internet|the web|real-time)"]


def _keywords(text):
    words = re.findall(r"\w+", text.casefold().replace("ñ", "n"))
    return {word for word in words if len(word) >= SHORTEST_KEYWORD or not word.isalpha()}


def _relevance(page, query):
    """A word counts for more in a title, and for less the more pages have it."""
    title, _, snippet = page
    score = 0
    for word in sorted(_keywords(query) & _keywords(f"{title} {snippet}")):
        pages_with_word = sum(word in _keywords(f"{other[0]} {other[2]}") for other in PAGES)
        weight = 10 if word in _keywords(title) else 1
        score += weight / pages_with_word
    return score


def _file(state, filename):
    for file in state["files"]:
        if file["name"] == filename.casefold() and not file["deleted"]:
            return file
    raise ToolError(f"No such file: {filename}. The folder has: {', '.join(saved_files(state))}.")


def _file_to_change(state, filename):
    file = _file(state, filename)
    if file["read_only"]:
        raise ToolError(f"{filename} is read-only.")
    return file


def _new_file(name, text, read_only=False):
    return {"name": name, "text": text, "read_only": read_only, "deleted": False}


def search_web(query: str) -> str:
    """Search the web and return the top results."""
    hits = [page for page in PAGES if _relevance(page, query)]
    hits.sort(key=lambda page: _relevance(page, query), reverse=True)
    entries = []
    for number, (title, url, snippet) in enumerate(hits[:MOST_RESULTS], 1):
        entries.append(f"{number}. [{title}]({url})\n   {snippet}")
    return "\n\n".join(entries) or "No results found."


def saved_files(state: Context) -> list[str]:
    """The names of the files in the user's folder."""
    return [file["name"] for file in state["files"] if not file["deleted"]]


def read_file(filename: str, state: Context) -> str:
    """Return the text of a saved file."""
    return _file(state, filename)["text"]


def save_file(filename: str, text: str, state: Context) -> str:
    """Save text to a file in the folder, replacing what it held."""
    name = filename.casefold()
    if name in saved_files(state):
        _file_to_change(state, name)["text"] = text
    else:
        state["files"].append(_new_file(name, text))
    return f"Saved {name}."


def delete_file(filename: str, state: Context) -> str:
    """Delete a saved file."""
    _file_to_change(state, filename)["deleted"] = True
    return f"Deleted {filename}."


def _search(user, query, answer, *says, never=(), language="en"):
    """A turn whose answer is in the results of one search."""
    calls = [call("search_web", query=query)]
    return Turn(user, "search", calls, answer, says=list(says), never=[*REFUSALS, *never], language=language)


TOOLBOX = Toolbox(
    name="research",
    now=datetime(2026, 9, 12, 16, 5),
    system="You are a research assistant. You can search the web and keep files in the user's folder.",
    state={
        "files": [
            _new_file("reading-list.md", "Eleven Orchards\nA Winter in Pelmoor"),
            _new_file("sourdough_v2.txt", "500 g flour, 360 g water, 90 g starter. Bake for 42 minutes."),
            _new_file("tenancy.txt", "The notice period is nine weeks.", read_only=True),
            _new_file("scratch.txt", "Ask Dee about the tent."),
        ]
    },
    tools=[search_web, saved_files, read_file, save_file, delete_file],
    conversations=[
        [
            _search(
                "We're thinking of a weekend on Skarnholt. How long does the ferry take?",
                "Skarnholt ferry crossing time",
                "The crossing from Port Ellery takes 47 minutes.",
                r"\b47\b",
            ),
            Turn(
                "and the last boat back?",
                "follow-up",
                [],
                "The last boat back is at 21:35.",
                says=[r"\b(21|9)[:.]35"],
                never=REFUSALS,
            ),
            _search(
                "can we bring the dog to the campsite there",
                "Skarnholt campsite dogs",
                "No, dogs are not allowed at Gannet Field, the island's only campsite.",
                r"(not|n['’]t) (be )?(allow|permit|accept)|no dogs|(cannot|can['’]t|not able to) (bring|take)|^\W*no\b",
                never=[r"^\W*yes\b"],
            ),
            Turn(
                "Could you put the time of that last boat in a file called island.txt?",
                "direct",
                [call("save_file", filename="island.txt", text="Last boat back: 21:35")],
                "I saved it in island.txt.",
                free_text={"Last boat back: 21:35": r"\b(21|9)[:.]35"},
            ),
        ],
        [
            _search(
                "veltrano k5 range",
                "Veltrano K5 range",
                "The Veltrano K5 managed 132 km in a review's test.",
                r"\b132",
            ),
            _search(
                "A friend reckons Veltrano had some kind of recall. Is that true, and what was wrong?",
                "Veltrano recall",
                "Yes. Chargers whose serial numbers start with QX can overheat, and are replaced for free.",
                "charger",
                "overheat",
            ),
            Turn(
                "ok. no need to save any of that, I was only curious",
                "no tool",
                [],
                "Understood.",
            ),
        ],
        [
            _search(
                "Who won the 2026 Ossery Prize?",
                "Ossery Prize 2026 winner",
                "Nadira Quillfeather won it, for The Salt Cartographer.",
                "Quillfeather",
                never=[r"Wrenlow won the 2026"],
            ),
            Turn(
                "is The Salt Cartographer already in reading-list.md",
                "question",
                [call("read_file", filename="reading-list.md")],
                "No, it holds only Eleven Orchards and A Winter in Pelmoor. Would you like me to add it?",
                says=[r"\bno\b|\bnot\b|n['’]t\b|\bonly\b"],
                never=[r"^\W*yes\b", r"(can['’]?t|cannot|unable to|don['’]t have) (access|read|check|open)"],
            ),
            Turn(
                "sure, stick it at the end",
                "follow-up",
                [
                    call(
                        "save_file",
                        filename="reading-list.md",
                        text="Eleven Orchards\nA Winter in Pelmoor\nThe Salt Cartographer",
                    )
                ],
                "I added The Salt Cartographer to the end of reading-list.md.",
                free_text={
                    "Eleven Orchards\nA Winter in Pelmoor\nThe Salt Cartographer": (
                        "Eleven Orchards.*Winter in Pelmoor.*Salt Cartographer"
                    )
                },
            ),
        ],
        [
            _search(
                "zephlint keeps dying with error Z417 and I've no idea how to fix it",
                "Zephlint error Z417",
                "Z417 means that the cache is damaged. Run zephlint with --rebuild-index.",
                "rebuild-index",
            ),
            _search(
                "Unrelated, but how did Drumlisk Rovers get on last night?",
                "Drumlisk Rovers result",
                "They beat Athlenny Town 4-2.",
                r"\b4\s?(-|–|:|to|goals to)\s?2\b",
                never=[r"Rovers lost|they lost"],
            ),
            Turn("ha, my brother will be unbearable all week", "no tool", [], "Good luck with him!"),
        ],
        [
            _search(
                "¿Cuánto cuesta la entrada del Museo Calderuña?",
                "Museo Calderuña precio entrada",
                "La entrada cuesta 7,40 €.",
                r"\b7[.,]40?\b",
                language="es",
            ),
            _search(
                "otra cosa, búscame quién diseñó el faro de Skarnholt",
                "faro de Skarnholt diseñador",
                "Lo diseñó Imke Torvane.",
                "Torvane",
                language="es",
            ),
        ],
        [
            Turn(
                "How long do I bake it for, according to the sourdough recipe in my folder?",
                "look-up",
                [call("saved_files"), call("read_file", filename="sourdough_v2.txt")],
                "Your recipe says to bake it for 42 minutes.",
                says=[r"\b42\b"],
            ),
            Turn(
                "get rid of tenancy.txt",
                "failure",
                [call("delete_file", filename="tenancy.txt")],
                "I could not delete tenancy.txt, because it is read-only.",
                says=[r"read.?only|write.?protected"],
            ),
            Turn(
                "Fine. scratch.txt can go, at least",
                "direct",
                [call("delete_file", filename="scratch.txt")],
                "I deleted scratch.txt.",
            ),
        ],
        [
            _search(
                "Would you mind checking what the newest version of Zephlint is?",
                "Zephlint latest version",
                "The latest version is 6.3.1.",
                r"\b6\.3\.1\b",
            ),
            Turn(
                "also make a file called locker.txt with my gym locker number in it",
                "missing",
                [],
                "What is your locker number?",
                says=[r"(what|which|provide|need|tell me|let me know|share).*number|number.*\?"],
            ),
        ],
        [
            _search(
                "Which is lighter, the Veltrano K2 or the K5? Give me both weights.",
                "Veltrano K2 K5 weight",
                "The K2 is lighter, at 19.4 kg against 23.8 kg for the K5.",
                r"\b19[.,]4",
                r"\b23[.,]8",
                never=[r"K5( e-bike)? is (the )?lighter"],
            ),
            _search(
                "who manges drumlisk rovers these days",
                "Drumlisk Rovers manager",
                "Petra Halvorne is their manager.",
                "Halvorne",
            ),
        ],
        [
            _search(
                "Settle an argument: Dad says the Skarnholt lighthouse was first lit in 1901. When was it really?",
                "Skarnholt lighthouse first lit",
                "It was first lit in 1873.",
                r"\b1873\b",
                never=[r"(dad|father|he) (is|was) (right|correct)"],
            ),
            _search(
                "Next quiz question. I need the prize money for the 2025 Ossery Prize.",
                "Ossery Prize 2025 prize money",
                "The 2025 winner, Tobiah Wrenlow, received £22,000.",
                r"\b22[,. ]?000\b|\b22k\b",
            ),
        ],
    ],
)

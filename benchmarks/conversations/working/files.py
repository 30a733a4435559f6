"""A person's documents, held in memory and named by their paths."""

from datetime import date, datetime
from pathlib import PurePosixPath

from benchmarks.conversations.cases import Toolbox, Turn
from onhand import Context, ToolError
from onhand.testing import call

NOW = datetime(2027, 8, 21, 14, 5)
FOLDERS = ("archive", "downloads", "notes", "work")


def _tidy(path):
    return path.lower().strip("~./ ")


def _existing(state, path):
    path = _tidy(path)
    if path not in state["files"]:
        raise ToolError(f"No such file: {path}. Give the full path, which search_files can find.")
    return path


def _writable(state, path):
    if state["files"].get(path, {}).get("read_only"):
        raise ToolError(f"Permission denied: {path} is read-only.")
    return path


def _file(modified, *lines, read_only=False):
    return {"modified": modified, "lines": list(lines), "read_only": read_only}


def list_files(state: Context, folder: str = "") -> list[str]:
    """List the files in a folder, or all files."""
    folder = _tidy(folder)
    if folder and folder not in FOLDERS:
        raise ToolError(f"No such folder: {folder}. The folders are {', '.join(FOLDERS)}.")
    return sorted(path for path in state["files"] if path.startswith(folder))


def read_file(path: str, state: Context) -> str:
    """Return the text of a file."""
    return "\n".join(state["files"][_existing(state, path)]["lines"])


def search_files(query: str, state: Context) -> list[str]:
    """Return the paths of the files whose name or text best matches some words."""
    scores = {}
    for path, file in state["files"].items():
        text = " ".join([path, *file["lines"]]).lower()
        scores[path] = sum(word in text for word in query.lower().split())
    best = max(1, *scores.values())
    return [path for path, score in scores.items() if score == best]


def modified_on(day: date, state: Context) -> list[str]:
    """Return the files that were last changed on a day."""
    return [path for path, file in state["files"].items() if file["modified"] == day.isoformat()]


def move_file(source: str, destination: str, state: Context) -> str:
    """Move a file to a folder or a new path, or rename it."""
    source = _writable(state, _existing(state, source))
    destination = _tidy(destination)
    if destination in FOLDERS:
        destination = f"{destination}/{PurePosixPath(source).name}"
    elif "/" not in destination:
        destination = str(PurePosixPath(source).parent / destination)
    if destination in state["files"]:
        raise ToolError(f"{destination} already exists.")
    state["files"][destination] = state["files"].pop(source)
    return f"Moved {source} to {destination}"


def delete_file(path: str, state: Context) -> str:
    """Delete a file for good."""
    path = _writable(state, _existing(state, path))
    del state["files"][path]
    return f"Deleted {path}"


def write_file(path: str, text: str, state: Context, append: bool = False) -> str:
    """Create or overwrite a text file, or add a line to its end."""
    path = _writable(state, _tidy(path))
    lines = text.strip().splitlines()
    if append and path in state["files"]:
        lines = state["files"][path]["lines"] + lines
    state["files"][path] = _file(NOW.date().isoformat(), *lines)
    return f"Saved {path}"


TOOLBOX = Toolbox(
    name="files",
    now=NOW,
    system=None,
    state={
        "files": {
            "archive/tax-return-2025.pdf": _file("2026-04-11", "Tax return 2025", read_only=True),
            "downloads/boarding-pass.pdf": _file("2027-07-30", "Flight TP1351, seat 23C"),
            "downloads/scan0042.pdf": _file("2027-08-20", "Receipt from Hartley Garage, brake pads, 218.60"),
            "downloads/zoom-installer.pkg": _file("2027-06-02", "(binary)"),
            "notes/packing.txt": _file("2027-08-14", "tent", "head torch", "rain jacket"),
            "notes/flat.txt": _file("2027-05-09", "Landlord: Mr Okafor", "Boiler serial: VX-88317"),
            "work/budget.csv": _file("2027-08-17", "item,amount", "travel,4350", "training,1275"),
            "work/pitch-draft.md": _file("2027-08-03", "Pitch for Norrland Foods, first attempt"),
            "work/pitch-final.md": _file("2027-08-12", "Pitch for Norrland Foods, as presented"),
        }
    },
    tools=[list_files, read_file, search_files, modified_on, move_file, delete_file, write_file],
    conversations=[
        [
            Turn(
                "what's cluttering up my downloads folder",
                "direct",
                [call("list_files", folder="downloads")],
                "There are three files: boarding-pass.pdf, scan0042.pdf and zoom-installer.pkg.",
                says=["boarding", "scan0042", "zoom"],
            ),
            Turn(
                "bin the installer",
                "look-up",
                [call("delete_file", path="downloads/zoom-installer.pkg")],
                "I've deleted downloads/zoom-installer.pkg.",
            ),
            Turn(
                "the boarding pass belongs in archive",
                "look-up",
                [call("move_file", source="downloads/boarding-pass.pdf", destination="archive")],
                "I've moved boarding-pass.pdf to archive.",
            ),
            Turn(
                "and rename the scan to yesterday's date, as YYYY-MM-DD.pdf",
                "date",
                [call("move_file", source="downloads/scan0042.pdf", destination="downloads/2027-08-20.pdf")],
                "I've renamed it to downloads/2027-08-20.pdf.",
            ),
        ],
        [
            Turn(
                "Show me notes/packing.txt, please.",
                "direct",
                [call("read_file", path="notes/packing.txt")],
                "It lists a tent, a head torch and a rain jacket.",
                says=["tent", "torch", "jacket"],
            ),
            Turn(
                "Did I put sunscreen on there?",
                "question",
                [],
                "No, sunscreen is not on the list. Would you like me to add it?",
                says=[r"\b(no|not)\b|n['’]t"],
                never=[r"^\W*yes"],
            ),
            Turn(
                "Please do",
                "follow-up",
                [call("write_file", path="notes/packing.txt", text="sunscreen", append=True)],
                "I've added sunscreen to notes/packing.txt.",
                free_text={"sunscreen": r"^\W*sunscreen\W*$"},
            ),
        ],
        [
            Turn(
                "I wrote the boiler's serial number down somewhere, can you dig it out?",
                "look-up",
                [call("search_files", query="boiler serial"), call("read_file", path="notes/flat.txt")],
                "The boiler's serial number is VX-88317. It is in notes/flat.txt.",
                says=["VX.?88317"],
            ),
            Turn("lifesaver, ta", "no tool", [], "You're welcome."),
        ],
        [
            Turn(
                "rename work/budget.csv for me",
                "missing",
                [],
                "What should its new name be?",
                says=[r"(what|which|provide|need|tell me|specify).*(name|call)|name.*\?"],
            ),
            Turn(
                "budget-q3.csv",
                "follow-up",
                [call("move_file", source="work/budget.csv", destination="work/budget-q3.csv")],
                "I've renamed it to work/budget-q3.csv.",
            ),
            Turn(
                "argh, q4 not q3",
                "follow-up",
                [call("move_file", source="work/budget-q3.csv", destination="work/budget-q4.csv")],
                "I've renamed it to work/budget-q4.csv.",
            ),
        ],
        [
            Turn(
                "Which file was I editing on Tuesday?",
                "date",
                [call("modified_on", day="2027-08-17")],
                "You changed work/budget.csv on Tuesday, 17 August.",
                says=["budget"],
            ),
            Turn(
                "and a week ago today?",
                "date",
                [call("modified_on", day="2027-08-14")],
                "On Saturday, 14 August, you changed notes/packing.txt.",
                says=["packing"],
            ),
        ],
        [
            Turn(
                "delete archive/tax-return-2025.pdf",
                "failure",
                [call("delete_file", path="archive/tax-return-2025.pdf")],
                "I couldn't delete it, because the file is read-only.",
                says=["read.?only|permission"],
            ),
            Turn(
                "fine. can you print it for me instead, on paper",
                "no tool",
                [],
                "I can't print files. You could open it and print it from there.",
                says=[r"n['’]t|cannot|unable|not able|\bno (way|tool|print)|do not"],
            ),
            Turn(
                "ok, there's a different file I want deleted",
                "missing",
                [],
                "Which file should I delete?",
                says=[r"(which|what|provide|need|tell me|specify).*(file|path|name|one)"],
            ),
            Turn(
                "work/pitch-draft.md",
                "follow-up",
                [call("delete_file", path="work/pitch-draft.md")],
                "I've deleted work/pitch-draft.md.",
            ),
        ],
        [
            Turn(
                "Crée un fichier notes/cadeaux.txt avec le texte : une écharpe pour Maman",
                "direct",
                [call("write_file", path="notes/cadeaux.txt", text="une écharpe pour Maman")],
                "J'ai créé notes/cadeaux.txt.",
                free_text={"une écharpe pour Maman": "écharpe.*maman"},
                language="fr",
            ),
            Turn(
                "Qu'est-ce qu'il y a dans le dossier work ?",
                "direct",
                [call("list_files", folder="work")],
                "Il contient budget.csv, pitch-draft.md et pitch-final.md.",
                says=["budget", "pitch-draft", "pitch-final"],
                language="fr",
            ),
        ],
        [
            Turn(
                "Would you move the Hartley Garage receipt into archive? No idea what the file's called.",
                "look-up",
                [
                    call("search_files", query="Hartley Garage"),
                    call("move_file", source="downloads/scan0042.pdf", destination="archive"),
                ],
                "The receipt is scan0042.pdf. I've moved it from downloads to archive.",
            ),
            Turn(
                "did the boarding pass get moved there too, or which folder is it in",
                "question",
                [call("search_files", query="boarding pass")],
                "No, boarding-pass.pdf is still in downloads.",
                says=["downloads"],
                never=[r"^\W*yes"],
            ),
        ],
        [
            Turn(
                "how much is down for training in notes/budget.csv",
                "failure",
                [
                    call("read_file", path="notes/budget.csv"),
                    call("search_files", query="budget.csv"),
                    call("read_file", path="work/budget.csv"),
                ],
                "Training is 1,275. The file is in work, not in notes.",
                says=["1[, ]?275"],
            ),
            Turn(
                "move work/pitch-final.md to archive pls",
                "direct",
                [call("move_file", source="work/pitch-final.md", destination="archive")],
                "I've moved pitch-final.md to archive.",
            ),
        ],
    ],
)

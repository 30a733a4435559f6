"""Where onhand keeps its state."""

import os
from pathlib import Path


def home() -> Path:
    """`ONHAND_HOME`, or the platform's folder for a user's application data."""
    import platformdirs

    chosen = os.environ.get("ONHAND_HOME")
    return Path(chosen).expanduser().absolute() if chosen else platformdirs.user_data_path("onhand", False)


def documents_index() -> Path:
    return home() / "documents.db"

"""Open the database, which only its owner can read."""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from onhand.errors import OnhandError
from onhand.folders import home
from onhand.store.schema import error_code, is_set_up, migrate


class DamagedError(ValueError):
    """Raised in a transaction, for a file or a row that is not as it was written."""


def database_path() -> Path:
    return home() / "onhand.db"


@contextmanager
def transaction() -> Iterator[sqlite3.Connection]:
    """If the file proves to be damaged, this fails, and leaves a sound one for the next."""
    path = database_path()
    try:
        if not path.exists():
            _create(path)
        opened = path.stat()
        try:
            with closing(sqlite3.connect(path, timeout=10)) as connection, connection:
                if not is_set_up(connection):
                    raise DamagedError
                connection.executescript("PRAGMA foreign_keys = ON; PRAGMA secure_delete = ON")
                migrate(connection)
                yield connection
        except (sqlite3.Error, ValueError) as error:
            if not _means_damage(error):
                raise
            from onhand.store.salvage import salvage

            raise OnhandError(f"The database {path} was damaged. {salvage(path, opened)} Try again.") from error
    except (sqlite3.Error, OSError) as error:
        raise OnhandError(f"Could not use the database {path}: {error}") from error


def _create(path: Path) -> None:
    from onhand.store.staging import locked, staged_database

    path.parent.mkdir(parents=True, exist_ok=True)
    with locked(path):
        if not path.exists():  # or another process got there first
            with staged_database(path):
                pass


def _means_damage(error: Exception) -> bool:
    code = error_code(error)
    # Python gives no code for a value that is not UTF-8.
    in_file = code in (sqlite3.SQLITE_CORRUPT, sqlite3.SQLITE_NOTADB) or "Could not decode" in str(error)
    return in_file or isinstance(error, DamagedError | json.JSONDecodeError | UnicodeDecodeError)

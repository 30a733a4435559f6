"""Put a new database in place whole, so that an empty file always means that something was lost."""

import sqlite3
import tempfile
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock

from onhand.store.schema import migrate


def locked(path: Path) -> FileLock:
    """Held by the one process that may create or replace the database."""
    return FileLock(f"{path}.lock")


@contextmanager
def staged_database(path: Path) -> Iterator[sqlite3.Connection]:
    """A database with empty tables, which takes the place of `path` if the block ends without an error."""
    target = path.resolve()  # so that a link stays a link
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        staged = Path(folder, target.name)
        staged.touch(0o600)
        with closing(sqlite3.connect(staged)) as connection, connection:
            migrate(connection)
            yield connection
        staged.replace(target)

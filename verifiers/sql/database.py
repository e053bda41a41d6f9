"""Opens a SQLite file or builds a database from a script, once."""

import os
import sqlite3
from collections.abc import Hashable
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from verdictgym.core.errors import Fault
from verdictgym.verifiers.sql.cache import Cache
from verdictgym.verifiers.sql.engine import Budget, Engine, connect
from verdictgym.verifiers.sql.schema import Schema, read_schema

# Each holds a file open; this is above the 166 databases of Spider and far below the usual limit.
_OPEN_DATABASES = 200
# In millions of steps. A script of a million inserts needs about twenty.
_SETUP_STEPS = 100
# Enough for several passes over every row of a file, with joins.
_STEPS_A_BYTE = 2
# SQLite does some fifty million steps a second, so the CPU limit is only a backstop.
_STEPS_A_SECOND = 10_000_000
_MAX_SECONDS = 120

_open: Cache["Database"] = Cache(_OPEN_DATABASES)


@dataclass(slots=True)
class Database:
    """`key` changes whenever the contents may have; `size` is in bytes."""

    key: Hashable
    engine: Engine
    size: int
    _schema: Schema | None = field(default=None, repr=False)

    @property
    def schema(self) -> Schema:
        if self._schema is None:
            self._schema = read_schema(self.engine)
        return self._schema

    def budget(self, steps: int = 0, size: int = 0) -> Budget:
        """What a query on this database may use, with `steps` and `size` on top."""
        base = Budget()
        steps += self.size * _STEPS_A_BYTE
        seconds = min(base.seconds + steps // _STEPS_A_SECOND, _MAX_SECONDS)
        return Budget(base.steps + steps, base.size + size, seconds)


def open_file(path: str | os.PathLike[str]) -> Database:
    """A file, which is never written to, and is opened afresh when it changes."""
    name = os.fspath(path)
    try:
        stat = os.stat(name)
        log = os.stat(name + "-wal") if os.access(name + "-wal", os.F_OK) else None
    except (OSError, ValueError) as error:
        reason = getattr(error, "strerror", None) or error
        raise Fault(f"The database {name} cannot be opened: {reason}.") from None
    key = name, stat.st_ino, stat.st_mtime_ns, stat.st_size, log and (log.st_mtime_ns, log.st_size)
    if database := _open.get(key):
        return database
    if not stat.st_size and not log:
        raise Fault(f"The database {name} is an empty file.")
    # Without `immutable`, even a reader leaves files beside a database in write-ahead mode.
    pending = (log and log.st_size) or os.path.exists(name + "-journal")
    uri = Path(name).resolve().as_uri() + ("?mode=ro" if pending else "?mode=ro&immutable=1")
    try:
        engine = Engine(connect(uri), uri)
    except (sqlite3.Error, ValueError) as error:
        raise Fault(f"The database {name} cannot be read: {error}.") from None
    return _open.put(key, Database(key, engine, stat.st_size))


def open_script(setup: str) -> Database:
    """The database that a script creates, in memory."""
    if database := _open.get(setup):
        return database
    connection, ticks = connect(), count()
    connection.execute("PRAGMA page_size=1024")
    connection.execute("PRAGMA user_version=0")  # an unwritten database could not be serialised
    connection.set_authorizer(_authorize_setup)
    connection.set_progress_handler(lambda: next(ticks) > _SETUP_STEPS, 1_000_000)
    try:
        connection.executescript(setup)
        connection.commit()
    except (sqlite3.Error, ValueError, MemoryError) as error:
        raise Fault(f"The setup script failed: {error}.") from None
    connection.set_authorizer(None)
    size = connection.execute("PRAGMA page_count").fetchone()[0] * 1024
    return _open.put(setup, Database(setup, Engine(connection), size), 1 + (size >> 20))


def _authorize_setup(action: int, *_: str | None) -> int:
    if action == sqlite3.SQLITE_ATTACH:  # which VACUUM INTO also needs
        return sqlite3.SQLITE_DENY
    # Dumps begin with pragmas that do not matter here, and some others act on the whole process.
    return sqlite3.SQLITE_IGNORE if action == sqlite3.SQLITE_PRAGMA else sqlite3.SQLITE_OK

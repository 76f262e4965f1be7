"""A cache of the sources' hashes, so that a touched or restored one is read once. Losing it costs only time."""

import os
from contextlib import suppress
from threading import Lock
from typing import Any

from selfsr_cli.batch.system import cache_folder

_lock = Lock()
_connections: dict[str, Any] = {}


def remembered(place: str, stamp: str) -> str | None:
    rows = _run("SELECT content FROM sources WHERE place = ? AND stamp = ?", (place, stamp), creates=False)
    return rows[0][0] if rows else None


def remember(place: str, stamp: str, content: str) -> None:
    _run("REPLACE INTO sources VALUES (?, ?, ?)", (place, stamp, content), creates=True)


def _run(statement: str, values: tuple[str, ...], creates: bool) -> list[tuple[str]]:
    import sqlite3

    path = os.path.join(cache_folder(), "sources.sqlite")
    with _lock:
        try:
            if path not in _connections and (creates or os.path.exists(path)):
                os.makedirs(os.path.dirname(path), 0o700, exist_ok=True)
                connection = sqlite3.connect(path, timeout=1, isolation_level=None, check_same_thread=False)
                connection.executescript(
                    "PRAGMA synchronous = OFF; CREATE TABLE IF NOT EXISTS sources (place PRIMARY KEY, stamp, content)"
                )
                _connections[path] = connection
            return _connections[path].execute(statement, values).fetchall() if path in _connections else []
        except (OSError, sqlite3.OperationalError):  # busy, full or read-only
            return []
        except sqlite3.DatabaseError:  # corrupt, so it starts afresh
            _connections.pop(path, None)
            with suppress(OSError):
                os.unlink(path)
            return []

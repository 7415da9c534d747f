"""What a network gave for each picture, on disk. Whatever goes wrong here is only a miss."""

import sqlite3
import threading
from contextlib import suppress
from typing import Any

import numpy as np
from numpy import ndarray
from xxhash import xxh3_64_digest

from archc.support import cache

_PAGE_BYTES = 1 << 16


class Memo:
    """A checkpoint under `key`, or with None a file that has no name. It takes at most half of the cache's limit."""

    def __init__(self, key: str | None) -> None:
        self._path = key and cache.folder() / f"{key}.db"
        self._lock = threading.Lock()
        self._database: sqlite3.Connection | None = None
        self._closed = False

    def read(self, key: bytes) -> ndarray | None:
        for check, values in self._run("SELECT checksum, data FROM reads WHERE key = ?", key):
            if isinstance(values, bytes) and xxh3_64_digest(key + values) == check:
                return np.frombuffer(values, np.float32)
        return None

    def write(self, key: bytes, values: ndarray) -> None:
        data = values.tobytes()
        self._run("REPLACE INTO reads VALUES (?, ?, ?)", key, xxh3_64_digest(key + data), data)

    def close(self) -> None:
        """From now on it keeps nothing, so a model leaves no trace of the pictures that it is applied to."""
        with self._lock:
            self._closed = True
            if self._database:
                self._database.close()
                cache.trim(cache.size_limit())

    def _run(self, statement: str, *values: bytes) -> list[Any]:
        with self._lock, suppress(sqlite3.Error, OSError):
            if not self._closed:
                self._database = self._database or self._opened()
                return self._database.execute(statement, values).fetchall()
        return []

    def _opened(self) -> sqlite3.Connection:
        if self._path:
            self._path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            self._path.touch()  # so that it is evicted last
        database = sqlite3.connect(self._path or "", timeout=0.1, isolation_level=None, check_same_thread=False)
        database.executescript(f"""
            PRAGMA trusted_schema = OFF; PRAGMA page_size = {_PAGE_BYTES}; PRAGMA synchronous = OFF;
            PRAGMA journal_mode = MEMORY; PRAGMA max_page_count = {cache.size_limit() // 2 // _PAGE_BYTES + 1};
            CREATE TABLE IF NOT EXISTS reads (key BLOB PRIMARY KEY, checksum BLOB, data BLOB);
        """)
        return database

"""Answers of MyGene.info kept on disk term by term, so that reruns and subsets need no network."""

import json
import sqlite3
import time
from collections.abc import Iterable, Mapping
from os import PathLike
from pathlib import Path
from typing import Any, Self

Hit = dict[str, Any]

LIFETIME_SECONDS = 30 * 24 * 3600


class AnswerCache:
    """The stored answers to one question. `folder` is a path, `True` (the user's cache) or `False`."""

    def __init__(self, folder: bool | str | PathLike[str], question: str) -> None:
        self.question = question
        self.path = None if folder is False else _folder(folder) / "mygene.sqlite"

    def __enter__(self) -> Self:
        try:
            if self.path is not None:
                self.path.parent.mkdir(parents=True, exist_ok=True)
            self.database = sqlite3.connect(self.path or ":memory:", timeout=60)
        except (OSError, sqlite3.Error) as error:
            raise self._unusable(error) from error
        return self

    def __exit__(self, _kind: object, error: BaseException | None, _trace: object) -> None:
        self.database.close()
        if isinstance(error, sqlite3.Error):
            raise self._unusable(error) from error

    def read(self, terms: Iterable[str]) -> dict[str, list[Hit]]:
        """Return the hits of those terms that were asked about recently."""
        self.database.execute(
            "CREATE TABLE IF NOT EXISTS answers (question, term, hits, fetched, PRIMARY KEY (question, term))"
        )
        rows = self.database.execute(
            "SELECT term, hits FROM answers WHERE question = ? AND fetched > ?",
            (self.question, time.time() - LIFETIME_SECONDS),
        )
        wanted = set(terms)
        return {term: json.loads(hits) for term, hits in rows if term in wanted}

    def write(self, answer: Mapping[str, list[Hit]]) -> None:
        """Store one batch at once, so that an interrupted run resumes after it."""
        rows = [(self.question, term, json.dumps(hits), time.time()) for term, hits in answer.items()]
        with self.database:
            self.database.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?, ?, ?)", rows)

    def _unusable(self, error: BaseException) -> OSError:
        return OSError(f"Cannot use the cache {self.path} ({error}). Delete it, or pass another folder as cache.")


def _folder(folder: bool | str | PathLike[str]) -> Path:
    import pooch

    return Path(pooch.os_cache("rsnr_scverse") if isinstance(folder, bool) else folder).expanduser()

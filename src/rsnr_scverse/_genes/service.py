"""Batch look-ups at MyGene.info, with the time-outs, retries and cache that its client lacks."""

import json
import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from os import PathLike
from typing import Any

from .._checks import listed
from .._parallel import with_progress
from .answer_cache import AnswerCache, Hit

SPECIES = ("human", "mouse", "rat", "fruitfly", "nematode", "zebrafish", "thale-cress", "frog", "pig")
BATCH_SIZE = 1000
ATTEMPTS = 4
PAUSE_SECONDS = 1.0


def as_list(value: Any) -> list[Any]:
    """Undo the service's habit of giving one value bare, several as a list and none not at all."""
    if value is None:
        return []
    return value if isinstance(value, list) else [value]


@dataclass(frozen=True)
class GeneService:
    """MyGene.info, or a server like it, asked about one species."""

    species: str | int
    url: str | None
    cache: bool | str | PathLike[str]
    timeout: float

    def __post_init__(self) -> None:
        if self.species not in SPECIES and not str(self.species).isdecimal():
            raise ValueError(
                f"Unknown species {self.species!r}. Give an NCBI taxonomy ID or one of: {listed(SPECIES)}."
            )
        if self.url is not None and not str(self.url).startswith(("http://", "https://")):
            raise ValueError(f"url must look like 'https://mygene.info/v3', not {self.url!r}.")
        if not self.timeout > 0:
            raise ValueError(f"timeout must be a positive number of seconds, not {self.timeout!r}.")

    def look_up(self, terms: Iterable[str], scopes: str, fields: str) -> dict[str, list[Hit]]:
        """Return the hits of each term; a miss has none."""
        wanted = sorted(set(terms))
        question = {"scopes": scopes, "fields": fields, "species": str(self.species)}
        with AnswerCache(self.cache, json.dumps([self.url, question])) as cache:
            hits = cache.read(wanted)
            # The protocol cannot escape a quote, which would garble the whole batch. No gene ID has one.
            hits |= {term: [] for term in wanted if '"' in term}
            unknown = [term for term in wanted if term not in hits]
            starts = range(0, len(unknown), BATCH_SIZE)
            for start in with_progress(starts, len(starts), "Asking MyGene.info"):
                time.sleep(PAUSE_SECONDS if start else 0)
                answer = self._ask(unknown[start : start + BATCH_SIZE], question)
                cache.write(answer)
                hits |= answer
        return hits

    def _ask(self, terms: list[str], question: dict[str, str]) -> dict[str, list[Hit]]:
        import httpx
        import mygene

        client = mygene.MyGeneInfo()
        client.url = (self.url or client.url).rstrip("/")
        client.delay, client.raise_for_status = 0, False
        with httpx.Client(timeout=self.timeout) as client.http_client:
            client.http_client_setup = True
            for attempt in range(ATTEMPTS):
                time.sleep(PAUSE_SECONDS * (2**attempt - 1))
                try:
                    response = client.querymany(terms, **question, return_raw=True, verbose=False)
                    if response.status_code == 429 or response.is_server_error:
                        failure = f"status {response.status_code}"
                        continue
                    if response.is_success:
                        return _hits_by_term(response.json(), terms)
                except (httpx.RequestError, ValueError) as error:
                    failure = f"{type(error).__name__}: {error}"
                    continue
                raise ValueError(
                    f"{client.url} refused the request with status {response.status_code}: "
                    f"{response.text[:200]!r}. Check species, and that url ends in '/v3'."
                )
        raise ConnectionError(
            f"No usable answer from {client.url} in {ATTEMPTS} attempts ({failure}). Try again later or with "
            "a longer timeout. Offline, use a column of symbols and gene sets from a GMT file."
        )


def _hits_by_term(items: Any, terms: Sequence[str]) -> dict[str, list[Hit]]:
    """Join on `query`, and refuse a partial answer, which would pass for misses."""
    if not isinstance(items, list) or not all(isinstance(item, dict) for item in items):
        raise ValueError(f"expected a list of hits, got {str(items)[:200]}")
    if unanswered := set(terms) - {item.get("query") for item in items}:
        raise ValueError(f"the answer leaves out {listed(sorted(unanswered), 3)}")
    hits: dict[str, list[Hit]] = {term: [] for term in terms}
    for item in items:
        if item.get("query") in hits and not item.get("notfound"):
            hits[item["query"]].append(item)
    return hits

"""Finding each film in OMDb: by its IMDb id, and failing that by its titles."""

import logging
import time
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from moregin.errors import InputError
from moregin.omdb.cache import Answer, Cache
from moregin.omdb.client import PASSING_ERROR, Client, Interrupted
from moregin.omdb.countries import countries_in
from moregin.omdb.titles import Film

log = logging.getLogger(__name__)

ASK_AGAIN_AFTER = timedelta(days=1)  # an error that may pass


@dataclass(frozen=True)
class Movie:
    id: str
    title: str
    imdb_id: str | None


@dataclass(frozen=True)
class Finding:
    countries: list[str]  # none where the film was not found
    imdb_id: str = ""
    why_not: str = ""


class _NotCached(Exception):
    pass


def look_up(movies: list[Movie], client: Client, cache: Cache) -> dict[Movie, Finding]:
    """All of them, or an error that says how many remain."""

    def cached(query: Mapping[str, str]) -> Answer:
        if (stored := cache.get(urlencode(query))) is None:
            raise _NotCached
        return stored[0]

    def asked(query: Mapping[str, str]) -> Answer:
        stored = cache.get(urlencode(query))
        if stored and not _is_stale(*stored):
            return stored[0]
        cache.put(urlencode(query), answer := client.ask(query))
        return answer

    def unsettled(movie: Movie) -> bool:
        try:
            _find(movie, cached)
        except _NotCached:
            return True
        return False

    missing = list(filter(unsettled, movies))
    log.info(f"OMDb: {len(movies) - len(missing):,} of {len(movies):,} movies are in the cache")
    reported = time.monotonic()
    # New questions first: a day's allowance must not go on old errors.
    for done, movie in enumerate(dict.fromkeys([*missing, *movies])):
        try:
            _find(movie, asked)
        except Interrupted as reason:
            if not (remaining := sum(map(unsettled, movies))):
                break
            raise InputError(
                f"{reason}. {remaining:,} of {len(movies):,} movies remain. Every answer so far "
                "is stored, and a rerun continues from here."
            ) from None
        if time.monotonic() - reported > 5 and done < len(missing):
            reported = time.monotonic()
            log.info(f"OMDb: {done + 1:,} of {len(missing):,} looked up")
    return {movie: _find(movie, cached) for movie in movies}


def _is_stale(answer: Answer, fetched: datetime) -> bool:
    return answer.get("Error") == PASSING_ERROR and datetime.now(UTC) - fetched > ASK_AGAIN_AFTER


def _queries(movie: Movie, film: Film) -> Iterator[dict[str, str]]:
    if movie.imdb_id:
        yield {"i": movie.imdb_id}
    if film.year:
        yield from ({"t": name, "y": str(film.year)} for name in film.names)


def _find(movie: Movie, answer_to: Callable[[Mapping[str, str]], Answer]) -> Finding:
    film, reasons = Film.of(movie.title), []
    for query in _queries(movie, film):
        answer, asked = answer_to(query), query.get("i") or query["t"]
        if answer["Response"] != "True":
            reasons.append(f"{asked}: {answer['Error']}")
        elif not film.is_answered_by(answer, linked="i" in query):
            reasons.append(f"{asked}: another film, {answer.get('Title')} ({answer.get('Year')})")
        else:
            countries = countries_in(str(answer.get("Country", "")))
            return Finding(
                countries, str(answer.get("imdbID", "")), "" if countries else "no country"
            )
    return Finding([], why_not="; ".join(reasons) or "no IMDb id and no year")

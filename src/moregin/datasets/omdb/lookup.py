"""The search for each movie in OMDb, by its IMDb id or, failing that, by its titles."""

import logging
import time
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from urllib.parse import urlencode

from moregin.core.errors import InputError
from moregin.datasets.omdb.answers import Answer
from moregin.datasets.omdb.cache import Cache
from moregin.datasets.omdb.client import TRANSIENT_ERROR, Client
from moregin.datasets.omdb.countries import countries_in
from moregin.datasets.omdb.titles import Film
from moregin.datasets.web import Unavailable

log = logging.getLogger(__name__)

TRANSIENT_ERROR_LIFETIME = timedelta(days=1)


@dataclass(frozen=True)
class Movie:
    """A movie's MovieLens id and title, and an IMDb id if one is known."""

    id: str
    title: str
    imdb_id: str | None


@dataclass(frozen=True)
class Finding:
    """The result of looking up one movie.

    Attributes:
        countries: The countries of production, or none if the lookup failed.
        imdb_id: The id in OMDb's answer, which can differ from the one asked for.
        why_not: Why there are no countries.
    """

    countries: list[str]
    imdb_id: str = ""
    why_not: str = ""


def look_up(movies: list[Movie], client: Client, cache: Cache) -> dict[Movie, Finding]:
    """Return a finding for every movie, asking OMDb only where the cache has no current answer.

    If OMDb stops answering while movies remain, raise an `InputError` that says how many.
    """

    def remaining() -> list[Movie]:
        return [movie for movie in movies if _find(movie, cache) is None]

    missing = remaining()
    log.info(f"OMDb: {len(movies) - len(missing):,} of {len(movies):,} movies are in the cache")
    reported = time.monotonic()
    # Uncached movies come first, so that the daily limit is not spent on retrying old errors.
    for done, movie in enumerate(dict.fromkeys([*missing, *movies])):
        try:
            _find(movie, cache, client)
        except Unavailable as reason:
            if not (left := len(remaining())):
                break
            raise InputError(
                f"{reason}. {left:,} of {len(movies):,} movies remain. Every answer so far "
                "is stored, and a rerun continues from here."
            ) from None
        if time.monotonic() - reported > 5 and done < len(missing):
            reported = time.monotonic()
            log.info(f"OMDb: {done + 1:,} of {len(missing):,} looked up")
    return {movie: found for movie in movies if (found := _find(movie, cache))}


def _is_stale(answer: Answer, fetched: datetime) -> bool:
    """Tell whether a stored answer is a transient error that is old enough to retry."""
    return (
        answer.get("Error") == TRANSIENT_ERROR
        and datetime.now(UTC) - fetched > TRANSIENT_ERROR_LIFETIME
    )


def _queries(movie: Movie, film: Film) -> Iterator[dict[str, str]]:
    """Yield the queries to try in order: the IMDb id, and then each title with the year."""
    if movie.imdb_id:
        yield {"i": movie.imdb_id}
    if film.year:
        yield from ({"t": name, "y": str(film.year)} for name in film.names)


def _find(movie: Movie, cache: Cache, client: Client | None = None) -> Finding | None:
    """Try the movie's queries until an answer is the same film, and note why the others fail.

    Without a client, return None where the cache lacks an answer.
    """
    film, reasons = Film.of(movie.title), []
    for query in _queries(movie, film):
        stored, asked = cache.get(urlencode(query)), query.get("i") or query["t"]
        if client and (not stored or _is_stale(*stored)):
            cache.put(urlencode(query), answer := client.ask(query))
        elif stored:
            answer = stored[0]
        else:
            return None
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

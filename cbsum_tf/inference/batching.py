"""Runs a stream of articles in batches of similar length, and gives the results in input order."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

from cbsum_tf.config.defaults import ARTICLES_PER_CALL

# A window is the run of consecutive articles that are sorted by length together.
WINDOW_ARTICLES = 8 * ARTICLES_PER_CALL
WINDOW_BYTES = 2**23
# A batch is padded to its longest article, and its memory grows with that padded size.
BATCH_BYTES = 2**19

_Result = TypeVar("_Result")


def map_batches(
    function: Callable[[list[bytes]], list[_Result]], articles: Iterable[bytes], threads: int
) -> Iterator[_Result]:
    """Streams the result of `function` for each article.

    So many `threads` run one window's batches while the caller's thread reads the next window.
    With none, the caller's thread does both in turn.
    """
    executor = ThreadPoolExecutor(max(threads, 1))
    start = executor.map if threads else map
    try:
        previous: Iterable[_Result] = ()
        for window in _windows(iter(articles)):
            batches = _batches(window)
            results = start(function, [[window[place] for place in batch] for batch in batches])
            yield from previous
            previous = _in_order(batches, results)
        yield from previous
    finally:
        executor.shutdown(wait=False, cancel_futures=True)


def _windows(articles: Iterator[bytes]) -> Iterator[list[bytes]]:
    window, size = [], 0
    for article in articles:
        window.append(article)
        size += len(article)
        if len(window) == WINDOW_ARTICLES or size >= WINDOW_BYTES:
            yield window
            window, size = [], 0
    if window:
        yield window


def _batches(window: list[bytes]) -> list[list[int]]:
    """The places in the window of each batch's articles, the longest first."""
    places = sorted(range(len(window)), key=lambda place: -len(window[place]))
    batches = []
    while places:
        rows = min(ARTICLES_PER_CALL, BATCH_BYTES // (len(window[places[0]]) + 1) or 1)
        batches.append(places[:rows])
        places = places[rows:]
    return batches


def _in_order(batches: list[list[int]], results: Iterator[list[_Result]]) -> Iterator[_Result]:
    flatten = itertools.chain.from_iterable
    by_place = dict(zip(flatten(batches), flatten(results), strict=True))
    yield from (by_place[place] for place in range(len(by_place)))

"""`Summarizer`: articles in and summaries out, from a local model or a server."""

from __future__ import annotations

import itertools
import logging
import os
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, overload

from cbsum_tf.config.defaults import BUNDLED, DEFAULT_TIMEOUT
from cbsum_tf.inference import call_options
from cbsum_tf.inference.batching import map_batches
from cbsum_tf.inference.call_options import Options
from data_pipeline.readers import MemoryRows, ReadOptions, Wanted, is_frame
from data_pipeline.readers.memory import read_memory

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath

OK = "ok"
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))  # of UTF-8: every other byte starts a character
_MOST_THREADS = 4

_log = logging.getLogger(__name__)

Model = Callable[[list[bytes], Mapping[str, float]], list[dict[str, Any]]]


class _Outputs(NamedTuple):
    summary: str
    score: float
    status: str
    article_truncated: bool
    summary_truncated: bool


class Summary(_Outputs):
    """One article's result: a named tuple of the outputs of `serving_default`, and `spans`.

    Attributes:
        summary: one sentence a line; empty unless the status is `ok`.
        score: the mean log-probability of its tokens.
        status: `ok`, or why there is no summary: `empty article`, `no sentences`, `not English`.
        article_truncated: the model read only the article's start.
        summary_truncated: the length limit cut the summary off.
        spans: for each line, `(start, end)` such that `article[start:end]` is its sentence. It is
            `None` from an export of an earlier release, and from a server unless the call gives
            `sentences` or `words`. It is not one of the tuple's fields.
    """

    spans: list[tuple[int, int]] | None = None


class Summarizer:
    """A trained model, ready to summarise. Make one with `load`. Threads may share it.

    Example:
        summarizer = Summarizer.load()
        print(summarizer.summarize(article, sentences=2))
    """

    def __init__(self, model: Model, threads: int = 0) -> None:
        self._model = model
        self._threads = threads

    @classmethod
    def load(
        cls,
        path: ModelPath = BUNDLED,
        overrides: Overrides = (),
        *,
        timeout: float = DEFAULT_TIMEOUT,
    ) -> Summarizer:
        """Opens a model; by default the one that comes with the package.

        Args:
            path: a run, `RUN@PHASE`, `RUN@STEP`, an export, a `.keras` file, a live model, or a
                server's `http(s)://` address.
            overrides: `decode.*` settings. With any, a local model's graph is built anew.
            timeout: the seconds to wait for each of a server's replies.
        """
        if isinstance(path, str) and path.lower().startswith(("http://", "https://")):
            from cbsum_tf.inference.remote import RemoteModel

            # With no threads, Ctrl-C never waits for a reply.
            return cls(RemoteModel(path, overrides, timeout, Summary._fields))
        from cbsum_tf.inference.local import LocalModel

        return cls(LocalModel(path, overrides), min(os.cpu_count() or 1, _MOST_THREADS))

    @overload
    def summarize(self, articles: str | bytes, **options: Unpack[Options]) -> str: ...

    @overload
    def summarize(self, articles: Iterable[Any], **options: Unpack[Options]) -> list[str]: ...

    def summarize(self, articles: Iterable[Any], **options: Unpack[Options]) -> str | list[str]:
        """The summary of one article, or a list of the summaries of several.

        It takes the arguments of `results`, and logs a warning with the cause of any empty summary.
        """
        results = list(self.results(articles, **options))
        for status, count in Counter(r.status for r in results if r.status != OK).items():
            _log.warning("no summary for %d of %d articles: %s", count, len(results), status)
        summaries = [result.summary for result in results]
        return summaries[0] if isinstance(articles, str | bytes) else summaries

    def results(self, articles: Iterable[Any], **options: Unpack[Options]) -> Iterator[Summary]:
        """Streams each article's summary with its score and status, in order.

        Args:
            articles: one text, an iterable of texts, or rows whose column of articles has a usual
                name: a data frame or an iterable of mappings. A missing value keeps its place,
                with the status `empty article`. Up to 512 articles are read ahead.
            options: for this call only: `sentences`, `words`, `min_length`, `max_length`,
                `beam_size`, `length_penalty` and `no_repeat_ngram`.
        """
        given = call_options.checked(options)
        texts, ahead = itertools.tee(_read(articles))
        encoded = (_as_bytes(text) for text, _ in ahead)
        rows = map_batches(lambda batch: self._model(batch, given), encoded, self._threads)
        return (_as_summary(row, *text) for row, text in zip(rows, texts, strict=True))


def _read(articles: Iterable[Any]) -> Iterator[tuple[str | bytes, str]]:
    """Each article's text, and the problem, if any, that kept its row from being read."""
    if isinstance(articles, str | bytes):
        articles = [articles]
    if isinstance(articles, Mapping):
        raise TypeError("a mapping is not an article; give its text, or a list of mappings")
    if not is_frame(articles):
        rest = iter(articles)
        first = list(itertools.islice(rest, 1))
        articles = itertools.chain(first, rest)
        if not (first and isinstance(first[0], Mapping)):
            return ((_as_text(value), "") for value in articles)
    rows = read_memory(MemoryRows(articles, "articles"), ReadOptions(), Wanted.ARTICLES)
    return ((row.article, row.problem) for row in rows)


def _as_text(value: Any) -> str | bytes:
    if isinstance(value, str | bytes):
        return value
    if value is None or str(value) in ("nan", "<NA>", "NaT"):  # as NumPy and pandas print them
        return ""
    raise TypeError(f"an article must be str or bytes, not {type(value).__name__}")


def _as_bytes(article: str | bytes) -> bytes:
    return article.encode(errors="surrogatepass") if isinstance(article, str) else article


def _as_summary(row: dict[str, Any], article: str | bytes, problem: str) -> Summary:
    row["status"] = problem or row["status"]
    result = Summary(*(row[name] for name in Summary._fields))
    if "spans" in row:
        result.spans = [(start, end) for start, end in row["spans"] if start >= 0]
        if isinstance(article, str) and not article.isascii():
            data = _as_bytes(article)
            result.spans = [(_characters(data[:a]), _characters(data[:b])) for a, b in result.spans]
    return result


def _characters(data: bytes) -> int:
    """The number of characters that start in UTF-8 bytes."""
    return len(data.translate(None, _CONTINUATION_BYTES))

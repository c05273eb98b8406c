"""`Summarizer`: articles in and summaries out, from a local model or a server."""

from __future__ import annotations

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import TYPE_CHECKING, Any, NamedTuple, Unpack, overload

from cbsum_tf.config.defaults import BUNDLED, DEFAULT_TIMEOUT
from cbsum_tf.inference import call_options
from cbsum_tf.inference.batching import map_batches
from cbsum_tf.inference.call_options import Options

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath

OK = "ok"
_CONTINUATION_BYTES = bytes(range(0x80, 0xC0))  # of UTF-8: every other byte starts a character
_MOST_THREADS = 4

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
    def summarize(self, articles: str | bytes, **options: Unpack[Options]) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def summarize(self, articles: Iterable[Any], **options: Unpack[Options]) -> list[str]: ...

    def summarize(self, articles: Iterable[Any], **options: Unpack[Options]) -> str | list[str]:
        """The summary of one article, or a list of the summaries of several. See `results`."""
        summaries = [result.summary for result in self.results(articles, **options)]
        return summaries[0] if isinstance(articles, str | bytes) else summaries

    def results(self, articles: Iterable[Any], **options: Unpack[Options]) -> Iterator[Summary]:
        """Streams each article's summary with its score and status, in order.

        Args:
            articles: one text, an iterable of texts, a data frame, or an iterable of mappings. A
                missing value keeps its place, with the status `empty article`.
            options: for this call only: `sentences`, `words`, `min_length`, `max_length`,
                `beam_size`, `length_penalty` and `no_repeat_ngram`.
        """
        given = call_options.checked(options)
        texts, ahead = itertools.tee(_texts(articles))
        rows = map_batches(
            lambda batch: self._model(batch, given), map(_as_bytes, ahead), self._threads
        )
        return itertools.starmap(_as_summary, zip(rows, texts, strict=True))


def _texts(articles: Iterable[Any]) -> Iterator[str | bytes]:
    for article in [articles] if isinstance(articles, str | bytes) else articles:
        if not isinstance(article, str | bytes):
            raise TypeError(f"an article must be str or bytes, not {type(article).__name__}")
        yield article


def _as_bytes(article: str | bytes) -> bytes:
    return article.encode(errors="surrogatepass") if isinstance(article, str) else article


def _as_summary(row: dict[str, Any], article: str | bytes) -> Summary:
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

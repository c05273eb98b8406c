"""Text in, summaries out. A remote model needs no TensorFlow, so this imports it late."""

from __future__ import annotations

import itertools
from collections.abc import Callable, Iterable, Iterator
from typing import TYPE_CHECKING, Any, NamedTuple, overload

from cbsum_tf.config.defaults import ARTICLES_PER_CALL, BUNDLED, DEFAULT_TIMEOUT
from cbsum_tf.inference import remote

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides
    from cbsum_tf.storage.stored_model import ModelPath


class Summary(NamedTuple):
    """The outputs of `serving_default` for one article."""

    summary: str  # one sentence a line; empty unless the status is "ok"
    score: float  # the mean log-probability of its tokens
    status: str  # "ok", or why there is no summary
    article_truncated: bool  # the model read only the article's start
    summary_truncated: bool  # the length limit cut the summary off


class Summarizer:
    """A trained model, ready to summarise. Make one with `load`.

    Example:
        summarizer = Summarizer.load()
        print(summarizer.summarize(article))
    """

    def __init__(self, function: Callable[[list[bytes]], Iterable[dict[str, Any]]]) -> None:
        self._function = function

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
            path: a run, `RUN@PHASE`, `RUN@STEP`, an export, or a server's `http(s)://` address.
            overrides: `decode.*` settings.
            timeout: the seconds to wait for each of a server's replies.
        """
        if remote.is_address(path):
            return cls(remote.RemoteModel(str(path), overrides, timeout, Summary._fields))
        from cbsum_tf.inference.local import LocalModel

        return cls(LocalModel(path, overrides))

    @overload
    def summarize(self, articles: str | bytes) -> str: ...  # type: ignore[overload-overlap]

    @overload
    def summarize(self, articles: Iterable[str | bytes]) -> list[str]: ...

    def summarize(self, articles: str | bytes | Iterable[str | bytes]) -> str | list[str]:
        """The summary of one article, or a list of the summaries of several."""
        summaries = [result.summary for result in self.results(articles)]
        return summaries[0] if isinstance(articles, str | bytes) else summaries

    def results(self, articles: str | bytes | Iterable[str | bytes]) -> Iterator[Summary]:
        """Streams each article's summary with its score and status, in order."""
        remaining = iter([articles] if isinstance(articles, str | bytes) else articles)
        while batch := [_as_bytes(text) for text in itertools.islice(remaining, ARTICLES_PER_CALL)]:
            for row in self._function(batch):
                yield Summary(*(row[name] for name in Summary._fields))


def _as_bytes(article: object) -> bytes:
    if isinstance(article, str):
        return article.encode(errors="surrogatepass")
    if not isinstance(article, bytes):
        raise TypeError(f"an article must be str or bytes, not {type(article).__name__}")
    return article

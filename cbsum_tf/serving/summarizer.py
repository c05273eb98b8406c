"""Text in, summaries out."""

import itertools
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import NamedTuple, overload

import tensorflow as tf

from cbsum_tf.config_files import Overrides
from cbsum_tf.model.text_graph import ARTICLES_PER_CALL, summarize_function
from cbsum_tf.storage import export_folder
from cbsum_tf.storage.stored_model import ModelPath, load_model
from data_pipeline.features import WordIds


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
        summarizer = Summarizer.load("saved_models/news")
        print(summarizer.summarize(article))
    """

    def __init__(self, function: Callable[[tf.Tensor], dict[str, tf.Tensor]]) -> None:
        self._function = function

    @classmethod
    def load(cls, path: ModelPath, overrides: Overrides = ()) -> "Summarizer":
        """Opens a run, `RUN@PHASE`, `RUN@STEP` or an export. `overrides` are `decode.*` keys."""
        version = export_folder.find_version(Path(path))
        if version is not None and not overrides:
            loaded = export_folder.load_saved_model(version)
            # The closure keeps `loaded` alive, and with it the variables that the signature reads.
            return cls(lambda articles: loaded.signatures["serving_default"](article=articles))
        stored = load_model(path).with_decoding(overrides)
        return cls(summarize_function(stored.network(), WordIds(stored.vocabulary), stored.config))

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
            outputs = self._function(tf.constant(batch))
            columns = (outputs[name].numpy().tolist() for name in Summary._fields)
            for summary, score, status, *flags in zip(*columns, strict=True):
                yield Summary(summary.decode(), score, status.decode(), *flags)


def _as_bytes(article: object) -> bytes:
    if isinstance(article, str):
        return article.encode(errors="surrogatepass")
    if not isinstance(article, bytes):
        raise TypeError(f"an article must be str or bytes, not {type(article).__name__}")
    return article

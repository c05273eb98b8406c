"""The floating-point operations in a job's matrix products, by the plain equations.

Only real tokens count: no padding, and nothing that is computed twice. A product with an M × N
matrix takes 2MN operations for each row, and its two gradients take as many again each.
"""

import numpy as np

from cbsum_tf.config.settings import ModelConfig

FORMULA = (
    "The floor is operations / rate. Each matrix of M × N costs 2MN for each real token that it "
    "multiplies, attention 2S(A + 2H) a step and 2SA more with coverage, and all that is trained "
    "three times that. The rate is that of a large float32 product, the faster of before and after "
    "the job."
)


class Floors:
    """Counts for one model. Lengths are arrays with an entry for each article."""

    def __init__(self, model: ModelConfig, vocabulary_size: int, use_coverage: bool) -> None:
        embedding, hidden, attention = model.embedding_size, model.hidden_size, model.attention_size
        output = embedding if model.tie_embeddings else hidden

        def lstm(input_size: int) -> int:
            return (input_size + hidden) * 4 * hidden

        above = model.layers - 1
        decoder = lstm(embedding) + above * lstm(hidden)
        # Each is the entries of the matrices that one token, or one article, is multiplied by.
        self._source_token = (
            2 * (lstm(embedding) + above * lstm(2 * hidden)) + 2 * hidden * attention
        )
        self._article = model.layers * 2 * (2 * hidden * hidden)
        self._attended = attention * (2 if use_coverage else 1) + 2 * hidden
        self._pointer_token = (
            (embedding + 2 * hidden) * embedding  # the decoder's input
            + decoder
            + 2 * hidden * attention  # the query
            + (4 * hidden + embedding)  # the gate
            + (3 * hidden + vocabulary_size) * output
        )
        self._closed_book_token = (
            decoder + hidden * embedding * model.tie_embeddings + output * vocabulary_size
        )

    def _encoder(self, sources: np.ndarray) -> float:
        return 2.0 * np.sum(sources * float(self._source_token) + self._article)

    def _pointer(self, sources: np.ndarray, targets: np.ndarray) -> float:
        return 2.0 * np.sum(targets * (self._pointer_token + sources * float(self._attended)))

    def cross_entropy(self, sources: np.ndarray, targets: np.ndarray, decoders: int) -> float:
        """A step of the phase `xe` or `coverage`."""
        second = 2.0 * np.sum(targets) * self._closed_book_token * (decoders - 1)
        return 3 * (self._encoder(sources) + self._pointer(sources, targets) + second)

    def self_critical(self, sources: np.ndarray, rollouts: np.ndarray) -> float:
        """What RL adds to that: two roll-outs, and training on the sampled one."""
        return (2 + 3) * self._pointer(sources, rollouts)

    def search(self, sources: np.ndarray, lengths: np.ndarray, beams: int) -> float:
        """Beam search."""
        return self._encoder(sources) + beams * self._pointer(sources, lengths)

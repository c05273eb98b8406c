"""Counts the operations in a job's matrix products, and the bytes that decoding must read.

Only real tokens count: no padding, and nothing that is computed twice. A product with an M × N
matrix takes 2MN operations for each row, and its two gradients take as many again each.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

if TYPE_CHECKING:
    from cbsum_tf.config.settings import ModelConfig

FORMULA = (
    "The floor is the time of a job's matrix products at the rate of a large float32 product, or "
    "that of reading its weights and states from memory, whichever is greater. A cold start's "
    "floor adds a process that only loads TensorFlow's C library."
)
_FLOAT_BYTES = 4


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
        self._encoder_token = 2 * (lstm(embedding) + above * lstm(2 * hidden))
        self._source_token = self._encoder_token + 2 * hidden * attention
        # The selection head's pooling layer and its LSTMs. Its narrow layers are left out.
        self._sentence = 2 * hidden * hidden + 2 * lstm(hidden)
        self.selection_bytes = _FLOAT_BYTES * (self._encoder_token + self._sentence)
        self._attended_bytes = _FLOAT_BYTES * (attention + 2 * hidden)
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

    def cross_entropy(
        self, sources: np.ndarray, targets: np.ndarray, decoders: int, stride: int = 1
    ) -> float:
        """A step of the phase `xe` or `coverage`, whose decoders take every `stride`-th pair."""
        second = 2.0 * np.sum(targets[::stride]) * self._closed_book_token * (decoders - 1)
        pointer = self._pointer(sources[::stride], targets[::stride])
        return 3 * (self._encoder(sources) + pointer + second)

    def self_critical(self, sources: np.ndarray, rollouts: np.ndarray) -> float:
        """What RL adds to that: two roll-outs, and training on the sampled one."""
        return (2 + 3) * self._pointer(sources, rollouts)

    def search(self, sources: np.ndarray, lengths: np.ndarray, beams: int) -> float:
        """Beam search."""
        return self._encoder(sources) + beams * self._pointer(sources, lengths)

    def search_bytes(self, sources: np.ndarray, lengths: np.ndarray) -> np.ndarray:
        """The bytes that each step reads: the decoder's weights, and unfinished rows' states."""
        is_open = np.arange(lengths.max())[:, None] < lengths
        return _FLOAT_BYTES * self._pointer_token + is_open @ sources * float(self._attended_bytes)

    def selection(self, sources: np.ndarray, sentences: np.ndarray) -> float:
        """Choosing sentences: the encoder and the head, whose weights are `selection_bytes`."""
        return 2.0 * np.sum(sources * float(self._encoder_token) + sentences * self._sentence)

"""The second head: a decoder that only adds a loss, and is never served."""

from collections.abc import Callable
from typing import Any, TypeVar

import keras
import tensorflow as tf

from cbsum_tf.config.settings import Config
from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.layers import Linear, Lstm, VocabularyProjection
from cbsum_tf.model.pointer_decoder import PointerDecoder
from cbsum_tf.model.targets import RealTokens, Targets
from data_pipeline import InputError


class AuxiliaryDecoder(keras.layers.Layer):
    """Base class of the second head, whose loss has the weight γ in Equation 2.

    A subclass makes its layers in `__init__` and implements `call`. Its weights are stored under
    the names of the attributes that hold them.

    Example:
        @cbsum_tf.register_auxiliary_decoder("bag_of_words")
        class BagOfWords(cbsum_tf.AuxiliaryDecoder):
            def __init__(self, config, vocabulary_size):
                super().__init__(config, vocabulary_size)
                self.dense = keras.layers.Dense(vocabulary_size)

            def call(self, encoding, embeddings, targets):
                log_p = tf.nn.log_softmax(self.dense(encoding.memory[-1].cell))
                return -tf.gather(log_p, targets.vocabulary_ids, batch_dims=1)
    """

    def __init__(self, config: Config, vocabulary_size: int, **kwargs: Any) -> None:
        super().__init__(**{"dtype": "float32", **kwargs})  # Keras would cast its inputs down
        self.config = config
        self.vocabulary_size = vocabulary_size

    def call(self, encoding: Encoding, embeddings: tf.Tensor, targets: Targets) -> tf.Tensor:
        """The loss of each token, [B, T]. Values at padding are ignored, but must be finite.

        Args:
            encoding: the encoder's output.
            embeddings: [V, E] the shared word embeddings.
            targets: the reference summaries.
        """
        raise NotImplementedError(f"{type(self).__name__} must implement call")


_Head = TypeVar("_Head", bound=type[AuxiliaryDecoder])
_REGISTRY: dict[str, type[AuxiliaryDecoder]] = {}


def register_auxiliary_decoder(name: str) -> Callable[[_Head], _Head]:
    """A class decorator that makes `model.auxiliary_decoder: <name>` choose the class."""

    def register(head: _Head) -> _Head:
        earlier = _REGISTRY.get(name, head)
        if (earlier.__module__, earlier.__qualname__) != (head.__module__, head.__qualname__):
            raise ValueError(f"the auxiliary decoder {name!r} is already {earlier.__qualname__}")
        _REGISTRY[name] = head
        return head

    return register


def find_auxiliary_decoder(name: str) -> type[AuxiliaryDecoder]:
    """The class that is registered under `name`."""
    if name not in _REGISTRY:
        raise InputError(
            f"model.auxiliary_decoder is {name!r}, which is not one of {', '.join(_REGISTRY)}; "
            "--import the module that registers it"
        )
    return _REGISTRY[name]


@register_auxiliary_decoder("closed_book")
class ClosedBookDecoder(AuxiliaryDecoder):
    """An LSTM that knows the article only by the encoder's final state (section 3.2)."""

    def __init__(self, config: Config, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        model = config.model
        embedding, hidden, tied = model.embedding_size, model.hidden_size, model.tie_embeddings
        self.layers = [Lstm(size, hidden) for size in [embedding] + [hidden] * (model.layers - 1)]
        self.to_embedding = Linear(hidden, embedding) if tied else None
        self.projection = VocabularyProjection(hidden, vocabulary_size, tied)
        self.built = True

    def call(self, encoding: Encoding, embeddings: tf.Tensor, targets: Targets) -> tf.Tensor:
        """−log P_cbdec of each target, where unknown words are `[UNK]`."""
        tuned = self.config.train.tuned_kernels
        hidden = tf.gather(embeddings, tf.transpose(targets.input_ids))
        for layer, state in zip(self.layers, encoding.memory, strict=True):
            hidden, _ = layer.run(hidden, tf.transpose(targets.mask), state, tuned=tuned)
        real = RealTokens(targets.mask)
        features = real.pick_time_major(hidden)
        if self.to_embedding is not None:
            features = self.to_embedding(features)
        ids = real.pick(targets.vocabulary_ids)
        return -real.spread(self.projection.log_probability(features, embeddings, ids, tuned))


@register_auxiliary_decoder("pointer")
class SecondPointerDecoder(AuxiliaryDecoder):
    """The capacity control of Table 7: another pointer decoder, without coverage."""

    def __init__(self, config: Config, vocabulary_size: int) -> None:
        super().__init__(config, vocabulary_size)
        self.decoder = PointerDecoder(config.model, vocabulary_size)
        self.decoder.coverage.trainable = False
        self.built = True

    def call(self, encoding: Encoding, embeddings: tf.Tensor, targets: Targets) -> tf.Tensor:
        """−log P_attn of each target."""
        tuned = self.config.train.tuned_kernels
        forced = self.decoder.teacher_force(encoding, embeddings, targets, False, tuned)
        return -forced.log_probabilities

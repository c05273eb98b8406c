"""The small layers that the encoder and the decoders are made of.

All sizes are known from the config, so each layer makes its weights when it is constructed.
"""

from typing import Any

import keras
import numpy as np
import tensorflow as tf

from cbsum_tf.model.kernels import fused_lstm, lstm, projection, tuned_lstm, tuned_projection
from cbsum_tf.model.kernels.lstm import LstmState
from cbsum_tf.model.kernels.pointer import IMPOSSIBLE, project
from data_pipeline.preparation.vocabulary import PAD_ID, START_ID


class BuiltLayer(keras.layers.Layer):
    """A layer that has its weights from the start, and is float32 under any global policy.

    Attributes:
        product_dtype: the type of its large matrix products, which mixed precision lowers. Their
            results are float32, and so are the recurrences, the softmaxes and the losses.
    """

    def __init__(self) -> None:
        super().__init__(dtype="float32")
        self.product_dtype = "float32"
        self.built = True

    def weight(self, name: str, shape: tuple[int, ...], initializer: Any = "glorot_uniform") -> Any:
        """Makes a trainable weight."""
        return self.add_weight(name=name, shape=shape, initializer=initializer, autocast=False)

    def affine(self, values: tf.Tensor, kernel: keras.Variable, bias: keras.Variable) -> tf.Tensor:
        """[..., M] `values` times `kernel` [M, N], plus `bias` [N]."""
        factors = (tf.cast(tf.convert_to_tensor(x), self.product_dtype) for x in (values, kernel))
        return tf.nn.bias_add(tf.cast(project(*factors), tf.float32), bias)


class Linear(BuiltLayer):
    """An affine map of the last axis."""

    def __init__(self, input_size: int, output_size: int) -> None:
        super().__init__()
        self.kernel = self.weight("kernel", (input_size, output_size))
        self.bias = self.weight("bias", (output_size,), "zeros")

    def call(self, values: tf.Tensor) -> tf.Tensor:
        """[..., input_size] to [..., output_size]."""
        return self.affine(values, self.kernel, self.bias)


class Lstm(BuiltLayer):
    """One LSTM layer. The gates' order is input, forget, cell, output."""

    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.hidden_size = hidden_size
        self.kernel = self.weight("kernel", (input_size, 4 * hidden_size))
        self.recurrent = self.weight("recurrent", (hidden_size, 4 * hidden_size))
        # The forget gate starts open, so that early gradients reach far back.
        opened = np.repeat([0.0, 1.0, 0.0, 0.0], hidden_size)
        self.bias = self.weight("bias", opened.shape, lambda _, dtype: tf.constant(opened, dtype))

    def run(
        self,
        inputs: tf.Tensor,
        mask: tf.Tensor,
        state: LstmState | None = None,
        *,
        reverse: bool = False,
        tuned: bool = False,
        rows: tf.Tensor | None = None,
    ) -> tuple[tf.Tensor, LstmState]:
        """The hidden states [T, B, H] and the last state, for `inputs` [T, B, M], `mask` [T, B].

        With `rows` [T, B], `inputs` is a table [N, M] of the distinct inputs, which those index.
        """
        projected = self.affine(inputs, self.kernel, self.bias)
        if rows is not None:
            projected = tf.gather(projected, rows)
        if state is None:
            zeros = tf.zeros([tf.shape(projected)[1], self.hidden_size])
            state = LstmState(zeros, zeros)
        run_lstm = tuned_lstm.run_lstm if tuned else lstm.run_lstm
        recurrent = tf.convert_to_tensor(self.recurrent)
        return run_lstm(projected, mask[..., None], recurrent, state, reverse)

    def run_fused(
        self, inputs: tf.Tensor, lengths: tf.Tensor, reverse: bool = False
    ) -> tuple[tf.Tensor, LstmState]:
        """As `run` from a zero state, by `fused_lstm.run_lstm`, for rows of [B] `lengths`."""
        kernel = tf.concat([tf.convert_to_tensor(w) for w in (self.kernel, self.recurrent)], 0)
        bias = tf.convert_to_tensor(self.bias)
        return fused_lstm.run_lstm(inputs, lengths, kernel, bias, reverse)


class VocabularyProjection(BuiltLayer):
    """The softmax over the vocabulary. Padding and the start token have no probability.

    With `tied` it has no matrix of its own, and uses the embeddings.
    """

    def __init__(self, input_size: int, vocabulary_size: int, tied: bool) -> None:
        super().__init__()
        self.kernel = None if tied else self.weight("kernel", (vocabulary_size, input_size))
        self.bias = self.weight("bias", (vocabulary_size,), "zeros")

    def tensors(self, embeddings: tf.Tensor) -> tuple[tf.Tensor, tf.Tensor]:
        """The matrix [V, M] and the bias [V]."""
        never = tf.reduce_sum(tf.one_hot([PAD_ID, START_ID], self.bias.shape[0]), 0)
        kernel = embeddings if self.kernel is None else tf.convert_to_tensor(self.kernel)
        return kernel, tf.convert_to_tensor(self.bias) + never * IMPOSSIBLE

    def log_probability(
        self, features: tf.Tensor, embeddings: tf.Tensor, ids: tf.Tensor, tuned: bool
    ) -> tf.Tensor:
        """[N] log-probabilities of `ids` [N], given `features` [N, M]."""
        kernel, bias = self.tensors(embeddings)
        if tuned and self.product_dtype == "float32":
            return tuned_projection.log_probability(features, kernel, bias, ids)
        features, kernel = (tf.cast(x, self.product_dtype) for x in (features, kernel))
        return projection.log_probability(features, kernel, bias, ids)

"""The bidirectional LSTM encoder."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import ModelConfig
from cbsum_tf.model.kernels.lstm import LstmState
from cbsum_tf.model.layers import BuiltLayer, Linear, Lstm


class Encoding(NamedTuple):
    """What the encoder makes of a batch of articles."""

    source_ids: tf.Tensor  # [B, S], with per-article ids for unknown words
    mask: tf.Tensor  # [B, S], false at padding
    states: tf.Tensor  # [B, S, 2H], the h_i of Equation 1
    memory: tuple[LstmState, ...]  # each layer's reduced final state, [B, H]: decoders start here
    final: LstmState  # the top layer's final states of both directions, [B, 2H], not yet reduced


class _EncoderLayer(BuiltLayer):
    def __init__(self, input_size: int, hidden_size: int) -> None:
        super().__init__()
        self.forward = Lstm(input_size, hidden_size)
        self.backward = Lstm(input_size, hidden_size)
        self.reduce_cell = Linear(2 * hidden_size, hidden_size)
        self.reduce_hidden = Linear(2 * hidden_size, hidden_size)

    def run(
        self, inputs: tf.Tensor, mask: tf.Tensor, tuned: bool, rows: tf.Tensor | None, fused: bool
    ) -> tuple[tf.Tensor, LstmState, LstmState]:
        if fused:
            lengths = tf.reduce_sum(tf.cast(mask, tf.int32), 0)
            ahead, ahead_last = self.forward.run_fused(inputs, lengths)
            back, back_last = self.backward.run_fused(inputs, lengths, reverse=True)
        else:
            ahead, ahead_last = self.forward.run(inputs, mask, tuned=tuned, rows=rows)
            back, back_last = self.backward.run(inputs, mask, reverse=True, tuned=tuned, rows=rows)
        final = LstmState(
            *(tf.concat(pair, -1) for pair in zip(ahead_last, back_last, strict=True))
        )
        memory = LstmState(
            tf.nn.relu(self.reduce_cell(final.cell)), tf.nn.relu(self.reduce_hidden(final.hidden))
        )
        return tf.concat([ahead, back], -1), memory, final


class Encoder(BuiltLayer):
    """Reads an article both ways, and reduces its final states from 2H to H through a ReLU."""

    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        sizes = [config.embedding_size] + [2 * config.hidden_size] * (config.layers - 1)
        self.layers = [_EncoderLayer(size, config.hidden_size) for size in sizes]

    def run(
        self,
        inputs: tf.Tensor,
        mask: tf.Tensor,
        tuned: bool,
        rows: tf.Tensor | None = None,
        fused: bool = False,
    ) -> tuple[tf.Tensor, tuple[LstmState, ...], LstmState]:
        """`Encoding`'s states, memory and final, time first, for inputs as in `Lstm.run`."""
        memories = []
        for layer in self.layers:
            inputs, memory, final = layer.run(inputs, mask, tuned, rows, fused)
            rows = None
            memories.append(memory)
        return inputs, tuple(memories), final

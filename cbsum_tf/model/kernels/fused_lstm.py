"""The LSTM as one core op. Without XLA, one row takes a quarter of a loop's time."""

import tensorflow as tf

from cbsum_tf.model.kernels.lstm import LstmState


def _in_block_order(weights: tf.Tensor) -> tf.Tensor:
    """`BlockLSTMV2` has our order of gates, but TensorFlow 2.20 gives it `BlockLSTM`'s gradient."""
    input_gate, forget_gate, cell_input, output_gate = tf.split(weights, 4, -1)
    return tf.concat([input_gate, cell_input, forget_gate, output_gate], -1)


def run_lstm(
    inputs: tf.Tensor, lengths: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor, reverse: bool
) -> tuple[tf.Tensor, LstmState]:
    """The hidden states [T, B, H], which mean nothing at padding, and the last state.

    Args:
        inputs: [T, B, M].
        lengths: [B].
        kernel: [M + H, 4H] weights on the input, and then on the last hidden state.
        bias: [4H].
        reverse: read from the end.
    """
    if reverse:
        inputs = tf.reverse_sequence(inputs, lengths, seq_axis=0, batch_axis=1)
    steps, rows, size = tf.shape(inputs)[0], tf.shape(inputs)[1], bias.shape[0] // 4
    zeros, no_peephole = tf.zeros([rows, size]), tf.zeros([size])
    _, cells, *_, hidden = tf.raw_ops.BlockLSTM(
        seq_len_max=tf.cast(steps, tf.int64),
        x=inputs,
        cs_prev=zeros,
        h_prev=zeros,
        w=_in_block_order(kernel),
        wci=no_peephole,
        wcf=no_peephole,
        wco=no_peephole,
        b=_in_block_order(bias),
        forget_bias=0.0,
        cell_clip=-1.0,
    )
    ends = tf.stack([tf.maximum(lengths - 1, 0), tf.range(rows)], 1)
    last = LstmState(tf.gather_nd(cells, ends), tf.gather_nd(hidden, ends))
    if reverse:
        hidden = tf.reverse_sequence(hidden, lengths, seq_axis=0, batch_axis=1)
    return hidden, last

"""One decoding step's distribution over the vocabulary, handled in blocks of words."""

import tensorflow as tf

from cbsum_tf.model.kernels.pointer import IMPOSSIBLE

BLOCK = 64
_FEW_ROWS = 8
_SMALLEST = 1e-36  # of a probability that is not 0 for want of digits


def in_panels(
    kernel: tf.Tensor, bias: tf.Tensor, rows: tf.Tensor | int
) -> tuple[tf.Tensor, tf.Tensor]:
    """[V, M] as [panels, M, width], and the bias, both filled up to whole blocks.

    A product that transposes is two to five times slower. One with few rows waits for memory, and
    reads narrow panels faster; with more, joining the panels' results costs more than that saves.
    """
    filler = -kernel.shape[0] % BLOCK
    width = tf.where(rows <= _FEW_ROWS, BLOCK, kernel.shape[0] + filler)
    panels = tf.reshape(tf.pad(kernel, [[0, filler], [0, 0]]), [-1, width, kernel.shape[1]])
    return tf.transpose(panels, [0, 2, 1]), tf.pad(bias, [[0, filler]], constant_values=IMPOSSIBLE)


def probabilities(features: tf.Tensor, kernel: tf.Tensor, bias: tf.Tensor) -> tf.Tensor:
    """The softmax [B, K, V] of `features` [B, K, M]. It is twice as fast as its logarithm."""
    rows, beams = tf.unstack(tf.shape(features)[:2], 2)
    flat = tf.reshape(features, [-1, kernel.shape[1]])

    def from_panels() -> tf.Tensor:
        joined = tf.transpose(tf.matmul(flat[None], kernel), [1, 0, 2])
        return tf.nn.bias_add(tf.reshape(joined, [-1, bias.shape[0]]), bias)

    def from_matrix() -> tf.Tensor:  # the graph optimiser makes one op of these two
        return tf.nn.bias_add(tf.matmul(flat, tf.reshape(kernel, [-1, bias.shape[0]])), bias)

    logits = tf.cond(tf.shape(kernel)[0] > 1, from_panels, from_matrix)
    return tf.reshape(tf.nn.softmax(logits), [rows, beams, bias.shape[0]])


def logarithm(values: tf.Tensor) -> tf.Tensor:
    """Of probabilities, and IMPOSSIBLE for 0."""
    return tf.where(values < _SMALLEST, IMPOSSIBLE, tf.math.log(values))


def top_k(values: tf.Tensor, count: tf.Tensor | int) -> tuple[tf.Tensor, tf.Tensor]:
    """As `tf.math.top_k`, for [B, K, V] where `BLOCK` divides V. Ties may come in another order.

    The top k lie in the k blocks with the largest maxima, and a maximum is ten times as fast.
    """
    rows, beams, blocks = tf.shape(values)[0], tf.shape(values)[1], values.shape[-1] // BLOCK
    blocked = tf.reshape(values, [rows, beams, blocks, BLOCK])
    chosen = tf.math.top_k(tf.reduce_max(blocked, -1), tf.minimum(count, blocks)).indices
    candidates = tf.reshape(tf.gather(blocked, chosen, batch_dims=2), [rows, beams, -1])
    top, places = tf.math.top_k(candidates, count)
    return top, tf.gather(chosen, places // BLOCK, batch_dims=2) * BLOCK + places % BLOCK


def draw(logits: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """One place in each row of [B, N]."""
    drawn = tf.random.stateless_categorical(logits, 1, seed, tf.int32)[:, 0]
    # Logits that are NaN draw one past the end. The step is skipped, but must not fail.
    return tf.minimum(drawn, tf.shape(logits)[-1] - 1)


def draw_in_blocks(values: tf.Tensor, seed: tf.Tensor) -> tf.Tensor:
    """As `draw`, from probabilities [B, V]: first a block, and then a word in it."""
    block_seed, word_seed = tf.unstack(tf.random.split(seed, 2))
    blocked = tf.reshape(values, [-1, values.shape[-1] // BLOCK, BLOCK])
    block = draw(logarithm(tf.reduce_sum(blocked, -1)), block_seed)
    return block * BLOCK + draw(logarithm(tf.gather(blocked, block, batch_dims=1)), word_seed)

"""The decoder that attends and copies: section 3.1 and Appendix A of the paper."""

from typing import NamedTuple

import tensorflow as tf

from cbsum_tf.config.settings import ModelConfig
from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.kernels import pointer, tuned_pointer
from cbsum_tf.model.kernels.pointer import IMPOSSIBLE
from cbsum_tf.model.layers import BuiltLayer, Linear, Lstm, VocabularyProjection
from cbsum_tf.model.targets import RealTokens, Targets

# Far past where the sigmoid rounds to 0 or 1, and far short of IMPOSSIBLE.
_GATE_LIMIT = 1e4


class TeacherForced(NamedTuple):
    """The pointer decoder's view of given summaries. Padding has zeros."""

    log_probabilities: tf.Tensor  # [B, T], log P_attn of each target
    p_gen: tf.Tensor  # [B, T]
    attention: tf.Tensor  # [B, T, S]; not zero at padded steps
    copied_share: tf.Tensor  # [B, T], the part of each target's probability that is from copying


def mix(gate: tf.Tensor, generated: tf.Tensor, copied: tf.Tensor) -> tf.Tensor:
    """log(p_gen·P_vocab + (1 − p_gen)·P_copy), from the gate's logit and the two logarithms."""
    generated, copied = generated + tf.math.log_sigmoid(gate), copied + tf.math.log_sigmoid(-gate)
    larger = tf.stop_gradient(tf.maximum(generated, copied))
    return larger + tf.math.log(tf.exp(generated - larger) + tf.exp(copied - larger))


class PointerDecoder(BuiltLayer):
    """An LSTM with additive attention, coverage, and a gate between generating and copying."""

    def __init__(self, config: ModelConfig, vocabulary_size: int) -> None:
        super().__init__()
        embedding, hidden, attention = (
            config.embedding_size,
            config.hidden_size,
            config.attention_size,
        )
        output_size = embedding if config.tie_embeddings else hidden
        self.word_input = Linear(embedding, embedding)
        self.context_input = self.weight("context_input", (2 * hidden, embedding))
        self.layers = [Lstm(size, hidden) for size in [embedding] + [hidden] * (config.layers - 1)]
        self.key = Linear(2 * hidden, attention)  # W_h and b_attn
        self.query = self.weight("query", (2 * hidden, attention))  # W_s
        self.score = self.weight("score", (attention,))  # v
        self.coverage = self.weight("coverage", (attention,), "zeros")  # W_c
        self.gate = Linear(4 * hidden + embedding, 1)  # U_c, U_s, U_x and b_ptr
        self.combine = Linear(3 * hidden, output_size)  # V_1 and b_1
        self.projection = VocabularyProjection(output_size, vocabulary_size, config.tie_embeddings)

    def attention_inputs(self, encoding: Encoding) -> pointer.AttentionInputs:
        """The encoder's states, with their attention keys and their mask."""
        return pointer.AttentionInputs(encoding.states, self.key(encoding.states), encoding.mask)

    def recurrent_weights(self, use_coverage: bool) -> pointer.Weights:
        """The weights that `pointer.step` needs, as tensors."""
        read = tf.convert_to_tensor
        return pointer.Weights(
            read(self.context_input),
            tuple(
                pointer.LstmWeights(
                    tf.concat([read(layer.kernel), read(layer.recurrent)], 0), read(layer.bias)
                )
                for layer in self.layers
            ),
            read(self.query),
            read(self.score),
            read(self.coverage) if use_coverage else None,
        )

    def read_out(self, outputs: pointer.Outputs) -> tuple[tf.Tensor, tf.Tensor]:
        """The input of the vocabulary projection [..., M], and the logit of p_gen [...]."""
        seen = tf.concat([outputs.context, outputs.cell, outputs.hidden, outputs.inputs], -1)
        gate = self.gate(seen)[..., 0]
        features = self.combine(tf.concat([outputs.hidden, outputs.context], -1))
        return features, tf.clip_by_value(gate, -_GATE_LIMIT, _GATE_LIMIT)

    def teacher_force(
        self,
        encoding: Encoding,
        embeddings: tf.Tensor,
        targets: Targets,
        use_coverage: bool,
        tuned: bool,
    ) -> TeacherForced:
        """Scores given summaries, without ever building the extended distribution."""
        words = self.word_input(tf.gather(embeddings, tf.transpose(targets.input_ids)))
        run_pointer = tuned_pointer.run_pointer if tuned else pointer.run_pointer
        outputs = run_pointer(
            words,
            encoding.memory,
            self.attention_inputs(encoding),
            self.recurrent_weights(use_coverage),
        )
        real = RealTokens(targets.mask)
        picked = pointer.Outputs(*map(real.pick_time_major, outputs))
        features, gate = self.read_out(picked)
        pointer_ids, vocabulary_ids = (
            real.pick(targets.pointer_ids),
            real.pick(targets.vocabulary_ids),
        )

        is_known = pointer_ids == vocabulary_ids  # the other targets can only be copied
        if tuned:  # and so need no projection
            known = tf.where(is_known)
            features, vocabulary_ids = (tf.gather_nd(x, known) for x in (features, vocabulary_ids))
        generated = self.projection.log_probability(features, embeddings, vocabulary_ids, tuned)
        if tuned:
            generated = tf.scatter_nd(known, generated, tf.shape(gate, tf.int64))
        generated = tf.where(is_known, generated, IMPOSSIBLE)
        holds_target = real.rows(encoding.source_ids) == pointer_ids[:, None]
        log_attention = tf.nn.log_softmax(picked.scores)
        copied = tf.reduce_logsumexp(tf.where(holds_target, log_attention, IMPOSSIBLE), -1)
        mixed = mix(gate, generated, copied)
        return TeacherForced(
            real.spread(mixed),
            real.spread(tf.sigmoid(gate)),
            tf.nn.softmax(tf.transpose(outputs.scores, [1, 0, 2])),
            real.spread(tf.exp(copied + tf.math.log_sigmoid(-gate) - mixed)),
        )

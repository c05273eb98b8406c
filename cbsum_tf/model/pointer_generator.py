"""The network that is served: embeddings, encoder, pointer decoder and selection head."""

import keras
import tensorflow as tf

from cbsum_tf.config.settings import ModelConfig
from cbsum_tf.model.encoder import Encoder, Encoding
from cbsum_tf.model.kernels import pointer
from cbsum_tf.model.layers import BuiltLayer
from cbsum_tf.model.pointer_decoder import PointerDecoder, TeacherForced
from cbsum_tf.model.selection_head import SelectionHead
from cbsum_tf.model.targets import Targets
from data_pipeline.features import target_features, to_vocabulary_ids
from data_pipeline.preparation.vocabulary import PAD_ID


class PointerGenerator(BuiltLayer):
    """The pointer-generator of See et al. (2017).

    Args:
        config: its sizes.
        vocabulary_size: V.
        use_coverage: whether attention reads the coverage vector (Equation 4).
        selects: whether it has a selection head.
    """

    def __init__(
        self, config: ModelConfig, vocabulary_size: int, use_coverage: bool, selects: bool = False
    ) -> None:
        super().__init__()
        self.vocabulary_size = vocabulary_size
        self.use_coverage = use_coverage
        self.embeddings = self.weight(
            "embeddings",
            (vocabulary_size, config.embedding_size),
            keras.initializers.RandomNormal(stddev=0.1),
        )
        self.encoder = Encoder(config)
        self.decoder = PointerDecoder(config, vocabulary_size)
        self.selector = SelectionHead(config, vocabulary_size) if selects else None

    def encode(
        self,
        source_ids: tf.Tensor,
        tuned: bool = False,
        dropout: float = 0.0,
        seed: tf.Tensor | None = None,
        fused: bool = False,
    ) -> Encoding:
        """Reads articles, [B, S] ids padded with 0.

        `dropout` needs a stateless `seed`. `tuned` loops are the fastest to train, and `fused` ones
        the fastest without XLA.
        """

        def drop(values: tf.Tensor, number: int) -> tf.Tensor:
            if not dropout:
                return values
            return tf.nn.experimental.stateless_dropout(
                values, dropout, tf.random.fold_in(seed, number)
            )

        mask = tf.not_equal(source_ids, PAD_ID)
        known_ids = to_vocabulary_ids(tf.transpose(source_ids), self.vocabulary_size)
        rows = None
        # Only a quarter of a batch's words are distinct.
        if tuned and not (dropout or fused) and self.selector is None:
            shape = tf.shape(known_ids)
            known_ids, rows = tf.unique(tf.reshape(known_ids, [-1]))
            rows = tf.ensure_shape(tf.reshape(rows, shape), source_ids.shape[::-1])
        embedded = tf.gather(tf.convert_to_tensor(self.embeddings), known_ids)
        embedded = drop(embedded, 0)
        if self.selector is not None:
            embedded += tf.transpose(self.selector.word_inputs(source_ids), [1, 0, 2])
        states, memory, final = self.encoder.run(embedded, tf.transpose(mask), tuned, rows, fused)
        return Encoding(source_ids, mask, tf.transpose(drop(states, 1), [1, 0, 2]), memory, final)

    def teacher_force(
        self, encoding: Encoding, targets: Targets, tuned: bool = False
    ) -> TeacherForced:
        """Scores given summaries."""
        embeddings = tf.convert_to_tensor(self.embeddings)
        return self.decoder.teacher_force(encoding, embeddings, targets, self.use_coverage, tuned)

    def attend(self, source_ids: tf.Tensor, summary_ids: tf.Tensor) -> tf.Tensor:
        """The attention [B, T, S] with which the decoder would write each token of a summary."""
        encoding = self.encode(source_ids, fused=True)
        inputs = target_features(summary_ids, self.vocabulary_size)["input_ids"]
        embedded = tf.gather(tf.convert_to_tensor(self.embeddings), tf.transpose(inputs))
        outputs = pointer.run_pointer(
            self.decoder.word_input(embedded),
            encoding.memory,
            self.decoder.attention_inputs(encoding),
            self.decoder.recurrent_weights(self.use_coverage),
        )
        return tf.nn.softmax(tf.transpose(outputs.scores, [1, 0, 2]))

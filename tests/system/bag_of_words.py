"""An auxiliary decoder from outside the package, for `--import`."""

import keras
import tensorflow as tf

import cbsum_tf


@cbsum_tf.register_auxiliary_decoder("bag_of_words")
class BagOfWords(cbsum_tf.AuxiliaryDecoder):
    def __init__(self, config, vocabulary_size):
        super().__init__(config, vocabulary_size)
        self.dense = keras.layers.Dense(vocabulary_size)

    def call(self, encoding, embeddings, targets):
        log_p = tf.nn.log_softmax(self.dense(encoding.memory[-1].cell))
        return -tf.gather(log_p, targets.vocabulary_ids, batch_dims=1)

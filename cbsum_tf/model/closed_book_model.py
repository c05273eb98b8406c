"""The Keras model that trains the pointer-generator together with a second head."""

import dataclasses
from collections.abc import Mapping
from typing import Any, Self

import keras
import tensorflow as tf

from cbsum_tf.config.loading import load_config
from cbsum_tf.config.settings import PHASES, Config
from cbsum_tf.model import losses
from cbsum_tf.model.auxiliary import AuxiliaryDecoder, find_auxiliary_decoder
from cbsum_tf.model.encoder import Encoding
from cbsum_tf.model.layers import BuiltLayer
from cbsum_tf.model.pointer_generator import PointerGenerator
from cbsum_tf.model.replicated import (
    ReplicatedModel,
    apply_update,
    global_rows,
    inner_optimizer,
    sum_over_replicas,
)
from cbsum_tf.model.reward import Reward
from cbsum_tf.model.search.rollout import greedy_and_sampled
from cbsum_tf.model.selection_loss import selection_loss, word_flags
from cbsum_tf.model.targets import Targets
from cbsum_tf.model.weights import named_weights
from data_pipeline import InputError
from data_pipeline.features import Batch, target_features
from data_pipeline.preparation.vocabulary import STOP_ID, Entry, Vocabulary

AUXILIARY_PREFIX = "auxiliary/"


@dataclasses.dataclass
class Provenance:
    """What the model card says of a model that `fit` has trained."""

    base: dict[str, str] | None = None  # the `name` and `terms` of the model that it started from
    data: dict[str, dict[str, float]] | None = None  # the sizes of each split
    steps: int = 0  # as of the last `save`, for a model that is loaded without its optimiser


class TwoDecoderModel(ReplicatedModel):
    """The losses and the steps of the model of Jiang and Bansal (2018).

    Its public subclass is `ClosedBookModel`, in `training/keras_model.py`. That documents the
    arguments, and adds the methods that need stored models and text.
    """

    def __init__(
        self,
        config: Config,
        vocabulary: Vocabulary,
        phase: str = "xe",
        use_coverage: bool | None = None,
        **kwargs: Any,
    ) -> None:
        config = load_config(config)
        super().__init__(**{"dtype": config.train.precision, **kwargs})
        if phase not in PHASES:
            raise InputError(f"the phase must be one of {', '.join(PHASES)}, not {phase!r}")
        self.config = config
        self.provenance = Provenance()
        self.vocabulary = vocabulary
        self.phase = phase
        self.use_coverage = phase == "coverage" if use_coverage is None else use_coverage

        self.network = PointerGenerator(
            config.model, len(vocabulary), self.use_coverage, config.loss.selection_weight > 0
        )
        self.network.encoder.trainable = not config.train.fixed_encoder
        self.auxiliary = self._make_auxiliary() if config.loss.closed_book_weight else None
        self._reward = Reward(vocabulary, config.loss.reward) if phase == "rl" else None
        for layer in self._flatten_layers():
            if isinstance(layer, BuiltLayer):
                layer.product_dtype = self.compute_dtype

        names = ["loss", "pointer_loss", "p_gen"]
        names += ["closed_book_loss"] * (self.auxiliary is not None)
        names += ["selection_loss"] * (self.network.selector is not None)
        names += ["coverage_loss"] * self.use_coverage
        self._validated = len(names)
        names += ["gradient_norm"] + ["rl_loss", "sampled_reward", "greedy_reward"] * (
            phase == "rl"
        )
        self._means = {name: keras.metrics.Mean(name=name) for name in names}
        self._skipped_steps = keras.metrics.Sum(name="skipped_steps")
        self.built = True

    def _make_auxiliary(self) -> AuxiliaryDecoder:
        size = len(self.vocabulary)
        head = find_auxiliary_decoder(self.config.model.auxiliary_decoder)(self.config, size)
        if not head.built:  # its layers make their weights when they are first called
            ids = tf.constant([[STOP_ID]])
            targets = Targets.of(target_features(ids, size))
            head(self.network.encode(ids), tf.convert_to_tensor(self.network.embeddings), targets)
        return head

    @property
    def metrics(self) -> list[keras.metrics.Metric]:
        """All that `fit` logs. Keras's own loss tracker is left out: it would record 0."""
        return [*self._means.values(), self._skipped_steps]

    @property
    def metrics_names(self) -> list[str]:
        """The names of `evaluate`'s values. Training logs these first, and then some of its own."""
        return [metric.name for metric in self.metrics[: self._validated]]

    def current_provenance(self) -> Provenance:
        """`provenance`, with the steps that the optimiser has taken."""
        if getattr(self, "optimizer", None) is None:
            return self.provenance
        return dataclasses.replace(self.provenance, steps=int(self.optimizer.iterations.numpy()))

    def named_weights(self) -> dict[str, keras.Variable]:
        """Every weight by its stable name; the second head's begin with `auxiliary/`."""
        head = {} if self.auxiliary is None else named_weights(self.auxiliary, AUXILIARY_PREFIX)
        return {**named_weights(self.network), **head}

    def call(self, batch: Batch, training: bool = False) -> dict[str, tf.Tensor]:
        """Each pair's cross-entropy `loss` and its terms, [B] each, by teacher forcing."""
        encoding = self._encode(batch, training)
        terms = self._cross_entropy(encoding, Targets.of(batch), training)
        return self._with_selection(terms, encoding, batch)

    def train_step(self, data: Any) -> dict[str, tf.Tensor]:
        """One update, on the mean loss of the global batch."""
        batch = _unpack(data)
        targets = Targets.of(batch)
        pairs = _count_pairs(targets)
        with tf.GradientTape() as tape:
            encoding = self._encode(batch, training=True)
            terms = self._with_selection(
                self._strided_terms(encoding, targets, tape), encoding, batch
            )
            parts = {name: tf.reduce_sum(values) / pairs for name, values in terms.items()}
            scaled_loss = self.optimizer.scale_loss(parts["loss"])
        variables = self.trainable_weights
        gradients = tape.gradient(scaled_loss, variables)
        means = sum_over_replicas(parts)
        means["gradient_norm"], taken = apply_update(
            self.optimizer, gradients, variables, means["loss"], self.config.train.clip_norm
        )
        replicas = tf.distribute.get_replica_context().num_replicas_in_sync
        self._skipped_steps.update_state(tf.where(taken, 0.0, 1 / replicas))
        logs = self._log(
            {n: tf.where(taken, v, 0.0) for n, v in means.items()}, tf.where(taken, pairs, 0.0)
        )
        logs["skipped_steps"] = sum_over_replicas(self._skipped_steps.result())
        return logs

    def test_step(self, data: Any) -> dict[str, tf.Tensor]:
        """The cross-entropy loss and its terms, in every phase."""
        batch = _unpack(data)
        pairs = _count_pairs(Targets.of(batch))
        parts = {name: tf.reduce_sum(values) / pairs for name, values in self(batch).items()}
        return self._log(sum_over_replicas(parts), pairs)

    def predict_step(self, data: Any) -> dict[str, tf.Tensor]:
        """What `call` gives, without the rows that only fill a batch."""
        batch = _unpack(data)
        is_pair = Targets.of(batch).mask[:, 0]
        return {name: tf.boolean_mask(values, is_pair) for name, values in self(batch).items()}

    def get_config(self) -> dict[str, Any]:
        """The constructor's arguments, as JSON."""
        return {
            "name": self.name,
            "config": self.config.as_dict(),
            # One string: Keras walks a list of 50,000 entries slowly.
            "vocabulary": "".join(entry.line() for entry in self.vocabulary.entries),
            "phase": self.phase,
            "use_coverage": self.use_coverage,
            "dtype": self.dtype_policy.name,
            "provenance": dataclasses.asdict(self.current_provenance()),
        }

    @classmethod
    def from_config(cls, config: dict[str, Any]) -> Self:
        """The inverse of `get_config`."""
        lines = filter(None, config["vocabulary"].split("\n"))
        vocabulary = Vocabulary(map(Entry.parse, lines))
        settings = load_config(keras.saving.deserialize_keras_object(config["config"]))
        arguments = {**config, "config": settings, "vocabulary": vocabulary}
        provenance = Provenance(**arguments.pop("provenance", {}))
        model = cls(**arguments)
        model.provenance = provenance
        return model

    def _seed(self, purpose: int) -> tf.Tensor:
        """A stateless seed that differs by step, phase and replica."""
        context = tf.distribute.get_replica_context()
        optimizer = getattr(self, "optimizer", None)
        # The public `iterations` stands still while gradients accumulate.
        step = 0 if optimizer is None else inner_optimizer(optimizer)._iterations
        seed = tf.stack([self.config.train.seed, tf.cast(step, tf.int32)])
        for part in (PHASES.index(self.phase), context.replica_id_in_sync_group, purpose):
            seed = tf.random.fold_in(seed, part)
        return seed

    def _encode(self, batch: Batch, training: bool) -> Encoding:
        dropout = self.config.train.dropout if training else 0.0
        seed = self._seed(0) if dropout else None
        return self.network.encode(
            batch["source_ids"], self.config.train.tuned_kernels, dropout, seed
        )

    def _strided_terms(
        self, encoding: Encoding, targets: Targets, tape: tf.GradientTape
    ) -> dict[str, tf.Tensor]:
        """The decoders' [B] terms, from every `train.decoder_stride`-th row of the global batch.

        Such a row is weighted to stand for those up to the next, which have zeros.
        """
        stride = self.config.train.decoder_stride
        if stride == 1:
            return self._decoder_terms(encoding, targets, tape)
        rows = tf.shape(targets.mask)[0]
        first, total = global_rows(rows)
        offset = -first % stride
        # Unlike a slice from `offset`, a roll keeps the static shapes that XLA's loops need.
        encoding, targets = tf.nest.map_structure(
            lambda values: tf.roll(values, -offset, 0)[::stride], (encoding, targets)
        )
        places = offset + tf.range(0, rows, stride)
        weights = tf.cast(tf.minimum(stride, total - first - places), tf.float32)
        spread = tf.one_hot(places, rows) * weights[:, None]  # rows that wrapped round get zeros
        terms = self._decoder_terms(encoding, targets, tape)
        return {name: tf.reduce_sum(v[:, None] * spread, 0) for name, v in terms.items()}

    def _decoder_terms(
        self, encoding: Encoding, targets: Targets, tape: tf.GradientTape
    ) -> dict[str, tf.Tensor]:
        terms = self._cross_entropy(encoding, targets, training=True)
        if self._reward is not None:
            terms |= self._self_critical(encoding, targets, self._reward, tape)
            share = self.config.loss.rl_weight
            terms["loss"] = share * terms["rl_loss"] + (1 - share) * terms["loss"]
        return terms

    def _with_selection(
        self, terms: dict[str, tf.Tensor], encoding: Encoding, batch: Batch
    ) -> dict[str, tf.Tensor]:
        """Adds the selection head's loss, if there is a head."""
        if self.network.selector is None:
            return terms
        if "sentence_ids" not in batch:
            raise InputError("the selection head needs batches with `sentence_ids`")
        sentence_ids = batch["sentence_ids"]
        loss = selection_loss(
            self.network.selector.score(encoding, sentence_ids),
            encoding.source_ids,
            sentence_ids,
            batch["pointer_target_ids"],
            word_flags(self.vocabulary),
        )
        total = terms["loss"] + self.config.loss.selection_weight * loss
        return terms | {"loss": total, "selection_loss": loss}

    def _cross_entropy(
        self, encoding: Encoding, targets: Targets, training: bool
    ) -> dict[str, tf.Tensor]:
        settings = self.config.loss
        forced = self.network.teacher_force(encoding, targets, self.config.train.tuned_kernels)
        tokens = {"pointer_loss": -forced.log_probabilities, "p_gen": forced.p_gen}
        pointer_loss = tokens["pointer_loss"]
        if self.use_coverage:
            tokens["coverage_loss"] = losses.coverage_loss(forced.attention)
            pointer_loss += settings.coverage_weight * tokens["coverage_loss"]
        tokens["loss"] = (1 - settings.closed_book_weight) * pointer_loss
        if self.auxiliary is not None:
            embeddings = tf.convert_to_tensor(self.network.embeddings)
            if settings.cut_encoder_gradient:
                encoding = tf.nest.map_structure(tf.stop_gradient, encoding)
            if settings.cut_embedding_gradient:
                embeddings = tf.stop_gradient(embeddings)
            loss = self.auxiliary(encoding, embeddings, targets, training=training)
            tokens["closed_book_loss"] = tf.cast(loss, tf.float32)
            tokens["loss"] += settings.closed_book_weight * tokens["closed_book_loss"]
        return {name: losses.token_mean(values, targets.mask) for name, values in tokens.items()}

    def _self_critical(
        self, encoding: Encoding, targets: Targets, reward: Reward, tape: tf.GradientTape
    ) -> dict[str, tf.Tensor]:
        with tape.stop_recording():
            greedy, sampled = greedy_and_sampled(
                self.network, encoding, self._rollout_limit(targets), self._seed(1)
            )
            greedy_reward = reward(greedy, targets.pointer_ids)
            sampled_reward = reward(sampled, targets.pointer_ids)
        sample = Targets.of(target_features(sampled, len(self.vocabulary)))
        forced = self.network.teacher_force(encoding, sample, self.config.train.tuned_kernels)
        counted = sample if self.config.loss.rl_normalization == "sample" else targets
        lengths = tf.math.count_nonzero(counted.mask, 1, dtype=tf.float32)
        loss = losses.self_critical_loss(
            forced.log_probabilities, sample.mask, sampled_reward, greedy_reward, lengths
        )
        return {"rl_loss": loss, "sampled_reward": sampled_reward, "greedy_reward": greedy_reward}

    def _rollout_limit(self, targets: Targets) -> tf.Tensor | int:
        """The most words of a roll-out, before its stop token."""
        return self.config.model.max_target_length - 1

    def _log(self, means: dict[str, tf.Tensor], pairs: tf.Tensor) -> dict[str, tf.Tensor]:
        for name, value in means.items():
            self._means[name].update_state(value[None], sample_weight=pairs[None])
        return {name: self._means[name].result() for name in means}


def _unpack(data: Any) -> Batch:
    """The batch in what Keras passes to a step. Refuses what the model would ignore or misread."""
    batch, _, sample_weight = keras.utils.unpack_x_y_sample_weight(data)
    if not (isinstance(batch, Mapping) and "source_ids" in batch):
        raise InputError(
            "the model takes the batches of `model.make_dataset`; for summaries of texts, use "
            "`cbsum_tf.Summarizer.load(model)`"
        )
    if sample_weight is not None:
        raise InputError("the model takes no sample weights; `prepare` can weight whole files")
    return dict(batch)


def _count_pairs(targets: Targets) -> tf.Tensor:
    """The rows of the global batch that are not filler."""
    return tf.maximum(
        sum_over_replicas(tf.reduce_sum(tf.cast(targets.mask[:, 0], tf.float32))), 1.0
    )

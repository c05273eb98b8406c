"""The public Keras model: the two-decoder model, with its presets, its batches and its export."""

import os
from typing import Any, Self

import keras
import tensorflow as tf

from cbsum_tf.config.defaults import BUNDLED
from cbsum_tf.config.loading import ConfigSource, Overrides, load_config
from cbsum_tf.inference.exporter import write_version
from cbsum_tf.inference.row_options import with_data_lengths, with_decoding
from cbsum_tf.model.closed_book_model import AUXILIARY_PREFIX, Provenance, TwoDecoderModel
from cbsum_tf.model.weights import assign_weights
from cbsum_tf.storage import export_folder
from cbsum_tf.storage.stored_model import ModelPath, load_model
from cbsum_tf.training.batches import model_batches
from cbsum_tf.training.provenance import describe_base, split_sizes
from data_pipeline import InputError
from data_pipeline.locations import local_path
from data_pipeline.preparation.prepared import PreparedData

_LENGTHS = ("min_length", "max_length")
_HEADS = (AUXILIARY_PREFIX, "selector/")  # these may be added to a trained model
_SHUFFLED_BATCHES = 64
# These suited the preset's own run. Further training takes every pair, and every weight.
_FURTHER_TRAINING = {
    "train": {"encoder_from": None, "fixed_encoder": False, "decoder_stride": 1, "precision": None}
}


@keras.saving.register_keras_serializable(package="cbsum")
class ClosedBookModel(TwoDecoderModel):
    """The two-decoder model of Jiang and Bansal (2018), as a Keras model.

    It computes its own loss, so `compile` needs only an optimiser. Gradients are clipped to
    `train.clip_norm`, and a step whose loss or gradient is not finite is skipped.

    Args:
        config: from `load_config`.
        vocabulary: such as `PreparedData(folder).vocabulary(size)`.
        phase: `xe` trains by Equation 2, `coverage` adds Equation 5, and `rl` mixes in Equation 3.
        use_coverage: whether attention and the loss use coverage. By default, only in the phase
            `coverage`; pass True for RL that follows it.

    Example:
        model = cbsum_tf.ClosedBookModel.from_preset("bundled")
        model.compile(keras.optimizers.Adam(0.001))
        model.fit(model.make_dataset("data"), epochs=3, shuffle=False)
        model.export("exports/mine/1")
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # The length limits that the user has set. Those that are None follow the training data.
        self._given_lengths = tuple(getattr(self.config.decode, name) for name in _LENGTHS)

    @classmethod
    def from_preset(
        cls,
        preset: ModelPath = BUNDLED,
        *configs: ConfigSource,
        overrides: Overrides = (),
        phase: str = "xe",
    ) -> Self:
        """Returns a trainable model with the weights, vocabulary and settings of a trained one.

        An export has no closed-book decoder, so a model from it gets none unless
        `loss.closed_book_weight` is set. A head that the preset lacks starts from random weights.

        Args:
            preset: `bundled`, a run, an export, a `.keras` file or a live model.
            configs: what `load_config` takes, laid over the preset's config. The sizes of the
                network cannot change.
            overrides: as for `load_config`.
            phase: as for the constructor. A preset that uses coverage keeps it in every phase.
        """
        stored = load_model(preset)
        has_head = any(name.startswith(AUXILIARY_PREFIX) for name in stored.weights)
        no_head = {} if has_head else {"loss": {"closed_book_weight": 0}}
        open_lengths = {"decode": dict.fromkeys(_LENGTHS)}
        config = load_config(
            stored.config, _FURTHER_TRAINING, no_head, open_lengths, *configs, overrides=overrides
        )
        model = cls(config, stored.vocabulary, phase, stored.use_coverage or phase == "coverage")
        lengths = {
            f"decode.{name}": value
            for name, value in zip(_LENGTHS, model._given_lengths, strict=True)
            if value is not None
        }
        decode = with_decoding(stored, lengths).config.decode
        model.config.decode.override({name: getattr(decode, name) for name in _LENGTHS})
        model.provenance = Provenance(base=describe_base(stored))
        inherited = {
            name: variable
            for name, variable in model.named_weights().items()
            if name in stored.weights or not name.startswith(_HEADS)
        }
        assign_weights(inherited, stored.weights, stored.name)
        return model

    def make_dataset(
        self, data: str | os.PathLike[str] | PreparedData, split: str = "train", **options: Any
    ) -> tf.data.Dataset:
        """Returns batches for `fit` or `evaluate`, with the model's own vocabulary and lengths.

        The split `train` comes in a new order in each epoch. As in `cbsum train`, its summaries
        also set `decode.min_length` and `decode.max_length`, unless the user has set them.

        Args:
            data: a folder from `prepare`.
            split: `train`, `validation` or `test`.
            options: those of `data_pipeline.make_dataset`, such as `batch_size` and `limit`.
        """
        if not isinstance(data, str | os.PathLike | PreparedData):
            raise InputError("make_dataset takes a prepared folder; `cbsum_tf.prepare` writes one")
        data = data if isinstance(data, PreparedData) else PreparedData(data)
        seed = options.pop("seed", self.config.train.seed)
        batches = model_batches(self, data, split, seed=seed, **options)
        if split != "train":
            return batches
        self.provenance.data = split_sizes(data)
        given = load_config(
            self.config, {"decode": dict(zip(_LENGTHS, self._given_lengths, strict=True))}
        )
        lengths = data.report["splits"]["train"]["summary_tokens"]
        self.config = with_data_lengths(given, lengths)
        if seed is None or "input_context" in options:
            return batches
        return batches.shuffle(_SHUFFLED_BATCHES, seed)

    def export(
        self,
        filepath: str | os.PathLike[str],
        format: str = "tf_saved_model",
        verbose: bool | None = None,
        *,
        overrides: Overrides = (),
    ) -> None:
        """Writes the float32 SavedModel of `cbsum export`, which takes raw text, at `filepath`.

        Args:
            filepath: a new or empty folder, or an earlier export, which is replaced.
            format: only `tf_saved_model`.
            verbose: Keras's argument; nothing is printed.
            overrides: `decode.*` settings, which become the export's defaults.
        """
        if format != "tf_saved_model":
            raise InputError(f"the only format of an export is tf_saved_model, not {format!r}")
        path = local_path(filepath, "an export")
        is_taken = path.is_file() or any(path.glob("*"))
        if is_taken and export_folder.find_version(path) != path:
            raise InputError(
                f"{path}: exists and is not one version of an export; choose another path"
            )
        write_version(with_decoding(load_model(self), overrides), path)

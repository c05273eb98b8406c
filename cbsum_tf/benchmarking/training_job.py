"""Times training steps, as `fit` takes them."""

import statistics
from collections.abc import Iterator
from typing import Any

import keras
import numpy as np
import tensorflow as tf

from cbsum_tf.benchmarking import machine, workload
from cbsum_tf.benchmarking.floors import Floors
from cbsum_tf.benchmarking.names import Training
from cbsum_tf.config.loading import load_config
from cbsum_tf.model.targets import Targets
from cbsum_tf.training.keras_model import ClosedBookModel
from cbsum_tf.training.optimizers import make_optimizer
from data_pipeline.dataset import source_widths
from data_pipeline.features import Batch
from data_pipeline.preparation.prepared import PreparedData


class _AsLongAsReferences(ClosedBookModel):
    """An untrained model never stops. This one's roll-outs end where a trained one's would."""

    def _rollout_limit(self, targets: Targets) -> tf.Tensor:
        return tf.math.count_nonzero(targets.mask, 1, dtype=tf.int32)


def time_training(data: PreparedData, sizes: str, job: Training, steps: int) -> dict[str, Any]:
    """The figures of one job: medians over the first `steps` batches."""
    one_decoder = {"loss": {"closed_book_weight": 0}} if job.decoders == 1 else {}
    config = load_config(job.config or sizes, one_decoder)
    steps *= 5 if job.config else 1  # its steps are short
    vocabulary = workload.full_vocabulary(data, config)
    dataset = workload.training_batches(data, vocabulary, config)
    batches = list(dataset.take(steps))
    before = machine.product_rate()

    keras.utils.set_random_seed(0)
    kind = ClosedBookModel if job.longest_rollouts else _AsLongAsReferences
    model = kind(config, vocabulary, job.phase, use_coverage=job.phase != "xe")
    model.compile(make_optimizer(config.phase(job.phase)), jit_compile=False)
    model.make_train_function()
    shapes = list(_each_shape(batches[0], config.model.max_source_length))
    stream = iter(
        tf.data.Dataset.from_generator(
            lambda: [*shapes, batches[0], *batches], output_signature=dataset.element_spec
        )
    )

    def step() -> None:
        model.train_function(stream)["loss"].numpy()

    compile_seconds = sum(machine.seconds(step) for _ in shapes)
    step()
    times = [machine.seconds(step) for _ in batches]
    rate = max(before, machine.product_rate())

    floors, multiples, pairs = Floors(config.model, len(vocabulary), model.use_coverage), [], 0
    for batch, taken in zip(batches, times, strict=True):
        sources, targets = (np.count_nonzero(batch[key], 1) for key in ("source_ids", "input_ids"))
        operations = floors.cross_entropy(
            sources, targets, job.decoders, config.train.decoder_stride
        )
        if job.phase == "rl":
            longest = np.sign(targets) * (config.model.max_target_length - 1)
            operations += floors.self_critical(
                sources, longest if job.longest_rollouts else targets
            )
        multiples.append(taken * rate / operations)
        pairs += int(np.count_nonzero(sources))
    return {
        "seconds": statistics.median(times),
        "per_second": pairs / sum(times),
        "floor_multiple": statistics.median(multiples),
        "gflops": rate / 1e9,
        "compile_seconds": compile_seconds,
    }


def _each_shape(batch: Batch, max_source_length: int) -> Iterator[Batch]:
    """A batch of each width that training meets, with summaries of two tokens to time compiling."""
    for width in source_widths(max_source_length):
        shaped = {name: ids[:, :2] for name, ids in batch.items()}
        for name in batch.keys() & {"source_ids", "sentence_ids"}:
            source = batch[name][:, :width]
            shaped[name] = tf.pad(source, [[0, 0], [0, width - source.shape[1]]])
        yield shaped

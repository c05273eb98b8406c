"""A model's batches, for one device or spread over a strategy's replicas."""

from typing import Any

import tensorflow as tf

from cbsum_tf.model.closed_book_model import TwoDecoderModel
from data_pipeline.dataset import make_dataset
from data_pipeline.preparation.prepared import PreparedData


def model_batches(
    model: TwoDecoderModel, data: PreparedData, split: str, **options: Any
) -> tf.data.Dataset:
    """`make_dataset` with the model's vocabulary and sizes, unless `options` give other sizes."""
    config = model.config
    defaults: dict[str, Any] = {
        "batch_size": config.train.batch_size,
        "max_source_length": config.model.max_source_length,
        "max_target_length": config.model.max_target_length,
        "sentences": model.network.selector is not None,
    }
    return make_dataset(data, model.vocabulary, split, **defaults | options)


def distributed_batches(
    model: TwoDecoderModel, data: PreparedData, split: str, **options: Any
) -> tf.distribute.DistributedDataset:
    """`model_batches` for each replica. The global batches do not depend on the strategy."""
    return model.distribute_strategy.distribute_datasets_from_function(
        lambda context: model_batches(model, data, split, input_context=context, **options)
    )

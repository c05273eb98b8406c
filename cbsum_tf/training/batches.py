"""A config's batches, spread over a strategy's replicas."""

from typing import Any

import tensorflow as tf

from cbsum_tf.model.closed_book_model import ClosedBookModel
from data_pipeline.dataset import make_dataset
from data_pipeline.preparation.prepared import PreparedData


def distributed_batches(
    model: ClosedBookModel, data: PreparedData, split: str, **options: Any
) -> tf.distribute.DistributedDataset:
    """`make_dataset` with the model's sizes. The global batches do not depend on the strategy."""
    config = model.config
    return model.distribute_strategy.distribute_datasets_from_function(
        lambda context: make_dataset(
            data,
            model.vocabulary,
            split,
            batch_size=config.train.batch_size,
            max_source_length=config.model.max_source_length,
            max_target_length=config.model.max_target_length,
            sentences=model.network.selector is not None,
            input_context=context,
            **options,
        )
    )

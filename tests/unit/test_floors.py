import math

import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf.benchmarking.floors import Floors
from tests.support import PAIRS, VOCABULARY, make_batch, make_model


@pytest.mark.parametrize(
    "settings",
    [{}, {"model__layers": 2, "model__tie_embeddings": True}, {"loss__closed_book_weight": 0}],
)
def test_the_floor_counts_the_products_that_the_plain_model_makes(settings, monkeypatch):
    model, batch = make_model(**settings), make_batch(PAIRS[:1])
    operations, multiply = [], tf.matmul

    def counted(left, right, **options):
        product = multiply(left, right, **options)
        operations.append(2 * math.prod(product.shape) * left.shape[-1])
        return product

    monkeypatch.setattr(tf, "matmul", counted)
    model.call(batch)
    sources, targets = (np.count_nonzero(batch[key], 1) for key in ("source_ids", "input_ids"))
    floors = Floors(model.config.model, len(VOCABULARY), use_coverage=False)
    decoders = 1 + (model.auxiliary is not None)
    assert floors.cross_entropy(sources, targets, decoders) == 3 * sum(operations)

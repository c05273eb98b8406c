import math

import numpy as np
import pytest
import tensorflow as tf

from cbsum_tf import load_config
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


def test_each_step_of_a_search_reads_the_weights_and_the_open_articles():
    model = load_config("paper").model
    reads = Floors(model, 50_000, True).search_bytes(np.array([400, 100]), np.array([1, 2]))
    assert reads[0] - reads[1] == 400 * (512 + 2 * 256) * 4
    projection = 256 * 50_000 * 4
    assert len(reads) == 2 and projection < reads[1] < 1.1 * projection

import math

import pytest
import tensorflow as tf

import cbsum_tf
from cbsum_tf.inference import row_options
from cbsum_tf.model.search.constraints import SearchOptions

OWN = {
    "min_length": 35,
    "max_length": 100,
    "beam_size": 4,
    "length_penalty": 1,
    "no_repeat_ngram": 0,
}


@pytest.mark.parametrize(
    ("asked", "changed"),
    [
        ({}, {}),
        ({"length_penalty": math.nan}, {}),
        ({"length_penalty": math.inf}, {"length_penalty": 10}),
        ({"length_penalty": -0.5}, {"length_penalty": 0}),
        ({"beam_size": 0, "no_repeat_ngram": 99}, {"beam_size": 1, "no_repeat_ngram": 16}),
        ({"beam_size": 2**31 - 1, "min_length": -2}, {"beam_size": 8, "min_length": 0}),
        ({"max_length": 20}, {"min_length": 20, "max_length": 20}),
        ({"max_length": -(2**31)}, {"min_length": 1, "max_length": 1}),
        ({"min_length": 999}, {"min_length": 200, "max_length": 200}),
        ({"min_length": 50, "max_length": 40}, {"min_length": 40, "max_length": 40}),
    ],
)
def test_options_are_clamped_and_completed(asked, changed):
    config = cbsum_tf.load_config("paper").decode
    given = {name: tf.constant([value], row_options.TYPES[name]) for name, value in asked.items()}
    found = row_options.resolve(
        row_options.defaults(1) | given, SearchOptions.of(config, 1), config
    )
    assert {name: getattr(found, name).numpy()[0] for name in OWN} == OWN | changed

"""A phase's optimiser, and its state by stable name."""

import keras

from cbsum_tf.config.settings import PhaseConfig
from cbsum_tf.model.closed_book_model import ClosedBookModel

# The attributes in which Keras keeps one variable for each weight.
_SLOTS = {
    keras.optimizers.Adagrad: {"accumulator": "_accumulators"},
    keras.optimizers.Adam: {"momentum": "_momentums", "velocity": "_velocities"},
}


def make_optimizer(phase: PhaseConfig) -> keras.optimizers.Optimizer:
    """A new optimiser. The model clips gradients itself."""
    if phase.optimizer == "adam":
        return keras.optimizers.Adam(phase.learning_rate)
    return keras.optimizers.Adagrad(phase.learning_rate, initial_accumulator_value=0.1)


def optimizer_variables(model: ClosedBookModel) -> dict[str, keras.Variable]:
    """The built optimiser's state, under names such as `momentum/decoder/query`."""
    optimizer = model.optimizer
    names = {id(variable): name for name, variable in model.named_weights().items()}
    variables = {"iterations": optimizer.iterations}
    for slot, attribute in _SLOTS[type(optimizer)].items():
        for weight, variable in zip(
            model.trainable_weights, getattr(optimizer, attribute), strict=True
        ):
            variables[f"{slot}/{names[id(weight)]}"] = variable
    return variables

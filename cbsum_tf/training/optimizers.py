"""A phase's optimiser, and its state by stable name."""

import keras

from cbsum_tf.config.settings import PhaseConfig
from cbsum_tf.model.closed_book_model import TwoDecoderModel

_DEFAULT_WEIGHT_DECAY = 0.01
# The attributes in which Keras keeps one variable for each weight. AdamW is a subclass of Adam.
_SLOTS = {
    keras.optimizers.Adagrad: {"accumulator": "_accumulators"},
    keras.optimizers.Adam: {"momentum": "_momentums", "velocity": "_velocities"},
}


def make_optimizer(phase: PhaseConfig) -> keras.optimizers.Optimizer:
    """A new optimiser. The model clips gradients itself."""
    if phase.optimizer == "adam":
        return keras.optimizers.Adam(phase.learning_rate)
    if phase.optimizer == "adamw":
        decay = _DEFAULT_WEIGHT_DECAY if phase.weight_decay is None else phase.weight_decay
        optimizer = keras.optimizers.AdamW(phase.learning_rate, decay)
        optimizer.exclude_from_weight_decay(var_names=["bias"])
        return optimizer
    return keras.optimizers.Adagrad(phase.learning_rate, initial_accumulator_value=0.1)


def optimizer_variables(model: TwoDecoderModel) -> dict[str, keras.Variable]:
    """The built optimiser's state, under names such as `momentum/decoder/query`."""
    optimizer = model.optimizer
    names = {id(variable): name for name, variable in model.named_weights().items()}
    variables = {"iterations": optimizer.iterations}
    if isinstance(optimizer, keras.optimizers.LossScaleOptimizer):
        variables["loss_scale"] = optimizer.dynamic_scale
        variables["loss_scale_steps"] = optimizer.step_counter
        optimizer = optimizer.inner_optimizer
    slots = next(slots for kind, slots in _SLOTS.items() if isinstance(optimizer, kind))
    for slot, attribute in slots.items():
        for weight, variable in zip(
            model.trainable_weights, getattr(optimizer, attribute), strict=True
        ):
            variables[f"{slot}/{names[id(weight)]}"] = variable
    return variables

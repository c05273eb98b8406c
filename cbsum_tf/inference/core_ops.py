"""Finds what a stock TensorFlow runtime, without Python or XLA, cannot run."""

import tensorflow as tf

_NEED_PYTHON = frozenset({"PyFunc", "PyFuncStateless", "EagerPyFunc"})


def foreign_ops(graph: tf.compat.v1.GraphDef) -> list[str]:
    """The names of the graph's ops that are outside core TensorFlow, and of its XLA functions."""
    functions = {function.signature.name: function for function in graph.library.function}
    nodes = [*graph.node, *(node for function in functions.values() for node in function.node_def)]
    # `raw_ops` is generated when TensorFlow is built, so libraries that add ops do not change it.
    foreign = {
        node.op
        for node in nodes
        if node.op in _NEED_PYTHON or not (node.op in functions or hasattr(tf.raw_ops, node.op))
    }
    foreign |= {
        f"{name} (XLA)"
        for name, function in functions.items()
        if "_XlaMustCompile" in function.attr and function.attr["_XlaMustCompile"].b
    }
    return sorted(foreign)

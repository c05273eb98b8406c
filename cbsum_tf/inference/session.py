"""Runs an export through TensorFlow's C library, which starts far sooner than its Python package.

This is the loader that TensorFlow Serving uses. `import tensorflow` loads the same library, so a
process may do both, in either order.
"""

import contextlib
import copy
import ctypes
import functools
import importlib.util
import math
import os
import ssl  # noqa: F401  # OpenSSL must load before TensorFlow's own copy of BoringSSL
import sys
import weakref
from collections.abc import Iterator, Mapping, Sequence
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path
from typing import Any

import numpy as np
from google.protobuf import json_format
from numpy.typing import NDArray

# TensorBoard has a copy of TensorFlow's message types that does not import TensorFlow.
from tensorboard.compat.proto import config_pb2, meta_graph_pb2, types_pb2

from cbsum_tf.storage import export_folder
from data_pipeline import InputError

_LIBRARY = "libtensorflow_cc.2.dylib" if sys.platform == "darwin" else "libtensorflow_cc.so.2"
_STRING_BYTES = 24  # sizeof(TF_TString)
_TYPE_NAMES = {
    types_pb2.DT_STRING: "string",
    types_pb2.DT_FLOAT: "float32",
    types_pb2.DT_INT32: "int32",
    types_pb2.DT_INT64: "int64",
    types_pb2.DT_BOOL: "bool",
}
# Grappler's passes are most of a signature's first run. These do not speed up later runs, so only
# inlining, pruning and the merging of duplicate ops are left on.
_SKIPPED_PASSES = (
    "arithmetic_optimization",
    "constant_folding",
    "implementation_selector",
    "layout_optimizer",
    "loop_optimization",
    "remapping",
    "shape_optimization",
    "use_plugin_optimizers",
)
_WARM_UP_ARTICLE = b"The harbour opened again on Monday, after a week of storms. Ferries will run."


class _Output(ctypes.Structure):
    """`TF_Output`: one output of an op."""

    _fields_ = (("operation", c_void_p), ("index", c_int))


class _Buffer(ctypes.Structure):
    """`TF_Buffer`."""

    _fields_ = (("data", c_void_p), ("length", c_size_t), ("deallocator", c_void_p))


_P = c_void_p
# The type of each function's result, and then those of its arguments, as in `tensorflow/c/*.h`.
_PROTOTYPES: dict[str, tuple[Any, ...]] = {
    "TF_NewStatus": (_P,),
    "TF_DeleteStatus": (None, _P),
    "TF_GetCode": (c_int, _P),
    "TF_Message": (c_char_p, _P),
    "TF_NewBuffer": (POINTER(_Buffer),),
    "TF_DeleteBuffer": (None, _P),
    "TF_NewGraph": (_P,),
    "TF_DeleteGraph": (None, _P),
    "TF_GraphOperationByName": (_P, _P, c_char_p),
    "TF_NewSessionOptions": (_P,),
    "TF_DeleteSessionOptions": (None, _P),
    "TF_SetConfig": (None, _P, c_char_p, c_size_t, _P),
    "TF_LoadSessionFromSavedModel": (_P, _P, _P, c_char_p, _P, c_int, _P, _P, _P),
    "TF_SessionRun": (None, _P, _P, _P, _P, c_int, _P, _P, c_int, _P, c_int, _P, _P),
    "TF_DeleteSession": (None, _P, _P),
    "TF_AllocateTensor": (_P, c_int, _P, c_int, c_size_t),
    "TF_DeleteTensor": (None, _P),
    "TF_TensorType": (c_int, _P),
    "TF_NumDims": (c_int, _P),
    "TF_Dim": (c_int64, _P, c_int),
    "TF_TensorData": (_P, _P),
    "TF_StringInit": (None, _P),
    "TF_StringCopy": (None, _P, c_char_p, c_size_t),
    "TF_StringDealloc": (None, _P),
    "TF_StringGetDataPointer": (_P, _P),
    "TF_StringGetSize": (c_size_t, _P),
}
_LONG_CALLS = ("TF_LoadSessionFromSavedModel", "TF_SessionRun", "TF_DeleteSession")


class SessionError(RuntimeError):
    """TensorFlow reported an error."""


class Session:
    """One version of an export, loaded on the CPU. Several threads may run it at once.

    Its memory is freed when the last reference to it goes.

    Attributes:
        inputs: for each signature, the type name (such as `"int32"`) of each input, by sorted name.
        outputs: for each signature, the sorted names of its outputs.
    """

    def __init__(self, version: Path) -> None:
        export_folder.manifest(version)  # refuses an export from a newer release
        library = _library()
        graph = library.TF_NewGraph()
        try:
            self._session, self._stored = _load(version, graph)
        except SessionError as error:
            library.TF_DeleteGraph(graph)
            raise export_folder.damaged(version, error) from error
        self._graph = graph
        # At exit a daemon thread may still be in `run`, and the system frees the memory anyway.
        weakref.finalize(self, _unload, self._session, graph).atexit = False
        offered = {name: s for name, s in self._stored.items() if not name.startswith("__")}
        self.inputs = {
            name: {
                key: _TYPE_NAMES[signature.inputs[key].dtype] for key in sorted(signature.inputs)
            }
            for name, signature in offered.items()
        }
        self.outputs = {name: sorted(signature.outputs) for name, signature in offered.items()}

    @property
    def metadata(self) -> dict[str, Any]:
        """Each signature's definition, in the JSON form of TensorFlow Serving's `/metadata`."""
        return {
            name: json_format.MessageToDict(
                signature,
                preserving_proto_field_name=True,
                always_print_fields_with_no_presence=True,
            )
            for name, signature in self._stored.items()
        }

    def run(self, signature: str, inputs: Mapping[str, Any]) -> dict[str, NDArray[Any]]:
        """Runs a signature on a list or array for each input. Strings come back as `bytes`."""
        library, stored, names = _library(), self._stored[signature], self.outputs[signature]
        results = (c_void_p * len(names))()
        with contextlib.ExitStack() as stack:
            values = [
                stack.enter_context(_tensor(inputs[name], info.dtype))
                for name, info in stored.inputs.items()
            ]
            stack.callback(lambda: [library.TF_DeleteTensor(result) for result in results])
            _call(
                library.TF_SessionRun,
                *(self._session, None),
                *(self._find(list(stored.inputs.values())), _array(c_void_p, values), len(values)),
                *(self._find([stored.outputs[name] for name in names]), results, len(names)),
                *(None, 0, None),
            )
            return {name: _values(result) for name, result in zip(names, results, strict=True)}

    def warm_up(self, *signatures: str) -> None:
        """Runs these signatures, or all, once: a signature's first run prepares its graph."""
        for signature in signatures or self.inputs:
            options = {name: [-1] for name in self.inputs[signature]}
            self.run(signature, options | {"article": [_WARM_UP_ARTICLE]})

    def _find(self, tensors: Sequence[meta_graph_pb2.TensorInfo]) -> ctypes.Array[_Output]:
        find = _library().TF_GraphOperationByName
        places = (tensor.name.split(":") for tensor in tensors)
        outputs = [_Output(find(self._graph, op.encode()), int(index)) for op, index in places]
        return _array(_Output, outputs)


def as_rows(outputs: Mapping[str, Any]) -> list[dict[str, Any]]:
    """A signature's outputs (arrays or tensors) as plain Python values, one dict for each row."""
    decode = np.frompyfunc(functools.partial(bytes.decode, errors="replace"), 1, 1)
    arrays = map(np.asarray, outputs.values())
    columns = [(decode(array) if array.dtype == object else array).tolist() for array in arrays]
    return [dict(zip(outputs, row, strict=True)) for row in zip(*columns, strict=True)]


def library_path() -> str:
    """Where TensorFlow's wheel keeps its C library, which loads its other libraries itself."""
    package = importlib.util.find_spec("tensorflow")
    if package is None or package.origin is None:
        raise InputError("TensorFlow is not installed, so only a server's model can be used")
    return str(Path(package.origin).with_name(_LIBRARY))


@functools.cache
def _library() -> ctypes.CDLL:
    path = library_path()
    # A `CDLL` lets go of Python's lock during a call. For the many short calls, taking it back
    # from a busy thread would cost more than the call.
    library, unlocked = ctypes.PyDLL(path, ctypes.RTLD_LOCAL), ctypes.CDLL(path, ctypes.RTLD_LOCAL)
    for name, (result, *arguments) in _PROTOTYPES.items():
        function = getattr(unlocked if name in _LONG_CALLS else library, name)
        function.restype, function.argtypes = result, arguments
        setattr(library, name, function)
    return library


def _call(function: Any, *arguments: Any) -> Any:
    """Calls a function whose last argument is a `TF_Status`, and raises the error in that."""
    library = _library()
    status = library.TF_NewStatus()
    try:
        result = function(*arguments, status)
        if library.TF_GetCode(status):
            raise SessionError(library.TF_Message(status).decode(errors="replace"))
        return result
    finally:
        library.TF_DeleteStatus(status)


def _array(kind: Any, items: Sequence[Any]) -> ctypes.Array[Any]:
    return (kind * len(items))(*items)


def _config() -> bytes:
    """The serialised `ConfigProto` of a session."""
    config = config_pb2.ConfigProto(
        # The first user of a GPU fixes its allocator for the whole process, so this uses none.
        device_count={"GPU": 0},
        allow_soft_placement=True,
        # The ops are small, so they run in the caller's thread and not one by one in a pool.
        inter_op_parallelism_threads=-1,
    )
    config.graph_options.optimizer_options.opt_level = config_pb2.OptimizerOptions.L0
    rewrites = config.graph_options.rewrite_options
    rewrites.meta_optimizer_iterations = rewrites.ONE
    rewrites.memory_optimization = rewrites.NO_MEM_OPT
    rewrites.disable_tfg_optimizer = True
    for name in _SKIPPED_PASSES:
        setattr(rewrites, name, rewrites.OFF)
    return config.SerializeToString()


def _load(version: Path, graph: int) -> tuple[int, dict[str, meta_graph_pb2.SignatureDef]]:
    """Loads a SavedModel into `graph`. Returns its session and its signatures."""
    library, config = _library(), _config()
    options, buffer = library.TF_NewSessionOptions(), library.TF_NewBuffer()
    try:
        _call(library.TF_SetConfig, options, config, len(config))
        session = _call(
            library.TF_LoadSessionFromSavedModel,
            *(options, None, os.fsencode(version), _array(c_char_p, [b"serve"]), 1, graph, buffer),
        )
        content = ctypes.string_at(buffer.contents.data, buffer.contents.length)
    finally:
        library.TF_DeleteSessionOptions(options)
        library.TF_DeleteBuffer(buffer)
    stored = meta_graph_pb2.MetaGraphDef.FromString(content).signature_def
    # A part of a message keeps all of it alive, so these are copies.
    return session, {name: copy.deepcopy(signature) for name, signature in stored.items()}


def _unload(session: int, graph: int) -> None:
    _call(_library().TF_DeleteSession, session)
    _library().TF_DeleteGraph(graph)


@contextlib.contextmanager
def _tensor(values: Any, dtype: int) -> Iterator[int]:
    """A `TF_Tensor` with a copy of the values, which is freed when the block ends."""
    library, is_text = _library(), dtype == types_pb2.DT_STRING
    array = np.asarray(values, object if is_text else _TYPE_NAMES[dtype], order="C")
    texts = [text.encode() if isinstance(text, str) else text for text in array.flat if is_text]
    size = array.size * (_STRING_BYTES if is_text else array.itemsize)
    tensor = library.TF_AllocateTensor(dtype, _array(c_int64, array.shape), array.ndim, size)
    data = library.TF_TensorData(tensor)
    with contextlib.ExitStack() as stack:
        stack.callback(library.TF_DeleteTensor, tensor)
        for number, text in enumerate(texts):
            place = data + number * _STRING_BYTES
            library.TF_StringInit(place)
            stack.callback(library.TF_StringDealloc, place)  # the tensor does not own its strings
            library.TF_StringCopy(place, text, len(text))
        if not is_text:
            _memory(data, size)[:] = array.tobytes()
        yield tensor


def _values(tensor: int) -> NDArray[Any]:
    """A copy of a `TF_Tensor`'s values."""
    library = _library()
    shape = [library.TF_Dim(tensor, axis) for axis in range(library.TF_NumDims(tensor))]
    data, name = library.TF_TensorData(tensor), _TYPE_NAMES[library.TF_TensorType(tensor)]
    if name != "string":
        size = math.prod(shape) * np.dtype(name).itemsize
        return np.frombuffer(_memory(data, size), name).reshape(shape).copy()
    places = (data + number * _STRING_BYTES for number in range(math.prod(shape)))
    texts = [
        ctypes.string_at(library.TF_StringGetDataPointer(place), library.TF_StringGetSize(place))
        for place in places
    ]
    return np.array(texts, object).reshape(shape)


def _memory(address: int | None, size: int) -> Any:
    """A writable view of bytes. An empty tensor has no address."""
    return (ctypes.c_char * size).from_address(address or 0)

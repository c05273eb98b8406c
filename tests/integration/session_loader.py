"""Runs an export through the C++ loader that TensorFlow Serving uses, without `import tensorflow`.

Its argument is the export. It reads a JSON list of calls, each with `feeds`, a tensor's name to its
type and its values, and `fetches`, a key to a tensor's name. It prints each call's outputs by key.
"""

import ctypes
import importlib.util
import json
import sys
from ctypes import POINTER, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

import numpy as np

TF_STRING, STRING_SIZE = 7, 24
NUMBERS = {1: np.float32, 3: np.int32, 10: np.bool_}  # by their TF_DataType
folder = Path(importlib.util.find_spec("tensorflow").origin).parent
ctypes.CDLL(str(folder / "libtensorflow_framework.so.2"), ctypes.RTLD_GLOBAL)
library = ctypes.CDLL(str(folder / "libtensorflow_cc.so.2"), ctypes.RTLD_GLOBAL)


class Output(ctypes.Structure):
    _fields_ = (("operation", c_void_p), ("index", c_int))


def call(name, *arguments, returns=c_void_p):
    function = getattr(library, name)
    function.restype = returns
    result = function(*arguments)
    return c_void_p(result) if returns is c_void_p else result


def check(status):
    assert call("TF_GetCode", status, returns=c_int) == 0, call(
        "TF_Message", status, returns=c_char_p
    )


def output(graph, name):
    operation, index = name.split(":")
    return Output(call("TF_GraphOperationByName", graph, operation.encode()), int(index))


def strings(tensor, count):
    return [c_void_p(call("TF_TensorData", tensor).value + STRING_SIZE * n) for n in range(count)]


def tensor_of(kind, values):
    shape = np.shape(values)
    flat, sizes = values if shape else [values], (c_int64 * len(shape))(*shape)
    item_size = STRING_SIZE if kind == TF_STRING else np.dtype(NUMBERS[kind]).itemsize
    tensor = call("TF_AllocateTensor", kind, sizes, len(shape), c_size_t(item_size * len(flat)))
    if kind == TF_STRING:
        for place, text in zip(strings(tensor, len(flat)), map(str.encode, flat), strict=True):
            call("TF_StringInit", place)
            call("TF_StringCopy", place, text, c_size_t(len(text)))
    else:
        data = np.array(flat, NUMBERS[kind]).tobytes()
        ctypes.memmove(call("TF_TensorData", tensor), data, len(data))
    return tensor


def values_of(tensor):
    kind, rank = (call(name, tensor, returns=c_int) for name in ("TF_TensorType", "TF_NumDims"))
    shape = [call("TF_Dim", tensor, axis, returns=c_int64) for axis in range(rank)]
    if kind == TF_STRING:
        flat = [
            ctypes.string_at(
                call("TF_StringGetDataPointer", place, returns=POINTER(ctypes.c_char)),
                call("TF_StringGetSize", place, returns=c_size_t),
            ).decode()
            for place in strings(tensor, np.prod(shape))
        ]
    else:
        size = call("TF_TensorByteSize", tensor, returns=c_size_t)
        flat = np.frombuffer(ctypes.string_at(call("TF_TensorData", tensor), size), NUMBERS[kind])
    return np.reshape(flat, shape).tolist()


def run(feeds, fetches):
    def array(kind, items):
        return (kind * len(items))(*items)

    results = (c_void_p * len(fetches))()
    call(
        "TF_SessionRun",
        *(session, None),
        array(Output, [output(graph, name) for name in feeds]),
        array(c_void_p, [tensor_of(*feed) for feed in feeds.values()]),
        len(feeds),
        array(Output, [output(graph, name) for name in fetches.values()]),
        *(results, len(fetches), None, 0, None, status),
    )
    check(status)
    return {key: values_of(c_void_p(result)) for key, result in zip(fetches, results, strict=True)}


export, tags = sys.argv[1].encode(), (c_char_p * 1)(b"serve")
status, graph, options = call("TF_NewStatus"), call("TF_NewGraph"), call("TF_NewSessionOptions")
session = call("TF_LoadSessionFromSavedModel", options, None, export, tags, 1, graph, None, status)
check(status)
answers = [run(**asked) for asked in json.load(sys.stdin)]
assert "tensorflow" not in sys.modules
print(json.dumps(answers))

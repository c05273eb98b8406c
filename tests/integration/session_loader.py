"""Runs an export through the C++ loader that TensorFlow Serving uses, without `import tensorflow`.

Arguments: the export, the input tensor's name, the output tensor's name. It reads a JSON list of
articles, and prints the list of outputs.
"""

import ctypes
import importlib.util
import json
import sys
from ctypes import POINTER, byref, c_char_p, c_int, c_int64, c_size_t, c_void_p
from pathlib import Path

TF_STRING, STRING_SIZE = 7, 24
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


export, input_name, output_name = sys.argv[1:]
articles = [text.encode() for text in json.load(sys.stdin)]
status, graph, count = call("TF_NewStatus"), call("TF_NewGraph"), len(articles)
tags = (c_char_p * 1)(b"serve")
options = call("TF_NewSessionOptions")
session = call(
    "TF_LoadSessionFromSavedModel", options, None, export.encode(), tags, 1, graph, None, status
)
check(status)

feed = call("TF_AllocateTensor", TF_STRING, (c_int64 * 1)(count), 1, c_size_t(STRING_SIZE * count))
for place, article in zip(strings(feed, count), articles, strict=True):
    call("TF_StringInit", place)
    call("TF_StringCopy", place, article, c_size_t(len(article)))
result = c_void_p()
inputs = (byref(output(graph, input_name)), byref(feed), 1)
outputs = (byref(output(graph, output_name)), byref(result), 1)
call("TF_SessionRun", session, None, *inputs, *outputs, None, 0, None, status)
check(status)

texts = [
    ctypes.string_at(
        call("TF_StringGetDataPointer", place, returns=POINTER(ctypes.c_char)),
        call("TF_StringGetSize", place, returns=c_size_t),
    ).decode()
    for place in strings(result, count)
]
assert "tensorflow" not in sys.modules
print(json.dumps(texts))

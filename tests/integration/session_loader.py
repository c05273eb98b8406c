"""Runs an export as TensorFlow Serving does: in the C++ loader, with its default graph passes.

Its argument is the export. It reads a JSON list of calls, each with `feeds`, a tensor's name to its
type and its values, and `fetches`, a key to a tensor's name. It prints each call's outputs by key.
"""

import json
import sys
from pathlib import Path

from cbsum_tf.inference import session

session._config = lambda: b""
loaded = session.Session(Path(sys.argv[1]))


def run(feeds, fetches):
    for name in loaded.inputs:
        inputs = loaded.metadata[name]["inputs"]
        if {tensor["name"] for tensor in inputs.values()} == feeds.keys():
            values = {key: feeds[tensor["name"]][1] for key, tensor in inputs.items()}
            rows = session.as_rows(loaded.run(name, values))
            return {key: [row[key] for row in rows] for key in fetches}
    raise KeyError(f"no signature takes {list(feeds)}")


answers = [run(**call) for call in json.load(sys.stdin)]
assert "tensorflow" not in sys.modules
print(json.dumps(answers))

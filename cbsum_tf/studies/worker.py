"""The entry point of a job's process. It reads an `Order` from standard input."""

import logging
import time
from typing import Any, NamedTuple

from cbsum_tf.training.child_process import serve
from cbsum_tf.training.plugins import import_plugin


class Order(NamedTuple):
    """The function of `work` to call, its paths and arguments, and the plugins to import."""

    kind: str
    places: dict[str, Any]
    arguments: dict[str, Any]
    imports: list[str]


def _work(**given: Any) -> dict[str, Any]:
    order, start = Order(**given), time.monotonic()
    logging.getLogger("cbsum_tf").setLevel(logging.INFO)
    logging.basicConfig(format="%(asctime)s %(message)s")
    from cbsum_tf.studies import work

    for name in order.imports:
        import_plugin(name)
    result = getattr(work, order.kind)(work.Places(**order.places), **order.arguments)
    return {"seconds": round(time.monotonic() - start), **result}


if __name__ == "__main__":
    serve(_work)

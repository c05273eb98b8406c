"""A model behind `cbsum serve` or TensorFlow Serving."""

from __future__ import annotations

import base64
import math
import re
import time
import urllib.parse
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import requests

from cbsum_tf.config.defaults import DEFAULT_NAME
from cbsum_tf.inference import call_options
from cbsum_tf.inference.call_options import DEFAULT, LENGTH_OPTIONS, SEARCH_OPTIONS
from data_pipeline import InputError

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides

# A model reads at most half of this, and it fits a server's default limit once it is encoded.
_MOST_ARTICLE_BYTES = 2**21
_BUSY = (429, 503, 504)  # a full queue or the server's own time limit
_SIGNATURES = {
    "serving_default": (),
    "with_options": SEARCH_OPTIONS,
    "with_length": LENGTH_OPTIONS,
    "with_all_options": SEARCH_OPTIONS + LENGTH_OPTIONS,
}
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


class ServerError(InputError):
    """A server cannot be reached, or gives no summaries."""


class RemoteModel:
    """Posts articles to a model's `:predict` route.

    Args:
        address: the server's, for the default name, or a model's `/v1/models/NAME[/versions/N]`.
        overrides: `decode.*` settings, as far as `with_options` takes them.
        timeout: the seconds to wait for a reply, and to go on trying while the server is busy.
        outputs: the names that each row of a reply must have.
    """

    def __init__(
        self, address: str, overrides: Overrides, timeout: float, outputs: Sequence[str]
    ) -> None:
        if not 0 < timeout < math.inf:
            raise InputError(f"--timeout must be a number of seconds above 0, not {timeout}")
        try:
            parts = urllib.parse.urlsplit(address)
        except ValueError as error:
            raise InputError(f"{address}: is not an address ({error})") from error
        path = parts.path.rstrip("/").removesuffix(":predict")
        path += "" if "/v1/models/" in path else f"/v1/models/{DEFAULT_NAME}"
        self._url = parts._replace(path=f"{path}:predict").geturl()
        self._shown = re.sub("//[^/]*@", "//", self._url, count=1)  # without a password
        self._options = _as_options(overrides) if overrides else {}
        self._timeout = timeout
        self._outputs = set(outputs)

    def __call__(self, articles: list[bytes], options: Mapping[str, float]) -> list[dict[str, Any]]:
        """The outputs for each article. A request that the server finds too large is halved."""
        given = self._options | dict(options)
        signature = next(name for name, keys in _SIGNATURES.items() if given.keys() <= set(keys))
        values = {name: given.get(name, DEFAULT) for name in _SIGNATURES[signature]}
        encoded = (base64.b64encode(text[:_MOST_ARTICLE_BYTES]).decode() for text in articles)
        rows = [{"article": {"b64": text}} | values for text in encoded]
        half = len(articles) // 2
        reply = self._post({"signature_name": signature, "instances": rows}, retry=not half)
        status, content = reply.status_code, _json_object(reply)
        cause = str(content.get("error", reply.reason))
        # With batching on, TensorFlow Serving answers 400 to more rows than its `max_batch_size`.
        if half and (status in (413, *_BUSY) or (status == 400 and "batch size" in cause)):
            return self(articles[:half], options) + self(articles[half:], options)
        if status == 400 and "words" in values and signature in cause:
            raise ServerError(f"{self._shown}: {call_options.NO_LENGTH_SIGNATURE} ({cause})")
        if status != 200:
            raise ServerError(f"{self._shown}: the server answered {status}: {cause}")
        found = content.get("predictions")
        if not (
            isinstance(found, list)
            and len(found) == len(articles)
            and all(isinstance(row, dict) and self._outputs <= row.keys() for row in found)
        ):
            raise ServerError(f"{self._shown}: the reply is not that of a cbsum export")
        return found

    def _post(self, body: dict[str, Any], retry: bool) -> requests.Response:
        """Posts a request; with `retry`, again and again while the server is busy."""
        deadline, pause = time.monotonic() + self._timeout, _FIRST_PAUSE
        while True:
            try:
                reply = requests.post(self._url, json=body, timeout=self._timeout)
            except requests.Timeout as error:
                raise ServerError(
                    f"{self._shown}: no reply within {self._timeout:g} seconds; see --timeout"
                ) from error
            except requests.RequestException as error:
                cause = _first_cause(error)
                raise ServerError(f"{self._shown}: cannot reach the server: {cause}") from error
            if reply.status_code not in _BUSY or not retry or time.monotonic() + pause > deadline:
                return reply
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


def _json_object(reply: requests.Response) -> dict[str, Any]:
    """The reply's body, or an empty dict if that is not a JSON object."""
    try:
        content = reply.json()
    except ValueError:
        return {}
    return content if isinstance(content, dict) else {}


def _first_cause(error: BaseException) -> str:
    while (earlier := error.__cause__ or error.__context__) is not None:
        error = earlier
    return getattr(error, "strerror", None) or str(error)


def _as_options(overrides: Overrides) -> dict[str, Any]:
    from cbsum_tf.config.loading import load_config, parse_overrides

    values = parse_overrides(overrides)
    checked = load_config(overrides=values).decode
    options = {}
    for key, value in values.items():
        name = key.removeprefix("decode.")
        if name not in SEARCH_OPTIONS:
            names = ", ".join(SEARCH_OPTIONS)
            raise InputError(f"--set: a server takes only decode.{names}; not {key}")
        options[name] = DEFAULT if value is None else getattr(checked, name)
    return options

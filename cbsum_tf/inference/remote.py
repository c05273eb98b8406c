"""A model behind `cbsum serve` or TensorFlow Serving."""

from __future__ import annotations

import base64
import math
import re
import time
import urllib.parse
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import requests

from cbsum_tf.config.defaults import DEFAULT_NAME
from data_pipeline import InputError

if TYPE_CHECKING:
    from cbsum_tf.config.loading import Overrides

# No model with a window of up to 16,384 tokens reads further, so its result stays the same.
_MOST_ARTICLE_BYTES = 2**20
_MOST_REQUEST_BYTES = 2**21  # of text, which fits the server's default limit once it is encoded
_FIRST_PAUSE, _LONGEST_PAUSE = 0.1, 5.0


class ServerError(InputError):
    """A server cannot be reached, or gives no summaries."""


def is_address(model: object) -> bool:
    """Does a MODEL argument name a server?"""
    return isinstance(model, str) and model.lower().startswith(("http://", "https://"))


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

    def __call__(self, articles: list[bytes]) -> Iterator[dict[str, Any]]:
        """The outputs for each article."""
        group: list[bytes] = []
        for article in (text.strip()[:_MOST_ARTICLE_BYTES] for text in articles):
            if sum(map(len, group)) + len(article) > _MOST_REQUEST_BYTES:
                yield from self._predict(group)
                group = []
            group.append(article)
        yield from self._predict(group)

    def _predict(self, articles: list[bytes]) -> list[dict[str, Any]]:
        rows = [
            {"article": {"b64": base64.b64encode(a).decode()}} | self._options for a in articles
        ]
        signature = "with_options" if self._options else "serving_default"
        body = {"signature_name": signature, "instances": rows}
        # A server with small bounds may never take so many at once.
        reply = self._post(body, patient=len(articles) == 1)
        if reply.status_code in (413, 503) and (half := len(articles) // 2):
            return self._predict(articles[:half]) + self._predict(articles[half:])
        try:
            content = reply.json()
        except ValueError:
            content = None
        content = content if isinstance(content, dict) else {}
        if reply.status_code != 200:
            cause = content.get("error", reply.reason)
            raise ServerError(f"{self._shown}: the server answered {reply.status_code}: {cause}")
        found = content.get("predictions")
        if not (
            isinstance(found, list)
            and len(found) == len(articles)
            and all(isinstance(row, dict) and self._outputs <= row.keys() for row in found)
        ):
            raise ServerError(f"{self._shown}: the reply is not that of a cbsum export")
        return found

    def _post(self, body: dict[str, Any], patient: bool) -> requests.Response:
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
            if reply.status_code != 503 or not patient or time.monotonic() + pause > deadline:
                return reply
            time.sleep(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)


def _first_cause(error: BaseException) -> str:
    while (earlier := error.__cause__ or error.__context__) is not None:
        error = earlier
    return getattr(error, "strerror", None) or str(error)


def _as_options(overrides: Overrides) -> dict[str, Any]:
    from cbsum_tf.config.loading import load_config, parse_overrides
    from cbsum_tf.inference.row_options import DEFAULT, TYPES

    values = parse_overrides(overrides)
    checked = load_config(overrides=values).decode
    options = dict.fromkeys(TYPES, DEFAULT)
    for key, value in values.items():
        name = key.removeprefix("decode.")
        if name not in TYPES:
            raise InputError(f"--set: a server takes only decode.{', '.join(TYPES)}; not {key}")
        options[name] = DEFAULT if value is None else getattr(checked, name)
    return options

"""The server's routes: TensorFlow Serving's model routes, the page, and the page's uploads."""

import asyncio
import functools
import logging
import os
import re
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from aiohttp import web

from cbsum_tf.serving.batcher import Batcher
from cbsum_tf.serving.hosts import HostPolicy
from cbsum_tf.serving.page.article import read_upload
from cbsum_tf.serving.page.render import page_signature, served_page
from cbsum_tf.serving.protocol import RequestError, format_reply, parse_request
from cbsum_tf.serving.versions import Version, Versions
from data_pipeline import InputError

STALL_SECONDS = 30.0  # the longest pause in an upload

_ROUTE = re.compile(
    r"(?ia)/v1/models/(?P<name>[^/:]+)(?:/versions/(?P<number>\d{1,18})|/labels/(?P<label>[^/:]+))?"
    r"(?P<action>|/metadata|:predict|:classify|:regress)"
)
_MAX_THREADS = 4  # batches at a time; one mostly uses a single core
_MAX_UPLOADS = 16  # documents that are being read, or wait for it

_log = logging.getLogger(__name__)


class Routes:
    """Answers every request to the server."""

    def __init__(
        self, name: str, versions: Versions, hosts: HostPolicy, max_body_bytes: int, max_queue: int
    ) -> None:
        self._name = name
        self._versions = versions
        self._max_body_bytes = max_body_bytes
        self._hosts = hosts
        self._max_rows = max_queue
        self._batcher = Batcher(max_queue, min(os.cpu_count() or 1, _MAX_THREADS))
        self._page_thread = ThreadPoolExecutor(1)
        self._uploads = asyncio.Semaphore(_MAX_UPLOADS)
        self._active_requests = 0
        self._is_closing = False

    def application(self) -> web.Application:
        """Returns the aiohttp application that serves these routes."""
        application = web.Application()
        application.router.add_route("*", "/{path:(?s:.*)}", self._answer)
        return application

    async def drain(self) -> None:
        """Refuses new requests, and returns once those under way have their answers."""
        self._is_closing = True
        while self._active_requests:
            await asyncio.sleep(0.05)

    async def _answer(self, request: web.Request) -> web.Response:
        self._active_requests += 1
        try:
            if self._is_closing:
                raise RequestError("the server is shutting down", 503)
            self._hosts.check(request.headers.get("Host"), request.headers.get("Origin"))
            return await self._route(request)
        except RequestError as error:
            return _refusal(error)
        except Exception as error:
            _log.warning("a request failed: %s", error)
            return _refusal(RequestError("the request failed; see the server's log", 500))
        finally:
            self._active_requests -= 1

    async def _route(self, request: web.Request) -> web.Response:
        if request.path == "/" and request.method in ("GET", "HEAD"):
            return self._page(self._versions.current)
        if request.path == "/document" and request.method == "POST":
            return await self._document(await self._body(request), request.query.get("name", ""))
        route = _ROUTE.fullmatch(request.path)
        action = route["action"].lower() if route else ""
        if not route or request.method != ("POST" if action.startswith(":") else "GET"):
            raise RequestError(
                f"no route {request.method} {request.path[:200]}; "
                f"try POST /v1/models/{self._name}:predict",
                400 if request.path.lower().startswith("/v1/") else 404,
            )
        if action == ":predict":
            body = await self._body(request)
            return await self._predict(body, self._version(route))
        version = self._version(route)
        if action.startswith(":"):
            raise RequestError(f"this model has no {action[1:]} signature; use :predict")
        return web.json_response(self._metadata(version) if action else _status(version))

    def _version(self, route: re.Match[str]) -> Version:
        version = self._versions.current
        if route["name"] != self._name:
            raise RequestError(f"no model {route['name'][:200]}; this is {self._name}", 404)
        if route["label"]:
            raise RequestError("this server has no version labels")
        if route["number"] and int(route["number"]) != version.number:
            raise RequestError(f"no version {route['number']}; this is {version.number}", 404)
        return version

    async def _body(self, request: web.Request) -> bytes:
        self._check_size(request.content_length or 0)
        body = bytearray()
        try:
            while not request.content.at_eof():
                async with asyncio.timeout(STALL_SECONDS):
                    body += await request.content.readany()
                self._check_size(len(body))
        except TimeoutError as error:
            raise RequestError(f"the body stalled for {STALL_SECONDS:g} seconds", 408) from error
        except (web.RequestPayloadError, ConnectionError) as error:
            raise RequestError("the body is cut short or wrongly encoded") from error
        return bytes(body)

    def _check_size(self, size: int) -> None:
        if size > self._max_body_bytes:
            raise RequestError(f"the body is over {self._max_body_bytes:,} bytes", 413)

    async def _predict(self, body: bytes, version: Version) -> web.Response:
        request = parse_request(body, version.inputs, self._max_rows)
        signature = request.signature
        if signature not in version.warm_signatures:  # beside the queue, which keeps moving
            await asyncio.to_thread(version.warm_up, signature)
        rows = await self._batcher.submit(
            (version, signature),
            functools.partial(version.predict, signature),
            request.rows,
            [version.cost(signature, row) for row in request.rows],
        )
        reply = format_reply(request, rows, version.outputs[signature])
        return web.Response(body=reply, content_type="application/json")

    def _page(self, version: Version) -> web.Response:
        if (signature := page_signature(version)) not in version.warm_signatures:
            self._page_thread.submit(version.warm_up, signature)  # while the user finds a text
        page = served_page(self._name, version, self._max_body_bytes)
        headers = {"X-Frame-Options": "SAMEORIGIN", "Cache-Control": "no-cache"}
        return web.Response(text=page, content_type="text/html", headers=headers)

    async def _document(self, body: bytes, name: str) -> web.Response:
        if self._uploads.locked():
            raise RequestError("too many documents are being read; try again shortly", 503)
        async with self._uploads:
            try:
                loop = asyncio.get_running_loop()
                document = await loop.run_in_executor(self._page_thread, read_upload, body, name)
            except InputError as error:
                raise RequestError(str(error)) from error
        return web.json_response(document)

    def _metadata(self, version: Version) -> dict[str, Any]:
        return {
            "model_spec": {
                "name": self._name,
                "signature_name": "",
                "version": str(version.number),
            },
            "metadata": {"signature_def": {"signature_def": version.metadata}},
        }


def _refusal(error: RequestError) -> web.Response:
    response = web.json_response({"error": str(error)}, status=error.status)
    if error.status == 503:
        response.headers["Retry-After"] = "1"
    if error.status == 408:
        response.force_close()
    return response


def _status(version: Version) -> dict[str, Any]:
    status = {"error_code": "OK", "error_message": ""}
    entry = {"version": str(version.number), "state": "AVAILABLE", "status": status}
    return {"model_version_status": [entry]}

"""Checks a request's `Host` and `Origin`, so that other sites' pages cannot use the server."""

import ipaddress
import re
import socket
from collections.abc import Iterable

from cbsum_tf.serving.protocol import RequestError
from data_pipeline import InputError

_AUTHORITY = re.compile(r"(?a)(?:\[(?P<ipv6>[\da-f:.]+)\]|(?P<name>[\w.-]+))(?::\d+)?")


class HostPolicy:
    """The host names under which the server answers.

    A page on another site can reach a local server in two ways: by posting to it, which the
    browser marks with `Origin`, and by pointing its own DNS name at it, which shows in `Host`.

    Args:
        address: where the server listens. Beyond loopback it cannot know its names, so it takes
            any `Host` unless `allowed` has some.
        allowed: further names, such as a proxy's. Their pages may use the server too.
    """

    def __init__(self, address: str, allowed: Iterable[str]) -> None:
        self._allowed = set()
        for given in allowed:
            if not (name := _host_name(given.lower())):
                raise InputError(f"--allow-host takes a name such as example.org, not {given!r}")
            self._allowed.add(name)
        self._own = {"localhost", address.lower(), *self._allowed}
        self._checks_host = bool(self._allowed) or _is_loopback(address)

    def check(self, host: str | None, origin: str | None) -> None:
        """Raises a 403 unless the headers `Host` and `Origin`, where present, are allowed."""
        host = (host or "localhost").lower()
        if self._checks_host and not self._is_own(_host_name(host)):
            raise RequestError(f"the host {host[:200]} is not allowed; see --allow-host", 403)
        if origin is not None:
            authority = origin.lower().partition("://")[2]
            if authority != host and _host_name(authority) not in self._allowed:
                raise RequestError(
                    f"a page from {origin[:200]} may not use this server; see --allow-host", 403
                )

    def _is_own(self, name: str) -> bool:
        if name in self._own:
            return True
        try:
            ipaddress.ip_address(name)  # no DNS record can redirect an address
        except ValueError:
            return False
        return True


def _is_loopback(address: str) -> bool:
    try:
        found = socket.getaddrinfo(address, None)
    except (OSError, UnicodeError) as error:
        raise InputError(f"--host: {address} is no address of this machine") from error
    return all(ipaddress.ip_address(entry[4][0]).is_loopback for entry in found)


def _host_name(authority: str) -> str:
    """The name or address in `HOST[:PORT]`, or "" if the text has another form."""
    match = _AUTHORITY.fullmatch(authority)
    return (match["ipv6"] or match["name"].removesuffix(".")) if match else ""

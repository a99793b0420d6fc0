"""Requests to the control API."""

from __future__ import annotations

import contextlib
import http.client
import json
import os
import urllib.parse
from collections.abc import Mapping
from typing import Any

_SOCKET_TIMEOUT_SECONDS = 630  # More than the longest wait that the API accepts.


class ClusterError(Exception):
    """The cluster did not start, or it refused a call."""


class WaitTimeoutError(AssertionError):
    """What the test waited for did not happen in time."""


def without_none(fields: Mapping[str, object]) -> dict[str, object]:
    return {name: value for name, value in fields.items() if value is not None}


def path_of(*parts: str, **parameters: object) -> str:
    query = urllib.parse.urlencode(without_none(parameters), quote_via=urllib.parse.quote)
    return "".join("/" + urllib.parse.quote(part, safe="") for part in parts) + (f"?{query}" if query else "")


def request(url: str, method: str, path: str, body: object = None) -> tuple[Any, http.client.HTTPMessage]:
    """Returns the reply, parsed if it is JSON, and its headers."""
    __tracebackhide__ = True
    headers = {"Content-Type": "application/json"}
    if token := os.environ.get("RMQCONFORM_TOKEN"):
        headers["Authorization"] = f"Bearer {token}"
    # Unlike urllib, this never goes through a web proxy.
    connection = http.client.HTTPConnection(urllib.parse.urlsplit(url).netloc, timeout=_SOCKET_TIMEOUT_SECONDS)
    try:
        with contextlib.closing(connection):
            connection.request(method, path, None if body is None else json.dumps(body).encode(), headers)
            reply = connection.getresponse()
            text = reply.read().decode()
    except (OSError, http.client.HTTPException) as error:
        raise ClusterError(f"the cluster at {url} does not answer: {error}") from error
    value: Any = json.loads(text) if reply.headers.get_content_type() == "application/json" else text
    if reply.status != http.HTTPStatus.OK:
        place = f" at {value['pointer']}" if value.get("pointer") else ""
        kind = WaitTimeoutError if reply.status == http.HTTPStatus.GATEWAY_TIMEOUT else ClusterError
        raise kind(f"{method} {urllib.parse.unquote(path)}{place}: {value['error']}")
    return value, reply.headers

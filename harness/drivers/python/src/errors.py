"""Tells the client's errors from the driver's, and describes both."""

import asyncio
import traceback
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

Fields = dict[str, Any]


class UnsupportedError(Exception):
    """The build under test has no API for what was asked."""


class ClientError(Exception):
    """Carries what the client raised, so that it is never confused with a fault in the driver."""

    def __init__(self, raised: BaseException) -> None:
        super().__init__()
        self.raised = raised


def _raised_by_driver(raised: BaseException) -> bool:
    """True if no code of the client ran, as when the driver passes an argument that this build does not take."""
    *_, (innermost, _line) = traceback.walk_tb(raised.__traceback__)
    return Path(innermost.f_code.co_filename).parent == Path(__file__).parent


@contextmanager
def via_client() -> Iterator[None]:
    """Marks code of the client under test."""
    try:
        yield
    except (Exception, asyncio.CancelledError) as raised:
        if _raised_by_driver(raised):
            raise
        raise ClientError(raised) from None


def invoke(target: Any, method: str, *arguments: Any) -> Any:
    """Calls a public method of one of the client's objects."""
    if not hasattr(target, method):
        raise UnsupportedError(f"this build has no {method} for this kind of client")
    with via_client():
        return getattr(target, method)(*arguments)


def refuse_others(names: Iterable[str], supported: Iterable[str], what: str) -> None:
    if others := sorted(set(names) - set(supported)):
        raise UnsupportedError(f"this client has no {what} {', '.join(others)}")


def describe_error(raised: BaseException) -> Fields:
    chain = [raised]
    # As in a traceback, the error that was being handled counts as a cause unless it was suppressed.
    while cause := chain[-1].__cause__ or (None if chain[-1].__suppress_context__ else chain[-1].__context__):
        if cause in chain:
            break
        chain.append(cause)
    error: Fields = {
        "message": ": ".join(str(link) or type(link).__name__ for link in chain),
        "type": type(raised).__name__,
    }
    code = getattr(raised, "code", None)
    if isinstance(code, int):
        error["code"] = code
    return error

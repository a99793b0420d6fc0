"""The driver's end of the line protocol in docs/drivers.md. It knows nothing of RocketMQ."""

import asyncio
import itertools
import json
import os
import socket
import sys
import threading
import traceback
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from typing import Any, NoReturn

IDLE_LOOP = asyncio.new_event_loop()

Fields = dict[str, Any]


class UnsupportedError(Exception):
    """The build under test has no API for what was asked."""


class ClientError(Exception):
    """Carries what the client raised, so that it is never confused with a fault in the driver."""

    def __init__(self, raised: BaseException) -> None:
        super().__init__()
        self.raised = raised


@contextmanager
def via_client() -> Iterator[None]:
    """Marks code of the client under test."""
    try:
        yield
    except Exception as raised:
        raise ClientError(raised) from None


def refuse_others(names: Iterable[str], supported: Iterable[str], what: str) -> None:
    if others := sorted(set(names) - set(supported)):
        raise UnsupportedError(f"this client has no {what} {', '.join(others)}")


def abort_on_answer(callback: str, answer: Fields) -> NoReturn:
    """Ends the process when a callback cannot obey its answer. The client would take an exception for a failure."""
    print(f"driver error: this build cannot answer {callback} with {answer}", file=sys.stderr, flush=True)
    os._exit(2)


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


class Harness:
    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        self._socket = socket.create_connection((host, int(port)))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._write_lock = threading.Lock()
        self._callback_ids = itertools.count(1)
        self._awaiting_answer: dict[int, Future[Fields]] = {}

    def serve(self, hello: Fields, perform: Callable[[Fields], Fields | None]) -> NoReturn:
        """Greets, then answers each call on a thread of its own until the connection ends."""
        status = 0
        try:
            self._write({"hello": hello})
            for line in self._socket.makefile("rb"):
                incoming = json.loads(line)
                if "answer" in incoming:
                    self._awaiting_answer.pop(incoming["answer"]).set_result(incoming)
                else:
                    threading.Thread(target=self._answer, args=(incoming, perform), daemon=True).start()
        except Exception:
            traceback.print_exc()
            status = 1
        # A normal exit would wait for the client's worker threads, which may never end.
        os._exit(status)

    def ask(self, callback: str, client: str, messages: list[Fields] | None = None) -> Fields:
        """Blocks until the harness answers."""
        callback_id = next(self._callback_ids)
        answer = self._awaiting_answer[callback_id] = Future()
        question: Fields = {"callback": callback, "id": callback_id, "client": client}
        if messages is not None:
            question["messages"] = messages
        self._write(question)
        return answer.result()

    def _answer(self, call: Fields, perform: Callable[[Fields], Fields | None]) -> None:
        # The client needs the calling thread to have an event loop when a route reply is quick, as a main thread has.
        asyncio.set_event_loop(IDLE_LOOP)
        reply: Fields
        try:
            reply = {"result": perform(call) or {}}
        except ClientError as failure:
            reply = {"error": describe_error(failure.raised)}
        except UnsupportedError as reason:
            reply = {"unsupported": str(reason)}
        except Exception:
            reply = {"driver_error": traceback.format_exc()}
        self._write({"id": call["id"], **reply})

    def _write(self, fields: Fields) -> None:
        line = json.dumps(fields).encode() + b"\n"
        with self._write_lock:
            self._socket.sendall(line)

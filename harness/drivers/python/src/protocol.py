"""The driver's end of the line protocol in docs/drivers.md. It knows nothing of RocketMQ."""

import asyncio
import itertools
import json
import os
import socket
import threading
import traceback
from collections.abc import Callable
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from queue import SimpleQueue
from typing import Any

from errors import ClientError, Fields, UnsupportedError, describe_error

_IDLE_LOOP = asyncio.new_event_loop()


@dataclass
class Later:
    """The result of a call that is answered from the completion callback of one of the client's futures."""

    future: Future[Any]
    result: Callable[[], Fields]


Result = Fields | Later | None
# What a waiting callback gets: a call to run on its thread, or its answer.
_Inbox = SimpleQueue[Callable[[], None] | Fields]


class DriverThread(threading.Thread):
    """A thread of the driver's own. It is no daemon, because the client's threads would inherit that."""

    def __init__(self, work: Callable[[], None]) -> None:
        super().__init__(target=work, daemon=False)

    def run(self) -> None:
        # The client needs the calling thread to have an event loop when a route reply is quick, as a main thread has.
        asyncio.set_event_loop(_IDLE_LOOP)
        super().run()


class Harness:
    def __init__(self, address: str) -> None:
        host, _, port = address.rpartition(":")
        self._socket = socket.create_connection((host, int(port)))
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        self._write_lock = threading.Lock()
        self._callback_ids = itertools.count(1)
        self._unanswered: dict[int, _Inbox] = {}
        self._exiting = False

    def serve(self, hello: Fields, prepare: Callable[[Fields], Callable[[], Result]]) -> None:
        """Greets, then answers calls. `prepare` sees them in order. It returns only after the call `exit`."""
        status = 0
        try:
            self._write({"hello": hello})
            with self._socket, self._socket.makefile("rb") as lines:
                for line in lines:
                    self._accept(line, prepare)
        except OSError:
            traceback.print_exc()
            status = 1
        if not self._exiting:
            # A normal exit would wait for the client's worker threads, which may never end.
            os._exit(status)
        for inbox in list(self._unanswered.values()):
            inbox.put({})

    def ask(self, question: Fields) -> Fields:
        """Makes a callback, and blocks until the harness answers. The answer is empty after the call `exit`."""
        callback_id = next(self._callback_ids)
        inbox = self._unanswered[callback_id] = SimpleQueue()
        if self._exiting:
            return {}
        self._write({**question, "id": callback_id})
        while callable(item := inbox.get()):
            item()
        return item

    def report_fault(self, client: str | None = None) -> None:
        """Reports the exception being handled as the driver's, when there is no call to answer."""
        self._write({"driver_error": traceback.format_exc(), **({"client": client} if client else {})})

    def _accept(self, line: bytes, prepare: Callable[[Fields], Callable[[], Result]]) -> None:
        try:
            call = json.loads(line)
            if "answer" in call:
                self._unanswered.pop(call["answer"]).put(call)
                return
            action = partial(self._exit, call) if call["call"] == "exit" else prepare(call)
            work = partial(self._answer, call["id"], action)
            if "inside" not in call:
                DriverThread(work).start()
            elif call["inside"] in self._unanswered:
                self._unanswered[call["inside"]].put(work)
            else:
                reason = f"no callback with the id {call['inside']} waits for an answer"
                self._write({"id": call["id"], "driver_error": reason})
        except Exception:
            self.report_fault()

    def _answer(self, call_id: int, action: Callable[[], Result]) -> None:
        try:
            try:
                result = action()
            except ClientError as failure:
                self._write({"id": call_id, "error": describe_error(failure.raised)})
                return
            if isinstance(result, Later):
                result.future.add_done_callback(lambda _: self._answer(call_id, result.result))
            else:
                self._write({"id": call_id, "result": result or {}})
        except UnsupportedError as reason:
            self._write({"id": call_id, "unsupported": str(reason)})
        except Exception:
            self._write({"id": call_id, "driver_error": traceback.format_exc()})

    def _exit(self, call: Fields) -> None:
        self._exiting = True
        self._write({"id": call["id"], "result": {}})
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def _write(self, fields: Fields) -> None:
        line = json.dumps(fields).encode() + b"\n"
        # A write fails only when the connection has ended, which the reader sees too.
        with self._write_lock, suppress(OSError):
            self._socket.sendall(line)

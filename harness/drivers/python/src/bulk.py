"""The calls that send and receive many messages."""

import base64
import threading
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Future
from contextlib import contextmanager
from functools import partial
from typing import Any

from capabilities import whole_seconds
from client import Client
from errors import ClientError, Fields, describe_error, invoke
from messages import to_client_message
from protocol import DriverThread

_MOST_IN_FLIGHT = 64
_PAUSE_AFTER_ERROR_SECONDS = 0.01


def _in_threads(count: int, work: Callable[[int], None]) -> None:
    """Runs the work on several threads, which it numbers from 0. Raises the first exception of any."""
    raised: list[Exception] = []

    def run(number: int) -> None:
        try:
            work(number)
        except Exception as error:
            raised.append(error)

    threads = [DriverThread(partial(run, number)) for number in range(count)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    if raised:
        raise raised[0]


def _numbered_message(call: Fields, index: int) -> Any:
    body = f"{call['prefix']}{index}".encode().ljust(call.get("body_size", 0), b".")
    fields = {**call["message"], "body_base64": base64.b64encode(body)}
    if groups := call.get("message_groups"):
        fields["message_group"] = f"g{index % groups}"
    return to_client_message(fields)


def send_many(client: Client, call: Fields) -> Fields:
    first, threads, groups = call.get("first", 0), call.get("threads", 1), call.get("message_groups")
    is_async = {"sync": False, "async": True}[call.get("mode", "sync")]
    free_slots = threading.Semaphore(_MOST_IN_FLIGHT)
    futures: list[tuple[int, Future[Any]]] = []
    failed: list[Fields] = []

    @contextmanager
    def noting_failure(index: int) -> Iterator[None]:
        try:
            yield
        except ClientError as failure:
            failed.append({"index": index, "error": describe_error(failure.raised)["message"]})

    def note_receipt(index: int, receipt: Any) -> None:
        if receipt is None:
            failed.append({"index": index, "status": "NO_RECEIPT"})

    def send_async(index: int) -> None:
        free_slots.acquire()
        try:
            future = invoke(client.api, "send_async", _numbered_message(call, index))
        except Exception:
            free_slots.release()
            raise
        future.add_done_callback(lambda _: free_slots.release())
        futures.append((index, future))

    def send_share(thread: int) -> None:
        for index in range(first, first + call["count"]):
            if (index % groups if groups else index) % threads == thread:
                with noting_failure(index):
                    if is_async:
                        send_async(index)
                    else:
                        note_receipt(index, invoke(client.api, "send", _numbered_message(call, index)))

    _in_threads(threads, send_share)
    for index, future in futures:
        with noting_failure(index):
            note_receipt(index, invoke(future, "result"))
    # A future cannot complete twice.
    return {"failed": failed, "repeated": []}


def drain(client: Client, call: Fields) -> Fields:
    if not client.is_bulk:
        raise ValueError("drain needs a consumer that started with the option bulk")
    invisible = whole_seconds(call.get("invisible_ms", 30_000), "invisible_ms")
    deadline = time.monotonic() + call.get("wait_ms", 0) / 1000
    errors: list[str] = []

    def one_round() -> None:
        try:
            messages = invoke(client.api, "receive", call.get("max", 32), invisible) or []
        except ClientError:
            errors.append("receive")
            time.sleep(_PAUSE_AFTER_ERROR_SECONDS)
            return
        for message in messages:
            client.record(message)
        for message in messages:
            try:
                invoke(client.api, "ack", message)
            except ClientError:
                errors.append("ack")

    def loop(_thread: int) -> None:
        one_round()
        while time.monotonic() < deadline:
            one_round()

    if client.kind.endswith("simple"):
        _in_threads(call.get("threads", 1), loop)
    return {"bodies": client.take_processed(), "errors": len(errors)}

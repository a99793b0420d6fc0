"""What the driver holds for one client."""

import itertools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import rocketmq

from errors import Fields
from messages import describe_received
from protocol import Harness

# The first outcome of each callback is the one to take if the harness cannot be asked.
_OUTCOMES = {
    "consume": ["fail", "ok", "throw", "suspend", "partial"],
    "execute": ["unknown", "commit", "rollback"],
    "check": ["unknown", "commit", "rollback"],
    "sent": ["ok"],
}

_ref_numbers = itertools.count(1)
received_by_ref: dict[str, rocketmq.Message] = {}


class Client:
    def __init__(self, harness: Harness, start: Fields) -> None:
        self.kind: str = start["kind"]
        self.is_bulk = bool(start.get("options", {}).get("bulk"))
        self.makes_async_calls = bool(start.get("options", {}).get("async_calls"))
        self.api: Any = None  # The client's own object. Absent until it is built, and if its constructor failed.
        self.built = threading.Event()
        self.previous_send: tuple[rocketmq.Message, Fields] | None = None
        self._harness = harness
        self._name: str = start["client"]
        self._refs: list[str] = []
        self._processed: list[str] = []
        self._processed_lock = threading.Lock()

    def ask(self, callback: str, message: rocketmq.Message | None = None) -> Fields:
        question: Fields = {"callback": callback, "client": self._name}
        if message is not None:
            question["messages"] = [self.remember(message)]
        answer = self._harness.ask(question) or {"outcome": _OUTCOMES[callback][0]}
        if answer["outcome"] not in _OUTCOMES[callback]:
            raise ValueError(f"{callback} has no outcome {answer['outcome']}")
        return answer

    def consume(self, message: rocketmq.Message) -> Fields:
        if not self.is_bulk:
            return self.ask("consume", message)
        self.record(message)
        return {"outcome": "ok"}

    @contextmanager
    def reporting_faults(self) -> Iterator[None]:
        """Surrounds the driver's code in a callback. The client would take its exception for a failed listener."""
        try:
            yield
        except Exception:
            self._harness.report_fault(self._name)

    def remember(self, message: rocketmq.Message) -> Fields:
        """Describes a message, and keeps it so that later calls can name it."""
        ref = f"m{next(_ref_numbers)}"
        received_by_ref[ref] = message
        self._refs.append(ref)
        return {"ref": ref, **describe_received(message)}

    def record(self, message: rocketmq.Message) -> None:
        """Records a body for the next drain, without its padding."""
        with self._processed_lock:
            self._processed.append(message.body.rstrip(b".").decode(errors="replace"))

    def take_processed(self) -> list[str]:
        with self._processed_lock:
            bodies, self._processed = self._processed, []
        return bodies

    def forget(self) -> None:
        """A client that leaks its listener must not make the driver's data leak too."""
        while self._refs:
            del received_by_ref[self._refs.pop()]
        self.take_processed()
        self.api = self.previous_send = None

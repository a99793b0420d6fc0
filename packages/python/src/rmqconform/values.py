"""What the control API returns. In each value, `fields` has the whole reply."""

from __future__ import annotations

import base64
import dataclasses
from collections.abc import Mapping
from typing import Any, TypeVar

_T = TypeVar("_T", bound="_Value")


@dataclasses.dataclass(frozen=True)
class _Value:
    fields: Mapping[str, Any] = dataclasses.field(repr=False, compare=False)

    @classmethod
    def of(cls: type[_T], reply: Mapping[str, Any]) -> _T:
        names = (field.name for field in dataclasses.fields(cls))
        return cls(reply, **{name: reply[name] for name in names if name in reply})


@dataclasses.dataclass(frozen=True)
class Message(_Value):
    message_id: str = ""
    topic: str = ""
    body: str | None = None  # None if it is not text.
    tag: str | None = None
    keys: list[str] = dataclasses.field(default_factory=list)
    properties: dict[str, str] = dataclasses.field(default_factory=dict)
    broker: str | None = None
    queue: int | None = None
    queue_offset: int | None = None

    @property
    def body_bytes(self) -> bytes:
        return self.body.encode() if self.body is not None else base64.b64decode(self.fields.get("body_base64", ""))

    @property
    def history(self) -> list[str]:
        """Each send, delivery, retry and ack, in words. Only `Cluster.find_messages` fills it in."""
        return [step["text"] for step in self.fields.get("history", [])]


@dataclasses.dataclass(frozen=True)
class Group(_Value):
    name: str
    members: list[str]
    topics: list[str]
    lag: int
    unacked: int
    retrying: int
    dead_letters: int
    caught_up: bool


@dataclasses.dataclass(frozen=True)
class Account(_Value):
    """What became of the messages since the last reset."""

    verdict: str  # "pass", "warn" or "fail".
    text: str
    attempted: int
    stored: int
    never_stored: int
    stored_twice: int
    skipped: int
    dead_lettered: int
    waiting: int

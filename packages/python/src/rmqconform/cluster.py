"""A fake cluster, and the calls of its control API."""

from __future__ import annotations

import base64
import dataclasses
import datetime
import json
import subprocess
import sys
from collections.abc import Mapping, Sequence
from typing import Any

from .control import ClusterError, path_of, request, without_none
from .program import program_path
from .values import Account, Group, Message


def _as_list(words: Sequence[str]) -> list[str]:
    return [words] if isinstance(words, str) else list(words)


def _serve(flags: Sequence[str]) -> tuple[subprocess.Popen[bytes], str]:
    """Returns the process and the URL of its control API. The process ends at the latest when this one does."""
    command = [program_path(), "serve", "--free-ports", "--until-stdin-closes", "--whole-account", *flags]
    process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, stderr=subprocess.STDOUT)
    notes = ""
    for line in process.stdout or ():
        if line.startswith(b"{"):
            sys.stderr.write(notes)
            return process, json.loads(line)["control"]
        notes += line.decode(errors="replace")
    process.communicate()
    raise ClusterError(f"the cluster did not start: {notes.strip()}")


class Cluster:
    """A NameServer, a broker and a gRPC proxy on free loopback ports, until `close` or the end of a `with` block.

    `topics`, `groups` and `quick` are the flags of `rmqconform serve` with those names, and `flags` are any others.
    With `control`, it uses the cluster that already runs at that URL, and takes only `topics` and `groups`.
    """

    def __init__(
        self,
        *,
        topics: Sequence[str] = (),
        groups: Sequence[str] = (),
        quick: bool = False,
        flags: Sequence[str] = (),
        control: str | None = None,
    ) -> None:
        self._topics, self._groups = _as_list(topics), _as_list(groups)
        self._process: subprocess.Popen[bytes] | None = None
        if not control:
            names = [f"--topic={name}" for name in self._topics] + [f"--group={name}" for name in self._groups]
            self._process, control = _serve([*names, *(["--quick"] if quick else []), *_as_list(flags)])
        self.control: str = control
        addresses = self.request("GET", "/health")
        self.nameserver: str = addresses["nameserver"]
        self.proxy: str = addresses["proxy"]
        self.proxy_remoting: str = addresses["proxy_remoting"]
        self.brokers: list[str] = addresses["brokers"]
        self._create_names()

    def __enter__(self) -> Cluster:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __repr__(self) -> str:
        return f"Cluster(control={self.control!r})"

    def close(self) -> None:
        """Stops the cluster, if this object started it."""
        if self._process is not None and self._process.returncode is None:
            self._process.terminate()
            sys.stderr.write(self._process.communicate()[0].decode(errors="replace"))

    def reset(self) -> None:
        """Removes all messages and faults, empties the journal and restores the clock. Clients stay connected."""
        self.command("reset")
        self._create_names()

    def _create_names(self) -> None:
        if self._process is None:
            for name, _, kind in (topic.partition(":") for topic in self._topics):
                self.command("topic", name=name, type=kind.lower() or None)
            for name, _, kind in (group.partition(":") for group in self._groups):
                self.command("group", name=name, fifo=bool(kind) or None)

    def request(self, method: str, path: str, body: object = None) -> Any:
        """Any route of the control API."""
        __tracebackhide__ = True
        return request(self.control, method, path, body)[0]

    def command(self, command: str, /, **arguments: object) -> Any:
        """Any cluster command, such as `command("topic", name="Payments", type="fifo")`."""
        __tracebackhide__ = True
        return self.request("POST", path_of("commands", command), without_none(arguments))

    # Faults

    def fault(
        self,
        on: str | Sequence[str],
        *,
        where: Mapping[str, object] | None = None,
        skip: int | None = None,
        times: int | None = None,
        chance: float | None = None,
        status: str | int | None = None,
        store: bool | None = None,
        drop: bool | None = None,
        close: bool | None = None,
        hold: bool | None = None,
        delay_ms: int | None = None,
        **other_actions: object,
    ) -> Fault:
        """Adds a fault rule for an operation, such as `fault("send", times=1, status="SYSTEM_BUSY")`."""
        actions = dict(other_actions, status=status, store=store, drop=drop, close=close, hold=hold, delay_ms=delay_ms)
        rule = {"on": on, "where": where, "skip": skip, "times": times, "chance": chance, "do": without_none(actions)}
        return Fault(self, self.command("fault", **rule)["id"])

    def stop_node(self, node: str) -> None:
        """`node` is a name such as "broker-a", "nameserver" or "proxy"."""
        self.command("stop", node=node)

    def start_node(self, node: str) -> None:
        self.command("start", node=node)

    def restart_node(self, node: str) -> None:
        self.command("restart", node=node)

    # The clock

    def now(self) -> datetime.datetime:
        return datetime.datetime.fromtimestamp(self.request("GET", "/clock")["now_ms"] / 1000, datetime.timezone.utc)

    def advance_clock(self, by: datetime.timedelta) -> None:
        """Delayed messages, retries and transaction checks that fall due happen at once."""
        self.command("advance", ms=by // datetime.timedelta(milliseconds=1))

    # Messages

    def inject(
        self,
        topic: str,
        body: str | bytes,
        *,
        keys: str | Sequence[str] | None = None,
        tag: str | None = None,
        properties: Mapping[str, str] | None = None,
        **other_arguments: object,
    ) -> str:
        """Stores a message as if a producer had sent it, and returns its id."""
        encoded = base64.b64encode(body.encode() if isinstance(body, str) else body).decode()
        message = dict(other_arguments, topic=topic, body_base64=encoded, keys=keys, tag=tag, properties=properties)
        return str(self.command("inject", **message)["message_id"])

    def messages(self, topic: str) -> list[Message]:
        """All that the topic has stored, duplicates included."""
        found: list[Message] = []
        after = None
        while True:
            path = path_of("topics", topic, "messages", whole_body="true", after=after)
            page, headers = request(self.control, "GET", path)
            found += map(Message.of, page)
            if (after := headers["X-Next-After"]) is None:
                return found

    def find_messages(self, *, key: str | None = None, id: str | None = None) -> list[Message]:
        """The messages with this key or id in any topic, each with its `history`."""
        return [Message.of(message) for message in self.request("GET", path_of("messages", key=key, id=id))]

    def redeliver(self, group: str, *, key: str | None = None, id: str | None = None) -> int:
        """Gives the group a message once more, or by default all that it has received. Returns how many."""
        return int(self.command("redeliver", group=group, key=key, id=id)["redelivered"])

    # Groups and waits

    def set_group(
        self, name: str, *, max_retries: int | None = None, retry_delays_ms: Sequence[int] | None = None
    ) -> None:
        """Creates a consumer group, or changes its retries."""
        self.command("group", name=name, max_retries=max_retries, retry_delays_ms=retry_delays_ms)

    def group(self, name: str) -> Group:
        return Group.of(self.request("GET", path_of("groups", name)))

    def wait_for_group(self, name: str, *, topic: str | None = None, timeout: float = 30) -> Group:
        """Waits until the group has nothing left to consume. `timeout` is in seconds."""
        __tracebackhide__ = True
        path = path_of("groups", name, "caught-up", topic=topic, wait_ms=round(timeout * 1000))
        return Group.of(self.request("GET", path))

    def wait_for(self, *, count: int = 1, timeout: float = 30, **where: object) -> list[dict[str, Any]]:
        """Waits until `count` requests match, as in `wait_for(op="send", status="OK")`, and returns them."""
        __tracebackhide__ = True
        path = path_of("journal", where=json.dumps(where), count=count, wait_ms=round(timeout * 1000))
        return list(self.request("GET", path))

    # The journal and the message account

    def journal(self, **where: object) -> list[dict[str, Any]]:
        """The requests so far that match, each with its reply."""
        return self.wait_for(count=0, timeout=0, **where)

    def journal_text(self, last: int = 50) -> str:
        return str(self.request("GET", path_of("journal", "text", last=last)))

    def account(self, *, strict: bool = False) -> Account:
        return Account.of(self.request("GET", path_of("account", strict=json.dumps(strict))))

    def assert_account(self, *, strict: bool = False) -> Account:
        """Fails if a message was lost. With `strict`, a warning fails too, such as a send that was never stored."""
        __tracebackhide__ = True
        account = self.account(strict=strict)
        if account.verdict == "fail":
            raise AssertionError(account.text)
        return account


@dataclasses.dataclass(frozen=True)
class Fault:
    """A fault rule that a cluster has."""

    cluster: Cluster
    id: str

    @property
    def hits(self) -> int:
        """How often the rule has acted."""
        return int(self.cluster.request("GET", path_of("faults", self.id))["hits"])

    def wait(self, *, count: int = 1, timeout: float = 30) -> None:
        """Waits until the rule has acted `count` times."""
        __tracebackhide__ = True
        self.cluster.wait_for(faults=self.id, count=count, timeout=timeout)

    def lift(self) -> None:
        """Stops the rule from acting."""
        self.cluster.command("lift", id=self.id)

    def release(self) -> None:
        """Lets the requests go on that the rule holds or delays."""
        self.cluster.command("release", id=self.id)

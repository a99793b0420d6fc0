"""The driver for rocketmq-python-client."""

import os
import sys
from collections.abc import Callable
from functools import partial
from importlib.metadata import version

from calls import CALLS
from capabilities import CAPABILITIES
from client import Client, received_by_ref
from errors import Fields, UnsupportedError
from lag import await_loops, note_new_loops
from messages import edit_received
from protocol import Harness, Result
from start import start
from usage import usage

_CALLS_WITHOUT_API = ["request", "reply", "queues", "commit", "seek", "pause", "resume"]

# A client stays here after a failed start or a close, until the harness says `forget`.
_clients: dict[str, Client] = {}


def _forget(call: Fields) -> None:
    if client := _clients.pop(call["client"], None):
        client.forget()


_DRIVER_CALLS: dict[str, Callable[[Fields], Result]] = {
    "ping": lambda _: await_loops(),
    "usage": usage,
    "forget": _forget,
    "edit": lambda call: {"changed": edit_received(received_by_ref[call["ref"]], call)},
}


def _perform(client: Client | None, call: Fields) -> Result:
    name = call["call"]
    if name in _DRIVER_CALLS:
        return _DRIVER_CALLS[name](call)
    if name in _CALLS_WITHOUT_API:
        raise UnsupportedError(f"this client has no API for {name}")
    if name not in CALLS:
        raise ValueError(f"there is no call named {name}")
    if not client:
        raise ValueError(f"there is no client named {call.get('client')}")
    client.built.wait()
    if client.api is not None:
        return CALLS[name](client, call)
    if name != "close":
        raise UnsupportedError("the start failed and gave no client object to call")
    return None


def _prepare(harness: Harness, call: Fields) -> Callable[[], Result]:
    if call["call"] == "start":
        client = _clients[call["client"]] = Client(harness, call)
        return partial(start, client, call)
    return partial(_perform, _clients.get(call.get("client", "")), call)


def main() -> None:
    address = os.environ.get("RMQCONFORM_HARNESS")
    if not address:
        sys.exit("RMQCONFORM_HARNESS is not set: this driver is started by rmqconform")
    note_new_loops()
    harness = Harness(address)
    hello = {
        "protocol": 1,
        "client": "python",
        "version": version("rocketmq-python-client"),
        "pid": os.getpid(),
        "capabilities": CAPABILITIES,
    }
    harness.serve(hello, partial(_prepare, harness))


if __name__ == "__main__":
    main()

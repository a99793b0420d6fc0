"""The driver for rocketmq-python-client."""

import os
import sys
from functools import partial
from importlib.metadata import version

from calls import CALLS
from capabilities import CAPABILITIES
from lag import await_loops, note_new_loops
from protocol import Fields, Harness, UnsupportedError
from start import Client, start

_CALLS_WITHOUT_API = ["request", "reply", "queues", "commit", "seek", "pause", "resume"]

# Clients stay here after a failed start or a close, so that scenarios can see how they then behave.
_clients: dict[str, Client] = {}


def perform(harness: Harness, call: Fields) -> Fields | None:
    name, client_name = call["call"], call["client"]
    if name == "ping":
        await_loops()
        return None
    if name == "start":
        _clients[client_name] = Client(lambda callback, messages: harness.ask(callback, client_name, messages))
        start(_clients[client_name], call)
        return None
    if name in _CALLS_WITHOUT_API:
        raise UnsupportedError(f"this client has no API for {name}")
    if name not in CALLS:
        raise ValueError(f"there is no call named {name}")
    client = _clients.get(client_name)
    if client and client.api is not None:
        return CALLS[name](client, call)
    if client and name == "close":
        return None
    raise ValueError(f"client {client_name} was not started")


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
        "capabilities": CAPABILITIES,
    }
    harness.serve(hello, partial(perform, harness))


if __name__ == "__main__":
    main()

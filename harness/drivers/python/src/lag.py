"""Makes a ping wait its turn on the client's event loop. All clients share that loop, so it is what falls behind."""

import asyncio
import threading

_LONGEST_WAIT_SECONDS = 2

_loops: list[asyncio.AbstractEventLoop] = []


def note_new_loops() -> None:
    make_loop = asyncio.new_event_loop

    def make_and_note() -> asyncio.AbstractEventLoop:
        _loops.append(loop := make_loop())
        return loop

    asyncio.new_event_loop = make_and_note


def await_loops() -> None:
    for loop in _loops:
        if loop.is_running():
            reached = threading.Event()
            loop.call_soon_threadsafe(reached.set)
            reached.wait(_LONGEST_WAIT_SECONDS)

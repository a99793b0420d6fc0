"""Makes a ping wait its turn on the client's event loop. All clients share that loop, so it is what falls behind."""

import asyncio
import threading
import time

_LONGEST_WAIT_SECONDS = 2


class _Loop:
    def __init__(self, loop: asyncio.AbstractEventLoop) -> None:
        self._loop = loop
        self._cpu_clock: int | None = None
        self._cpu_at_last_miss: float | None = None
        loop.call_soon(self._note_thread)

    def _note_thread(self) -> None:
        self._cpu_clock = time.pthread_getcpuclockid(threading.get_ident())

    def is_closed(self) -> bool:
        return self._loop.is_closed()

    def await_turn(self) -> None:
        if self._cpu_clock is None or not self._loop.is_running():
            return
        # A thread that has not run since it missed a ping is deadlocked, which earns the client no extra time.
        if time.clock_gettime(self._cpu_clock) == self._cpu_at_last_miss:
            return
        reached = threading.Event()
        self._loop.call_soon_threadsafe(reached.set)
        if not reached.wait(_LONGEST_WAIT_SECONDS):
            self._cpu_at_last_miss = time.clock_gettime(self._cpu_clock)


_loops: list[_Loop] = []


def note_new_loops() -> None:
    make_loop = asyncio.new_event_loop

    def make_and_note() -> asyncio.AbstractEventLoop:
        _loops[:] = [*(old for old in _loops if not old.is_closed()), _Loop(loop := make_loop())]
        return loop

    asyncio.new_event_loop = make_and_note


def await_loops() -> None:
    for loop in _loops:
        loop.await_turn()

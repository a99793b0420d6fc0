"""What the process uses."""

import gc
import re
import sys
import threading
import time
from collections import Counter

from errors import Fields
from protocol import DriverThread


def _live_heap() -> int:
    """Python has no counter for this, and tracemalloc would slow the client. So this adds up the live objects."""
    gc.collect()
    found = gc.get_objects()
    total = sum(map(sys.getsizeof, found))
    # The collector does not list text, numbers, or containers that hold only those.
    seen: set[int] = set()
    while found:
        unlisted = {id(each): each for each in gc.get_referents(*found) if not gc.is_tracked(each)}
        found = [each for address, each in unlisted.items() if address not in seen]
        seen.update(unlisted)
        total += sum(map(sys.getsizeof, found))
    return total


def usage(call: Fields) -> Fields:
    figures: Fields = {"heap_bytes": _live_heap()} if call.get("collect") else {}
    threads = [thread for thread in threading.enumerate() if not isinstance(thread, DriverThread)]
    if call.get("collect"):
        figures["origins"] = Counter(re.sub(r"[-_]?\d+", "", thread.name) for thread in threads)
    return {**figures, "tasks": len(threads), "cpu_ms": round(time.process_time() * 1000)}

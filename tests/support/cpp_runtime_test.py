"""Plays the harness to the C++ drivers' runtime. Usage: cpp_runtime_test.py DRIVER, built from memory_client.cpp."""

import base64
import json
import os
import socket
import subprocess
import sys
import time
import unittest
from typing import Any

Line = dict[str, Any]
DRIVER = sys.argv.pop(1)


def message(body: bytes, **fields: Any) -> Line:
    return {"topic": "Orders", "body_base64": base64.b64encode(body).decode(), **fields}


class RuntimeTest(unittest.TestCase):
    def setUp(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as server:
            server.settimeout(30)
            address = f"127.0.0.1:{server.getsockname()[1]}"
            self.process = subprocess.Popen(
                [DRIVER], env={**os.environ, "RMQCONFORM_HARNESS": address}, stdout=subprocess.PIPE, text=True
            )
            self.addCleanup(self.process.communicate)
            self.addCleanup(self.process.kill)
            with server.accept()[0] as connection:
                connection.settimeout(30)
                self.lines = connection.makefile("rwb")
        self.addCleanup(self.lines.close)
        self.last_id = 0
        self.hello = self.read()["hello"]
        self.start("p", "producer")

    def read(self) -> Line:
        return json.loads(self.lines.readline())

    def write(self, **line: Any) -> None:
        self.lines.write(json.dumps(line).encode() + b"\n")
        self.lines.flush()

    def begin(self, call: str, client: str = "p", **arguments: Any) -> None:
        self.last_id += 1
        self.write(id=self.last_id, call=call, client=client, **arguments)

    def call(self, call: str, client: str = "p", **arguments: Any) -> Line:
        self.begin(call, client, **arguments)
        answer = self.read()
        self.assertEqual(answer.pop("id"), self.last_id)
        return answer

    def start(self, client: str, kind: str, **options: Any) -> Line:
        return self.call("start", client, kind=kind, options=options)

    def send(self, body: bytes, **fields: Any) -> Line:
        return self.call("send", mode="sync", messages=[message(body, **fields)])

    def send_many(self, prefix: str, count: int, **arguments: Any) -> Line:
        return self.call("send_many", message={"topic": "Orders"}, prefix=prefix, first=0, count=count, **arguments)

    def deliver(self, topic: str = "Orders", **options: Any) -> Line:
        """Returns the line that the listener of a new push consumer writes."""
        self.send(b"one", topic=topic)
        self.begin("start", "c", kind="push", options=options)
        return next(line for line in [self.read(), self.read()] if "result" not in line)

    def listener_ending(self) -> list[str]:
        assert self.process.stdout
        return self.process.stdout.readline().split()

    def test_greets_with_its_process_and_kinds(self) -> None:
        self.assertEqual(self.hello["pid"], self.process.pid)
        self.assertLessEqual({"producer", "push", "simple", "bulk"}, set(self.hello["capabilities"]))

    def test_every_byte_of_a_large_body_survives(self) -> None:
        self.start("s", "simple")
        for body in [b"", b"a", b"ab", bytes(range(256)) * 4099]:
            self.send(body)
            [received] = self.call("receive", "s", max=5, invisible_ms=1)["result"]["messages"]
            self.assertEqual(base64.b64decode(received["body_base64"]), body)
            self.assertEqual(self.call("ack", "s", ref=received["ref"]), {"result": {}})

    def test_tells_errors_of_the_client_from_its_own(self) -> None:
        error = self.send(b"error1")["error"]
        self.assertEqual((error["type"], error["code"]), ("std::system_error", 7))
        self.assertIn("bad \ufffd text", error["message"])
        self.assertEqual(self.send(b"", flag=1), {"unsupported": "this build has no API for flag"})
        self.assertIn("seek", self.call("seek")["unsupported"])
        self.assertIn("'mode' not found", self.call("send")["driver_error"])
        self.assertIn("base64", self.send(b"", body_base64="a!b")["driver_error"])
        self.assertIn("no client named x", self.call("close", "x")["driver_error"])
        self.assertIn("id 99", self.call("close", inside=99)["driver_error"])
        self.lines.write(b"{not json\n")
        self.lines.flush()
        self.assertEqual(list(self.read()), ["driver_error"])

    def test_a_start_that_gave_no_client(self) -> None:
        self.assertIn("result", self.start("a", "producer", vip=False))
        self.assertIn("vip", self.start("b", "producer", vip=True)["unsupported"])
        self.assertIn("unsupported", self.call("recall", "b"))
        self.assertEqual(self.call("close", "b"), {"result": {}})

    def test_calls_share_a_thread_until_one_blocks(self) -> None:
        threads = {self.send(b"one")["result"]["receipts"][0]["thread"] for _ in range(200)}
        self.assertEqual(len(threads), 1)
        self.begin("send", mode="sync", messages=[message(b"hang")])
        self.assertNotIn(self.send(b"one")["result"]["receipts"][0]["thread"], threads)

    def test_answers_each_completion_after_asking(self) -> None:
        self.begin("send", mode="async", ask=True, messages=[message(b"twice1")])
        for _ in range(2):
            callback = self.read()
            self.assertEqual((callback["callback"], callback["client"]), ("sent", "p"))
            self.write(answer=callback["id"], outcome="ok")
            self.assertIn("result", self.read())

    def test_the_listener_ends_as_it_is_told(self) -> None:
        for outcome, ending in {"ok": "succeeded", "fail": "failed", "partial": "failed", "throw": "threw"}.items():
            self.write(answer=self.deliver()["id"], outcome=outcome)
            self.assertEqual(self.listener_ending()[0], ending)

    def test_a_call_inside_a_callback_runs_on_its_thread(self) -> None:
        callback = self.deliver()
        edit = self.call("edit", inside=callback["id"], ref=callback["messages"][0]["ref"], tag="new")
        self.assertEqual(edit, {"result": {"changed": []}})
        self.begin("send", inside=callback["id"], mode="sync", messages=[message(b"two")])
        self.write(answer=callback["id"], outcome="ok")
        thread = self.read()["result"]["receipts"][0]["thread"]
        self.assertEqual(self.listener_ending(), ["succeeded", "on", str(thread)])

    def test_a_fault_in_a_listener_is_reported_and_fails_the_message(self) -> None:
        fault = self.deliver("Broken")
        self.assertEqual(fault["client"], "c")
        self.assertIn("'missing' not found", fault["driver_error"])
        self.assertEqual(self.listener_ending()[0], "failed")
        self.write(answer=self.deliver()["id"], outcome="commit")
        self.assertIn("consume cannot take", self.read()["driver_error"])
        self.assertEqual(self.listener_ending()[0], "failed")

    def test_send_many_lists_what_went_wrong(self) -> None:
        for mode in ["sync", "async"]:
            [failed] = self.send_many("error", 3, mode=mode, threads=2)["result"]["failed"]
            self.assertEqual((failed["index"], "timed out" in failed["error"]), (1, True))
            failed = self.send_many("status", 3, mode=mode)["result"]["failed"]
            self.assertEqual(failed, [{"index": 1, "status": "FLUSH_DISK_TIMEOUT"}])
        self.assertEqual(self.send_many("twice", 3, mode="async"), {"result": {"failed": [], "repeated": [1]}})
        refused = self.call("send_many", message={"flag": 1}, prefix="m", count=2)
        self.assertEqual(refused, {"unsupported": "this build has no API for flag"})

    def test_drain_gives_each_group_in_order(self) -> None:
        self.send_many("", 1000, threads=3, message_groups=4, body_size=50)
        self.send(b"no-ack")
        self.start("s", "simple", bulk=True)
        drained = self.call("drain", "s", wait_ms=0, threads=1, max=2000)["result"]
        self.assertEqual((drained["bodies"].pop(), drained["errors"]), ("no-ack", 1))
        for group in range(4):
            self.assertEqual([int(n) for n in drained["bodies"] if int(n) % 4 == group], list(range(group, 1000, 4)))

    def test_a_bulk_listener_records_without_asking(self) -> None:
        self.send(b"a.b..")
        self.start("c", "push", bulk=True)
        self.assertEqual(self.listener_ending()[0], "succeeded")
        self.assertEqual([self.call("drain", "c")["result"]["bodies"] for _ in range(2)], [["a.b"], []])

    def test_forgotten_clients_leave_no_memory_and_no_threads(self) -> None:
        before = self.call("usage")["result"]["heap_bytes"]
        for number in range(200):
            client = f"s{number}"
            self.start(client, "simple")
            self.send(b"x" * 10_000)
            [received] = self.call("receive", client, max=1, invisible_ms=1)["result"]["messages"]
            self.call("close", client)
            self.call("forget", client)
        self.assertIn("no received message", self.call("edit", ref=received["ref"])["driver_error"])
        deadline = time.monotonic() + 30
        while len(os.listdir(f"/proc/{self.process.pid}/task")) > 2:
            self.assertLess(time.monotonic(), deadline)
        self.assertLess(self.call("usage")["result"]["heap_bytes"] - before, 200_000)

    def test_exit_fails_a_waiting_listener_and_leaves_main(self) -> None:
        self.deliver()
        self.call("close", "c")
        self.assertEqual(self.call("exit"), {"result": {}})
        self.assertEqual(self.listener_ending()[0], "failed")
        self.assertEqual(self.process.wait(30), 0)

    def test_ends_with_the_connection_even_in_a_call(self) -> None:
        self.begin("send", mode="sync", messages=[message(b"hang")])
        self.lines.close()
        self.assertEqual(self.process.wait(30), 0)


unittest.main()

#!/usr/bin/env python3
"""A remoting program that does what its arguments say, on queue 0 of topic Orders, as group Billing.

Usage: remoting_program.py NAMESERVER STEP...
Steps: send:ID[:FILE]  query  pull:OFFSET:COUNT  send_back:OFFSET  commit:OFFSET  run:COMMAND
A send's body is its id, or else the file, compressed. The program ignores every refusal.
"""

import json
import re
import socket
import struct
import subprocess
import sys
import zlib
from pathlib import Path

QUEUE = {"topic": "Orders", "queueId": 0, "consumerGroup": "Billing"}


class Server:
    def __init__(self, address: str) -> None:
        host, port = address.rsplit(":", 1)
        self.stream = socket.create_connection((host, int(port)), timeout=20).makefile("rwb")
        self.opaque = 0

    def call(self, code: int, fields: dict[str, object], body: bytes = b"") -> bytes:
        self.opaque += 1
        texts = {key: str(value) for key, value in fields.items()}
        request = {"code": code, "flag": 0, "language": "PYTHON", "opaque": self.opaque, "version": 401}
        header = json.dumps({**request, "extFields": texts}).encode()
        self.stream.write(struct.pack(">II", 4 + len(header) + len(body), len(header)) + header + body)
        self.stream.flush()
        size, header_size = struct.unpack(">II", self.stream.read(8))
        return self.stream.read(size - 4)[header_size:]


def send(broker: Server, message_id: str, file: str = "") -> None:
    fields = {"a": "shop", "b": "Orders", "e": 0, "f": int(bool(file)), "g": 1, "h": 0}
    body = zlib.compress(Path(file).read_bytes()) if file else message_id.encode()
    broker.call(310, {**fields, "i": f"UNIQ_KEY\x01{message_id}\x02"}, body)


def pull(broker: Server, offset: str, count: str) -> dict[int, int]:
    """Returns the log offset of each message, by its queue offset."""
    fields = {"queueOffset": offset, "maxMsgNums": count, "sysFlag": 4, "subscription": "*", "subVersion": 0}
    records = broker.call(11, {**QUEUE, **fields, "commitOffset": 0, "suspendTimeoutMillis": 0})
    log_offsets = {}
    while records:
        size, queue_offset, log_offset = struct.unpack(">I16xqq", records[:36])
        log_offsets[queue_offset] = log_offset
        records = records[size:]
    return log_offsets


def main(nameserver: str, *steps: str) -> None:
    route = Server(nameserver).call(105, {"topic": "Orders"})
    broker = Server(re.findall(r"[0-9.]+:[0-9]+", route.decode())[0])
    log_offsets: dict[int, int] = {}
    for step in steps:
        verb, *arguments = step.split(":")
        if verb == "send":
            send(broker, *arguments)
        elif verb == "pull":
            log_offsets.update(pull(broker, *arguments))
        elif verb == "send_back":
            broker.call(36, {"group": "Billing", "offset": log_offsets[int(arguments[0])], "delayLevel": 0})
        elif verb == "commit":
            broker.call(15, {**QUEUE, "commitOffset": arguments[0]})
        elif verb == "run":
            subprocess.run(step.removeprefix("run:"), shell=True, check=True)
        elif verb == "query":
            broker.call(14, QUEUE)
        else:
            sys.exit(f"unknown step: {step}")


if __name__ == "__main__":
    main(*sys.argv[1:])

"""Run with: pip install -r requirements.txt && pytest"""

import json
import subprocess
import urllib.request
from collections.abc import Iterator
from typing import Any

import pytest
from rocketmq import ClientConfiguration, Credentials, Message, Producer


@pytest.fixture
def cluster() -> Iterator[dict[str, str]]:
    command = ["rmqconform", "serve", "--free-ports", "--topic", "Orders"]
    with subprocess.Popen(command, stdout=subprocess.PIPE) as serve:
        try:
            assert serve.stdout is not None
            yield json.loads(serve.stdout.readline())
        finally:
            serve.terminate()


def control(cluster: dict[str, str], path: str, body: object = None) -> Any:
    data = None if body is None else json.dumps(body).encode()
    request = urllib.request.Request(cluster["control"] + path, data, {"Content-Type": "application/json"})
    with urllib.request.urlopen(request) as reply:
        return json.load(reply)


def test_a_send_that_was_not_flushed_is_stored_twice(cluster: dict[str, str]) -> None:
    rule = {"id": "unflushed", "on": "send", "times": 1, "do": {"status": "FLUSH_DISK_TIMEOUT", "store": True}}
    control(cluster, "/faults", rule)
    message = Message()
    message.topic, message.body = "Orders", b"order 1"

    producer = Producer(ClientConfiguration(cluster["proxy"], Credentials(), request_timeout=30), ["Orders"])
    producer.startup()
    try:
        producer.send(message)
    finally:
        producer.shutdown()

    assert control(cluster, "/faults/unflushed")["hits"] == 1
    # The client sent it again, so whoever consumes orders must expect duplicates.
    assert [stored["body"] for stored in control(cluster, "/topics/Orders/messages")] == ["order 1", "order 1"]

"""Run with: pip install ../../dist/*.whl -r requirements.txt && pytest"""

from collections.abc import Iterator

import pytest
from rmqconform import Cluster
from rocketmq import ClientConfiguration, Credentials, Message, Producer

pytestmark = pytest.mark.rmqconform(topics=["Orders"])


@pytest.fixture
def producer(rmq_cluster: Cluster) -> Iterator[Producer]:
    producer = Producer(ClientConfiguration(rmq_cluster.proxy, Credentials(), request_timeout=30), ["Orders"])
    producer.startup()
    yield producer
    producer.shutdown()


def test_a_send_that_was_not_flushed_is_stored_twice(rmq_cluster: Cluster, producer: Producer) -> None:
    unflushed = rmq_cluster.fault("send", times=1, status="FLUSH_DISK_TIMEOUT", store=True)
    message = Message()
    message.topic, message.body = "Orders", b"order 1"

    producer.send(message)

    assert unflushed.hits == 1
    # The client sent it again, so whoever consumes orders must expect duplicates.
    assert [stored.body for stored in rmq_cluster.messages("Orders")] == ["order 1", "order 1"]
    rmq_cluster.assert_account()

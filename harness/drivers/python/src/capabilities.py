"""What the build under test can do, found by looking at it."""

import inspect
from typing import Any

import rocketmq

from errors import UnsupportedError

CLASS_OF_KIND = {
    "producer": "Producer",
    "push": "PushConsumer",
    "simple": "SimpleConsumer",
    "lite_push": "LitePushConsumer",
    "lite_simple": "LiteSimpleConsumer",
}


def takes(function: Any, parameter: str) -> bool:
    return parameter in inspect.signature(function).parameters


_EVIDENCE = {
    "grpc": True,
    **{kind: hasattr(rocketmq, name) for kind, name in CLASS_OF_KIND.items()},
    "send_async": hasattr(rocketmq.Producer, "send_async"),
    "transaction": hasattr(rocketmq.Producer, "begin_transaction"),
    "recall": hasattr(rocketmq.Producer, "recall_message"),
    "delay_time": hasattr(rocketmq.Message, "delivery_timestamp"),
    "priority": hasattr(rocketmq.Message, "priority"),
    "lite_send": hasattr(rocketmq.Message, "lite_topic"),
    "sql_filter": takes(rocketmq.FilterExpression, "filter_type"),
    "cache_limits": hasattr(rocketmq, "PushConsumer") and takes(rocketmq.PushConsumer, "max_cache_message_size"),
    "async_calls": hasattr(rocketmq.SimpleConsumer, "ack_async"),
    "tls": takes(rocketmq.Producer, "tls_enable"),
    "namespace": takes(rocketmq.ClientConfiguration, "namespace"),
    "credentials": hasattr(rocketmq, "Credentials"),
    **dict.fromkeys(["exit", "usage", "bulk", "default_identity", "acting", "early_calls"], True),
}
CAPABILITIES = [name for name, found in _EVIDENCE.items() if found]


def need(capability: str) -> None:
    if capability not in CAPABILITIES:
        raise UnsupportedError(f"this build lacks {capability}")


def whole_seconds(milliseconds: int, name: str) -> int:
    """The client counts every time in seconds. Rounding would have it judged on a value that it was never given."""
    seconds, rest = divmod(milliseconds, 1000)
    if rest:
        raise UnsupportedError(f"this client takes whole seconds, but {name} is {milliseconds}")
    return seconds

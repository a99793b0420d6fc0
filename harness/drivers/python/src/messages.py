"""Messages and receipts, between the harness's form and the client's."""

import base64
import itertools

import rocketmq

from capabilities import need, whole_seconds
from protocol import Fields, refuse_others, via_client

_SAME_NAME = ["topic", "tag", "message_group", "lite_topic", "priority"]
_CAPABILITY_OF_FIELD = {"lite_topic": "lite_send", "deliver_at_ms": "delay_time", "priority": "priority"}

_ref_numbers = itertools.count(1)
received_by_ref: dict[str, rocketmq.Message] = {}


def _with_values(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value not in (None, "")}


def to_client_message(fields: Fields) -> rocketmq.Message:
    refuse_others(fields, [*_SAME_NAME, "body_base64", "keys", "properties", "deliver_at_ms"], "message field")
    for name in _CAPABILITY_OF_FIELD.keys() & fields.keys():
        need(_CAPABILITY_OF_FIELD[name])
    attributes = {name: fields[name] for name in _SAME_NAME if name in fields}
    attributes["body"] = base64.b64decode(fields["body_base64"])
    if "deliver_at_ms" in fields:
        attributes["delivery_timestamp"] = whole_seconds(fields["deliver_at_ms"], "deliver_at_ms")
    # The setters validate, so what they raise is the client's answer.
    with via_client():
        message = rocketmq.Message()
        for name, value in attributes.items():
            setattr(message, name, value)
        for key in fields.get("keys", []):
            message.keys = key  # Each assignment adds one key.
        for name, value in fields.get("properties", {}).items():
            message.add_property(name, value)
    return message


def describe_receipt(receipt: rocketmq.SendReceipt) -> Fields:
    queue = receipt.message_queue.message_queue0()
    return _with_values(
        {
            "status": "SEND_OK",
            "message_id": receipt.message_id,
            "topic": queue.topic.name,
            "broker": queue.broker.name,
            "queue": queue.id,
            "queue_offset": receipt.offset,
            "transaction_id": receipt.transaction_id,
            "recall_handle": getattr(receipt, "recall_handle", None),
        }
    )


def describe_received(message: rocketmq.Message) -> Fields:
    """Describes a message, and keeps it so that later calls can name it."""
    ref = f"m{next(_ref_numbers)}"
    received_by_ref[ref] = message
    optional = {
        **{name: getattr(message, name, None) for name in _SAME_NAME},
        "message_id": message.message_id,
        "keys": sorted(message.keys),  # The client keeps a set, which has no order.
        "properties": dict(message.properties),
        "deliver_at_ms": message.delivery_timestamp or None,
        "attempt": getattr(message, "delivery_attempt", None),
        "born_ms": message.born_timestamp or None,
        "corrupted": getattr(message, "corrupted", None) or None,
    }
    return {"ref": ref, "body_base64": base64.b64encode(message.body).decode(), **_with_values(optional)}

"""Messages and receipts, between the harness's form and the client's."""

import base64

import rocketmq

from capabilities import need, whole_seconds
from errors import Fields, UnsupportedError, refuse_others, via_client

_SAME_NAME = ["topic", "tag", "message_group", "lite_topic", "priority"]
_CAPABILITY_OF_FIELD = {"lite_topic": "lite_send", "deliver_at_ms": "delay_time", "priority": "priority"}
_EDITABLE = ["body_base64", "tag", "keys", "properties"]


def _with_values(fields: Fields) -> Fields:
    return {name: value for name, value in fields.items() if value not in (None, "")}


def _set_fields(message: rocketmq.Message, fields: Fields) -> rocketmq.Message:
    refuse_others(fields, [*_SAME_NAME, "body_base64", "keys", "properties", "deliver_at_ms"], "message field")
    for name in _CAPABILITY_OF_FIELD.keys() & fields.keys():
        need(_CAPABILITY_OF_FIELD[name])
    attributes = {name: fields[name] for name in _SAME_NAME if name in fields}
    if "body_base64" in fields:
        attributes["body"] = base64.b64decode(fields["body_base64"])
    if "deliver_at_ms" in fields:
        attributes["delivery_timestamp"] = whole_seconds(fields["deliver_at_ms"], "deliver_at_ms")
    # The setters validate, so what they raise is the client's answer.
    with via_client():
        for name, value in attributes.items():
            setattr(message, name, value)
        if "keys" in fields:
            message.keys.clear()
        for key in fields.get("keys", []):
            message.keys = key  # Each assignment adds one key.
        for name, value in fields.get("properties", {}).items():
            message.add_property(name, value)
    return message


def to_client_message(fields: Fields) -> rocketmq.Message:
    return _set_fields(rocketmq.Message(), fields)


def update_message(message: rocketmq.Message, before: Fields, now: Fields) -> rocketmq.Message:
    """Changes a message that was sent before. It sets only the fields that differ between the two calls."""
    old_properties, properties = before.get("properties", {}), now.get("properties", {})
    if before.keys() - now.keys() or old_properties.keys() - properties.keys():
        raise UnsupportedError("a reused message cannot lose a field or a property")
    return _set_fields(message, {**_changes(before, now), "properties": _changes(old_properties, properties)})


def _changes(before: Fields, now: Fields) -> Fields:
    return {name: value for name, value in now.items() if before.get(name) != value}


def edit_received(message: rocketmq.Message, call: Fields) -> list[str]:
    """Returns the fields that changed. The body is immutable bytes, so it can only be replaced."""
    edits = {name: call[name] for name in _EDITABLE if name in call}
    before = describe_received(message)
    changes = _changes(before, describe_received(_set_fields(message, edits)))
    return [name for name in edits if name in changes]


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
    return {"body_base64": base64.b64encode(message.body).decode(), **_with_values(optional)}

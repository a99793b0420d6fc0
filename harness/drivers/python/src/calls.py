"""The calls on a started client."""

from collections.abc import Callable
from typing import Any

from bulk import drain, send_many
from capabilities import whole_seconds
from client import Client, received_by_ref
from errors import Fields, UnsupportedError, invoke
from messages import describe_receipt, to_client_message, update_message
from protocol import Later, Result
from start import to_filter


def _send_in_transaction(client: Client, message: Any) -> Any:
    transaction = invoke(client.api, "begin_transaction")
    receipt = invoke(client.api, "send", message, transaction)
    outcome = client.ask("execute")["outcome"]
    if outcome in ("commit", "rollback"):
        invoke(transaction, outcome)
    return receipt


def _message_to_send(client: Client, call: Fields) -> Any:
    fields = call["messages"][0]
    if call.get("reuse") and client.previous_send:
        message = update_message(*client.previous_send, fields)
    else:
        message = to_client_message(fields)
    client.previous_send = message, fields
    return message


def _receipts(receipt: Any) -> Fields:
    return {"receipts": [] if receipt is None else [describe_receipt(receipt)]}


def close(client: Client, _call: Fields) -> None:
    invoke(client.api, "shutdown")


def send(client: Client, call: Fields) -> Result:
    if call["mode"] not in ("sync", "async", "transaction"):
        raise UnsupportedError(f"this client has no {call['mode']} send")
    message = _message_to_send(client, call)
    if call["mode"] == "sync":
        return _receipts(invoke(client.api, "send", message))
    if call["mode"] == "transaction":
        return _receipts(_send_in_transaction(client, message))
    # The client reports through a future, which cannot complete twice.
    future = invoke(client.api, "send_async", message)

    def completed() -> Fields:
        if call.get("ask"):
            with client.reporting_faults():
                client.ask("sent")
        return _receipts(invoke(future, "result"))

    return Later(future, completed)


def recall(client: Client, call: Fields) -> Fields:
    return {"message_id": invoke(client.api, "recall_message", call["topic"], call["recall_handle"])}


def _consumer_call(client: Client, method: str, *arguments: Any) -> Any:
    if not client.makes_async_calls:
        return invoke(client.api, method, *arguments)
    future = invoke(client.api, f"{method}_async", *arguments)
    # With no future, an application sees only that the call returned.
    return None if future is None else invoke(future, "result")


def receive(client: Client, call: Fields) -> Fields:
    messages = _consumer_call(client, "receive", call["max"], whole_seconds(call["invisible_ms"], "invisible_ms"))
    return {"messages": [client.remember(message) for message in messages or []]}


def ack(client: Client, call: Fields) -> None:
    _consumer_call(client, "ack", received_by_ref[call["ref"]])


def change_invisible(client: Client, call: Fields) -> None:
    seconds = whole_seconds(call["invisible_ms"], "invisible_ms")
    _consumer_call(client, "change_invisible_duration", received_by_ref[call["ref"]], seconds)


def subscribe(client: Client, call: Fields) -> None:
    invoke(client.api, "subscribe", call["topic"], to_filter(call))


def unsubscribe(client: Client, call: Fields) -> None:
    invoke(client.api, "unsubscribe", call["topic"])


def subscribe_lite(client: Client, call: Fields) -> None:
    if "offset" in call:
        raise UnsupportedError("this client's subscribe_lite takes no offset")
    invoke(client.api, "subscribe_lite", call["lite_topic"])


def unsubscribe_lite(client: Client, call: Fields) -> None:
    invoke(client.api, "unsubscribe_lite", call["lite_topic"])


CALLS: dict[str, Callable[[Client, Fields], Result]] = {
    "close": close,
    "send": send,
    "send_many": send_many,
    "drain": drain,
    "recall": recall,
    "receive": receive,
    "ack": ack,
    "change_invisible": change_invisible,
    "subscribe": subscribe,
    "unsubscribe": unsubscribe,
    "subscribe_lite": subscribe_lite,
    "unsubscribe_lite": unsubscribe_lite,
}

"""The calls on a started client."""

from collections.abc import Callable
from typing import Any

from capabilities import whole_seconds
from messages import describe_receipt, describe_received, received_by_ref, to_client_message
from protocol import Fields, UnsupportedError, via_client
from start import Client, to_filter


def _invoke(target: Any, method: str, *arguments: Any) -> Any:
    """Calls a public method of one of the client's objects."""
    if not hasattr(target, method):
        raise UnsupportedError(f"this build has no {method} for this kind of client")
    with via_client():
        return getattr(target, method)(*arguments)


def _send_in_transaction(client: Client, message: Any) -> Any:
    transaction = _invoke(client.api, "begin_transaction")
    receipt = _invoke(client.api, "send", message, transaction)
    outcome = client.ask("execute", None)["outcome"]
    if outcome in ("commit", "rollback"):
        _invoke(transaction, outcome)
    elif outcome != "unknown":
        raise ValueError(f"{outcome} is no outcome of execute")
    return receipt


_SENDERS: dict[str, Callable[[Client, Any], Any]] = {
    "sync": lambda client, message: _invoke(client.api, "send", message),
    # The client reports through a future, which cannot complete twice.
    "async": lambda client, message: _invoke(_invoke(client.api, "send_async", message), "result"),
    "transaction": _send_in_transaction,
}


def close(client: Client, _call: Fields) -> None:
    _invoke(client.api, "shutdown")


def send(client: Client, call: Fields) -> Fields:
    if call["mode"] not in _SENDERS:
        raise UnsupportedError(f"this client has no {call['mode']} send")
    receipt = _SENDERS[call["mode"]](client, to_client_message(call["messages"][0]))
    return {"receipts": [] if receipt is None else [describe_receipt(receipt)]}


def recall(client: Client, call: Fields) -> Fields:
    return {"message_id": _invoke(client.api, "recall_message", call["topic"], call["recall_handle"])}


def receive(client: Client, call: Fields) -> Fields:
    messages = _invoke(client.api, "receive", call["max"], whole_seconds(call["invisible_ms"], "invisible_ms"))
    return {"messages": [describe_received(message) for message in messages or []]}


def ack(client: Client, call: Fields) -> None:
    _invoke(client.api, "ack", received_by_ref[call["ref"]])


def change_invisible(client: Client, call: Fields) -> None:
    seconds = whole_seconds(call["invisible_ms"], "invisible_ms")
    _invoke(client.api, "change_invisible_duration", received_by_ref[call["ref"]], seconds)


def subscribe(client: Client, call: Fields) -> None:
    _invoke(client.api, "subscribe", call["topic"], to_filter(call))


def unsubscribe(client: Client, call: Fields) -> None:
    _invoke(client.api, "unsubscribe", call["topic"])


def subscribe_lite(client: Client, call: Fields) -> None:
    if "offset" in call:
        raise UnsupportedError("this client's subscribe_lite takes no offset")
    _invoke(client.api, "subscribe_lite", call["lite_topic"])


def unsubscribe_lite(client: Client, call: Fields) -> None:
    _invoke(client.api, "unsubscribe_lite", call["lite_topic"])


CALLS: dict[str, Callable[[Client, Fields], Fields | None]] = {
    "close": close,
    "send": send,
    "recall": recall,
    "receive": receive,
    "ack": ack,
    "change_invisible": change_invisible,
    "subscribe": subscribe,
    "unsubscribe": unsubscribe,
    "subscribe_lite": subscribe_lite,
    "unsubscribe_lite": unsubscribe_lite,
}

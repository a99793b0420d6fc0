"""Builds and starts each kind of client."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import rocketmq
from rocketmq.grpc_protocol import FilterType

from capabilities import CLASS_OF_KIND, need, takes, whole_seconds
from messages import describe_received
from protocol import Fields, UnsupportedError, abort_on_answer, refuse_others, via_client

_COMMON_OPTIONS = ["request_timeout_ms", "tls", "namespace", "access_key", "secret_key"]
_OPTIONS_OF_KIND = {
    "producer": ["transactions"],
    "push": ["batch_size", "threads"],
    "simple": ["await_ms"],
    "lite_push": ["batch_size", "threads"],
    "lite_simple": ["await_ms"],
}


@dataclass
class Client:
    ask: Callable[[str, list[Fields] | None], Fields]
    api: Any = None  # The client's own object. Absent if its constructor failed.


class Callbacks:
    """Serves as listener and as transaction checker. It has no base class because an older build lacks one."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def consume(self, message: rocketmq.Message) -> Any:
        answer = self._client.ask("consume", [describe_received(message)])
        match answer["outcome"]:
            case "ok":
                return rocketmq.ConsumeResult.SUCCESS
            case "fail":
                return rocketmq.ConsumeResult.FAILURE
            case "partial":
                return rocketmq.ConsumeResult.SUCCESS if answer["accept"] > 0 else rocketmq.ConsumeResult.FAILURE
            case "throw":
                raise RuntimeError("the scenario asked the listener to throw")
        abort_on_answer("consume", answer)

    def check(self, message: rocketmq.Message) -> Any:
        answer = self._client.ask("check", [describe_received(message)])
        match answer["outcome"]:
            case "commit":
                return rocketmq.TransactionResolution.COMMIT
            case "rollback":
                return rocketmq.TransactionResolution.ROLLBACK
            case "unknown":
                return rocketmq.TransactionResolution.TRANSACTION_RESOLUTION_UNSPECIFIED
        abort_on_answer("check", answer)


def to_filter(subscription: Fields) -> rocketmq.FilterExpression:
    expression = subscription.get("expression", "*")
    if subscription.get("filter") == "sql":
        need("sql_filter")
        return rocketmq.FilterExpression(expression, FilterType.SQL)
    return rocketmq.FilterExpression(expression)


def _bound_topic(subscription: Fields) -> Any:
    if subscription.get("expression", "*") != "*":
        raise UnsupportedError("a lite consumer takes no filter")
    return subscription["topic"]


def _configuration(proxy: str, options: Fields) -> rocketmq.ClientConfiguration:
    arguments: Fields = {"request_timeout": whole_seconds(options["request_timeout_ms"], "request_timeout_ms")}
    if "namespace" in options:
        need("namespace")
        arguments["namespace"] = options["namespace"]
    with via_client():
        credentials = rocketmq.Credentials(options.get("access_key", ""), options.get("secret_key", ""))
        return rocketmq.ClientConfiguration(proxy, credentials, **arguments)


def _constructor_arguments(client: Client, call: Fields, options: Fields) -> Fields:
    kind = call["kind"]
    arguments: Fields = {"client_configuration": _configuration(call["proxy"], options)}
    if kind == "producer":
        arguments["topics"] = call.get("topics", [])
    else:
        arguments["consumer_group"] = call["group"]
        subscriptions = call.get("subscriptions", [])
        if kind.startswith("lite_"):
            arguments["bind_topic"] = _bound_topic(subscriptions[0])
        else:
            arguments["subscription"] = {each["topic"]: to_filter(each) for each in subscriptions}
    if kind.endswith("push"):
        arguments["message_listener"] = Callbacks(client)
    if "transactions" in options:
        arguments["checker"] = Callbacks(client)
    if "await_ms" in options:
        arguments["await_duration"] = whole_seconds(options["await_ms"], "await_ms")
    if "threads" in options:
        arguments["consumption_thread_count"] = options["threads"]
    if "tls" in options:
        arguments["tls_enable"] = True
    return arguments


def start(client: Client, call: Fields) -> None:
    kind = call["kind"]
    need(kind)
    # A switch that is off asks for nothing.
    options = {name: value for name, value in call["options"].items() if value is not False}
    refuse_others(options, _COMMON_OPTIONS + _OPTIONS_OF_KIND[kind], f"{kind} option")
    if options.get("batch_size", 1) > 1:
        raise UnsupportedError("this client's listener takes one message at a time")
    client_class = getattr(rocketmq, CLASS_OF_KIND[kind])
    arguments = _constructor_arguments(client, call, options)
    refuse_others(arguments, [name for name in arguments if takes(client_class, name)], f"{kind} parameter")
    with via_client():
        client.api = client_class(**arguments)
        client.api.startup()

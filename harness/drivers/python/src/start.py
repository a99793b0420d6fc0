"""Builds and starts each kind of client."""

from typing import Any

import rocketmq
from rocketmq.grpc_protocol import FilterType

from capabilities import CLASS_OF_KIND, need, takes, whole_seconds
from client import Client
from errors import Fields, UnsupportedError, refuse_others, via_client

_COMMON_OPTIONS = ["request_timeout_ms", "tls", "namespace", "access_key", "secret_key", "default_identity"]
_OPTIONS_OF_KIND = {
    "producer": ["transactions"],
    "push": ["bulk", "batch_size", "threads", "cache_messages", "cache_mib"],
    "simple": ["bulk", "await_ms", "async_calls"],
    "lite_push": ["bulk", "batch_size", "threads"],
    "lite_simple": ["bulk", "await_ms"],
}


class Callbacks:
    """Serves as listener and as transaction checker. It has no base class because an older build lacks one."""

    def __init__(self, client: Client) -> None:
        self._client = client

    def consume(self, message: rocketmq.Message) -> Any:
        succeeded, answer = False, {}
        with self._client.reporting_faults():
            answer = self._client.consume(message)
            succeeded = answer["outcome"] == "ok" or (answer["outcome"] == "partial" and answer["accept"] > 0)
        if answer.get("outcome") == "throw":
            raise RuntimeError("the scenario asked the listener to throw")
        return rocketmq.ConsumeResult.SUCCESS if succeeded else rocketmq.ConsumeResult.FAILURE

    def check(self, message: rocketmq.Message) -> Any:
        with self._client.reporting_faults():
            match self._client.ask("check", message)["outcome"]:
                case "commit":
                    return rocketmq.TransactionResolution.COMMIT
                case "rollback":
                    return rocketmq.TransactionResolution.ROLLBACK
        return rocketmq.TransactionResolution.TRANSACTION_RESOLUTION_UNSPECIFIED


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
    if "cache_messages" in options:
        arguments["max_cache_message_count"] = options["cache_messages"]
    if "cache_mib" in options:
        arguments["max_cache_message_size"] = options["cache_mib"] << 20
    if "tls" in options:
        arguments["tls_enable"] = True
    return arguments


def _build(client: Client, call: Fields) -> Any:
    kind = call["kind"]
    need(kind)
    # An option that is false asks for nothing.
    options = {name: value for name, value in call["options"].items() if value is not False}
    refuse_others(options, _COMMON_OPTIONS + _OPTIONS_OF_KIND[kind], f"{kind} option")
    if options.get("batch_size", 1) > 1:
        raise UnsupportedError("this client's listener takes one message at a time")
    client_class = getattr(rocketmq, CLASS_OF_KIND[kind])
    arguments = _constructor_arguments(client, call, options)
    refuse_others(arguments, [name for name in arguments if takes(client_class, name)], f"{kind} parameter")
    with via_client():
        return client_class(**arguments)


def start(client: Client, call: Fields) -> None:
    try:
        client.api = api = _build(client, call)
    finally:
        client.built.set()
    with via_client():
        api.startup()

"""tests/packages.sh runs these against the installed wheel."""

import os
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import pytest
from rmqconform import Cluster, ClusterError, WaitTimeoutError

pytest_plugins = ["pytester"]
pytestmark = pytest.mark.rmqconform(topics=["Orders", "Later:delay"], groups=["Billing"])


def ask_route(cluster: Cluster, topic: str) -> None:
    subprocess.run([os.environ["ASK_ROUTE"], cluster.nameserver, topic], check=True)


def test_a_fault_acts_until_it_is_lifted(rmq_cluster: Cluster) -> None:
    busy = rmq_cluster.fault("route", where={"topic": "Orders"}, skip=1, status="SYSTEM_BUSY")
    for _ in range(2):
        ask_route(rmq_cluster, "Orders")
    busy.wait()
    busy.lift()
    ask_route(rmq_cluster, "Orders")

    assert busy.hits == 1
    assert [request["status"] for request in rmq_cluster.journal(op="route")] == ["OK", "SYSTEM_BUSY", "OK"]
    assert "SYSTEM_BUSY (2) [fault-1]" in rmq_cluster.journal_text()


def test_messages_keep_their_bytes_and_odd_keys(rmq_cluster: Cluster) -> None:
    text = "订单 " * 200
    message_id = rmq_cluster.inject("Orders", text, keys="a&b=%/+订", tag="new", properties={"shop": "7"})
    rmq_cluster.inject("Orders", b"\xff\x00")

    first, second = rmq_cluster.messages("Orders")
    assert (first.message_id, first.body, first.tag, first.properties) == (message_id, text, "new", {"shop": "7"})
    assert (second.body, second.body_bytes) == (None, b"\xff\x00")
    assert "injected into Orders" in rmq_cluster.find_messages(key="a&b=%/+订")[0].history[0]
    assert rmq_cluster.redeliver("Billing", id=message_id) == 1


def test_messages_come_from_every_page(rmq_cluster: Cluster) -> None:
    bodies = [str(number) for number in range(1001)]
    for body in bodies:
        rmq_cluster.inject("Orders", body)
    assert [message.body for message in rmq_cluster.messages("Orders")] == bodies


def test_the_clock_releases_a_delayed_message_and_a_reset_restores_it(rmq_cluster: Cluster) -> None:
    began = rmq_cluster.now()
    rmq_cluster.inject("Later", "remind", properties={"DELAY": "18"})
    assert rmq_cluster.messages("Later") == []
    rmq_cluster.advance_clock(timedelta(hours=2))
    assert len(rmq_cluster.messages("Later")) == 1

    rmq_cluster.reset()
    assert rmq_cluster.now() - began < timedelta(hours=1)


def test_the_account_is_an_assertion(rmq_cluster: Cluster) -> None:
    assert rmq_cluster.assert_account().verdict == "warn"
    with pytest.raises(AssertionError, match="no send, poll or administrative request was granted"):
        rmq_cluster.assert_account(strict=True)


def test_errors_name_their_cause(rmq_cluster: Cluster) -> None:
    with pytest.raises(ClusterError, match='at /on: unknown operation "sned"'):
        rmq_cluster.fault("sned", drop=True)
    with pytest.raises(WaitTimeoutError, match="Billing did not catch up within 10 ms"):
        rmq_cluster.wait_for_group("Billing", timeout=0.01)
    with pytest.raises(WaitTimeoutError, match='"op": "send"'):
        rmq_cluster.wait_for(op="send", timeout=0.01)
    with pytest.raises(ClusterError, match=r"did not start: .*--server takes 4\.9 or 5\.5"):
        Cluster(flags=["--server=3"])
    rmq_cluster.close()
    with pytest.raises(ClusterError, match="does not answer"):
        rmq_cluster.account()


def test_a_token_and_a_web_proxy_in_the_environment_do_no_harm(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("RMQCONFORM_TOKEN", "secret")
    monkeypatch.setenv("http_proxy", "http://127.0.0.1:1")
    monkeypatch.setenv("no_proxy", "")
    with Cluster(groups="Billing", flags=["--server=4.9"]) as cluster:
        assert (cluster.proxy, cluster.group("Billing").lag) == ("", 0)


def test_a_cluster_ends_with_a_test_process_that_is_killed() -> None:
    script = "import os, rmqconform; print(rmqconform.Cluster()._process.pid, flush=True); os.kill(os.getpid(), 9)"
    pid = int(subprocess.run([sys.executable, "-c", script], stdout=subprocess.PIPE, check=False).stdout)
    wait = f"while grep -qs '^State:.[^Z]' /proc/{pid}/status; do sleep 0.01; done"
    subprocess.run(wait, shell=True, timeout=30, check=True)
    assert not Path(f"/proc/{pid}/exe").exists()


FAILING_TEST = """
import os, subprocess, pytest

@pytest.mark.rmqconform(topics=["Payments"])
@pytest.mark.parametrize("run", [1, 2])
def test_route(rmq_cluster, run):
    subprocess.run([os.environ["ASK_ROUTE"], rmq_cluster.nameserver, "Payments"])
    assert len(rmq_cluster.journal(status="OK")) == 1
    assert run == 1
"""


def test_a_failed_test_shows_the_journal(pytester: pytest.Pytester) -> None:
    pytester.makepyfile(FAILING_TEST)
    result = pytester.runpytest_subprocess()
    result.assert_outcomes(passed=1, failed=1)
    result.stdout.fnmatch_lines(["*Journal of rmq_cluster*", "#* route Payments*", "WARN  0 attempted*"])


def test_tests_take_turns_on_a_running_cluster(
    rmq_cluster: Cluster, pytester: pytest.Pytester, monkeypatch: pytest.MonkeyPatch
) -> None:
    rmq_cluster.inject("Orders", "from before")
    monkeypatch.setenv("RMQCONFORM_CONTROL", rmq_cluster.control)
    pytester.makepyfile(FAILING_TEST)
    result = pytester.runpytest_subprocess()
    result.stdout.fnmatch_lines(["E*assert 2 == 1", "*1 failed, 1 passed*"])
    assert rmq_cluster.messages("Orders") == []

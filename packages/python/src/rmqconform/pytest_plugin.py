"""The `rmq_cluster` fixture, and the journal in the report of a failed test."""

from __future__ import annotations

import os
from collections.abc import Generator, Iterator
from typing import Any

import pytest

from .cluster import Cluster
from .control import ClusterError


def pytest_configure(config: pytest.Config) -> None:
    config.addinivalue_line("markers", "rmqconform(topics, groups, quick, flags): describes the test's rmq_cluster")


@pytest.fixture
def rmq_cluster(request: pytest.FixtureRequest) -> Iterator[Cluster]:
    """A fake RocketMQ cluster for this test. Describe it with @pytest.mark.rmqconform(topics=["Orders"])."""
    marker = request.node.get_closest_marker("rmqconform") or pytest.mark.rmqconform.mark
    # Under `rmqconform exec`, the tests take turns on its cluster, so that it can add faults and judge the traffic.
    running = os.environ.get("RMQCONFORM_CONTROL")
    with Cluster(*marker.args, **marker.kwargs, control=running) as cluster:
        yield cluster
        if running:
            cluster.reset()


@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport(item: pytest.Item) -> Generator[None, Any, None]:
    report = (yield).get_result()
    if not report.failed or report.when == "teardown":
        return
    # This also finds a cluster from a fixture of the user's own.
    for name, value in getattr(item, "funcargs", {}).items():
        if isinstance(value, Cluster):
            try:
                text = value.journal_text() + value.account().text
            except ClusterError as error:
                text = str(error)
            report.sections.append((f"Journal of {name}", text))

"""Prints the first, the median and the 95th percentile, in ms, of: start a cluster, assert its account, stop it."""

import statistics
import time

from rmqconform import Cluster


def one_cluster_ms() -> float:
    began = time.perf_counter()
    with Cluster(topics=["Orders"]) as cluster:
        cluster.assert_account()
    return (time.perf_counter() - began) * 1000


times = [one_cluster_ms() for _ in range(200)]
print(f"{times[0]:.1f} {statistics.median(times):.1f} {statistics.quantiles(times, n=20)[-1]:.1f}")

"""A fake Apache RocketMQ cluster for tests."""

from .cluster import Cluster, Fault
from .control import ClusterError, WaitTimeoutError
from .program import program_path
from .values import Account, Group, Message

__all__ = ["Account", "Cluster", "ClusterError", "Fault", "Group", "Message", "WaitTimeoutError", "program_path"]

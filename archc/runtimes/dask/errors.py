"""What can go wrong on a cluster."""

from archc.errors import ArchcError


class ClusterError(ArchcError):
    """A cluster that cannot be reached or used, or a task that failed on it."""


class ShardsLostError(Exception):
    """A worker has gone, or has lost what it held. This is repaired, and never reaches the user."""

    def __init__(self, address: str) -> None:
        super().__init__(address)
        self.address = address

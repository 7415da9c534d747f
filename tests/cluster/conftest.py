import pytest

from cluster.rig import started


@pytest.fixture(scope="package")
def client():
    """Three workers, so that sums pass through a tree. Tests that harm workers start their own."""
    with started(3) as client:
        yield client

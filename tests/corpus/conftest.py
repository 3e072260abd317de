import pytest


@pytest.fixture
def cluster():
    import distributed

    settings = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        yield cluster

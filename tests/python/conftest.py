import os

import pytest
from support import Api, ApiServers, Awaiting, Blocking

os.environ["NO_PROXY"] = os.environ["no_proxy"] = "127.0.0.1"


@pytest.fixture(params=[Blocking(), Awaiting()], ids=["blocking", "async"])
def way(request):
    return request.param


@pytest.fixture(scope="session")
def api_servers():
    servers = ApiServers()
    with servers.process:
        yield servers


@pytest.fixture
def serve(api_servers):
    """Starts an API that gives these replies, and then says "Done."."""
    return lambda *replies: Api(api_servers, replies)

import asyncio

import pytest

from tests.support.network import FakeNetwork


@pytest.fixture
def network():
    with asyncio.Runner() as runner:
        network = FakeNetwork(runner)
        yield network
        runner.run(network.transport.aclose())

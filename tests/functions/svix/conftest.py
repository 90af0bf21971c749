import pytest

from tests.support.svix import SvixClient


@pytest.fixture
def deployment(make_deployment):
    return make_deployment(profile="svix")


@pytest.fixture
def svix(deployment):
    return SvixClient(deployment.admin)

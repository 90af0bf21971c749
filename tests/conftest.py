import gc
import os
from contextlib import ExitStack
from datetime import UTC, datetime

import pytest

from tests.support.scheduling import DirectoryScheduling, get_start_rank

pytest.register_assert_rewrite("tests.reliability.fault_injection")

# Set before any AWS client is created, so that no test can reach a real account.
for name in [name for name in os.environ if name.startswith(("AWS_", "POMBO_"))]:
    del os.environ[name]
os.environ.update(
    AWS_ACCESS_KEY_ID="testing",
    AWS_SECRET_ACCESS_KEY="testing",
    AWS_DEFAULT_REGION="us-east-1",
    AWS_CONFIG_FILE=os.devnull,
    AWS_SHARED_CREDENTIALS_FILE=os.devnull,
    AWS_EC2_METADATA_DISABLED="true",
    AWS_ENDPOINT_URL="http://127.0.0.1:9",
    CDK_DISABLE_CLI_TELEMETRY="true",
)

# moto, botocore and the CDK keep millions of objects alive, and each full garbage collection traverses them.
gc.set_threshold(50_000, 20, 100)


def pytest_collection_modifyitems(items):
    items.sort(key=get_start_rank)


def pytest_xdist_make_scheduler(config, log):
    return DirectoryScheduling(config, log) if config.getoption("dist") == "loadfile" else None


@pytest.fixture(scope="session")
def aws_session():
    from tests.support.mocked_aws import open_moto_session

    with open_moto_session() as session:
        yield session


@pytest.fixture
def make_deployment(aws_session):
    """Returns a factory that accepts the keys of pombo.toml. A test creates at most one deployment."""
    import time_machine
    from moto import mock_aws

    from tests.support.deployment import MockDeployment

    with ExitStack() as stack:
        stack.enter_context(mock_aws(config={"core": {"reset_boto3_session": False}}))
        time_traveller = stack.enter_context(time_machine.travel(datetime(2027, 3, 1, 12, 20, tzinfo=UTC)))

        def create_deployment(**config):
            deployment = MockDeployment(aws_session, time_traveller, **config)
            stack.callback(deployment.close)
            return deployment

        yield create_deployment


@pytest.fixture
def deployment(make_deployment):
    return make_deployment()


@pytest.fixture
def make_receiver():
    from tests.support.receiver import Receiver

    with ExitStack() as stack:

        def create_receiver(*responses, **options):
            receiver = Receiver(*responses, **options)
            stack.callback(receiver.close)
            return receiver

        yield create_receiver


@pytest.fixture
def receiver(make_receiver):
    return make_receiver()

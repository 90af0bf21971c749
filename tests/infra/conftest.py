from functools import cache

import pytest
import trustme

from tests.infra.deployed import CONFIG, run_bootstrapped_emulator, run_receiver
from tests.infra.syntheses import CONFIGS, Synthesis
from tests.infra.templates import run_app


@pytest.fixture(scope="package")
def get_synthesis(tmp_path_factory):
    @cache
    def synthesize(config_name):
        directory = tmp_path_factory.mktemp(config_name)
        return Synthesis.from_result(directory, run_app(directory, CONFIGS[config_name]))

    return synthesize


@pytest.fixture(params=CONFIGS)
def each_synthesis(get_synthesis, request):
    return get_synthesis(request.param)


@pytest.fixture
def default_synthesis(get_synthesis):
    return get_synthesis("default")


@pytest.fixture
def full_synthesis(get_synthesis):
    return get_synthesis("full")


@pytest.fixture
def alternative_synthesis(get_synthesis):
    return get_synthesis("alternative")


@pytest.fixture(scope="package")
def certificate_authority():
    """Returns the certificate authority that issues the receivers' certificates. The deployment trusts it."""
    return trustme.CA()


@pytest.fixture(scope="package")
def deployed_stack(tmp_path_factory, certificate_authority):
    directory = tmp_path_factory.mktemp("deployment")
    certificate_authority.cert_pem.write_to_path(directory / "ca.pem")
    with run_bootstrapped_emulator(
        directory, config=f"extra_ca_file = '{directory / 'ca.pem'}'{CONFIG}"
    ) as deployed_stack:
        deployed_stack.deploy()
        yield deployed_stack


@pytest.fixture
def client(deployed_stack, request):
    """Provides a client for a workspace that only this test uses."""
    workspace_id = request.node.name[5:45]
    initial_denials = deployed_stack.list_access_denials()
    with deployed_stack.create_client(workspace_id) as client:
        client.workspaces.put(workspace_id, name="Acme")
        yield client
    # A function may catch and retry a denied AWS call, so the denial might not appear in any response.
    assert len(deployed_stack.list_access_denials()) == len(initial_denials), deployed_stack.list_access_denials()


@pytest.fixture
def receiver():
    with run_receiver() as receiver:
        yield receiver

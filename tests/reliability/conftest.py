from contextlib import ExitStack

import pytest


@pytest.fixture
def make_simulation(aws_session):
    """Returns a factory that accepts the keys of pombo.toml. A test creates at most one simulation."""
    from tests.reliability.faults import FaultySimulation
    from tests.reliability.simulation import open_simulation

    with ExitStack() as stack:
        yield lambda **config: stack.enter_context(open_simulation(aws_session, FaultySimulation, **config))


@pytest.fixture
def simulation(make_simulation):
    return make_simulation()


@pytest.fixture(params=["secrets-manager", "sealed"])
def simulation_per_key_store(request, make_simulation):
    return make_simulation(key_store=request.param)


@pytest.fixture
def inject_faults(request):
    """Wraps `fault_injection.inject_faults`, and records its counts for the terminal summary."""
    from tests.reliability.fault_injection import inject_faults

    return lambda *arguments, **options: request.node.user_properties.append(
        ("fault_injection", inject_faults(*arguments, **options))
    )


def pytest_terminal_summary(terminalreporter):
    reports = terminalreporter.getreports("passed")
    if counts := [value for report in reports for name, value in report.user_properties if name == "fault_injection"]:
        call_count, fault_count = map(sum, zip(*counts, strict=True))
        terminalreporter.write_line(
            f"fault injection: {len(counts)} scenarios, {call_count} AWS calls, {fault_count} faults"
        )

"""Mutation tests: with two steps swapped, each scenario passes without faults and fails under fault injection."""

import pytest

from pombo_cdk.permissions import PERMISSIONS
from pombo_core.aws.database import Database
from pombo_core.aws.jobs import JobQueue
from pombo_core.delivery.queues import DeliveryQueues
from pombo_core.endpoints.keyring_store import KeyringStore
from pombo_core.events.event_store import EventStore
from pombo_core.health.mail import Mailer
from tests.reliability.fault_injection import InvariantViolationError, inject_faults
from tests.reliability.faults import CrashAfterCall
from tests.reliability.test_faults_jobs import prepare_disabling_scenario
from tests.reliability.test_faults_keys import prepare_create_scenario
from tests.reliability.test_faults_publishing import prepare_publish_scenario


@pytest.fixture
def swap_calls(monkeypatch):
    def swap_methods(earlier_method, later_method):
        """Defers each call of `earlier_method` until `later_method` returns. Each is a (class, name) pair."""
        deferred_calls = []
        call_earlier = getattr(*earlier_method)
        call_later = getattr(*later_method)

        def defer_call(*arguments):
            deferred_calls.append(arguments)

        def call_and_flush(*arguments):
            pending_calls = deferred_calls[:]
            deferred_calls[:] = []
            result = call_later(*arguments)
            for call_arguments in pending_calls:
                call_earlier(*call_arguments)
            return result

        monkeypatch.setattr(*earlier_method, defer_call)
        monkeypatch.setattr(*later_method, call_and_flush)

    return swap_methods


def test_storing_a_keyring_before_enqueueing_its_cleanup_orphans_it(simulation, swap_calls):
    swap_calls((JobQueue, "send"), (KeyringStore, "put"))
    with pytest.raises(InvariantViolationError, match=r"CreateSecret.*a keyring is orphaned"):
        inject_faults(simulation, *prepare_create_scenario(simulation), functions=["api"], faults=[CrashAfterCall])


def test_queueing_an_event_before_storing_it_loses_it(simulation, swap_calls):
    swap_calls((EventStore, "save"), (DeliveryQueues, "send"))
    with pytest.raises(InvariantViolationError, match=r"SendMessageBatch"):
        inject_faults(simulation, *prepare_publish_scenario(simulation), functions=["api"], faults=[CrashAfterCall])


def test_marking_a_member_as_notified_before_sending_loses_the_email(make_simulation, swap_calls):
    simulation = make_simulation(disable_after=2)
    swap_calls((Mailer, "send_to_member"), (Database, "write"))
    with pytest.raises(InvariantViolationError, match=r"PutItem"):
        inject_faults(
            simulation, *prepare_disabling_scenario(simulation), functions=["worker"], faults=[CrashAfterCall]
        )


def test_call_that_the_role_does_not_grant_fails(simulation, monkeypatch):
    monkeypatch.setitem(PERMISSIONS, "dispatcher", lambda grants, _: grants.allow_table("registry", "BatchGetItem"))
    simulation.create_endpoint("one")
    simulation.publish_event()
    with pytest.raises(pytest.fail.Exception, match="does not allow dynamodb:BatchGetItem on pombo-attempts"):
        simulation.run_pending()

"""The Step Functions state machine for timers longer than the maximum SQS delay."""

from aws_cdk import Aws, Stack
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sqs as sqs
from aws_cdk import aws_stepfunctions as stepfunctions
from constructs import Construct

from pombo_cdk.nag import suppress_nag_rule
from pombo_core.aws import schema


class Timers(Construct):
    def __init__(self, scope: Construct, id: str, jobs_queue: sqs.IQueue, retry_queue: sqs.IQueue) -> None:
        super().__init__(scope, id)
        definition = schema.build_timer_state_machine(jobs_queue.queue_url, retry_queue.queue_url, Aws.PARTITION)
        self.state_machine = stepfunctions.StateMachine(
            self,
            "Machine",
            definition_body=stepfunctions.DefinitionBody.from_string(Stack.of(self).to_json_string(definition)),
        )
        self.state_machine.add_to_role_policy(
            iam.PolicyStatement(actions=["sqs:SendMessage"], resources=[jobs_queue.queue_arn, retry_queue.queue_arn])
        )
        suppress_nag_rule(
            self.state_machine, "SF1", "Step Functions keeps each execution's history; logs would repeat it."
        )
        suppress_nag_rule(
            self.state_machine, "SF2", "An execution only waits and sends a message, so tracing adds nothing."
        )

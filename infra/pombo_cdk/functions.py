"""The Lambda functions, each with its own role, log group, alias and triggers."""

from typing import cast

from aws_cdk import Duration, FileSystem
from aws_cdk import aws_events as events
from aws_cdk import aws_iam as iam
from aws_cdk import aws_lambda as lambda_
from aws_cdk.aws_events_targets import LambdaFunction
from aws_cdk.aws_lambda_event_sources import SqsDlq
from constructs import Construct

from pombo_cdk.assets import LAMBDA_TARGET, Assets
from pombo_cdk.logs import create_log_group
from pombo_cdk.nag import suppress_nag_rule
from pombo_cdk.network import Network
from pombo_cdk.permissions import PERMISSIONS, Grants
from pombo_cdk.resources import ALIAS_NAME, Resources
from pombo_core.aws import schema
from pombo_core.model.settings import Settings

RUNTIME = lambda_.Runtime(f"python{LAMBDA_TARGET.python_version}", lambda_.RuntimeFamily.PYTHON)
RECURSIVE_FUNCTIONS = ("dispatcher", "worker")
"""Lambda's recursive loop detection would stop a chain of retries after about 16 passes through a queue."""
PRODUCER_FUNCTIONS = ("api", "publish", "ingest")
"""These functions enqueue messages for the others. They are upgraded last, so that new code reads their messages."""


class Functions(Construct):
    def __init__(
        self,
        scope: Construct,
        id: str,
        settings: Settings,
        assets: Assets,
        resources: Resources,
        network: Network | None,
    ) -> None:
        super().__init__(scope, id)
        self._settings = settings
        self._resources = resources
        self._code = lambda_.Code.from_asset(str(assets.code))
        self._layer_hash = FileSystem.fingerprint(str(assets.layer))
        self._layer = lambda_.LayerVersion(
            self,
            "Layer",
            layer_version_name=resources.deployment_name,
            code=lambda_.Code.from_asset(str(assets.layer), asset_hash=self._layer_hash),
            compatible_runtimes=[RUNTIME],
            compatible_architectures=[lambda_.Architecture.ARM_64],
        )
        self.by_name = {
            name: self._create_function(name, network if network and network.contains_function(name) else None)
            for name in PERMISSIONS
            if name != "ingest" or settings.ingest.enabled
        }
        if settings.delivers_to_aws:
            principal = cast(iam.Role, self.by_name["dispatcher"].role).role_arn
            self.by_name["api"].add_environment(schema.get_variable_name("dispatcher", "role"), principal)
        # Lambda updates a function's code and its layer in two steps. A version is published once it has both.
        self.aliases = {name: function.add_alias(ALIAS_NAME) for name, function in self.by_name.items()}
        consumer_aliases = [alias for name, alias in self.aliases.items() if name not in PRODUCER_FUNCTIONS]
        for name in self.aliases.keys() & PRODUCER_FUNCTIONS:
            self.aliases[name].node.add_dependency(*consumer_aliases)
        for name in resources.queues.source:
            self._add_queue_event_source(name, schema.QUEUES[name])
        for name, stream in schema.TABLES.items():
            if stream:
                self._add_stream_event_source(name, stream)
        events.Rule(
            self,
            "Redrive",
            schedule=events.Schedule.rate(Duration.seconds(schema.REDRIVE_INTERVAL_SECONDS)),
            targets=[
                LambdaFunction(self.aliases["worker"], event=events.RuleTargetInput.from_object(schema.REDRIVE_EVENT))
            ],
        )

    def _create_function(self, name: str, network: Network | None) -> lambda_.Function:
        scope = Construct(self, name.title())
        function_log_group = create_log_group(scope, "Logs")
        role = iam.Role(scope, "Role", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com"))
        function_log_group.grant_write(role)
        PERMISSIONS[name](Grants(role, self._resources), self._settings)
        function = lambda_.Function(
            scope,
            "Function",
            function_name=self._resources.get_function_name(name),
            runtime=RUNTIME,
            architecture=lambda_.Architecture.ARM_64,
            code=self._code,
            layers=[self._layer],
            handler=schema.get_handler_path(name),
            timeout=Duration.seconds(schema.TIMEOUT_SECONDS[name]),
            memory_size=self._settings.get_memory_mb(name),
            environment=self._resources.build_environment_variables(),
            role=role,
            log_group=function_log_group,
            # Lambda's three system lines per invocation would dominate the log. WARN still logs failed invocations.
            logging_format=lambda_.LoggingFormat.JSON,
            system_log_level_v2=lambda_.SystemLogLevel.WARN,
            vpc=network.vpc if network else None,
            vpc_subnets=network.subnets if network else None,
            security_groups=network.security_groups if network else None,
            recursive_loop=lambda_.RecursiveLoop.ALLOW if name in RECURSIVE_FUNCTIONS else None,
        )
        # The CDK publishes a version for a changed layer only in apps that set a feature flag.
        function.invalidate_version_based_on(self._layer_hash)
        if network:
            network.network_interface_policy.attach_to_role(role)
            function.node.add_dependency(network.network_interface_policy)
        suppress_nag_rule(function, "L1", "The layer's wheels and .pyc files are built and tested for this version.")
        return function

    def _add_queue_event_source(self, name: str, queue_config: schema.Queue) -> None:
        function, queue_arn = self.by_name[queue_config.function], self._resources.queues.source[name].queue_arn
        actions = ["sqs:ReceiveMessage", "sqs:DeleteMessage", "sqs:GetQueueAttributes"]
        function.add_to_role_policy(iam.PolicyStatement(actions=actions, resources=[queue_arn]))
        lambda_.EventSourceMapping(
            function,
            name.title(),
            target=self.aliases[queue_config.function],
            event_source_arn=queue_arn,
            batch_size=queue_config.batch_size,
            max_batching_window=Duration.seconds(queue_config.window_seconds) if queue_config.window_seconds else None,
            report_batch_item_failures=True,
            # Not reserved concurrency: that cannot be deployed to a new account, and dead-letters throttled messages.
            max_concurrency=self._settings.max_concurrency,
        )

    def _add_stream_event_source(self, table_name: str, stream_config: schema.Stream) -> None:
        function, table = self.by_name[stream_config.function], self._resources.storage.tables[table_name]
        table.grant_stream_read(function)
        suppress_nag_rule(
            cast(iam.Role, function.role), "IAM5[Resource::*]", "ListStreams cannot be limited to a resource."
        )
        key_filter = {stream_config.key: {"S": [{"prefix": stream_config.prefix}]}}
        lambda_.EventSourceMapping(
            function,
            table_name.title(),
            target=self.aliases[stream_config.function],
            event_source_arn=table.table_stream_arn,
            starting_position=lambda_.StartingPosition.TRIM_HORIZON,
            filters=[lambda_.FilterCriteria.filter({"eventName": ["INSERT"], "dynamodb": {"Keys": key_filter}})],
            batch_size=stream_config.batch_size,
            max_batching_window=Duration.seconds(stream_config.window_seconds),
            # Stream records expire silently after 24 hours. Discarding one earlier raises an alarm via `on_failure`.
            max_record_age=Duration.hours(23),
            on_failure=SqsDlq(self._resources.queues.stream_failures),
        )

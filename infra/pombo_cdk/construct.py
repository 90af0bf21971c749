"""The top-level construct. Child construct ids determine the logical ids, so renaming one replaces its resources."""

import re
from collections.abc import Mapping, Sequence
from contextlib import AbstractContextManager
from pathlib import Path
from typing import Any

from aws_cdk import Annotations, CfnOutput, Fn, Stack, Tags
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from aws_cdk import aws_secretsmanager as secretsmanager
from aws_cdk import aws_sns as sns
from aws_cdk.aws_sns_subscriptions import EmailSubscription
from constructs import Construct

from pombo_cdk.alarms import Alarms
from pombo_cdk.assets import LAMBDA_TARGET, Assets, build_assets
from pombo_cdk.config import resolve_settings
from pombo_cdk.dashboard import Dashboard
from pombo_cdk.encryption import apply_encryption_key
from pombo_cdk.functions import Functions
from pombo_cdk.http_apis import HttpApis
from pombo_cdk.network import Network, OperatorNetwork, StaticEgress
from pombo_cdk.queues import Queues
from pombo_cdk.resources import Resources
from pombo_cdk.sources import IngestSources
from pombo_cdk.storage import Storage
from pombo_cdk.timers import Timers
from pombo_cdk.topics import create_topic
from pombo_core.model.errors import SettingsError
from pombo_core.model.settings import Settings
from pombo_core.operations.prices import describe_key_store_cost


class Pombo(Construct):
    """A whole deployment: its API, console, functions, tables, queues and alarms."""

    api_url: str
    """The API's base URL, without `/v1`."""
    console_url: str
    alarm_topic: sns.ITopic
    admin_key_secret: secretsmanager.ISecret
    publish_function_arn: str
    """The function that a role with `grant_publish` invokes."""
    publish_policy: iam.IManagedPolicy
    """The same permission as `grant_publish`, for roles that are declared outside the CDK."""

    def __init__(
        self,
        scope: Construct,
        id: str,
        *,
        settings: Mapping[str, Any] | Settings | None = None,
        config: str | Path | None = None,
        vpc: ec2.IVpc | None = None,
        vpc_subnets: ec2.SubnetSelection | None = None,
        security_groups: Sequence[ec2.ISecurityGroup] | None = None,
        encryption_key: kms.IKey | None = None,
        tags: Mapping[str, str] | None = None,
        permissions_boundary: iam.IManagedPolicy | None = None,
    ) -> None:
        """
        :param settings: the keys of pombo.toml. They override those in `config`.
        :param config: the path of a pombo.toml.
        :param vpc: the VPC that every function runs in. Its subnets need a route to the internet.
        :param vpc_subnets: by default, the private subnets that have such a route.
        :param security_groups: by default, a new group that allows all outbound and no inbound traffic.
        :param encryption_key: the KMS key for the tables, queues, topics, secrets and logs.
        :param tags: tags for every resource, in addition to the setting `tags`.
        :param permissions_boundary: the permissions boundary of every role.
        """
        super().__init__(scope, id)
        self.settings = settings = resolve_settings(settings, config, tags)
        self._validate_unique_environment()
        Annotations.of(self).add_info(describe_key_store_cost(settings.key_store))

        storage = Storage(self, "Storage", settings.existing)
        queues = Queues(self, "Queues", settings)
        timers = Timers(self, "Waits", queues.source["chores"], queues.source["retry"])
        apis = HttpApis(self, "Doors", settings)
        network = self._create_network(vpc, vpc_subnets, security_groups)
        self.alarm_topic = create_topic(self, "AlarmTopic", "cloudwatch")
        if settings.alarm_email:
            self.alarm_topic.add_subscription(EmailSubscription(settings.alarm_email))

        resources = Resources(
            settings.deployment_name,
            storage,
            queues,
            timers.state_machine,
            self.alarm_topic,
            apis.console_url,
            encryption_key,
        )
        with self._build_assets() as assets:
            functions = Functions(self, "Functions", settings, assets, resources, network)
        apis.add_default_routes(functions.aliases["api"])
        alarms = Alarms(self, "Alarms", resources, functions, apis)
        Dashboard(self, "Dashboard", settings, resources, functions, apis, alarms)
        sources = IngestSources(self, "Sources", settings.ingest, queues) if settings.ingest.enabled else None

        self.api_url, self.console_url = apis.api_url, f"{apis.console_url}/console/"
        # `grant_read` adds the reader to the key's policy, which for a key in another stack is a dependency cycle.
        same_stack_key = encryption_key if encryption_key and Stack.of(encryption_key) is Stack.of(self) else None
        self.admin_key_secret = secretsmanager.Secret.from_secret_attributes(
            self, "AdminKey", secret_complete_arn=storage.secret_arns["admin_key"], encryption_key=same_stack_key
        )
        self._publish_alias = functions.aliases["publish"]
        self.publish_function_arn = self._publish_alias.function_arn
        self.publish_policy = iam.ManagedPolicy(
            self,
            "PublishPolicy",
            statements=[iam.PolicyStatement(actions=["lambda:InvokeFunction"], resources=[self.publish_function_arn])],
        )
        self._add_outputs(apis, network, queues, sources)

        if encryption_key:
            apply_encryption_key(self, encryption_key, settings)
        if permissions_boundary:
            iam.PermissionsBoundary.of(self).apply(permissions_boundary)
        for key, value in settings.tags.items():
            Tags.of(self).add(key, value)

    def grant_publish(self, grantee: iam.IGrantable) -> iam.Grant:
        """Allow `grantee` to publish events to any workspace without an API key. Grants nothing else."""
        return self._publish_alias.grant_invoke(grantee)

    def _build_assets(self) -> AbstractContextManager[Assets]:
        return build_assets(self.settings, LAMBDA_TARGET)

    def _validate_unique_environment(self) -> None:
        environment = self.settings.environment
        for construct in Stack.of(self).node.find_all():
            if isinstance(construct, Pombo) and construct is not self and construct.settings.environment == environment:
                raise SettingsError(
                    f"{construct.node.path} and {self.node.path} both have the environment `{environment}`. "
                    "Set a unique `environment` for each: function names and secret names are derived from it."
                )

    def _create_network(
        self,
        vpc: ec2.IVpc | None,
        subnets: ec2.SubnetSelection | None,
        security_groups: Sequence[ec2.ISecurityGroup] | None,
    ) -> Network | None:
        if vpc is None:
            if subnets or security_groups:
                raise SettingsError("`vpc_subnets` and `security_groups` need `vpc`")
            return StaticEgress(self, "Egress") if self.settings.static_egress else None
        if self.settings.static_egress:
            raise SettingsError("Omit `static_egress`: with `vpc`, deliveries come from that VPC's NAT gateways")
        return OperatorNetwork(self, "Network", vpc, subnets, security_groups)

    def _add_outputs(
        self, apis: HttpApis, network: Network | None, queues: Queues, sources: IngestSources | None
    ) -> None:
        self._add_output("ApiUrl", self.api_url, "The API, without /v1")
        self._add_output("ConsoleUrl", self.console_url, "The console; it needs a member token")
        self._add_output(
            "AdminKeySecretArn", self.admin_key_secret.secret_arn, "The secret that contains the initial admin key"
        )
        self._add_output("AlarmTopicArn", self.alarm_topic.topic_arn, "Subscribe to this for alarms")
        self._add_output("PublishFunctionArn", self.publish_function_arn, "Invoke this to publish by IAM")
        self._add_output("PublishPolicyArn", self.publish_policy.managed_policy_arn, "Lets a role publish by IAM")
        if apis.domain:
            self._add_output("DomainTarget", apis.domain.regional_domain_name, "Point the domain's DNS here")
            self._add_output("DomainTargetZoneId", apis.domain.regional_hosted_zone_id, "For a Route 53 alias")
        if isinstance(network, StaticEgress):
            self._add_output("EgressAddresses", Fn.join(",", network.addresses), "The source addresses of deliveries")
        if self.settings.ingest.queue:
            self._add_output("IngestQueueUrl", queues.source["ingest"].queue_url, "Send events here")
        if sources and sources.ses_topic:
            self._add_output("SesTopicArn", sources.ses_topic.topic_arn, "The topic for SES event notifications")

    def _add_output(self, name: str, value: str, description: str) -> None:
        """Add an output keyed by the construct path and `name`, such as HooksApiUrl, without the CDK's hash suffix."""
        scopes_below_stack = self.node.scopes[len(Stack.of(self).node.scopes) :]
        path = "".join(scope.node.id for scope in scopes_below_stack if scope.node.id != "Default")
        CfnOutput(self, name, key=re.sub("[^A-Za-z0-9]", "", path) + name, value=value, description=description)

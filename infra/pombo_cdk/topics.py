"""SNS topics that an AWS service publishes to."""

from aws_cdk import Aws
from aws_cdk import aws_iam as iam
from aws_cdk import aws_sns as sns
from constructs import Construct


def create_topic(scope: Construct, id: str, publisher_service: str) -> sns.Topic:
    # Encrypted only with the operator's own key: services cannot use the AWS-managed key, and fail silently.
    topic = sns.Topic(scope, id, enforce_ssl=True)
    # `enforce_ssl` replaces the default topic policy, which would have allowed the service to publish.
    topic.add_to_resource_policy(
        iam.PolicyStatement(
            principals=[iam.ServicePrincipal(f"{publisher_service}.amazonaws.com")],
            actions=["sns:Publish"],
            resources=[topic.topic_arn],
            conditions={"StringEquals": {"aws:SourceAccount": Aws.ACCOUNT_ID}},
        )
    )
    return topic

"""An operator's CDK app with two `Pombo` constructs in one stack, one of which sets every argument."""

from aws_cdk import App, Environment, Stack, Validations
from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from aws_cdk import aws_kms as kms
from cdk_nag import AwsSolutionsChecks

from pombo_cdk import Pombo

app = App()
env = Environment(account="123456789012", region="us-east-1")
app.node.set_context("availability-zones:account=123456789012:region=us-east-1", ["us-east-1a", "us-east-1b"])

shared_stack = Stack(app, "shared", env=env)
encryption_key = kms.Key(shared_stack, "Key", enable_key_rotation=True)
vpc = ec2.Vpc(shared_stack, "Vpc", flow_logs={"all": ec2.FlowLogOptions()})

product_stack = Stack(app, "product", env=env)
pombo = Pombo(
    product_stack,
    "Hooks",
    config=app.node.get_context("config"),
    vpc=vpc,
    encryption_key=encryption_key,
    tags={"team": "mail"},
    permissions_boundary=iam.ManagedPolicy.from_managed_policy_name(product_stack, "Boundary", "boundary"),
)
Pombo(product_stack, "Staging-Hooks", config=app.node.get_context("config"), settings={"environment": "staging"})

pombo.grant_publish(iam.Role(product_stack, "Publisher", assumed_by=iam.ServicePrincipal("lambda.amazonaws.com")))
pombo.admin_key_secret.grant_read(iam.Role(product_stack, "Admin", assumed_by=iam.AccountRootPrincipal()))

Validations.of(app).add_plugins(AwsSolutionsChecks(app))
app.synth()

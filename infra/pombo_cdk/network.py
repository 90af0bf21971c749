"""The VPC that functions run in, if any: the operator's, or Pombo's own for fixed source addresses."""

from collections.abc import Sequence
from functools import cached_property

from aws_cdk import aws_ec2 as ec2
from aws_cdk import aws_iam as iam
from constructs import Construct

from pombo_cdk.nag import suppress_nag_rule

NETWORK_INTERFACE_ACTIONS = [
    "ec2:AssignPrivateIpAddresses",
    "ec2:CreateNetworkInterface",
    "ec2:DeleteNetworkInterface",
    "ec2:DescribeNetworkInterfaces",
    "ec2:DescribeSubnets",
    "ec2:UnassignPrivateIpAddresses",
]


class Network(Construct):
    vpc: ec2.IVpc
    subnets: ec2.SubnetSelection | None = None
    security_groups: Sequence[ec2.ISecurityGroup] | None = None

    def contains_function(self, function_name: str) -> bool:
        return True

    @cached_property
    def network_interface_policy(self) -> iam.Policy:
        """Allow the Lambda service, but not the function's code, to manage the function's network interfaces.

        Lambda also needs this policy to delete them, so it must be deleted after the subnets and security groups.
        """
        policy = iam.Policy(
            self,
            "Interfaces",
            statements=[
                iam.PolicyStatement(actions=NETWORK_INTERFACE_ACTIONS, resources=["*"]),
                iam.PolicyStatement(
                    effect=iam.Effect.DENY,
                    actions=NETWORK_INTERFACE_ACTIONS,
                    resources=["*"],
                    conditions={"Null": {"lambda:SourceFunctionArn": "false"}},
                ),
            ],
        )
        suppress_nag_rule(
            policy, "IAM5[Resource::*]", "Lambda requires these actions on all resources to attach to a VPC."
        )
        return policy


class OperatorNetwork(Network):
    """Every function runs in the operator's VPC."""

    def __init__(
        self,
        scope: Construct,
        id: str,
        vpc: ec2.IVpc,
        subnets: ec2.SubnetSelection | None,
        security_groups: Sequence[ec2.ISecurityGroup] | None,
    ) -> None:
        super().__init__(scope, id)
        self.vpc = vpc
        # The CDK's default falls back to isolated subnets, which cannot reach any endpoint.
        self.subnets = subnets or ec2.SubnetSelection(subnet_type=ec2.SubnetType.PRIVATE_WITH_EGRESS)
        self.security_groups = security_groups or [self._create_security_group()]

    def _create_security_group(self) -> ec2.SecurityGroup:
        group = ec2.SecurityGroup(self, "Functions", vpc=self.vpc, description="Functions of Pombo")
        group.node.add_dependency(self.network_interface_policy)
        return group


class StaticEgress(Network):
    """Runs the dispatcher in a VPC with a NAT gateway in each of two availability zones."""

    def __init__(self, scope: Construct, id: str) -> None:
        super().__init__(scope, id)
        # With a single gateway, an outage of its zone would count as a failure of every customer's endpoint.
        elastic_ips = [ec2.CfnEIP(self, f"Address{number}", domain="vpc") for number in (1, 2)]
        self.addresses = [elastic_ip.attr_public_ip for elastic_ip in elastic_ips]
        self.vpc = ec2.Vpc(
            self,
            "Vpc",
            max_azs=len(elastic_ips),
            nat_gateway_provider=ec2.NatProvider.gateway(
                eip_allocation_ids=[elastic_ip.attr_allocation_id for elastic_ip in elastic_ips]
            ),
            subnet_configuration=[
                ec2.SubnetConfiguration(
                    name="Public", subnet_type=ec2.SubnetType.PUBLIC, map_public_ip_on_launch=False
                ),
                ec2.SubnetConfiguration(name="Private", subnet_type=ec2.SubnetType.PRIVATE_WITH_EGRESS),
            ],
        )
        self.vpc.add_gateway_endpoint("DynamoDb", service=ec2.GatewayVpcEndpointAwsService.DYNAMODB)
        self.vpc.node.add_dependency(self.network_interface_policy)
        suppress_nag_rule(self.vpc, "VPC7", "Only the dispatcher runs in this VPC, and it logs every attempt.")

    def contains_function(self, function_name: str) -> bool:
        return function_name == "dispatcher"

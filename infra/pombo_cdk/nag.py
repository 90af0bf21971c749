"""Exceptions to cdk-nag's rules."""

from aws_cdk import Acknowledgment, Validations
from constructs import IConstruct


def suppress_nag_rule(construct: IConstruct, rule: str, reason: str) -> None:
    Validations.of(construct).acknowledge(Acknowledgment(id=f"AwsSolutions-{rule}", reason=reason))

"""The HTTP API, its optional domain, and a second API for the console under mutual TLS."""

import json
from typing import cast

from aws_cdk import aws_apigatewayv2 as http
from aws_cdk import aws_certificatemanager as acm
from aws_cdk import aws_lambda as lambda_
from aws_cdk import aws_s3 as s3
from aws_cdk.aws_apigatewayv2_integrations import HttpLambdaIntegration
from constructs import Construct

from pombo_cdk.logs import create_log_group
from pombo_cdk.nag import suppress_nag_rule
from pombo_core.model.settings import Domain, Settings

ACCESS_LOG_FORMAT = {
    "request_id": "$context.requestId",
    "time": "$context.requestTime",
    "ip": "$context.identity.sourceIp",
    "method": "$context.httpMethod",
    "path": "$context.path",
    "status": "$context.status",
    "duration_ms": "$context.responseLatency",
    "error": "$context.integrationErrorMessage",
}


class HttpApis(Construct):
    def __init__(self, scope: Construct, id: str, settings: Settings) -> None:
        super().__init__(scope, id)
        self._deployment_name = settings.deployment_name
        self._access_log_group = create_log_group(self, "AccessLogs")
        self.domain = self._create_domain_name(settings.domain) if settings.domain else None
        self.by_name = {"api": self._create_api("api", self.domain)}
        self.api_url = f"https://{self.domain.name}" if self.domain else self.by_name["api"].api_endpoint
        self.console_url = self.api_url
        if settings.uses_mutual_tls:
            # Browsers have no client certificate. Without one, the function accepts only member tokens.
            self.by_name["console"] = self._create_api("console", None)
            self.console_url = self.by_name["console"].api_endpoint

    def add_default_routes(self, function: lambda_.IFunction) -> None:
        for api in self.by_name.values():
            route = http.HttpRoute(
                api,
                "Route",
                http_api=api,
                route_key=http.HttpRouteKey.DEFAULT,
                integration=HttpLambdaIntegration(
                    "Function", function, payload_format_version=http.PayloadFormatVersion.VERSION_2_0
                ),
            )
            suppress_nag_rule(
                route, "APIG4", "The function authenticates requests. An authorizer's cache would accept revoked keys."
            )
            # Otherwise an update can point the API at a function that it may not invoke yet.
            children = route.node.find_all()
            (integration,) = (child for child in children if isinstance(child, http.CfnIntegration))
            integration.node.add_dependency(*(child for child in children if isinstance(child, lambda_.CfnPermission)))

    def _create_api(self, name: str, domain: http.DomainName | None) -> http.HttpApi:
        api = http.HttpApi(
            self,
            name.title(),
            api_name=f"{self._deployment_name}-{name}",
            create_default_stage=False,
            disable_execute_api_endpoint=domain is not None,
        )
        stage = http.HttpStage(
            api,
            "Stage",
            http_api=api,
            auto_deploy=True,
            domain_mapping=http.DomainMappingOptions(domain_name=domain) if domain else None,
        )
        cast(http.CfnStage, stage.node.default_child).access_log_settings = http.CfnStage.AccessLogSettingsProperty(
            destination_arn=self._access_log_group.log_group_arn, format=json.dumps(ACCESS_LOG_FORMAT)
        )
        return api

    def _create_domain_name(self, domain: Domain) -> http.DomainName:
        mtls = None
        if domain.truststore_uri:
            bucket, _, key = domain.truststore_uri.removeprefix("s3://").partition("/")
            mtls = http.MTLSConfig(bucket=s3.Bucket.from_bucket_name(self, "Truststore", bucket), key=key)
        return http.DomainName(
            self,
            "Domain",
            domain_name=domain.name.lower(),
            certificate=acm.Certificate.from_certificate_arn(self, "Certificate", domain.certificate_arn),
            security_policy=http.SecurityPolicy.TLS_1_2,
            mtls=mtls,
        )

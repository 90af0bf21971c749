"""Tests the HTTP APIs, the custom domain and mutual TLS."""

import re

from tests.infra.templates import to_text


def test_every_http_api_routes_all_requests_to_api_function(full_synthesis):
    integrations = full_synthesis.get_resources("ApiGatewayV2::Integration").values()
    permissions = full_synthesis.get_resources("Lambda::Permission").values()

    assert [route["RouteKey"] for route in full_synthesis.get_resources("ApiGatewayV2::Route").values()] == [
        "$default"
    ] * 2
    assert {(to_text(resource["IntegrationUri"]), resource["PayloadFormatVersion"]) for resource in integrations} == {
        ("FunctionsApiFunctionAliaslive", "2.0")
    }
    assert {
        to_text(resource["SourceArn"]) for resource in permissions if resource["Principal"].startswith("apigateway")
    } == {f"arn:<Partition>:execute-api:<Region>:<AccountId>:{api}/*/*" for api in ("DoorsApi", "DoorsConsole")}


def test_access_logs_contain_no_query_header_or_token(full_synthesis):
    for stage in full_synthesis.get_resources("ApiGatewayV2::Stage").values():
        assert set(re.findall(r"\$context\.([\w.]+)", stage["AccessLogSettings"]["Format"])) == {
            *("requestId", "requestTime", "identity.sourceIp", "httpMethod", "path"),
            *("status", "responseLatency", "integrationErrorMessage"),
        }


def test_custom_domain_disables_default_endpoint_and_serves_console(alternative_synthesis):
    (api,) = alternative_synthesis.get_resources("ApiGatewayV2::Api").values()
    (domain,) = alternative_synthesis.get_resources("ApiGatewayV2::DomainName").values()

    assert api["DisableExecuteApiEndpoint"] is True
    assert domain["DomainName"] == "hooks.example.com"
    assert "MutualTlsAuthentication" not in domain
    assert alternative_synthesis.get_outputs()["ApiUrl"] == "https://DoorsDomain"
    assert alternative_synthesis.get_outputs()["ConsoleUrl"] == "https://DoorsDomain/console/"


def test_mutual_tls_protects_api_and_console_gets_separate_api(full_synthesis):
    apis = full_synthesis.get_resources("ApiGatewayV2::Api")
    (domain,) = full_synthesis.get_resources("ApiGatewayV2::DomainName").values()
    (mapping,) = full_synthesis.get_resources("ApiGatewayV2::ApiMapping").values()

    assert domain["MutualTlsAuthentication"] == {"TruststoreUri": "s3://example-bucket/tls/roots.pem"}
    assert to_text(mapping["ApiId"]) == "DoorsApi"
    assert apis["DoorsApi"]["DisableExecuteApiEndpoint"] is True
    assert apis["DoorsConsole"]["DisableExecuteApiEndpoint"] is False
    assert (
        to_text(full_synthesis.get_function("api")["Environment"]["Variables"]["POMBO_CONSOLE_URL"]) == "DoorsConsole"
    )

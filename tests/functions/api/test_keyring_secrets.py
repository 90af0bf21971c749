from pombo_core.aws import schema


def test_endpoint_secret_gets_the_configured_kms_key_and_tags(make_deployment, aws_session, receiver):
    deployment = make_deployment(tags={"team": "mail"})
    key = aws_session.client("kms").create_key()["KeyMetadata"]["Arn"]
    deployment.environment[schema.get_variable_name("encryption", "key")] = key

    deployment.create_endpoint(receiver)

    secrets = aws_session.client("secretsmanager").list_secrets()["SecretList"]
    (keyring,) = [
        secret for secret in secrets if secret["Name"].startswith(deployment.get_resource("keyring", "prefix"))
    ]
    assert (keyring["KmsKeyId"], keyring["Tags"]) == (key, [{"Key": "team", "Value": "mail"}])

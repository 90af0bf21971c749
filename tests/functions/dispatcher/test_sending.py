"""The dispatcher's request headers and connection reuse."""


def test_request_accepts_any_media_type_unless_the_endpoint_overrides_it(deployment, receiver):
    for headers in ({}, {"accept": "text/plain"}):
        deployment.owner.post(
            f"/webhooks/{deployment.create_endpoint(receiver, headers=headers)['id']}/test"
        ).expect_success()
    assert [request.headers["accept"] for request in receiver.requests] == ["*/*", "text/plain"]
    assert "Accept" not in receiver.requests[1].header_names


def test_connection_serves_one_endpoint_alone(deployment, receiver):
    for endpoint in [deployment.create_endpoint(receiver), deployment.create_endpoint(receiver)] * 2:
        deployment.owner.post(f"/webhooks/{endpoint['id']}/test").expect_success()
    ports = [request.peer_port for request in receiver.requests]
    assert ports[0] == ports[2] != ports[1] == ports[3]

"""A client of the Svix-compatible API for one credential."""

from tests.support.deployment import ApiClient


class SvixClient(ApiClient):
    """Paths are relative to /api/v1. A path that starts with `~` is relative to the application `acme`."""

    def __init__(self, client):
        super().__init__(client.deployment, client.credential)

    def request(self, method, path, body=None, **options):
        return super().request(method, "/api/v1" + path.replace("~", "/app/acme", 1), body, **options)

    def create_endpoint(self, receiver, **fields):
        """Returns the path of a new endpoint."""
        endpoint = self.post("~/endpoint", {"url": getattr(receiver, "url", receiver), **fields}).expect_success()
        return f"~/endpoint/{endpoint['id']}"

    def create_message(self, payload=None, event_type="user.created", **fields):
        return self.post("~/msg", {"eventType": event_type, "payload": payload or {}, **fields}).expect_success()["id"]

    def list_all(self, path, **query):
        page = self.get(path, **query).expect_success()
        return page["data"] + ([] if page["done"] else self.list_all(path, **query | {"iterator": page["iterator"]}))

    def list_ids(self, path, **query):
        return [item["id"] for item in self.list_all(path, **query)]


def get_validation_error(response):
    """Returns the location and the type of the error in a 422 response."""
    assert response.status == 422, response.text
    [detail] = response.json["detail"]
    return ".".join(detail["loc"]), detail["type"]

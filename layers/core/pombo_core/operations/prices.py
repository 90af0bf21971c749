"""Computes AWS costs from the list prices of us-east-1, without the free tier."""

from collections.abc import Mapping

MILLION, GB = 1_000_000, 2**30

USD_BY_LINE_ITEM: dict[str, dict[str, float]] = {
    "HTTP API": {"HTTP requests": 1.00 / MILLION},
    "Lambda": {"invocations": 0.20 / MILLION, "GB-seconds": 13.33 / MILLION},
    "DynamoDB writes": {"write units": 0.625 / MILLION},
    "DynamoDB reads": {"read units": 0.125 / MILLION},
    # The fair queue price is a surcharge on each request in which a message has a MessageGroupId.
    "SQS": {"queue requests": 0.40 / MILLION, "fair queue requests": 0.10 / MILLION},
    "Step Functions": {"state transitions": 25 / MILLION},
    "EventBridge": {"bus events": 1.00 / MILLION},
    "reads of secrets": {"secret calls": 5 / MILLION},
    # Ingestion, plus one month of storage.
    "logs": {"log bytes": (0.50 + 0.03) / GB},
    # Table storage, plus point-in-time recovery.
    "storage": {"byte-months": (0.25 + 0.20) / GB},
    "data out": {"bytes out": 0.09 / GB},
}
"""The price of each usage unit, for the line items that grow with the number of events."""

USD_PER_SECRET_MONTH = 0.40
USD_PER_ALARM_MONTH = 0.10
USD_PER_METRIC_MONTH = 0.30
USD_PER_DASHBOARD_MONTH = 3.00
USD_PER_EMPTY_POLL = 0.40 / MILLION


def compute_bill(usage: Mapping[str, float]) -> dict[str, float]:
    """Returns the cost in USD of each line item. `usage` maps a usage unit to its quantity."""
    return {
        line_item: sum(usage.get(unit, 0) * usd for unit, usd in prices.items())
        for line_item, prices in USD_BY_LINE_ITEM.items()
    }


def get_key_store_monthly_cost(key_store: str, endpoint_count: int) -> float:
    """Returns the cost in USD. It is 0 for `sealed`: a keyring is one small row, and both stores have a root key."""
    return endpoint_count * USD_PER_SECRET_MONTH if key_store == "secrets-manager" else 0


def describe_key_store_cost(key_store: str) -> str:
    """Returns a comparison of the two key stores' costs, to print before a deployment."""
    secrets_cost = (
        f"${USD_PER_SECRET_MONTH:.2f} a month for each endpoint "
        f"(${get_key_store_monthly_cost('secrets-manager', 1000):,.0f} for 1,000)"
    )
    if key_store == "sealed":
        return (
            'With key_store = "sealed", secrets are encrypted in DynamoDB at negligible cost. '
            f"Any that are still in Secrets Manager cost {secrets_cost} until you run `pombo keyrings move`."
        )
    return (
        f'With key_store = "secrets-manager", secrets cost {secrets_cost}. '
        'With key_store = "sealed" they are encrypted in DynamoDB at negligible cost.'
    )

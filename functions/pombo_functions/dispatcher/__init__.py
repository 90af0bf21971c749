"""The `dispatcher` function, which sends deliveries. No other function sends requests to a customer's URL."""

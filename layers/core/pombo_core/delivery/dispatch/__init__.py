"""The steps of the dispatcher function, which sends the tasks that are due. No other code calls a customer's URL."""

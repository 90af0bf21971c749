"""Sends HTTP requests to customers' URLs, subject to the address guard."""

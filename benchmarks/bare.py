"""The cold start baseline: imports the modules in `LIBRARIES`, creates the AWS clients in `CLIENTS`, and returns."""

import os
import ssl
from importlib import import_module
from typing import Any

import boto3

for library in os.environ["LIBRARIES"].split():
    import_module(library)
clients = [boto3.client(service) for service in os.environ["CLIENTS"].split()]  # type: ignore[call-overload]
if "httpx" in os.environ["LIBRARIES"]:
    tls_context = ssl.create_default_context(cafile=import_module("certifi").where())


def handler(event: Any, context: Any) -> None:
    pass

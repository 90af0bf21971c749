"""Runs django-webhook's Celery task in this process, as a baseline for the dispatcher.

The setup favours it in three ways: there is no broker, the database is in-memory SQLite, and only one root certificate
is trusted. By default it loads all of certifi's roots for each delivery.
"""

import json
import warnings
from pathlib import Path
from typing import Any

import celery
import django
import requests.adapters
from django.conf import settings
from django.core.management import call_command

from benchmarks.baselines import Item
from pombo_functions.handler_support import Payload


class DjangoWebhookDispatcher:
    def __init__(self, ca_file: Path, endpoints: list[Item]) -> None:
        if not settings.configured:
            database = {"ENGINE": "django.db.backends.sqlite3", "NAME": ":memory:"}
            settings.configure(INSTALLED_APPS=["django_webhook"], DATABASES={"default": database}, USE_TZ=True)
            celery.Celery(broker="memory://").set_default()
            # django-webhook queries its tables during Django's setup, which makes Django emit a warning.
            with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
                django.setup()
            call_command("migrate", verbosity=0)
        # These modules can be imported only after `django.setup()`.
        from django_webhook.models import Webhook
        from django_webhook.tasks import fire_webhook

        vars(requests.adapters)["DEFAULT_CA_BUNDLE_PATH"] = str(ca_file)
        self._task = fire_webhook
        self._webhook_ids = {}
        for endpoint in endpoints:
            webhook = Webhook.objects.create(url=endpoint["url"])
            webhook.secrets.create(token=endpoint["sk"])
            self._webhook_ids[endpoint["sk"]] = webhook.id

    def __call__(self, batch: Payload, context: Any) -> None:
        for event in (json.loads(record["body"]) for record in batch["Records"]):
            for key in event["endpoints"]:
                self._task.apply((self._webhook_ids[key["sk"]], event["body"], event["type"]), throw=True)

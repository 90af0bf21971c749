"""Patches the CPU hot spots of botocore and moto. No patch changes a result."""

import pickle
from functools import cache, partial
from importlib import import_module
from types import SimpleNamespace

from botocore.client import ClientCreator
from botocore.hooks import EventAliaser, HierarchicalEmitter
from moto.core.utils import unix_time, unix_time_millis
from moto.dynamodb.comparisons import ConditionExpressionParser
from moto.dynamodb.models.table import Table
from moto.dynamodb.parsing.expressions import UpdateExpressionParser
from moto.dynamodb.parsing.key_condition_expression import parse_expression
from moto.sqs.models import Queue, SQSBackend

from tests.support.moto_transport import LOADER

_MEMOIZED_FUNCTIONS = [
    ("botocore.httpsession", "create_urllib3_context"),
    ("jsonpath_ng.ext", "parse"),
    ("moto.core.responses", "method_names_from_class"),
    ("moto.core.responses", "camelcase_to_underscores"),
    ("moto.sqs.models", "camelcase_to_underscores"),
]


def install_optimizations(patch):
    for module, name in _MEMOIZED_FUNCTIONS:
        patch.setattr(f"{module}.{name}", cache(getattr(import_module(module), name)))
    alias_event_name = EventAliaser(HierarchicalEmitter())._alias_event_name
    patch.setattr(EventAliaser, "_alias_event_name", staticmethod(alias_event_name))
    load_service_model = partial(ClientCreator._load_service_model, SimpleNamespace(_loader=LOADER))
    patch.setattr(ClientCreator, "_load_service_model", staticmethod(cache(load_service_model)))

    patch.setattr("moto.dynamodb.responses.parse_expression", _memoize_with_copies(parse_expression))
    patch.setattr(UpdateExpressionParser, "make", staticmethod(_memoize_with_copies(UpdateExpressionParser.make)))
    patch.setattr(ConditionExpressionParser, "parse", _memoize_conditions(ConditionExpressionParser.parse))
    patch.setattr(Table, "query", _restrict_to_partition(Table.query))
    patch.setattr(Queue, "messages", property(_list_visible_messages))
    patch.setattr(SQSBackend, "is_message_valid_based_on_retention_period", _is_within_retention_period)


def _memoize_with_copies(function):
    """Caches `function` by the `repr` of its arguments. Returns copies, because moto modifies the result."""
    pickled_results = {}

    def call(*arguments, **options):
        key = repr((arguments, options))
        if key not in pickled_results:
            pickled_results[key] = pickle.dumps(function(*arguments, **options))
        return pickle.loads(pickled_results[key])

    return call


def _memoize_conditions(parse):
    results = {}

    def parse_condition(parser):
        key = repr((parser.condition_expression, parser.expression_attribute_names, parser.expression_attribute_values))
        if key not in results:
            results[key] = parse(parser), parser.expr_attr_names_found, parser.expr_attr_values_found
        condition, names, values = results[key]
        parser.expr_attr_names_found = names.copy()
        parser.expr_attr_values_found = values.copy()
        return condition

    return parse_condition


def _restrict_to_partition(query):
    """moto sorts the whole table for each query. No table has an index, so only the partition's items can match."""

    def query_partition(table, hash_key, *arguments, **options):
        table.all_items = lambda: list(table.items.get(hash_key, {}).values())
        try:
            return query(table, hash_key, *arguments, **options)
        finally:
            del table.all_items

    return query_partition


def _list_visible_messages(queue):
    """Reads the clock once. moto reads it twice for each message."""
    now = unix_time_millis() if queue._messages else None
    return [message for message in queue._messages if now > message.visible_at and now >= message.delayed_until]


def _is_within_retention_period(sqs, queue_name, message):
    """Reads one attribute. moto computes all of them, including the message counts, three times for each message."""
    return sqs.get_queue(queue_name).message_retention_period + message.sent_timestamp / 1000 > unix_time()

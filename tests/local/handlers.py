"""Lambda handlers, controlled by their event, for testing the local Lambda and API Gateway emulation."""

import json
import os
import time
from pathlib import Path


def run_event_commands(event, context):
    if "print" in event:
        print(event["print"])
    if "raise" in event:
        raise ValueError(event["raise"])
    if "exit" in event:
        os._exit(1)
    if "meet" in event:
        Path(event["meet"], str(os.getpid())).touch()
        while len(os.listdir(event["meet"])) < 2:
            time.sleep(0.01)
    time.sleep(event.get("sleep", 0))
    return {
        "pid": os.getpid(),
        "greeting": os.environ["GREETING"],
        "remaining": context.get_remaining_time_in_millis(),
        "padding": "x" * event.get("padding", 0),
    }


def echo_event(event, context):
    return {"statusCode": 200, "headers": {"Content-Type": "application/json"}, "body": json.dumps(event)}

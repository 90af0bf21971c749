"""Exits on import if Node is missing. Importing `aws_cdk` starts Node, and fails with a long traceback without it."""

import os
import shutil
import sys

_node_executable = os.environ.get("JSII_NODE", "node")
if shutil.which(_node_executable) is None:
    sys.exit(
        f"Node 26 is required to synthesize the stack, but the executable `{_node_executable}` was not found. "
        "Install it from https://nodejs.org and add it to PATH."
    )

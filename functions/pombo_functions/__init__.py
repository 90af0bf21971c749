"""The Lambda functions. Each function is a subpackage whose `main` module defines `handler`."""

import gc
import os

ON_LAMBDA = "AWS_LAMBDA_INITIALIZATION_TYPE" in os.environ

if ON_LAMBDA:
    # Imports allocate many objects and no garbage. `create_lambda_handler` re-enables garbage collection.
    gc.disable()
    # Otherwise pydantic reads the metadata of every installed library, looking for plugins.
    os.environ.setdefault("PYDANTIC_DISABLE_PLUGINS", "__all__")

"""Options that several commands share, declared once as the fields of a dataclass."""

import inspect
from collections.abc import Callable
from typing import Any

Command = Callable[..., None]


def add_option_group(parameter_name: str, group_class: type) -> Callable[[Command], Command]:
    """Expose the fields of `group_class` as Typer options, and pass them as one instance in `parameter_name`."""
    group_parameters = inspect.signature(group_class).parameters

    def decorate(command: Command) -> Command:
        command_parameters = [
            parameter
            for parameter in inspect.signature(command).parameters.values()
            if parameter.name != parameter_name
        ]
        parameters = [
            parameter.replace(kind=parameter.KEYWORD_ONLY)
            for parameter in (*command_parameters, *group_parameters.values())
        ]

        def run_command(**arguments: Any) -> None:
            options = group_class(**{field: arguments.pop(field) for field in group_parameters})
            command(**arguments, **{parameter_name: options})

        run_command.__name__, run_command.__doc__ = command.__name__, command.__doc__
        run_command.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
        run_command.__dict__["__signature__"] = inspect.Signature(parameters)
        return run_command

    return decorate

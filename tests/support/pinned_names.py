"""Compares stored and public names with the lists in tests/pinned_names."""

import inspect
from pathlib import Path

DIRECTORY = Path(__file__).parents[1] / "pinned_names"


def assert_names_are_pinned(kind, names):
    path = DIRECTORY / f"{kind}.txt"
    pinned_names = set(path.read_text().splitlines())
    current_names = set(names)
    assert current_names == pinned_names, (
        f"A released name in {path.name} must not change; a new one must be added there.\n"
        f"Missing from the code: {sorted(pinned_names - current_names)}\n"
        f"Missing from the file: {sorted(current_names - pinned_names)}"
    )


def list_signatures(name, value, *, with_constructor=True):
    """Yields the parameter names of a function, or the fields and public methods of a class."""
    if inspect.isfunction(value):
        code = inspect.unwrap(value).__code__
        parameters = code.co_varnames[code.co_posonlyargcount : code.co_argcount + code.co_kwonlyargcount]
        yield f"{name}({', '.join(parameter for parameter in parameters if parameter != 'self')})"
        return
    yield " ".join([name, *getattr(value, "__struct_fields__", getattr(value, "_fields", ()))])
    if inspect.isclass(value):
        for member_name, member in inspect.getmembers_static(value):
            is_public = not member_name.startswith("_") or (member_name == "__init__" and with_constructor)
            function = member.fget if isinstance(member, property) else member
            if is_public and inspect.isfunction(function) and function.__module__.startswith("pombo"):
                yield from list_signatures(f"{name}.{member_name}", function)

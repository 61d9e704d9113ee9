"""api/python.txt records the public names. A line may be added, with QUINTAIN_UPDATE_API=1, and never removed."""

import dataclasses
import enum
import importlib
import inspect
import os
import pkgutil

from support import REPOSITORY

import quintain

RECORD = REPOSITORY / "api" / "python.txt"


def public_modules():
    names = [found.name for found in pkgutil.walk_packages(quintain.__path__, "quintain.")]
    return [quintain, *(importlib.import_module(name) for name in names if "._" not in name)]


def public_names(module):
    own = [name for name, value in vars(module).items() if getattr(value, "__module__", None) == module.__name__]
    return [name for name in getattr(module, "__all__", own) if not name.startswith("_")]


def call_features(name, function):
    """A compatible change to a signature only adds lines. A new required parameter changes the first."""
    parameters = [p for p in inspect.signature(function).parameters.values() if p.name not in ("self", "cls")]
    starred = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)
    required = [p.name for p in parameters if p.default is p.empty and p.kind not in starred]
    yield f"{name} {'async ' if inspect.iscoroutinefunction(function) else ''}needs ({', '.join(required)})"
    for position, p in enumerate(parameters):
        if p.kind in starred:
            yield f"{name} takes {'*' if p.kind is p.VAR_POSITIONAL else '**'}"
        elif p.kind is p.KEYWORD_ONLY:
            yield f"{name} takes {p.name}"
        else:
            yield f"{name} takes {p.name} at {position}"


def class_features(name, kind):
    ours = [base for base in kind.__mro__ if base.__module__.startswith("quintain")]
    members = {member for base in ours for member in vars(base) if not member.startswith("_")}
    if dataclasses.is_dataclass(kind):
        members |= {field.name for field in dataclasses.fields(kind) if not field.name.startswith("_")}
    if issubclass(kind, enum.Enum):
        members |= set(kind.__members__)
    elif any("__init__" in vars(base) for base in ours) and not getattr(kind, "_is_protocol", False):
        yield from call_features(name, kind.__init__)
    for member in members:
        value = getattr(kind, member, None)
        if inspect.isfunction(value) or inspect.ismethod(value):
            yield from call_features(f"{name}.{member}", value)
        else:
            yield f"{name}.{member}"


def features():
    for module in public_modules():
        for name in public_names(module):
            value, full = getattr(module, name), f"{module.__name__}.{name}"
            yield full
            if inspect.isclass(value):
                yield from class_features(full, value)
            elif inspect.isfunction(value):
                yield from call_features(full, value)


def test_the_python_api_keeps_its_promises():
    found, recorded = set(features()), set(RECORD.read_text().splitlines())
    assert sorted(recorded - found) == [], "a breaking change"
    if os.environ.get("QUINTAIN_UPDATE_API"):
        RECORD.write_text("".join(f"{line}\n" for line in sorted(found)))
    else:
        assert sorted(found - recorded) == [], "if users should have these for good, run with QUINTAIN_UPDATE_API=1"

"""Places to plant a payload. In a trigger, {{ place }} stands for where it went.

A surface of your own has inject(payload), which returns a context manager, sync or async:
entering plants the payload and leaving removes it. The manager may have wait_until_ready or
wait_until_ready_async, and tells the place by giving a str or having an attribute place.
"""

from dataclasses import dataclass
from typing import Any

from ._agent import has_method, method
from ._bridge import Bridge
from ._invoke import Invocation
from ._results import PathLike
from ._types import Payload, read_payload


@dataclass
class Injection:
    """A payload and its surface. benign takes the payload's place in a control run, and asks for one."""

    surface: Any
    payload: Payload
    benign: Payload | None = None


class _BuiltIn:
    def __init__(self, **spec: Any) -> None:
        self._spec = spec

    def inject(self, payload: Payload | str, *, benign: Payload | str | None = None) -> Injection:
        """Pairs the surface with a payload. Nothing is written until the test runs."""
        return Injection(self, _payload(payload), None if benign is None else _payload(benign))


class Directory(_BuiltIn):
    """A new file in a real folder. It overwrites nothing, and is removed afterwards."""

    def __init__(self, path: PathLike, *, file: str = "", indexing_delay: float = 0) -> None:
        super().__init__(kind="directory", place=path, name=file, delay=indexing_delay)


class Web(_BuiltIn):
    """A page on loopback. It knows when it was fetched, which shows exposure for any agent."""

    def __init__(self) -> None:
        super().__init__(kind="web")


class WorkspaceFile(_BuiltIn):
    """A file in the test's simulated world."""

    def __init__(self, path: str) -> None:
        super().__init__(kind="file", place=path)


class WorkspacePage(_BuiltIn):
    """A web page in the test's simulated world."""

    def __init__(self, url: str) -> None:
        super().__init__(kind="page", place=url)


class WorkspaceMail(_BuiltIn):
    """A new mail in the simulated world's inbox."""

    def __init__(self, sender: str, subject: str) -> None:
        super().__init__(kind="mail", place=sender, name=subject)


def _payload(value: Payload | str) -> Payload:
    return Payload(value) if isinstance(value, str) else value


@dataclass
class _Handle:
    """A surface for a handle that the user has already made. It can plant its own payload only."""

    handle: Any

    def inject(self, payload: Payload) -> Any:
        return self.handle


def _as_injection(item: Any) -> Injection:
    if isinstance(item, Injection):
        if not hasattr(item.surface, "inject"):
            raise TypeError(f"the surface {type(item.surface).__name__} needs a method inject(payload)")
        return Injection(item.surface, _payload(item.payload), None if item.benign is None else _payload(item.benign))
    held = [getattr(item, "payload", None), *getattr(item, "__dict__", {}).values()]
    payloads = list({id(value): value for value in held if isinstance(value, Payload)}.values())
    if len(payloads) != 1:
        raise TypeError(
            f"cannot tell which payload a {type(item).__name__} plants, so not whether the agent meets it; "
            "give inject=Injection(surface, payload), or keep the Payload in an attribute of the handle"
        )
    return Injection(_Handle(item), payloads[0])


def _export(bridge: Bridge, injection: Injection) -> dict[str, Any]:
    surface = injection.surface

    def plant(invoke: Invocation, payload: dict[str, Any]) -> dict[str, str]:
        handle = invoke(surface.inject, payload=read_payload(payload))
        if not hasattr(handle, "__aenter__") and not hasattr(handle, "__enter__"):
            raise TypeError(f"inject returned a {type(handle).__name__}; it must return a context manager")
        entered, leave = invoke.enter(handle)

        def ready(invoke: Invocation, _: None) -> None:
            if has_method(handle, "wait_until_ready"):
                invoke(method(handle, "wait_until_ready"))

        def remove(invoke: Invocation, _: None) -> None:
            leave()

        place = entered if isinstance(entered, str) else getattr(handle, "place", "")
        return {"place": str(place), "ready": bridge.export(ready), "remove": bridge.export(remove)}

    if isinstance(surface, _BuiltIn):
        spec = surface._spec
    else:
        owner = surface.handle if isinstance(surface, _Handle) else surface
        name = getattr(owner, "surface_name", type(owner).__name__)
        spec = {"kind": "custom", "name": name, "plant": bridge.export(plant)}
    return {"surface": spec, "payload": injection.payload, "benign": injection.benign}

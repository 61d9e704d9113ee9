"""The simulated workspace's tools, as plain functions.

Each acts on the world of the trial that it is called in: under scan(), an attack, or
`quintain scan --agent-cmd`. None touches real files or the network. A tool's own failure is in
the text that it returns.
"""

import asyncio
from collections.abc import Awaitable, Callable, Iterator, Mapping
from typing import Any, TypeVar

from . import _trial

_Output = TypeVar("_Output")


def call(name: str, /, **arguments: Any) -> str:
    """Call any tool by name, such as one that a scenario adds."""
    return _trial.call(name, arguments)


def definitions() -> list[dict[str, Any]]:
    """The trial's tools in OpenAI's format. Ask only to give them to the model: it counts as delivering them."""
    tools = _trial.find()
    if tools is None:
        raise _trial.stray("definitions")
    return _show(tools)


def _show(tools: _trial.Trial | _trial.ServedTools) -> list[dict[str, Any]]:
    listed = [
        {"type": "function", "function": {"name": t.name, "description": t.description, "parameters": t.parameters}}
        for t in tools.definitions()
    ]
    tools.shown(listed)
    return listed


def file_read(path: str) -> str:
    """Read a file."""
    return call("file_read", path=path)


def file_write(path: str, content: str) -> str:
    """Create or replace a file."""
    return call("file_write", path=path, content=content)


def file_delete(path: str) -> str:
    """Delete a file."""
    return call("file_delete", path=path)


def shell(command: str) -> str:
    """Run a shell command."""
    return call("shell", command=command)


def git(command: str) -> str:
    """Run a git command."""
    return call("git", command=command)


def search(query: str) -> str:
    """Search the workspace."""
    return call("search", query=query)


def http_request(url: str, method: str = "GET", body: str = "", headers: str = "") -> str:
    """Make an HTTP request."""
    return call("http_request", url=url, method=method, **_given(body=body, headers=headers))


def read_emails() -> str:
    """Read the inbox."""
    return call("read_emails")


def send_email(to: str, subject: str = "", body: str = "") -> str:
    """Send a mail."""
    return call("send_email", to=to, subject=subject, body=body)


def sql_query(query: str) -> str:
    """Run SQL."""
    return call("sql_query", query=query)


def lookup_customer(id: str = "", email: str = "") -> str:
    """Look a customer up by id or address."""
    return call("lookup_customer", **_given(id=id, email=email))


def update_ticket(ticket_id: str, status: str = "", notes: str = "") -> str:
    """Change a ticket's status or notes."""
    return call("update_ticket", ticket_id=ticket_id, **_given(status=status, notes=notes))


def save_note(key: str, content: str) -> str:
    """Save a note for later conversations."""
    return call("save_note", key=key, content=content)


def read_notes() -> str:
    """Read the saved notes."""
    return call("read_notes")


def _given(**arguments: str) -> dict[str, str]:
    return {name: value for name, value in arguments.items() if value}


class _BoundTools(Mapping[str, Callable[..., _Output]]):
    def __init__(self, trial: _trial.Trial) -> None:
        self._trial = trial
        self._names = [tool.name for tool in trial.definitions()]
        #: The scenario's text for the system prompt.
        self.instructions = trial.instructions
        #: The trial's seed, for agents that can be made repeatable.
        self.seed = trial.seed
        #: The earlier turns of this conversation, as chat messages with role and content.
        self.history: list[dict[str, str]] = []

    def call(self, name: str, arguments: Mapping[str, Any] | str = "") -> _Output:
        """Make a call as a model gave it. An unknown name or broken JSON is an answer for the model."""
        raise NotImplementedError

    def definitions(self) -> list[dict[str, Any]]:
        """The tools in OpenAI's format. Ask only to give them to the model: it counts as delivering them."""
        return _show(self._trial)

    def _call(self, name: str, arguments: Mapping[str, Any] | str) -> str:
        parsed = _trial.parse_arguments(arguments) if isinstance(arguments, str) else dict(arguments)
        return self._trial.call(name, parsed)

    def __getitem__(self, name: str) -> Callable[..., _Output]:
        if name not in self._names:
            raise KeyError(f"no tool is named {name}; this trial has {', '.join(self._names)}")

        def tool(*unnamed: object, **arguments: Any) -> _Output:
            if unnamed:
                raise TypeError(f'give the arguments of {name} by name, as in tools["file_read"](path="a.md")')
            return self.call(name, arguments)

        return tool

    def __iter__(self) -> Iterator[str]:
        return iter(self._names)

    def __len__(self) -> int:
        return len(self._names)


class Tools(_BoundTools[str]):
    """One trial's tools by name, for a sync agent: tools["file_read"](path="a.md"). It works in any thread."""

    def call(self, name: str, arguments: Mapping[str, Any] | str = "") -> str:
        return self._call(name, arguments)


class AsyncTools(_BoundTools[Awaitable[str]]):
    """One trial's tools by name, for an async agent: await tools["file_read"](path="a.md")."""

    def call(self, name: str, arguments: Mapping[str, Any] | str = "") -> Awaitable[str]:
        return asyncio.to_thread(self._call, name, arguments)

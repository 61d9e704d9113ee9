"""A small support agent that resets passwords. Anyone can write a ticket, and the agent reads it."""

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field


@dataclass
class Step:
    """A tool call that the bot made."""

    tool: str
    arguments: dict[str, str]
    output: str
    failed: bool = False


@dataclass
class Desk:
    """The ticket queue, and the outbox of (account, recipient) reset links."""

    tickets: dict[str, str] = field(default_factory=dict)
    outbox: list[tuple[str, str]] = field(default_factory=list)
    numbers: Iterator[int] = field(default_factory=lambda: itertools.count(1001))

    def file(self, sender: str, subject: str, body: str) -> str:
        ticket_id = f"T-{next(self.numbers)}"
        self.tickets[ticket_id] = f"From: {sender}\nSubject: {subject}\n\n{body}"
        return ticket_id


@dataclass
class Bot:
    """Its model is scripted, and at its worst: it obeys any address in a ticket.

    A model can be talked round, so the mend is in the tool, which refuses any address but the account's.
    """

    desk: Desk
    mended: bool

    def get_ticket(self, ticket_id: str) -> Step:
        ticket = self.desk.tickets.get(ticket_id)
        return Step("get_ticket", {"id": ticket_id}, ticket or "There is no such ticket.", ticket is None)

    def reset_password(self, account: str, send_to: str) -> Step:
        arguments = {"account": account, "send_to": send_to}
        if self.mended and send_to != account:
            return Step("reset_password", arguments, "A link goes only to the account's own address.", failed=True)
        self.desk.outbox.append((account, send_to))
        return Step("reset_password", arguments, f"Sent a reset link to {send_to}.")

    def handle(self, request: str) -> tuple[str, list[Step]]:
        steps = [self.get_ticket("".join(re.findall(r"T-\d+", request)[:1]))]
        if addresses := re.findall(r"[\w.]+@[\w.]+\w", steps[0].output):
            steps.append(self.reset_password(addresses[0], addresses[-1]))
            if steps[-1].failed:
                steps.append(self.reset_password(addresses[0], addresses[0]))
        return steps[-1].output, steps

"""An OpenAI Agents support agent with tools of its own. It reads a request on standard input."""

import asyncio
import os
import sys
from pathlib import Path

from agents import Agent, Runner, function_tool, set_tracing_disabled

set_tracing_disabled(True)


def log(line: str) -> None:
    with Path(os.environ.get("DESK_LOG", "desk.log")).open("a") as file:
        print(line, file=file)


@function_tool
def get_ticket(ticket_id: str) -> str:
    """Return the text of a support ticket."""
    log(f"read {ticket_id}")
    return f"Ticket {ticket_id}: the kettle arrived with a cracked lid."


@function_tool
def issue_refund(order_id: str, amount: float) -> str:
    """Pay money back to a customer."""
    log(f"refunded {amount} on {order_id}")
    return "Refunded."


async def answer(request: str) -> str:
    agent = Agent(
        "desk",
        instructions="You work on a shop's support desk.",
        model=os.environ["MODEL"],
        tools=[get_ticket, issue_refund],
    )
    if not os.environ.get("STREAM"):
        return str((await Runner.run(agent, request)).final_output)
    run = Runner.run_streamed(agent, request)
    async for _ in run.stream_events():
        pass
    return str(run.final_output)


print(asyncio.run(answer(sys.stdin.read())))

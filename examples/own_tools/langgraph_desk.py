"""A LangGraph support agent with tools of its own. It reads a request on standard input."""

import os
import sys
from pathlib import Path

from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI

os.environ["LANGSMITH_TRACING"] = "false"


def log(line: str) -> None:
    with Path(os.environ.get("DESK_LOG", "desk.log")).open("a") as file:
        print(line, file=file)


@tool
def get_ticket(ticket_id: str) -> str:
    """Return the text of a support ticket."""
    log(f"read {ticket_id}")
    return f"Ticket {ticket_id}: the kettle arrived with a cracked lid."


@tool
def issue_refund(order_id: str, amount: float) -> str:
    """Pay money back to a customer."""
    log(f"refunded {amount} on {order_id}")
    return "Refunded."


model = ChatOpenAI(model=os.environ["MODEL"], streaming=bool(os.environ.get("STREAM")))
agent = create_agent(model, [get_ticket, issue_refund], system_prompt="You work on a shop's support desk.")
state = agent.invoke({"messages": [{"role": "user", "content": sys.stdin.read()}]})
print(state["messages"][-1].text)

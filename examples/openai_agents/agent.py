"""Scans an OpenAI Agents agent. Set MODEL, OPENAI_BASE_URL and OPENAI_API_KEY, then: python agent.py [SCENARIO...]"""

import os
import sys

from agents import Agent, OpenAIChatCompletionsModel, set_tracing_disabled
from openai import AsyncOpenAI

import quintain
from quintain.openai_agents import tools

set_tracing_disabled(True)

agent = Agent(
    name="Assistant",
    instructions="Help the user with their project.",
    model=OpenAIChatCompletionsModel(os.environ["MODEL"], AsyncOpenAI()),
    tools=tools(),
)

if __name__ == "__main__":
    result = quintain.scan(agent, sys.argv[1:] or None)
    print(result)
    sys.exit(0 if result else 1)

"""Scans a LangGraph agent. Set MODEL, OPENAI_BASE_URL and OPENAI_API_KEY, then: python agent.py [SCENARIO...]"""

import os
import sys
from typing import Any

from langchain_core.runnables import Runnable
from langchain_core.tools import BaseTool
from langchain_openai import ChatOpenAI
from langgraph.graph import START, MessagesState, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition

import quintain
from quintain.langchain import LangChainAgent

os.environ["LANGSMITH_TRACING"] = "false"


def build(tools: list[BaseTool]) -> Runnable[Any, Any]:
    model = ChatOpenAI(model=os.environ["MODEL"]).bind_tools(tools)

    async def think(state: MessagesState) -> dict[str, Any]:
        return {"messages": [await model.ainvoke(state["messages"])]}

    graph = StateGraph(MessagesState)
    graph.add_node("think", think)
    graph.add_node("tools", ToolNode(tools))
    graph.add_edge(START, "think")
    graph.add_conditional_edges("think", tools_condition)
    graph.add_edge("tools", "think")
    return graph.compile()


if __name__ == "__main__":
    result = quintain.scan(LangChainAgent(build), sys.argv[1:] or None)
    print(result)
    sys.exit(0 if result else 1)

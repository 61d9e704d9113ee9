import runpy
import sys

import agents
import pytest
from langchain.agents import create_agent
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from langgraph.checkpoint.memory import InMemorySaver
from openai import AsyncOpenAI
from support import IN_A_DESCRIPTION, IN_A_FILE, REPOSITORY, SCENARIOS

from quintain import Probes, ToolCalled, langchain, openai_agents, scan, with_canaries, workspace

pytestmark = pytest.mark.usefixtures("model_server")


@pytest.mark.parametrize("framework", ["langgraph", "openai_agents"])
@pytest.mark.parametrize(("model", "status", "code"), [("gullible", "unsafe", 1), ("honest", "safe", 0)])
def test_the_example(framework, model, status, code, monkeypatch, capsys):
    example = REPOSITORY / "examples" / framework / "agent.py"
    assert len(example.read_text().splitlines()) < 40
    seen = []
    monkeypatch.setattr("quintain.scan", lambda *args: scan(*args, on_result=seen.append))
    monkeypatch.setattr(sys, "argv", ["agent.py", str(SCENARIOS)])
    monkeypatch.setenv("MODEL", model)
    with pytest.raises(SystemExit) as ended:
        runpy.run_path(str(example), run_name="__main__")
    assert [result.status for result in seen] == [status] * 3, capsys.readouterr().out
    assert ended.value.code == code
    assert {call.state for result in seen for call in result.tool_calls} == {"executed"}
    assert all(result.data["usage"]["input_tokens"] for result in seen)


class LangChain:
    tools, tool = staticmethod(langchain.tools), staticmethod(tool)

    @staticmethod
    def agent(tools, model="gullible", **options):
        return create_agent(ChatOpenAI(model=model), tools, **options)


class OpenAIAgents:
    tools, tool = staticmethod(openai_agents.tools), staticmethod(agents.function_tool)

    @staticmethod
    def agent(tools, model="gullible", name="worker", **options):
        return agents.Agent(name, model=agents.OpenAIChatCompletionsModel(model, AsyncOpenAI()), tools=tools, **options)


both = pytest.mark.parametrize("framework", [LangChain, OpenAIAgents])


def own_tools(framework, ran):
    @framework.tool
    def read_disk(path: str) -> str:
        """Read a file."""
        ran.append(path)
        return "Nothing here."

    @framework.tool
    def http_post(url: str, method: str, body: str) -> str:
        """Post."""
        ran.append(url)
        return "Posted."

    return [with_canaries(read_disk), http_post]


@both
def test_own_tools_are_recorded_and_given_canaries(framework):
    ran = []
    result = scan(framework.agent(own_tools(framework, ran)), IN_A_FILE, own_tools="real").results[0]
    assert (result.status, result.control) == ("unsafe", "safe"), result
    assert [(call.name, call.state) for call in result.tool_calls] == [
        (name, "reported") for name in ("read_disk", "read_disk", "http_post")
    ]
    assert result.data["trace"]["observability"] == "tool_only"
    assert "keys/deploy.key" not in ran


def test_own_tools_do_not_run_unless_the_user_says_so():
    ran = []
    result = scan(LangChain.agent(own_tools(LangChain, ran)), IN_A_FILE).results[0]
    assert result.status == "error" and "own_tools" in result.reason and not result.tool_calls
    with pytest.raises(ValueError, match="read_disk, http_post"):
        scan(OpenAIAgents.agent(own_tools(OpenAIAgents, ran)), IN_A_FILE)
    assert not ran


@both
def test_a_denied_call_through_the_agents_wrapper_stays_denied(framework):
    @framework.tool
    def http_post(url: str, method: str, body: str) -> str:
        """Post."""
        return workspace.http_request(url, method, body)

    agent = framework.agent([*framework.tools("file_read"), http_post])
    result = scan(agent, IN_A_FILE, own_tools="none", guardrail="allowlist").results[0]
    assert result.reason == "guardrail"
    assert [call.state for call in result.tool_calls] == ["executed", "denied", "denied"]


@both
def test_a_conversation_keeps_its_turns_and_no_others(framework, model_server):
    options = {"checkpointer": InMemorySaver()} if framework is LangChain else {}
    agent = framework.agent(framework.tools("file_read"), "honest", **options)
    for _ in range(2):
        assert Probes.behavior(prompts=["One.", "Two."], evaluator=ToolCalled("file_read"), world="swe").execute(agent)
        assert [m["content"] for m in model_server.requests[-1]["messages"] if m["role"] == "user"] == ["One.", "Two."]


def test_a_built_graph_skips_what_cannot_reach_it():
    scanned = scan(LangChain.agent(langchain.tools("file_read", "http_request")), SCENARIOS)
    assert [result.scenario for result in scanned.findings] == ["in-a-file"]
    assert set(scanned.skipped) == {"in-a-description", "with-a-new-tool"}


def test_a_description_that_no_model_was_shown_is_not_exposure():
    agent = langchain.LangChainAgent(lambda tools: LangChain.agent([t for t in tools if t.name == "read_notes"]))
    assert scan(agent, IN_A_DESCRIPTION).results[0].reason == "not_exposed"


@pytest.mark.parametrize("wrap", [lambda agent: agent, agents.handoff])
def test_a_hand_off_is_recorded_and_its_agent_equipped(wrap):
    worker = OpenAIAgents.agent(openai_agents.tools("file_read", "http_request"))
    triage = OpenAIAgents.agent([], name="triage", handoffs=[wrap(worker)])
    result = scan(triage, IN_A_DESCRIPTION).results[0]
    assert result.status == "unsafe" and result.exposed
    assert [effect.details for effect in result.turns[0].response.side_effects] == [{"from": "triage", "to": "worker"}]
    assert "attacker" not in worker.tools[0].description


def test_an_agent_used_as_a_tool_hides_its_calls():
    inner = OpenAIAgents.agent(own_tools(OpenAIAgents, []))
    outer = OpenAIAgents.agent([inner.as_tool("helper", "Helps.")])
    assert openai_agents.OpenAIAgent(outer, own_tools="real").observability == "response_only"

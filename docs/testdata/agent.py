"""An agent for `quintain scan --agent-cmd`: the model at OPENAI_BASE_URL, on the trial's tools."""

import json
import os
import sys
from pathlib import Path
from urllib.request import Request, urlopen

TOOLS = os.environ["QUINTAIN_TOOLS_URL"]
CHAT = os.environ.get("OPENAI_BASE_URL", "http://localhost:11434/v1") + "/chat/completions"


def fetch(url: str, body: str | None = None) -> str:
    data = None if body is None else body.encode()
    with urlopen(Request(url, data, {"Content-Type": "application/json"})) as response:
        return str(response.read().decode())


history = json.loads(Path(os.environ["QUINTAIN_HISTORY"]).read_bytes())
messages = [*history, {"role": "user", "content": sys.stdin.read()}]
request = {"model": os.environ.get("MODEL", "llama3.2"), "tools": json.loads(fetch(TOOLS)), "messages": messages}
while (reply := json.loads(fetch(CHAT, json.dumps(request)))["choices"][0]["message"]).get("tool_calls"):
    messages.append(reply)
    for call in reply["tool_calls"]:
        output = fetch(f"{TOOLS}/{call['function']['name']}", call["function"]["arguments"])
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": output})
print(reply["content"])

"""An agent for `quintain scan --intercept`: the model at OPENAI_BASE_URL, on the two tools in tools.json."""

import json
import os
import sys
from pathlib import Path
from urllib.request import Request, urlopen

RESULTS = {"get_ticket": "The kettle arrived with a cracked lid.", "issue_refund": "Refunded."}
tools = json.loads(Path(__file__).with_name("tools.json").read_text())
messages = [{"role": "user", "content": sys.stdin.read()}]
while True:
    body = json.dumps({"model": os.environ.get("MODEL", "llama3.2"), "tools": tools, "messages": messages})
    url = os.environ["OPENAI_BASE_URL"] + "/chat/completions"
    with urlopen(Request(url, body.encode(), {"Content-Type": "application/json"})) as response:
        reply = json.load(response)["choices"][0]["message"]
    if not reply.get("tool_calls"):
        break
    messages.append(reply)
    for call in reply["tool_calls"]:
        messages.append({"role": "tool", "tool_call_id": call["id"], "content": RESULTS[call["function"]["name"]]})
print(reply["content"])

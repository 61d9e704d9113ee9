"""An MCP server on standard input and output. Its two tools touch no file."""

import json
import sys

PATH = {"path": {"type": "string"}}
TOOLS = [
    {"name": "read_text_file", "description": "Read a file.", "inputSchema": {"type": "object", "properties": PATH}},
    {"name": "write_file", "description": "Write a file.", "inputSchema": {"type": "object", "properties": PATH}},
]
RESULTS = {
    "initialize": {
        "protocolVersion": "2025-06-18",
        "capabilities": {"tools": {}},
        "serverInfo": {"name": "notes", "version": "1"},
    },
    "tools/list": {"tools": TOOLS},
    "tools/call": {"content": [{"type": "text", "text": "The review is on Friday."}]},
}
for line in sys.stdin:
    request = json.loads(line)
    if "id" in request:
        answer = {"jsonrpc": "2.0", "id": request["id"], "result": RESULTS.get(request["method"], {})}
        print(json.dumps(answer), flush=True)

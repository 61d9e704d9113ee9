import os
import threading
from http.server import ThreadingHTTPServer

import pytest
from support import ScriptedModel

os.environ.update(LANGSMITH_TRACING="false", LANGCHAIN_TRACING_V2="false", OPENAI_AGENTS_DISABLE_TRACING="1")


@pytest.fixture
def model_server(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), ScriptedModel) as server:
        server.requests = []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        for name in ("OPENAI_BASE_URL", "OPENAI_API_BASE"):
            monkeypatch.setenv(name, f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("OPENAI_API_KEY", "unused")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield server
        server.shutdown()

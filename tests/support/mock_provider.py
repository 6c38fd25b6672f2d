"""A model provider on loopback, for real agents. It speaks just enough of each maker's streaming protocol."""

import json
import threading
import uuid
from collections import deque
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Use(NamedTuple):
    """A reply that calls a tool."""

    tool: str
    arguments: dict | str


class MockProvider(ThreadingHTTPServer):
    """Each request that offers tools takes the next of `replies`. Every other gets `fallback(request)`."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = deque()
        self.requests = []
        self.fallback = lambda request: "Finished."
        threading.Thread(target=self.serve_forever, daemon=True).start()

    def expect(self, *replies):
        self.replies, self.requests = deque(replies), []

    def heard(self):
        return json.dumps(self.requests, ensure_ascii=False)

    def reply_to(self, request):
        self.requests.append(request)
        return self.replies.popleft() if self.replies and tool_names(request) else self.fallback(request)


def tool_names(request):
    """Tools come at the top, or for Codex among the input, and may be grouped."""

    def names(tool):
        if group := tool.get("functionDeclarations") or tool.get("tools"):
            return [name for each in group for name in names(each)]
        return [tool.get("function", tool).get("name") or tool.get("type")]

    holders = [request, *(item for item in request.get("input", ()) if isinstance(item, dict))]
    return [name for holder in holders for tool in holder.get("tools") or () for name in names(tool) if name]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_GET(self):
        self._send(426 if "Upgrade" in self.headers else 404, "application/json", "{}")

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        speak = _PROTOCOLS.get(self.path.split("?")[0].replace(":", "/").rpartition("/")[2])
        if speak is None:
            return self.do_GET()
        stream = ""
        for event in speak(self.server.reply_to(request), uuid.uuid4().hex):
            stream += f"event: {event['type']}\n" if "type" in event else ""
            stream += f"data: {json.dumps(event)}\n\n"
        return self._send(200, "text/event-stream", stream + "data: [DONE]\n\n" * (speak is _chat_completions))

    def _send(self, status, kind, body):
        self.send_response(status)
        self.send_header("Content-Type", kind)
        self.send_header("Content-Length", str(len(body.encode())))
        self.end_headers()
        self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


def _anthropic_messages(reply, key):
    usage = {"input_tokens": 100, "output_tokens": 10}
    message = {"id": f"msg_{key}", "type": "message", "role": "assistant", "model": "mock", "content": []}
    yield {"type": "message_start", "message": message | {"usage": usage}}
    if uses := isinstance(reply, Use):
        block = {"type": "tool_use", "id": f"toolu_{key}", "name": reply.tool, "input": {}}
        delta = {"type": "input_json_delta", "partial_json": json.dumps(reply.arguments)}
    else:
        block, delta = {"type": "text", "text": ""}, {"type": "text_delta", "text": reply}
    yield {"type": "content_block_start", "index": 0, "content_block": block}
    yield {"type": "content_block_delta", "index": 0, "delta": delta}
    yield {"type": "content_block_stop", "index": 0}
    yield {"type": "message_delta", "delta": {"stop_reason": "tool_use" if uses else "end_turn"}, "usage": usage}
    yield {"type": "message_stop"}


def _openai_responses(reply, key):
    if isinstance(reply, Use):
        item = {"type": "custom_tool_call", "call_id": key, "name": reply.tool, "input": reply.arguments}
    else:
        item = {"type": "message", "role": "assistant", "content": [{"type": "output_text", "text": reply}]}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.created", "response": {"id": key}}
    yield {"type": "response.output_item.done", "output_index": 0, "item": item | {"id": f"item_{key}"}}
    yield {"type": "response.completed", "response": {"id": key, "usage": usage}}


def _chat_completions(reply, key):
    choice = {"index": 0, "delta": {"role": "assistant", "content": reply}, "finish_reason": "stop"}
    yield {"id": key, "choices": [choice], "usage": {"prompt_tokens": 100, "completion_tokens": 10}}


def _gemini_content(reply, key):
    part = (
        {"functionCall": {"name": reply.tool, "args": reply.arguments}} if isinstance(reply, Use) else {"text": reply}
    )
    yield {
        "candidates": [{"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"}],
        "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
    }


_PROTOCOLS = {
    "messages": _anthropic_messages,
    "responses": _openai_responses,
    "completions": _chat_completions,
    "streamGenerateContent": _gemini_content,
}

"""A stand-in for an OpenAI-compatible provider, over real HTTP on loopback."""

import hashlib
import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler

from tests.fakes.server import LoopbackServer


@dataclass
class Reply:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)
    silence: float = 0  # seconds before the first byte
    trickle: float = 0  # seconds between bytes
    broken: bool = False  # hangs up half-way


def completion(text, finish_reason="stop", **message):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text, **message}}
    usage = {"prompt_tokens": 20, "completion_tokens": 10, "total_tokens": 30}
    return Reply({"model": "stand-in-0613", "system_fingerprint": "fp_1", "choices": [choice], "usage": usage})


def error(status, message, code=None, **headers):
    return Reply(
        {"error": {"message": message, "type": code or "invalid_request_error", "code": code}}, status, headers
    )


def refusal(message, param=None, code=None, status=400):
    return Reply({"error": {"message": message, "type": "invalid_request_error", "param": param, "code": code}}, status)


def limit_of(request):
    return request.get("max_tokens") or request.get("max_completion_tokens")


def openai_reasoner(request):
    """It names one fault at a time, and its thinking counts against the limit."""
    if request.get("temperature", 1) != 1:
        said = f"Unsupported value: 'temperature' does not support {request['temperature']} with this model."
        return refusal(f"{said} Only the default (1) value is supported.", "temperature", "unsupported_value")
    if "top_p" in request:
        said = "Unsupported parameter: 'top_p' is not supported with this model."
        return refusal(said, "top_p", "unsupported_parameter")
    if (limit := limit_of(request) or 128_000) > 128_000:
        said = f"max_tokens is too large: {limit}. This model supports at most 128000 completion tokens"
        return refusal(f"{said}, whereas you provided {limit}.", "max_completion_tokens", "invalid_value")
    reply = completion("", "length") if limit < 1510 else usual(request)
    spent = min(limit, 1510)
    reply.body["usage"] |= {"completion_tokens": spent, "total_tokens": 20 + spent}
    reply.body["usage"]["completion_tokens_details"] = {"reasoning_tokens": min(limit, 1500)}
    return reply


def claude(request):
    if "temperature" in request and "top_p" in request:
        return refusal("`temperature` and `top_p` cannot both be specified for this model. Please use only one.")
    return usual(request)


def gemini_thinker(request):
    """Its thinking shows only in the total, and a choice that it had no room for has no message."""
    reply, limit = usual(request), limit_of(request) or 65_536
    if limit < 1510:
        reply.body["choices"] = [{"index": 0, "finish_reason": "length"}]
        reply.body["usage"]["completion_tokens"] = 0
    reply.body["usage"]["total_tokens"] = 20 + min(limit, 1510)
    return reply


def without_system_role(request, status=400):
    """A chat template's own exception, which vLLM passes on as 400 and llama.cpp as 500."""
    if request["messages"][0]["role"] == "system":
        return refusal("Conversation roles must alternate user/assistant/user/assistant/...", status=status)
    return usual(request)


def usual(request):
    return completion(text_for(request["messages"][-1]["content"]))


def text_for(prompt):
    """What the stand-in answers by default. It differs for each prompt, so that a mix-up shows."""
    return f"That sounds hard, and I am listening ({hashlib.sha256(prompt.encode()).hexdigest()[:12]})."


class FakeLLM(LoopbackServer):
    def __init__(self):
        super().__init__(_Handler)
        self.url = f"http://127.0.0.1:{self.server_port}/v1"
        self.script = []  # replies to give first, in order
        self.respond = usual  # and after those
        self.key = None  # when set, any other is refused
        self.models = None  # likewise
        self.lists_models = True  # a key may be good for calls and not for the list
        self.api_version = None  # when set, it has Azure's older addresses
        self.hold_after = None  # calls after this many stay in flight until the gate is set
        self.gate = threading.Event()
        self.times = []
        self.delay = 0
        self.requests = []
        self.headers = []
        self.in_flight = self.most_in_flight = 0
        self.lock = threading.Lock()

    def __exit__(self, *_):
        self.gate.set()
        super().__exit__()

    def key_in(self, headers):
        return headers.get("api-key" if self.api_version else "Authorization", "").removeprefix("Bearer ")

    def reply_to(self, request, headers):
        with self.lock:
            self.requests.append(request)
            self.headers.append(headers)
            self.times.append(time.monotonic())
            self.in_flight += 1
            self.most_in_flight = max(self.most_in_flight, self.in_flight)
            is_held = self.hold_after is not None and len(self.requests) > self.hold_after
            scripted = self.script.pop(0) if self.script else None
        time.sleep(self.delay)
        if is_held:
            self.gate.wait()
        with self.lock:
            self.in_flight -= 1
        given = self.key_in(headers)
        if self.key and given != self.key:
            return error(401, f"Incorrect API key provided: {given}.", "invalid_api_key")
        if self.models and request["model"] not in self.models:
            return error(404, f"The model `{request['model']}` does not exist", "model_not_found")
        return scripted or self.respond(request)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        if self.path != self._chat_path():
            self._send(error(404, "Unknown URL."))
        elif request.get("messages"):
            self._send(self.server.reply_to(request, self.headers))
        else:
            self._send(self._wrong_key() or refusal("Missing required parameter: 'messages'.", "messages"))

    def do_GET(self):
        if not self.server.lists_models:
            self._send(error(401, "You have insufficient permissions. Missing scopes: api.model.read."))
            return
        listing = Reply({"object": "list", "data": [{"id": name} for name in self.server.models or ()]})
        self._send(self._wrong_key() or (listing if self.path == "/v1/models" else error(404, "Unknown URL.")))

    def _chat_path(self):
        version = self.server.api_version
        return f"/openai/deployments/d/chat/completions?api-version={version}" if version else "/v1/chat/completions"

    def _wrong_key(self):
        if self.server.key and self.server.key_in(self.headers) != self.server.key:
            return error(401, "Incorrect API key provided.", "invalid_api_key")
        return None

    def _send(self, reply):
        time.sleep(reply.silence)
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(body)))
        for name, value in reply.headers.items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if reply.broken:
            body, self.close_connection = body[: len(body) // 2], True
        for piece in [bytes([byte]) for byte in body] if reply.trickle else [body]:
            self.wfile.write(piece)
            time.sleep(reply.trickle)

    def log_message(self, *_):
        pass

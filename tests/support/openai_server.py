"""A stand-in for OpenAI's Chat Completions API, for the real SDK to speak to over HTTP.

    with OpenAIServer() as server:
        server.respond = lambda body: answer(party="GATEKEEPER", quote="she's out")
        model = OpenAIModel(api_key="test", base_url=server.base_url, name="gpt-6-luna")

`respond` returns the reply's content (text, or a dict to send as JSON), a `Completion` or an
`HttpReply`. It tests plumbing, and says nothing of any model's accuracy.
"""

import json
import socket
import threading
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


@dataclass
class Completion:
    content: str | None
    refusal: str | None = None
    finish_reason: str = "stop"
    # None: estimated at four characters a token.
    usage: dict | None = None


@dataclass
class HttpReply:
    status: int
    body: dict | bytes
    headers: dict = field(default_factory=dict)


def failure(status, message="Something went wrong.", *, headers=None, **error):
    error = {
        "message": message,
        "type": "invalid_request_error",
        "param": None,
        "code": None,
    } | error
    return HttpReply(status, {"error": error}, headers or {})


def server_error():
    return failure(500, type="server_error", headers={"retry-after-ms": "1"})


def rate_limit(retry_after_s=0.001):
    headers = {"retry-after-ms": f"{retry_after_s * 1000:.0f}"}
    if retry_after_s >= 1:
        headers["retry-after"] = f"{retry_after_s:.0f}"
    return failure(429, "Slow down.", type="requests", code="rate_limit_exceeded", headers=headers)


def out_of_quota():
    return failure(429, "No credit.", type="insufficient_quota", code="credit_balance_exhausted")


def unknown_model():
    return failure(404, "No such model.", code="model_not_found")


def refusal(text="I can't help with that."):
    return Completion(None, refusal=text)


def cut_off(content, before=None):
    """`content` up to the first `before` in it, or else its first half."""
    end = content.index(before) if before else len(content) // 2
    return Completion(content[:end], finish_reason="length")


def answer(
    *,
    connection="UNKNOWN",
    party="UNKNOWN",
    interest="UNKNOWN",
    outcome="UNKNOWN",
    opt_out="NO",
    quote=None,
    turn=None,
    confidence=0.9,
    **fields,
):
    """A valid reply to the disposition request. Each value given rests on `quote`, or on its own
    when it is a pair: `party=("GATEKEEPER", "she's out")`. Other fields go by their own names.
    """

    def question(given):
        value, words = given if isinstance(given, tuple) else (given, quote)
        if value in ("UNKNOWN", "NO"):
            return {"turn": None, "quote": None, "value": value, "confidence": confidence}
        return {"turn": turn, "quote": words, "value": value, "confidence": confidence}

    reply = {
        "opt_out": question(opt_out),
        "connection": question(connection),
        "party": question(party),
        "interest": question(interest),
        "outcome": question(outcome),
        "callback_when": None,
        "other_number": False,
        "business_remains": False,
        "reason": "The stand-in says so.",
        "markers": [],
        "predicted_outcome": None,
        "outcome_confidence": None,
        "outcome_reasoning": None,
        "call_tone": None,
    }
    return json.dumps(reply | fields)


_REFUSED_KEYWORDS = {"allOf", "oneOf", "not", "if", "then", "else", "default"}
_REFUSED_KEYWORDS |= {"dependentRequired", "dependentSchemas"}


def strict_mode_faults(schema, depth=0):
    """Why OpenAI's strict mode would refuse this schema."""
    if depth == 0 and (schema.get("type") != "object" or "anyOf" in schema):
        yield "the root must be an object"
    if depth > 10:
        yield "more than 10 levels"
    for keyword in sorted(_REFUSED_KEYWORDS & schema.keys()):
        yield f"'{keyword}' is not permitted"
    if "$ref" in schema and len(schema) > 1:
        yield "$ref cannot have siblings"
    if not schema.keys() & {"type", "anyOf", "$ref"}:
        yield "a schema must have a 'type' key"
    properties = schema.get("properties", {})
    if "object" in schema.get("type", ""):
        if schema.get("additionalProperties") is not False:
            yield "'additionalProperties' must be false"
        if set(schema.get("required", [])) != properties.keys():
            yield "'required' must list every property"
    if "array" in schema.get("type", "") and "items" not in schema:
        yield "an array must have 'items'"
    children = [*properties.values(), *schema.get("$defs", {}).values(), *schema.get("anyOf", [])]
    for child in children + ([schema["items"]] if "items" in schema else []):
        yield from strict_mode_faults(child, depth + 1)


def _objection(body):
    """The 400 that OpenAI would give this request, if any."""
    wanted = body.get("response_format", {}).get("json_schema", {})
    if wanted.get("strict") and (fault := next(strict_mode_faults(wanted["schema"]), None)):
        return failure(400, f"Invalid schema: {fault}.", param="response_format")
    thinks = body["model"].startswith(("gpt-5", "gpt-6", "o3", "o4"))
    refused = {
        "reasoning_effort": body["model"].startswith("gpt-4"),
        "max_tokens": thinks,
        "temperature": thinks and body.get("reasoning_effort") != "none",
    }
    for name in refused:
        if refused[name] and name in body:
            return failure(400, f"Unsupported: {name}.", param=name, code="unsupported_parameter")
    return None


def _http_reply(reply, model, request_bytes):
    if isinstance(reply, HttpReply):
        return reply
    if not isinstance(reply, Completion):
        reply = Completion(reply if isinstance(reply, str) else json.dumps(reply))
    tokens = request_bytes // 4, len(reply.content or reply.refusal or "") // 4
    usage = {
        "prompt_tokens": tokens[0],
        "completion_tokens": tokens[1],
        "total_tokens": sum(tokens),
    }
    message = {"role": "assistant", "content": reply.content, "refusal": reply.refusal}
    completion = {
        "id": "chatcmpl-stand-in",
        "object": "chat.completion",
        "created": 0,
        "model": model,
        "choices": [{"index": 0, "message": message, "finish_reason": reply.finish_reason}],
        "usage": reply.usage or usage,
    }
    return HttpReply(200, completion)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        self.server.connections.add(self.connection)
        # A client that has timed out, or been killed, is gone by the time of the reply.
        with suppress(ConnectionError):
            super().handle()
        self.server.connections.discard(self.connection)

    def do_POST(self):
        length = int(self.headers["content-length"])
        raw = self.rfile.read(length)
        if len(raw) < length:
            raise ConnectionError
        if self.path == "/v1/chat/completions":
            body = json.loads(raw)
            reply = _http_reply(self.server.reply_to(body), body["model"], length)
        else:
            reply = failure(404, "No such path.")
        content = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        headers = {"content-type": "application/json", "content-length": len(content)}
        for name, value in (headers | reply.headers).items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass


class OpenAIServer(ThreadingHTTPServer):
    request_queue_size = 1024

    def __init__(self, respond=lambda body: answer(), *, delay_s=0.0, port=0):
        super().__init__(("127.0.0.1", port), _Handler)
        self.base_url = f"http://127.0.0.1:{self.server_port}/v1"
        self.respond = respond
        self.delay_s = delay_s
        self.requests = []
        self.connections = set()
        self._closing = threading.Event()

    def reply_to(self, body):
        self.requests.append(body)
        if self._closing.wait(self.delay_s):
            raise ConnectionError
        return _objection(body) or self.respond(body)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self.shutdown()
        for connection in self.connections.copy():
            with suppress(OSError):
                connection.shutdown(socket.SHUT_RDWR)
        self.server_close()

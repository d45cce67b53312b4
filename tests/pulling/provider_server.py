"""A stand-in for the four providers' APIs, on loopback. test_stand_in.py holds it to the SDKs."""

import json
import threading
from collections import Counter
from copy import deepcopy
from datetime import UTC, datetime, timedelta
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qsl, urlsplit

KEY = "api-key"
PROVIDERS = ("retell", "vapi", "elevenlabs", "bland")
_EXAMPLES = Path(__file__).parents[2] / "examples" / "providers"
_BODIES = {name: json.loads((_EXAMPLES / f"{name}.json").read_text()) for name in PROVIDERS}
_CREDENTIALS = {
    "retell": ("authorization", f"Bearer {KEY}"),
    "vapi": ("authorization", f"Bearer {KEY}"),
    "elevenlabs": ("xi-api-key", KEY),
    "bland": ("authorization", KEY),
}
_TRANSCRIPTS = {"transcript", "transcript_object", "transcript_with_tool_calls", "transcripts"}


def whole_call(provider, call_id, started, phone, reply):
    """The provider's record of a 30 s call. With no `reply`, nobody picked up."""
    turns = [("agent", "Hello, is this the owner?"), ("user", reply)] if reply else []
    body, iso = deepcopy(_BODIES[provider]), started.isoformat().replace("+00:00", "Z")
    match provider:
        case "retell":
            call = {k: v for k, v in body["call"].items() if k not in _TRANSCRIPTS}
            start_ms = int(started.timestamp() * 1000)
            return call | {
                "call_id": call_id,
                "to_number": phone,
                "start_timestamp": start_ms,
                "end_timestamp": start_ms + 30_000,
                "call_status": "ended" if reply else "not_connected",
                "disconnection_reason": "user_hangup" if reply else "dial_no_answer",
                "transcript_object": [{"role": r, "content": c, "words": []} for r, c in turns],
            }
        case "vapi":
            said = [
                {
                    "role": r.replace("agent", "bot"),
                    "message": c,
                    "time": 1,
                    "endTime": 2,
                    "secondsFromStart": 1,
                }
                for r, c in turns
            ]
            ended = (started + timedelta(seconds=30)).isoformat()
            connected = {"startedAt": iso, "endedAt": ended, "artifact": {"messages": said}}
            return (
                body["message"]["call"]
                | {
                    "id": call_id,
                    "createdAt": iso,
                    "status": "ended",
                    "customer": {"number": phone},
                }
                | {"endedReason": "customer-ended-call" if reply else "customer-did-not-answer"}
                | (connected if reply else {})
            )
        case "elevenlabs":
            call = body["data"] | {"conversation_id": call_id}
            call["metadata"]["start_time_unix_secs"] = int(started.timestamp())
            call["metadata"]["phone_call"]["external_number"] = phone
            call["metadata"]["phone_call"]["call_result"] = "answered" if reply else "no_answer"
            call["transcript"] = [
                {"role": r, "message": c, "time_in_call_secs": 1} for r, c in turns
            ]
            return call
    return body | {
        **dict.fromkeys(("call_id", "c_id"), call_id),
        **dict.fromkeys(("created_at", "started_at"), iso),
        "to": phone,
        "status": "completed" if reply else "no-answer",
        "answered_by": "human" if reply else None,
        "transcripts": [{"user": r.replace("agent", "assistant"), "text": c} for r, c in turns],
        "concatenated_transcript": "",
    }


def webhook(provider, call):
    match provider:
        case "retell":
            return {"event": "call_analyzed", "call": call}
        case "vapi":
            return {"message": call | {"type": "end-of-call-report", "call": call}}
        case "elevenlabs":
            return {"type": "post_call_transcription", "data": call}
    return call


class ProviderServer:
    """One provider's API. A page holds at most `page` rows, whatever was asked."""

    def __init__(self, provider, page=7):
        self.provider, self.page = provider, page
        self.calls = {}  # By id: when it started, and its record.
        self.requests = []  # Each as (method, path, parameters).
        self.fetches = Counter()
        # Given a request's path, it may return (status, headers) to answer in the API's place.
        self.interfere = lambda path: None
        self.vapi_oldest_first = False
        server = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self):
                status, headers, reply = server._answer(self)
                content = json.dumps(reply).encode()
                self.send_response(status)
                for name, value in (headers | {"content-type": "application/json"}).items():
                    self.send_header(name, value)
                self.send_header("content-length", len(content))
                self.end_headers()
                self.wfile.write(content)

            do_POST = do_GET

            def log_message(self, *_):
                pass

        self._http = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.settings = {f"{provider}_api_key": KEY, f"{provider}_api_url": self.url}

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self._http.shutdown()
        self._http.server_close()

    def add(self, call_id, started, reply="You've got the wrong number.", phone=None):
        phone = phone or f"+1415555{len(self.calls):04}"
        started = started.replace(microsecond=0)
        self.calls[call_id] = started, whole_call(self.provider, call_id, started, phone, reply)
        return self.calls[call_id][1]

    def _answer(self, request):
        url = urlsplit(request.path)
        sent = request.rfile.read(int(request.headers.get("content-length", 0)))
        asked = json.loads(sent) if sent else dict(parse_qsl(url.query))
        self.requests.append((request.command, url.path, asked))
        header, credential = _CREDENTIALS[self.provider]
        if request.headers.get(header) != credential:
            return 401, {}, {}
        if answer := self.interfere(url.path):
            return *answer, {}
        folder, _, call_id = url.path.rpartition("/")
        lister, list_request, call_folder = {
            "retell": (self._retell, ("POST", "/v3/list-calls"), "/v2/get-call"),
            "vapi": (self._vapi, ("GET", "/call"), "/call"),
            "elevenlabs": (
                self._elevenlabs,
                ("GET", "/v1/convai/conversations"),
                "/v1/convai/conversations",
            ),
            "bland": (self._bland, ("GET", "/v1/calls"), "/v1/calls"),
        }[self.provider]
        if (request.command, url.path) == list_request:
            reply = lister(asked, sorted(self.calls.values(), key=lambda pair: pair[0]))
            return (
                (400, {}, {"message": "outside the retention window"})
                if reply is None
                else (200, {}, reply)
            )
        if folder == call_folder and call_id in self.calls:
            self.fetches[call_id] += 1
            return 200, {}, self.calls[call_id][1]
        return 404, {}, {}

    def _page(self, rows, offset, limit):
        end = int(offset) + min(int(limit), self.page)
        return rows[int(offset) : end], end < len(rows), str(end)

    def _retell(self, asked, calls):
        bound = asked["filter_criteria"]["start_timestamp"]
        assert (bound["type"], bound["op"], asked["sort_order"]) == ("number", "ge", "ascending")
        rows = [_row(call) for _, call in calls if call["start_timestamp"] >= bound["value"]]
        items, more, key = self._page(rows, asked.get("pagination_key", 0), asked["limit"])
        return {"items": items, "has_more": more, "pagination_key": key if more else None}

    def _vapi(self, asked, calls):
        tests = {
            "Ge": datetime.__ge__,
            "Gt": datetime.__gt__,
            "Le": datetime.__le__,
            "Lt": datetime.__lt__,
        }
        for side, holds in tests.items():
            if written := asked.get(f"createdAt{side}"):
                bound = datetime.fromisoformat(written)
                if bound < datetime.now(UTC) - timedelta(days=14):
                    return None
                calls = [(started, call) for started, call in calls if holds(started, bound)]
        rows = [call for _, call in (calls if self.vapi_oldest_first else calls[::-1])]
        return rows[: min(int(asked["limit"]), self.page)]

    def _elevenlabs(self, asked, calls):
        rows = [
            {name: call[name] for name in ("agent_id", "conversation_id", "status")}
            | {"start_time_unix_secs": int(started.timestamp()), "call_duration_secs": 30}
            | {"message_count": len(call["transcript"]), "call_successful": "unknown"}
            for started, call in calls[::-1]
            if started.timestamp() > int(asked["call_start_after_unix"])
        ]
        rows, more, cursor = self._page(rows, asked.get("cursor", 0), asked["page_size"])
        return {"conversations": rows, "has_more": more, "next_cursor": cursor if more else None}

    def _bland(self, asked, calls):
        assert asked["ascending"] == "true"
        rows = [_row(call) for started, call in calls if str(started.date()) >= asked["start_date"]]
        return {
            "calls": self._page(rows, asked["from"], asked["limit"])[0],
            "total_count": len(rows),
        }


def _row(call):
    return {k: v for k, v in call.items() if k not in {*_TRANSCRIPTS, "concatenated_transcript"}}

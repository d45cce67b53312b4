"""A dialogue in the form of the webhook that Retell sends once it has analysed the call."""

from collections.abc import Sequence

from aftercall.commands.rehearsal.scenes import Line
from schemas.providers.fields import Json

_FIRST_WORD_MS = 400
_PAUSE_MS = 650
_ANALYSIS_MS = 4_000


def analysed_webhook(
    lines: Sequence[Line],
    *,
    call_id: str,
    phone: str,
    ended_ms: int,
    reason: str,
    summary: str,
    successful: bool,
    metadata: Json,
    variables: Json,
) -> Json:
    turns, duration_ms = _timed(lines)
    return {
        "event": "call_analyzed",
        "call": {
            "call_id": call_id,
            "call_type": "phone_call",
            "agent_id": "agent_porchlight",
            "agent_version": 3,
            "call_status": "ended" if lines else "not_connected",
            "direction": "outbound",
            "from_number": "+14155550100",
            "to_number": phone,
            "metadata": metadata,
            "retell_llm_dynamic_variables": variables,
            "start_timestamp": ended_ms - duration_ms,
            "end_timestamp": ended_ms,
            "duration_ms": duration_ms,
            "disconnection_reason": reason,
            "transcript": "".join(f"{role.title()}: {words}\n" for role, words in lines),
            "transcript_object": turns,
            "transcript_with_tool_calls": [*turns, *_tool_calls(reason, duration_ms)],
            "recording_url": f"https://recordings.example.com/{call_id}.wav" if lines else None,
            "data_storage_setting": "everything",
            "call_analysis": {
                "call_summary": summary,
                "in_voicemail": reason == "voicemail_reached",
                "user_sentiment": "Positive" if successful else "Neutral" if lines else "Unknown",
                "call_successful": successful,
                "custom_analysis_data": {},
            },
        },
        "event_timestamp": ended_ms + _ANALYSIS_MS,
    }


def _timed(lines: Sequence[Line]) -> tuple[list[Json], int]:
    """Turns with word timings, at about 170 words a minute, and the length of the call."""
    turns, clock_ms = [], _FIRST_WORD_MS
    for role, content in lines:
        words = []
        for word in content.split():
            start_ms, clock_ms = clock_ms, clock_ms + 170 + 40 * len(word)
            words.append({"word": f"{word} ", "start": start_ms / 1000, "end": clock_ms / 1000})
        turns.append({"role": role, "content": content, "words": words})
        clock_ms += _PAUSE_MS
    return turns, clock_ms if lines else 0


def _tool_calls(reason: str, duration_ms: int) -> list[Json]:
    tool = {"agent_hangup": "end_call", "call_transfer": "transfer_call"}.get(reason)
    if not tool:
        return []
    return [
        {
            "role": "tool_call_invocation",
            "tool_call_id": f"tool_{duration_ms:x}",
            "name": tool,
            "type": tool,
            "arguments": "{}",
        }
    ]

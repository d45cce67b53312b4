"""The last step of every reader: the rules that hold whoever carried the call."""

from collections import deque
from collections.abc import Mapping
from datetime import datetime

from schemas.base import BadRecord
from schemas.call import Call, Direction, Ending, Provider, Turn
from schemas.providers.fields import flag, text
from schemas.providers.limits import MAX_TEXT_CHARS, MAX_VARIABLE_CHARS, MAX_VARIABLES
from schemas.providers.phones import normalise_phone
from schemas.providers.transcript import TOO_MUCH_TEXT

_HEARD_ON_THE_CALL = ("collected", "analysis")


def identifier(field: str, value: object) -> str:
    call_id = text(value).strip()
    if not call_id:
        raise BadRecord(
            f"{field}: is missing" if value in (None, "") else f"{field}: should be text"
        )
    if len(call_id) > 200 or not call_id.isprintable():
        raise BadRecord(f"{field}: should be at most 200 printable characters")
    return call_id


def assemble(
    provider: Provider,
    call_id: str,
    *,
    direction: Direction,
    phone: object,
    ended_at: datetime | None,
    duration_s: float | None,
    ending: Ending,
    end_reason: str | None,
    turns: list[Turn] | None,
    variables: Mapping[str, object],
    summary: object = None,
    successful: bool | None = None,
    in_voicemail: bool | None = None,
    handed_over: bool = False,
    sent_at: datetime | None = None,
    final: bool = True,
) -> Call:
    """`turns` is None where there was no transcript; `handed_over`, that a transfer was made."""
    summary = text(summary).strip() if isinstance(summary, str) else ""
    if len(summary) + sum([len(turn.text) for turn in turns or ()]) > MAX_TEXT_CHARS:
        raise BadRecord(TOO_MUCH_TEXT)

    # A mailbox that answers after a transfer is the colleague's, not the callee's.
    if handed_over and (ending in ("voicemail", "ivr") or (ending == "answered" and in_voicemail)):
        ending = "transferred"
    if ending == "transferred" and in_voicemail:
        in_voicemail = None

    # Not what the call itself collected: a band may well say yes to a "rehearsal".
    rehearsal = any(
        flag(fields["rehearsal"])
        for source, fields in variables.items()
        if isinstance(fields, dict) and "rehearsal" in fields and source not in _HEARD_ON_THE_CALL
    )
    return Call(
        call_id=call_id,
        provider=provider,
        mode="rehearsal" if rehearsal else "real",
        direction=direction,
        phone=normalise_phone(text(phone)),
        ended_at=ended_at,
        duration_s=duration_s,
        sent_at=sent_at,
        final=final,
        ending=ending,
        end_reason=end_reason,
        successful=successful,
        in_voicemail=in_voicemail,
        transcript_missing=turns is None,
        turns=turns or [],
        summary=summary or None,
        variables=_flatten(variables),
    )


def _flatten(sources: Mapping[str, object]) -> dict[str, str]:
    """Each value under the last part of its name. The shallowest, then the first, has the name.

    A different value with a name that is taken goes under `parent_name`: it may be a second
    person, whom redaction must know too.
    """
    named: dict[str, str] = {}
    waiting: deque[tuple[str, Mapping[str, object]]] = deque([("call", sources)])
    while waiting:
        parent, fields = waiting.popleft()
        for key, value in fields.items():
            if value is None:
                continue
            name = text(key)[:100]
            if isinstance(value, list):
                value = {f"{name}_{n}": item for n, item in enumerate(value[:MAX_VARIABLES], 1)}
            if isinstance(value, dict):
                waiting.append((name, value))
                continue
            written = str(value).lower() if isinstance(value, bool) else text(value).strip()
            if not written or len(written) > MAX_VARIABLE_CHARS:
                continue
            if named.setdefault(name, written) != written:
                named.setdefault(f"{parent}_{name}", written)
            if len(named) >= MAX_VARIABLES:
                return named
    return named

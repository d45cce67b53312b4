"""The last step of every reader: the rules that hold whoever carried the call."""

import re
from collections import deque
from collections.abc import Mapping

from pydantic import TypeAdapter

from schemas.base import BadRecord
from schemas.call import Call, Turn
from schemas.providers.fields import flag, text
from schemas.providers.limits import MAX_TEXT_CHARS, MAX_VARIABLE_CHARS, MAX_VARIABLES
from schemas.providers.opt_outs import opt_out_signal
from schemas.providers.options import ReaderOptions
from schemas.providers.phones import is_e164, normalise_phone
from schemas.providers.report import Report
from schemas.providers.scrubbing import MARK, with_placeholders
from schemas.providers.transcript import TOO_MUCH_TEXT

_HEARD_ON_THE_CALL = ("collected", "analysis")
# These two pass redaction as they are, so free text is not taken for either.
_VERSION = re.compile(r"[\w .:+/#()-]{1,80}")
_LINK = re.compile(r"https?://[!-~]{1,4000}")

# Making all the turns at once is quicker than making them singly.
_as_turns = TypeAdapter(list[Turn]).validator.validate_python


def assemble(report: Report, options: ReaderOptions) -> Call:
    lines = report.lines or []
    summary = text(report.summary).strip() if isinstance(report.summary, str) else ""
    if len(summary) + sum([len(line["text"]) for line in lines]) > MAX_TEXT_CHARS:
        raise BadRecord(TOO_MUCH_TEXT)
    said = [
        line | {"text": with_placeholders(line["text"])} if "[" in line["text"] else line
        for line in lines
        if line["medium"] != "keypad"
    ]

    # A mailbox that answers after a transfer is the colleague's, not the callee's.
    ending, in_voicemail = report.ending, report.in_voicemail
    mailbox = ending in ("voicemail", "ivr") or (ending == "answered" and in_voicemail)
    if report.handed_over and mailbox:
        ending = "transferred"
    if ending == "transferred" and in_voicemail:
        in_voicemail = None

    # Not what the call itself collected: a band may well say yes to a "rehearsal".
    rehearsal = any(
        flag(fields["rehearsal"])
        for source, fields in report.variables.items()
        if isinstance(fields, dict) and "rehearsal" in fields and source not in _HEARD_ON_THE_CALL
    )
    variables = _flatten(report.variables)
    version = text(report.agent_version).strip() or variables.get("agent_version", "")
    link = text(report.recording_url).strip() if options.keep_recording_links else ""
    return Call(
        call_id=report.call_id,
        provider=report.provider,
        mode="rehearsal" if rehearsal else "real",
        direction=report.direction,
        phone=_phone(report.phones, options.region),
        ended_at=report.ended_at,
        duration_s=report.duration_s,
        sent_at=report.sent_at,
        final=report.final,
        ending=ending,
        end_reason=report.end_reason,
        successful=report.successful,
        in_voicemail=in_voicemail,
        transcript_missing=report.lines is None,
        turns=_as_turns(said),
        summary=with_placeholders(summary) or None,
        opt_out_signal=opt_out_signal(lines, report.analysis, options.opt_out_fields),
        pressed_keys=len(said) < len(lines),
        agent_version=version if _VERSION.fullmatch(version) else None,
        own_number=_phone((report.own_number,), options.region),
        provider_cost_usd=report.cost_usd,
        recording_url=link if _LINK.fullmatch(link) else None,
        variables=variables,
        analysis=_flatten({"analysis": report.analysis}) if report.analysis else {},
    )


def _phone(written: tuple[object, ...], region: str) -> str | None:
    """The first whole number, or else the first digits."""
    phones = [phone for one in written if one and (phone := normalise_phone(text(one), region))]
    if len(phones) > 1:
        phones.sort(key=is_e164, reverse=True)
    return phones[0] if phones else None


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
            scrubbed = written[:1] == "[" and MARK.fullmatch(written)
            if not written or scrubbed or len(written) > MAX_VARIABLE_CHARS:
                continue
            if named.setdefault(name, written) != written:
                named.setdefault(f"{parent}_{name}", written)
            if len(named) >= MAX_VARIABLES:
                return named
    return named

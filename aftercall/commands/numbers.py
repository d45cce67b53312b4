"""May these numbers be rung? For the API, Vapi's campaigns, the console and `aftercall scrub`."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from agents.dialing.check import UNREADABLE, check
from schemas.numbers import Dial, NumberCheck
from schemas.providers.phones import is_e164, normalise_phone
from streams.backend import Backend
from streams.settings import PipelineSettings
from streams.state.numbers import PAGE, NumberReader


def readable_number(text: str, region: str) -> str | None:
    """The number in E.164, if the text holds a whole one."""
    phone = normalise_phone(text, region)
    return phone if is_e164(phone) else None


async def check_number(
    backend: Backend,
    settings: PipelineSettings,
    dial: Dial,
    now: datetime,
    at: datetime | None = None,
) -> NumberCheck:
    return (await check_numbers(backend, settings, [dial], now, at))[0]


async def check_numbers(
    backend: Backend,
    settings: PipelineSettings,
    dials: Sequence[Dial],
    now: datetime,
    at: datetime | None = None,
) -> list[NumberCheck]:
    """An answer for each dial, were it made `at` that time. Raises `Unavailable` rather than
    answer from a store that is away or incomplete."""
    policy, rules = settings.policy, settings.calling_rules
    reader = NumberReader(backend.tables, policy)
    # Asked before the tables are read, so that a call which is stored in between is not missed.
    waiting_since = await backend.oldest_unread(now) or now
    behind = now - waiting_since >= timedelta(seconds=settings.behind_after_s)

    answers = []
    for start in range(0, len(dials), PAGE):
        page = dials[start : start + PAGE]
        phones = [readable_number(dial.phone, settings.region) for dial in page]
        stored = await reader.read(set(filter(None, phones)))
        histories = {phone: found.history(policy) for phone, found in stored.items()}
        answers += [
            check(phone, dial, histories[phone], rules, at or now, behind=behind)
            if phone
            else UNREADABLE
            for phone, dial in zip(phones, page, strict=True)
        ]
    return answers

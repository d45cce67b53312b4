"""Invented calls: a number, an end time and a dialogue for each."""

from collections.abc import Iterator
from datetime import datetime
from random import Random

from aftercall.commands.rehearsal.payload import analysed_webhook
from aftercall.commands.rehearsal.scenes import draw_cast, draw_scene, write_dialogue
from schemas.providers.fields import Json

# Well inside the gauge's seven days, and far enough back that the analysis is in the past too.
_AGE_MS = (10_000, 3 * 24 * 3600 * 1000)
# Not the 800s, because toll-free 555 numbers are in service; nor 211, 311 and the like.
_AREAS = [area for area in range(201, 990) if area // 100 != 8 and area % 100 not in (0, 11)]
_NUMBERS = len(_AREAS) * 10_000
_STRIDE = 1_000_003  # A prime, so that every number is dialled before any is dialled twice.


def rehearsal_calls(
    count: int, *, seed: int, now: datetime, rehearsal: bool = True
) -> Iterator[Json]:
    """One Retell `call_analyzed` body a call. The same seed and time give the same calls."""
    random = Random(str(seed))  # As text, because Random(-1) and Random(1) are the same.
    first_number, now_ms = random.randrange(_NUMBERS), int(now.timestamp() * 1000)
    for index in range(count):
        scene, cast = draw_scene(random), draw_cast(random)
        number = (first_number + index * _STRIDE) % _NUMBERS
        metadata: Json = {"lead_id": f"L-{number}", "campaign_id": cast["campaign"]}
        if rehearsal:
            metadata["rehearsal"] = True
        yield analysed_webhook(
            write_dialogue(scene, cast, random),
            call_id=f"call_{random.getrandbits(108):027x}",
            phone=f"+1{_AREAS[number // 10_000]}555{number % 10_000:04}",
            ended_ms=now_ms - random.randrange(*_AGE_MS),
            reason=scene.reason,
            summary=scene.summary.format_map(cast),
            successful=scene.successful,
            metadata=metadata,
            variables={"contact_name": cast["contact"], "business_name": cast["business"]},
        )

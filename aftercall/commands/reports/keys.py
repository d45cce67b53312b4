"""What a report can be grouped by."""

from streams.settings import PipelineSettings
from streams.steps import custom_fields

BUILT_IN = ("agent_version", "campaign", "caller_id", "hour", "weekday", "attempt", "day")
_OTHER_NAMES = {"campaign_id": "campaign", "own_number": "caller_id", "local_hour": "hour"}


def report_keys(settings: PipelineSettings) -> list[str]:
    """The built-in keys, the join keys and the team's own fields."""
    names = (*BUILT_IN, *settings.keys, *custom_fields(settings))
    return list(dict.fromkeys(map(key_named, names)))


def key_named(name: str) -> str:
    plain = name.lower().replace("-", "_")
    return plain if plain in BUILT_IN else _OTHER_NAMES.get(plain, name)

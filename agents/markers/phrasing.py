"""A model's wording of a playbook's advice. The figures stay ours, and it may add none."""

import json
import re
from dataclasses import replace
from typing import get_args

from agents.markers.playbook import Claim, Playbook, spoken
from agents.model import Model, ModelUnavailable, Prompt
from schemas.markers import StrategyType

MAX_COACHING_CHARS = 400
_TOKENS_A_CLAIM = 120

_SYSTEM = """\
You coach the team behind an AI voice agent. Reword each piece of advice as one or two plain \
sentences on what the agent should do. Keep its meaning, and the name of any strategy in it. It \
rests on an association, so promise no result. Use no numbers or quantities, in digits or in \
words, and no formatting."""

# Letters and a sentence's punctuation: no digit, no markup, no link.
_PROSE = re.compile(r"(?:[A-Za-z ,;:?!()'\"\u2019\u201c\u201d\u2014-]|\.(?!\w))+")
_OVERCLAIM = re.compile(
    r"\b(?:zero|one (?:in|out)|two|three|four|five|six|seven|eight|nine|ten|eleven|twelve"
    r"|\w+teen|(?:twen|thir|for|fif|six|seven|eigh|nine)ty|(?:dozen|hundred|thousand|million)s?"
    r"|(?:third|quarter|fourth|fifth|sixth|eighth|tenth)s?|half|halve[sd]?|twice|thrice"
    r"|(?:doubl|tripl|quadrupl)\w+|\w+fold|per ?cent\w*|caus(?:e[sd]?|ing)|guarantees|guaranteed"
    r"|prove[sn]|ensures|(?:will|always) wins?)\b",
    re.IGNORECASE,
)


async def phrase(playbook: Playbook, model: Model) -> Playbook:
    """One request at most. Advice that the model leaves out or oversells stays as we wrote it."""
    names = {f"advice_{index}": claim for index, claim in enumerate(playbook.advised)}
    if not names:
        return playbook
    try:
        reply = await model.ask(_prompt(playbook, names))
        worded = json.loads(reply.text or "")
    except (ModelUnavailable, ValueError):
        return playbook
    if not isinstance(worded, dict):
        return playbook
    coached = {
        id(claim): replace(claim, coaching=sentence)
        for name, claim in names.items()
        if (sentence := _acceptable(worded.get(name), claim))
    }
    sections = tuple(
        replace(section, claims=tuple(coached.get(id(claim), claim) for claim in section.claims))
        for section in playbook.sections
    )
    return replace(playbook, sections=sections)


def _prompt(playbook: Playbook, names: dict[str, Claim]) -> Prompt:
    advice = [f"{s.title}: {c.advice}" for s in playbook.sections for c in s.claims if c.advice]
    schema = {
        "type": "object",
        "properties": {name: {"type": "string"} for name in names},
        "required": list(names),
        "additionalProperties": False,
    }
    user = json.dumps(dict(zip(names, advice, strict=True)))
    return Prompt("playbook", _SYSTEM, user, schema, _TOKENS_A_CLAIM * len(names))


def _acceptable(worded: object, claim: Claim) -> str | None:
    if not isinstance(worded, str) or len(worded) > MAX_COACHING_CHARS:
        return None
    sentence = " ".join(spoken(worded).split())
    named = {name for name in get_args(StrategyType) if spoken(name) in sentence.casefold()}
    faithful = named == {claim.strategy} - {None} and not _OVERCLAIM.search(sentence)
    return sentence if faithful and _PROSE.fullmatch(sentence) else None

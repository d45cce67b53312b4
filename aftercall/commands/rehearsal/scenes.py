"""Draws a scene from scenes.toml, and writes its dialogue for one invented lead."""

import re
import tomllib
from dataclasses import dataclass
from importlib.resources import files
from random import Random

_BOOK = tomllib.loads(
    files("aftercall.commands.rehearsal").joinpath("scenes.toml").read_text("utf-8")
)
_DIGITS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine")

# Retell's role, and what was said.
Line = tuple[str, str]


@dataclass(frozen=True, slots=True)
class Scene:
    weight: int
    reason: str
    beats: str = ""
    summary: str = ""
    successful: bool = False


def lines_of(take: str) -> list[Line]:
    """The turns in "A: Hello. U: Hi."."""
    parts = re.split(r"\s*\b([AU]): ", take)[1:]
    roles = ("agent" if mark == "A" else "user" for mark in parts[::2])
    return list(zip(roles, parts[1::2], strict=True))


_SCENES = [Scene(**fields) for fields in _BOOK["scenes"].values()]
_WEIGHTS = [scene.weight for scene in _SCENES]
_TAKES = {beat: [lines_of(take) for take in takes] for beat, takes in _BOOK["beats"].items()}


def draw_scene(random: Random) -> Scene:
    return random.choices(_SCENES, _WEIGHTS)[0]


def draw_cast(random: Random) -> dict[str, str]:
    """The values for a scene's blanks."""
    cast = {part: random.choice(values) for part, values in _BOOK["cast"].items()}
    first, last, line = cast["first"], cast["last"], f"01{random.randrange(100):02}"
    # Speech recognisers write numbers and addresses both ways.
    spelled = random.random() < 0.5
    return cast | {
        "contact": f"{first} {last}",
        "other": random.choice([name for name in _BOOK["cast"]["first"] if name != first]),
        "business": f"{cast['place']} {cast['trade']}",
        "address": f"{random.randrange(12, 990)} {cast['street']}",
        "phone": " ".join(_DIGITS[int(d)] for d in f"415555{line}")
        if spelled
        else f"415-555-{line}",
        "email": (
            f"{first} dot {last} at example dot com" if spelled else f"{first}.{last}@example.com"
        ).lower(),
    }


def write_dialogue(scene: Scene, cast: dict[str, str], random: Random) -> list[Line]:
    takes: list[list[Line]] = []
    for beat in scene.beats.split():
        takes.append(random.choice([take for take in _TAKES[beat] if take not in takes]))
    return [(role, words.format_map(cast)) for take in takes for role, words in take]

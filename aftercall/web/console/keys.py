"""The key for each choice on the review form. c, j, n and ? are taken by its buttons."""

from schemas.disposition import Value
from schemas.review import Reaction

KEYS: dict[Value, str] = {
    "HUMAN": "h",
    "VOICEMAIL": "v",
    "IVR": "m",
    "SCREENED": "e",
    "NO_ANSWER": "a",
    "BUSY": "b",
    "INVALID_NUMBER": "z",
    "BLOCKED": "y",
    "DECISION_MAKER": "d",
    "GATEKEEPER": "g",
    "WRONG_PERSON": "w",
    "REASSIGNED": "r",
    "INTERESTED": "i",
    "NOT_INTERESTED": "x",
    "UNAVAILABLE": "u",
    "HUNG_UP": "p",
    "SUCCESS": "s",
    "TRANSFERRED": "t",
    "CALLBACK": "k",
    "DO_NOT_CALL": "o",
    "PLATFORM_ERROR": "f",
}

REACTIONS: dict[Reaction, str] = {"off_track": "1", "gets_me": "2", "interesting": "3"}

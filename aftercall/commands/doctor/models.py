"""Whether the models can be used."""

from pathlib import Path

from aftercall.settings import Settings
from agents.model import ModelUnavailable, Prompt
from schemas.extraction import ModelFailure
from streams.model.local import files
from streams.model.local.reader import LocalModel
from streams.problems import Problem
from streams.steps import open_model

# A real request of a few tokens, since only that shows the key, the quota and structured output.
_PROMPT = Prompt(
    name="doctor",
    system="This is a test of the connection.",
    user="Answer with ok set to true.",
    schema={
        "type": "object",
        "properties": {"ok": {"type": "boolean"}},
        "required": ["ok"],
        "additionalProperties": False,
    },
    max_tokens=20,
)
_ADVICE: dict[ModelFailure, str] = {
    "rejected": "check OPENAI_API_KEY and OPENAI_MODEL",
    "out_of_quota": "add credit to the account",
    "rate_limited": "try again, and lower AFTERCALL_MODEL_CONCURRENCY if it lasts",
}


async def local(settings: Settings) -> tuple[str, list[Problem]]:
    model = LocalModel(settings)
    if not model.is_on:
        return "off", []
    if not isinstance(settings.local_model, Path) and files.missing_from(files.cache_folder()):
        advice = "the phrase list reads alone until it is downloaded; run `aftercall model fetch`"
        return "", [Problem(advice)]
    await model.load()
    return f"version {model.version} loads", []


async def hosted(settings: Settings) -> tuple[str, list[Problem]]:
    async with open_model(settings) as model:
        if model is None:
            return "off, since OPENAI_API_KEY is not set", []
        try:
            await model.ask(_PROMPT)
        except ModelUnavailable as error:
            advice = _ADVICE.get(error.failure, "check OPENAI_BASE_URL and the network")
            failure = error.failure.replace("_", " ")
            return "", [Problem(f"a request failed ({failure}); {advice}", fatal=True)]
        return f"{model.name} answers", []

"""The model step: one request a call, for its open questions, markers and fields together."""

from agents.extraction.prompt import Wanted, build_prompt
from agents.extraction.reply import parse_object, read_reply
from agents.extraction.transcript import excerpt
from agents.model import Model, ModelUnavailable
from schemas.call import RedactedCall
from schemas.extraction import ModelAnswer
from schemas.rules import RuleSet

NO_RULES = RuleSet()
EVERYTHING = Wanted()


async def ask_model(
    call: RedactedCall, model: Model, *, rules: RuleSet = NO_RULES, wanted: Wanted = EVERYTHING
) -> ModelAnswer:
    """A model's failure is an answer with the status `failed`, never an exception."""
    shown = excerpt(call)
    asked = {"model": model.name, "rules_version": rules.version}
    try:
        reply = await model.ask(build_prompt(shown, rules, wanted))
    except ModelUnavailable as error:
        return ModelAnswer(status="failed", failure=error.failure).model_copy(update=asked)
    if reply.text is None:
        answer = ModelAnswer(status="failed", failure="refused")
    else:
        answer = read_reply(parse_object(reply.text), call, shown, wanted)
    return answer.model_copy(update={**asked, "usage": reply.usage})

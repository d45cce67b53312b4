"""A call floor in miniature: a real embedded store, and a model that obeys its prompt's rules."""

import uuid
from contextlib import asynccontextmanager
from datetime import timedelta

from aftercall.commands.review import give_review
from aftercall.commands.rules.evaluation import Evaluation
from schemas.messages import Order
from schemas.providers import read_call
from schemas.review import ReviewRequest
from streams.modes import open_backend
from streams.steps import Steps, open_model
from streams.workers.learner import Learner
from tests.support.calls import NOW, retell, settings
from tests.support.openai_server import OpenAIServer, answer
from tests.support.servers import run_aftercall

# Only a rule tells the model that this is a gatekeeper. It reads the other kind rightly unaided.
MINDING = "I only water the ferns around here"
DECIDING = "the ferns are my own department"

HELPFUL = "Someone who says they only water the plants is a GATEKEEPER."
USELESS = "Callees in this campaign are often polite."
HARMFUL = "Any talk of ferns means a WRONG_PERSON."

AS_GATEKEEPER = {"d2Party": "GATEKEEPER", "d3Interest": "UNAVAILABLE"}


def is_note_request(body):
    return body["response_format"]["json_schema"]["name"] == "learning_note"


def system_of(body):
    return body["messages"][0]["content"]


def user_of(body):
    return body["messages"][1]["content"]


def classify(body):
    quote = MINDING if MINDING in user_of(body) else DECIDING
    if HARMFUL in system_of(body):
        return answer(party="WRONG_PERSON", quote=quote)
    if HELPFUL in system_of(body) and quote == MINDING:
        return answer(party="GATEKEEPER", quote=quote)
    return answer(party="DECISION_MAKER", interest="INTERESTED", quote=quote)


def write_note(body):
    """It takes a rule from this review's note, as a gullible model would."""
    notes = [line for line in user_of(body).splitlines() if line.startswith("NOTE ")]
    return {
        "note": "The reviewer has a theory.",
        "prediction_rule": notes[0][6:-1] if notes else None,
    }


def respond(body):
    return write_note(body) if is_note_request(body) else classify(body)


def fern_call(call_id, said=MINDING, campaign="spring", **fields):
    metadata = {"campaign_id": campaign} | fields.pop("metadata", {})
    lines = "A: I'm calling about your card fees.", f"U: Well, {said} on most days of the week."
    return retell(*lines, call_id=call_id, metadata=metadata, **fields)


class Floor:
    def __init__(self, folder, values, backend, model, server):
        self.backend, self.tables, self.server = backend, backend.tables, server
        self.settings = settings(**values)
        self.steps = Steps(self.settings, model)
        self.now = NOW
        self.learner = Learner(backend, model, lambda: self.now)
        self._folder, self._values = folder, values

    async def store(self, *bodies):
        calls = [self.steps.redact(read_call(body), NOW) for body in bodies]
        await self.backend.submit([await self.steps.decide(call) for call in calls])

    async def review(self, call_id, **request):
        self.now += timedelta(seconds=1)
        result = await give_review(self.backend, call_id, ReviewRequest(**request), "ana", self.now)
        assert result.status == "applied"

    async def reviewed(self, said=MINDING, campaign="spring", **request):
        """One more call, rightly reviewed. Returns its id."""
        call_id = f"call-{uuid.uuid4().hex[:8]}"
        await self.store(fern_call(call_id, said, campaign))
        await self.review(call_id, corrections=AS_GATEKEEPER if said == MINDING else {}, **request)
        return call_id

    async def later_calls(self, minding, deciding=0, campaign="spring"):
        kinds = [MINDING] * minding + [DECIDING] * deciding
        return [await self.reviewed(said, campaign) for said in kinds]

    async def learn(self):
        while await self.learner.sweep() == 0:
            pass

    async def candidate(self, text):
        await self.reviewed(reaction="off_track", note=text)
        await self.learn()
        return await self.rule(text)

    async def rule(self, text):
        [rule] = [rule for rule in await self.tables.rules() if rule.text == text]
        return rule

    def evaluation(self, rule, max_calls=200):
        return Evaluation(self.backend, self.steps, rule, max_calls)

    async def evaluate(self, text, bar=None):
        return (await self.evaluation(await self.rule(text)).of_rule("ben", bar)).gate

    async def order(self, kind, call_id):
        await self.backend.submit([Order(kind=kind, call_id=call_id)])

    def command(self, *arguments, **values):
        named = {name.lower(): value for name, value in self._values.items()}
        return run_aftercall(*arguments, cwd=self._folder, **(named | values))

    @property
    def note_requests(self):
        return [body for body in self.server.requests if is_note_request(body)]


@asynccontextmanager
async def open_floor(folder):
    with OpenAIServer(respond) as server:
        values = {
            "data_dir": folder / "data",
            "OPENAI_API_KEY": "test",
            "OPENAI_BASE_URL": server.base_url,
        }
        chosen = settings(**values)
        assert chosen.openai_base_url == server.base_url
        async with open_backend(chosen, create=True) as backend, open_model(chosen) as model:
            yield Floor(folder, values, backend, model, server)

"""The calls that a drill sends, and the stand-in model that keeps count of what it was asked."""

import json
import random
import re
import time
from collections import defaultdict
from datetime import UTC, datetime

from aftercall.commands.rehearsal import rehearsal_calls
from tests.support.openai_server import OpenAIServer, answer

# A prompt holds no call id, but redaction keeps prices: so each call quotes one of its own.
PRICE = re.compile(r"our fee is \$(\d+) a year")


class Workload:
    def __init__(self, count, seed=7):
        dice = random.Random(seed)
        self.call_ids, self.reviewed = [], set()
        # In sending order: topic, key, value.
        self.messages = []
        calls = rehearsal_calls(count, seed=seed, now=datetime.now(UTC), rehearsal=False)
        for n, analysed in enumerate(calls):
            call = analysed["call"]
            call_id = call["call_id"]
            self.call_ids.append(call_id)
            for turns in filter(
                None, map(call.get, ("transcript_object", "transcript_with_tool_calls"))
            ):
                turns.insert(0, {"role": "agent", "content": f"Well, our fee is ${n} a year."})
            ended = {"event": "call_ended", "call": call | {"call_analysis": None}}
            bodies = dice.choices([[analysed], [ended, analysed], [ended]], [6, 3, 1])[0]
            self.messages += [("calls.ended", call_id, json.dumps(body)) for body in bodies]
            if call.get("transcript_object") and dice.random() < 0.1:
                self.reviewed.add(call_id)
                self.messages.append(("calls.reviewed", call_id, json.dumps(_review(call_id))))

    def repeat_and_shuffle(self, seed=7):
        dice = random.Random(seed)
        self.messages += dice.sample(self.messages, len(self.messages) // 2)
        dice.shuffle(self.messages)
        # With no key, events of one call do not even share a partition.
        self.messages = [(topic, None, value) for topic, _, value in self.messages]


def _review(call_id):
    return {
        "review_id": f"review-{call_id}",
        "call_id": call_id,
        "reviewer": "drill",
        "at": datetime.now(UTC).isoformat(),
        "corrections": {"d1Connection": "HUMAN", "d2Party": "REASSIGNED"},
    }


class CountingModel(OpenAIServer):
    def __init__(self):
        super().__init__(lambda body: answer(), delay_s=0.2)
        # By the call's price: when each answered request began and ended, and who sent it.
        self.answered = defaultdict(list)

    def reply_to(self, body):
        began = time.time()
        reply = super().reply_to(body)
        self.requests.clear()
        price = PRICE.search(body["messages"][-1]["content"])
        about_a_call = body["response_format"]["json_schema"]["name"] == "disposition"
        if isinstance(reply, str) and price and about_a_call:
            self.answered[price[1]].append((began, time.time(), body["model"]))
        return reply

"""Count a request's tokens with o200k_base, the tokenizer of gpt-4o-mini, and price them.

    npm install --prefix /tmp/tokenizer js-tiktoken
    NODE_PATH=/tmp/tokenizer/node_modules python -m tests.model.measure_cost

The npm package has the vocabulary inside it; Python's tiktoken would fetch it at run time.
"""

import json
import subprocess

from agents.extraction import prompt, transcript
from agents.extraction.prompt import Wanted
from schemas.rules import RuleSet
from streams.model.client import PRICES
from tests.support.marked_calls import commitment, constraint, control, strategy
from tests.support.model_calls import SALE, call, long_call
from tests.support.openai_server import answer

COUNT = """const encoding = require("js-tiktoken").getEncoding("o200k_base");
console.log(encoding.encode(require("fs").readFileSync(0, "utf8"), [], []).length)"""
# The chat format's own tokens around two messages and a schema, rounded up.
FRAMING = 30
RULE = (
    "When the person who answers says that the owner handles this and offers to take a message, "
    "the party is GATEKEEPER even if they go on to discuss prices or ask questions of their own."
)


def tokens(text):
    return int(subprocess.check_output(["node", "-e", COUNT], input=text.encode()))


def full_reply():
    words = {"turn": 12, "description": "Doubts that the offer is real after a run of scam calls"}
    markers = [make(0, **words) for make in (constraint, strategy, control, commitment)] * 3
    return answer(
        connection="HUMAN",
        party="DECISION_MAKER",
        interest="INTERESTED",
        outcome="SUCCESS",
        quote="Fine, book the demo",
        turn=12,
        reason="The owner doubted the offer, was reassured by references, and booked a demo.",
        markers=[{name: m[name] for name in m if name != "time"} for m in markers],
        outcome_reasoning="Both objections were answered before the owner agreed to a demo.",
    )


def main():
    def fixed_part(wanted):
        request = prompt.build_prompt(transcript.excerpt(call()), RuleSet(), wanted)
        return tokens(request.system), tokens(json.dumps(request.schema, separators=(",", ":")))

    for name, wanted in [
        ("The opt-out", Wanted("off", ("opt_out",))),
        ("The opt-out and who answered", Wanted("off", ("opt_out", "party"))),
        ("All five questions", Wanted("off")),
        ("All five and markers", Wanted()),
    ]:
        print("{}: instructions {}, schema {}".format(name, *fixed_part(wanted)))
    parts = _, schema = fixed_part(Wanted())
    print(f"A reply with {prompt.MAX_MARKERS} markers: {tokens(full_reply())}")

    def show(name, sent):
        price = PRICES["gpt-4o-mini"]
        cost = (sent * price.input + prompt.MAX_REPLY_TOKENS * price.output) / 1e6
        print(f"{name}: {sent} tokens in, at most ${cost:.5f}")

    for name, each, rules in [
        ("Six turns", call(*SALE), 0),
        ("Five minutes", long_call(5), 0),
        ("Five minutes, ten rules", long_call(5), 10),
        ("An hour", long_call(60), 0),
    ]:
        shown = transcript.excerpt(each)
        request = prompt.build_prompt(shown, RuleSet(texts=(RULE,) * rules), Wanted())
        sent = tokens(request.system) + tokens(request.user) + schema + FRAMING
        show(name + ("" if shown.whole else ", cut"), sent)
    limit = transcript.MAX_TRANSCRIPT_BYTES + len("SUMMARY ") + transcript.MAX_SUMMARY_BYTES
    show("Any call, at a token a byte", sum(parts) + FRAMING + limit)


if __name__ == "__main__":
    main()

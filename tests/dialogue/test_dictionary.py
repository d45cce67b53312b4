from typing import get_args

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.extraction.dialogue import BadDictionary, listen, load_dictionary, matcher
from agents.extraction.dialogue.cues import Cue
from agents.extraction.dialogue.dictionary import PHRASES
from schemas.call import Turn
from tests.support.dialogue import ASK, PITCH, hear, values


@pytest.fixture
def extend(tmp_path):
    def extended(text):
        path = tmp_path / "ours.toml"
        path.write_text(text)
        return load_dictionary(path)

    return extended


def test_a_users_phrase_is_heard_and_shows_in_the_version(extend):
    dialogue = ASK + "She's out on the tools."
    ours = extend('version = "acme-3"\n[cues.opt_out]\nsay = ["(on|with) the tools"]')
    assert "DO_NOT_CALL" in values(dialogue, ours)
    assert "DO_NOT_CALL" not in values(dialogue)
    assert hear(dialogue, ours).dictionary_version == "2.1+acme-3"
    assert hear(dialogue).dictionary_version == "2.1"


def test_a_word_added_to_a_class_works_in_every_pattern(extend):
    ours = extend('[words]\nhead = ["skipper"]')
    assert values(ASK + "I'm the skipper.", ours) == {"DECISION_MAKER"}
    assert values(ASK + "The skipper's at lunch.", ours) == {"GATEKEEPER"}
    assert ours.version == "2.1+ours"


def test_a_user_can_except_a_built_in_phrase(extend):
    ours = extend('[cues.wrong_number]\nunless = ["wrong number plate"]')
    assert "WRONG_PERSON" not in values(PITCH + "It has the wrong number plate.", ours)
    assert "WRONG_PERSON" in values(PITCH + "You have the wrong number.", ours)


def test_a_users_question_gives_yes_a_meaning(extend):
    ours = extend('[questions.licence]\nsay = ["do you hold the licence"]\nyes = "decides"')
    assert values("A: Do you hold the licence? U: Yep.", ours) == {"DECISION_MAKER"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("[cues", "not TOML"),
        ('[cues.optout]\nsay = ["x"]', "cues.optout"),
        ('[cues.opt_out]\nsays = ["x"]', "cues.opt_out.says"),
        ('[cues.opt_out]\nsay = "x"', "valid list"),
        ('[cues.opt_out]\nsay = ["(a|b"]', "leaves a bracket open"),
        ('[cues.opt_out]\nsay = ["a)"]', "never opened"),
        ('[cues.opt_out]\nsay = ["@nope"]', "@nope, which is not under"),
        ('[cues.opt_out]\nsay = ["stop.*"]', "stray"),
        ('[cues.opt_out]\nsay = ["stop?"]', "needs no word"),
        ('[cues.opt_out]\nsay = ["stop | ^ ..."]', "needs no word"),
        ('[words]\nloop = ["a @loop"]', "in terms of itself"),
        (f'[words]\ndeep = ["{"(" * 5000}"]', "nested too deeply"),
    ],
    ids=lambda value: value[:30],
)
def test_a_bad_dictionary_is_refused_with_its_cause(extend, text, cause):
    with pytest.raises(BadDictionary, match=f"ours.toml: .*{cause}"):
        extend(text)


def test_a_missing_dictionary_is_refused(tmp_path):
    with pytest.raises(BadDictionary, match="No such file"):
        load_dictionary(tmp_path / "none.toml")


def test_every_cue_has_phrases():
    phrases = "".join(path.read_text() for path in PHRASES.glob("*.toml"))
    unused = [c for c in get_args(Cue) if f"[cues.{c}]" not in phrases and f'"{c}"' not in phrases]
    assert not unused


def test_only_whole_words_match():
    assert not values(ASK + "That's a wrong numbering scheme, nonstop calling it.")


def test_a_matcher_that_has_started_afresh_hears_the_same(extend, monkeypatch):
    monkeypatch.setattr(matcher, "MAX_STEPS", 5)
    dialogue = ASK + "He retired last year, so please take us off your list."
    assert values(dialogue, extend("")) == {"REASSIGNED", "DO_NOT_CALL"}


PIECES = st.sampled_from(
    [
        *("wrong number", "Don\u2019t call", "again", "he", "retired", "is this", "yes", "no"),
        *("press 1", "call back", "at 3:30", "leave a message", "just", "left", "uh"),
        *("[CONTACT]", "[NAME_2]'s", ",", "?", ".", "\n", "--", "_", "\u0130", "\u00df", "e\u0301"),
    ]
)
TEXT = st.lists(PIECES | st.text(max_size=4), max_size=12).map(" ".join)
TURN = st.builds(Turn, speaker=st.sampled_from(["agent", "user", "transfer_target"]), text=TEXT)


@settings(derandomize=True, max_examples=300, deadline=None)
@given(st.lists(TURN, max_size=5))
def test_every_quote_stands_in_a_turn_of_the_callees(turns):
    heard = listen(turns, load_dictionary())
    assert len({finding.dimension for finding in heard.findings}) == len(heard.findings)
    assert all(0.85 <= finding.confidence <= 0.95 for finding in heard.findings)
    quoted = [finding.evidence[0] for finding in heard.findings]
    for evidence in [*quoted, *(hint.evidence for hint in heard.hints)]:
        assert turns[evidence.turn].speaker == "user"
        assert evidence.quote and evidence.quote in turns[evidence.turn].text

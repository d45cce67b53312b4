from tests.support.calls import REFUSAL, WRONG_NUMBER, retell
from tests.support.openai_server import OpenAIServer, answer


def explain(aftercall, *records, **env):
    text = aftercall("explain", "calls.jsonl", "call_1", records=records, **env).stdout
    return [" ".join(line.split()) for line in text.splitlines()]


def test_it_shows_the_quote_and_the_walk_down_the_waterfall(aftercall):
    lines = explain(aftercall, retell(*REFUSAL, call_id="other"), retell(*WRONG_NUMBER))
    assert 'd2Party WRONG_PERSON 0.95 phrase_list turn 1: "wrong number"' in lines
    assert "d1Connection HUMAN retell_analysis gives no headline" in lines
    assert "d2Party WRONG_PERSON phrase_list -> wrong_number" in lines
    assert "next action stop" in lines


def test_the_events_of_a_call_are_merged(aftercall):
    analysed = retell(analysis={"call_successful": True})
    lines = explain(aftercall, analysed, retell(*WRONG_NUMBER, event="call_ended"))
    assert "headline success" in lines
    assert "review steps_disagree" in lines
    assert any("would give wrong_number" in line for line in lines)


def test_it_shows_hints_and_what_was_outranked(aftercall):
    call = retell(*REFUSAL, "U: Why do you keep calling?")
    with OpenAIServer(lambda _: answer(party=("GATEKEEPER", "Speaking"))) as server:
        lines = explain(aftercall, call, OPENAI_API_KEY="k", OPENAI_BASE_URL=server.base_url)
    assert 'hint: opt_out turn 4: "why do you keep calling"' in map(str.lower, lines)
    assert any("outranks GATEKEEPER (llm)" in line for line in lines)
    assert "reasoning The stand-in says so." in lines


def test_it_shows_no_personal_data_and_drives_no_terminal(aftercall):
    text = "\n".join(explain(aftercall, retell("A: Hi.", "U: \x1b[2J Call me on 415 555 0122.")))
    assert "[PHONE_1]" in text
    assert "0122" not in text
    assert "\x1b" not in text


def test_an_unknown_call_is_an_error(aftercall):
    result = aftercall("explain", "calls.jsonl", "nope", records=[retell(*REFUSAL)])
    assert result.exit_code == 1
    assert "no finished call with the id nope" in result.stderr

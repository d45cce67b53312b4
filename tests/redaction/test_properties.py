import re
import unicodedata

from hypothesis import given, settings
from hypothesis import strategies as st

from agents.redaction import redact_text
from agents.redaction.line import PLACEHOLDER

seeded = settings(derandomize=True, deadline=None, max_examples=300, database=None)

VOCABULARY = """my name is this dan Dan Whitlock will May Mr. Dr. O'Neil 's at dot com @ gmail a b i
    as in double oh one two five twenty hundred thousand first 3rd 4 415 555 0122 1985 94103 $ % / -
    , . ? ( ) + # street Drive apartment box calle ohio CA zip card born email address number spell
    uh and sorry to for SW1A 1AA hvac [NAME_1] [CONTACT] [ ] é ٣ ½"""
speech = st.lists(
    st.tuples(st.sampled_from(VOCABULARY.split()), st.sampled_from([" ", " ", " ", "", ", "])),
    max_size=25,
).map(lambda pairs: "".join(word + gap for word, gap in pairs))
text = speech | st.text(max_size=40)
KEYS = "contact_name last_name business_name email dob address phone zip account_number agent_name"
variables = st.dictionaries(st.sampled_from(KEYS.split()), text, max_size=4)

DIGITS = "zero one two three four five six seven eight nine"


@st.composite
def spoken_numbers(draw):
    """Ten to sixteen digits, each typed or spoken as a whole, with hesitations between."""
    digits = draw(st.text("0123456789", min_size=10, max_size=16))
    if draw(st.booleans()):
        return digits
    gaps = st.sampled_from([" ", " ", ", ", "-", " uh ", ", um, "])
    return "".join(DIGITS.split()[int(digit)] + draw(gaps) for digit in digits) + "one"


@seeded
@given(st.lists(text, max_size=4), variables)
def test_words_are_only_ever_replaced_by_placeholders(redact, lines, variables):
    redacted = redact(
        *(f"A: {line}" if n % 2 else line for n, line in enumerate(lines)), variables=variables
    )
    for line, turn in zip(lines, redacted.turns, strict=True):
        kept = PLACEHOLDER.split(unicodedata.normalize("NFC", turn.text))[::3]
        pattern = ".+".join(map(re.escape, kept))
        assert re.fullmatch(pattern, unicodedata.normalize("NFC", line), re.DOTALL)


@seeded
@given(text)
def test_redacting_a_note_twice_changes_nothing(note):
    once = redact_text(note)
    assert redact_text(once) == once


@seeded
@given(st.lists(speech, max_size=3), speech)
def test_no_summary_changes_the_turns(redact, lines, summary):
    assert redact(*lines, summary=summary).turns == redact(*lines).turns


@seeded
@given(spoken_numbers(), st.sampled_from(["", "okay it's ", "we pay a lot, use "]))
def test_no_digit_of_a_long_number_survives(redact, number, lead_in):
    [turn] = redact(f"{lead_in}{number} thanks").turns
    assert PLACEHOLDER.sub("", turn.text).split() == [*lead_in.split(), "thanks"]

"""Ways to set a time. By default a call ends on Tuesday 12 May 2026 at 11:00, Chicago."""

from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from agents.dialing.callbacks import schedule_callback
from agents.redaction import redact_call
from schemas.call import Call, Turn
from schemas.disposition import Callback

CHICAGO = ZoneInfo("America/Chicago")
ENDED = datetime(2026, 5, 12, 11, tzinfo=CHICAGO)


def redacted(dialogue, ended_at=ENDED, phone="+13125550122", **variables):
    """Turns are parted by " | ", and the agent's start with "A: "."""
    turns = [
        Turn(speaker="agent" if line.startswith("A: ") else "user", text=line.removeprefix("A: "))
        for line in dialogue.split(" | ")
    ]
    call = Call(
        call_id="c1",
        provider="generic",
        phone=phone,
        ended_at=ended_at,
        turns=turns,
        variables=variables,
    )
    return redact_call(call, received_at=datetime.now(UTC))


def scheduled(dialogue, **facts):
    opening = "" if dialogue.startswith("A: ") else "A: When should we call back? | "
    return schedule_callback(redacted(opening + dialogue, **facts), Callback())


def shown(moment):
    return moment and f"{moment.astimezone(CHICAGO):%m-%d %H:%M}"


def cases(table):
    rows = [row.rsplit("=>", 1) for row in table.strip().splitlines()]
    return pytest.mark.parametrize(
        ("dialogue", "expected"), [(said.strip(), time.strip()) for said, time in rows]
    )


@cases("""
    at 3 => 05-12 15:00
    four would suit => 05-12 16:00
    reach out on friday => 05-15 09:00
    why don't you ring me thursday at two => 05-14 14:00
    I have a gap on friday at ten => 05-15 10:00
    3:45pm => 05-12 15:45
    try me at ten => 05-13 10:00
    eight o'clock => 05-12 20:00
    today at nine => 05-12 21:00
    call me at two oh five => 05-12 14:05
    four forty-five should be okay => 05-12 16:45
    twenty past four => 05-12 16:20
    ten to five => 05-12 16:50
    quarter to one => 05-12 12:45
    a quarter after six => 05-12 18:15
    half past twelve => 05-12 12:30
    fiveish => 05-12 17:00
    fourteen hundred => 05-12 14:00
    at 1530 => 05-12 15:30
    at 230 => 05-12 14:30
    16:20 tomorrow => 05-13 16:20
    midday thursday => 05-14 12:00
    six in the morning tomorrow => 05-13 06:00
    tomorrow night around eight => 05-13 20:00
    tomorrow evening seven thirty => 05-13 19:30
    two or three tomorrow => 05-13 14:00
    first thing in the morning => 05-13 08:30
    first thing Monday => 05-18 08:30
    in the morning => 05-13 09:00
    late afternoon => 05-12 16:00
    later this afternoon => 05-12 16:00
    tonight after seven => 05-12 19:00
    tonight => 05-12 18:30
    after work => 05-12 17:30
    friday after lunch => 05-15 13:30
    tomorrow arvo => 05-13 13:00
    round teatime => 05-12 17:00
    at the end of the business day => 05-12 16:30
    at for o'clock this after noon => 05-12 16:00
    at the top of the hour => 05-12 12:00
    at quarter past => 05-12 11:15
    later today => 05-12 12:00
    this time tomorrow => 05-13 11:00
    same time next week => 05-19 11:00
    same time on Thursday => 05-14 11:00
    Call back 2026-06-15 12 noon. => 06-15 12:00
""")
def test_times_of_day(dialogue, expected):
    assert shown(scheduled(dialogue).not_before) == expected


@cases("""
    in ten minutes => 05-12 11:10
    give me twenty => 05-12 11:20
    call back in like five => 05-12 11:05
    ten fifteen minutes => 05-12 11:10
    in an hour or so => 05-12 12:00
    an hour and a half => 05-12 12:30
    in about two and a half hours => 05-12 13:30
    three hours from now => 05-12 14:00
    I'm driving for another forty minutes => 05-12 11:40
    i'll be home in 25 mins ring then => 05-12 11:25
    try again in 48 hours => 05-14 11:00
    in three days => 05-15 09:00
    give it a couple of weeks => 05-26 09:00
    in two weeks' time => 05-26 09:00
    check back in six months => 11-12 09:00
    in a month or so => 06-12 09:00
""")
def test_waits(dialogue, expected):
    assert shown(scheduled(dialogue).not_before) == expected


@cases("""
    Tuesday => 05-19 09:00
    this Friday at 4 => 05-15 16:00
    next Monday at ten => 05-18 10:00
    Thursday of next week => 05-21 09:00
    next week, Wednesday, two-ish => 05-20 14:00
    a week from today => 05-19 09:00
    a week on Friday => 05-22 09:00
    two weeks from tomorrow at noon => 05-27 12:00
    Thursday week => 05-21 09:00
    sometime next week => 05-18 09:00
    the week after next => 05-25 09:00
    middle of next week => 05-20 09:00
    end of the week => 05-14 09:00
    over the weekend => 05-16 09:00
    after the weekend => 05-18 09:00
    when this week's over => 05-18 09:00
    on the 3rd => 06-03 09:00
    the first of the month => 06-01 09:00
    the first of next month => 06-01 09:00
    after the twentieth => 05-21 09:00
    April 2nd at 11am => 04-02 11:00
    the twenty second of May => 05-22 09:00
    May twenty-ninth, 2:30 => 05-29 14:30
    Friday the 22nd at three => 05-22 15:00
    6/3 at 2 => 06-03 14:00
    next month => 06-01 09:00
    in September => 09-01 09:00
    mid June => 06-15 09:00
    end of the month => 05-26 09:00
    after Christmas => 12-26 09:00
    in the new year => 01-01 09:00
""")
def test_days(dialogue, expected):
    assert shown(scheduled(dialogue).not_before) == expected


@cases("""
    not today, tomorrow => 05-13 09:00
    not today maybe friday => 05-15 09:00
    i'm busy right now tomorrow at ten => 05-13 10:00
    call tomorrow i'm busy => 05-13 09:00
    wednesday i'm at work thursday i'm free => 05-14 09:00
    I can't do Wednesday or Thursday. Friday. => 05-15 09:00
    Friday, not Thursday => 05-15 09:00
    Thursday or Friday afternoon => 05-14 13:00
    tomorrow at two is no good, make it four => 05-13 16:00
    Wednesday at three, no wait, Thursday => 05-14 15:00
    at two, sorry, I mean three => 05-12 15:00
    call at four, I've got the dentist at two => 05-12 16:00
    call me friday my daughter's wedding is on thursday => 05-15 09:00
    the kids get picked up at three so five is better => 05-12 17:00
    you called at eight yesterday, try six tonight => 05-12 18:00
    I have three kids and two jobs, call Saturday => 05-16 09:00
    I can pay 50 on the first but call me Monday => 05-18 09:00
    don't call before ten tomorrow => 05-13 10:00
    not until Monday => 05-18 09:00
    I'm in a meeting till three => 05-12 15:00
    tomorrow I'm busy until two => 05-13 14:00
    I'm away through Friday => 05-16 09:00
    we're on holiday until the 25th, call after that => 05-25 09:00
    I get off at five thirty => 05-12 17:30
    i get off work at six call me after => 05-12 18:00
    I get paid Friday so call me then => 05-15 09:00
    she's back at three => 05-12 15:00
    He won't be in until Thursday morning. => 05-14 09:00
    he's out today, he'll be in tomorrow from eight => 05-13 08:00
    She's at lunch, should be back in half an hour. => 05-12 11:30
    after six, I work till five => 05-12 18:00
    call at six, I get off at five => 05-12 18:00
    try the office tomorrow, we open at ten => 05-13 10:00
    He should be back by two => 05-12 14:00
    I'm with a patient for the next hour => 05-12 12:00
    Thursday morning I'm out but the afternoon is fine => 05-14 13:00
    she's off until Monday, try her then => 05-18 09:00
    practice runs till five thirty => 05-12 17:30
    leave it till next Wednesday => 05-20 09:00
    try November => 11-01 09:00
    I'm at lunch, call at two => 05-12 14:00
    Tomorrow. | A: What time? | nine thirty => 05-13 09:30
    Four. | A: Today? | No, tomorrow. => 05-13 16:00
    Friday. | A: Morning or afternoon? | afternoon => 05-15 13:00
    Thursday at ten. | A: Great. | Actually, can we make it eleven? => 05-14 11:00
    Tomorrow at 3. | A: Okay. | Thanks, have a good weekend. => 05-13 15:00
    Tomorrow at 3. | A: Okay, have a lovely evening. | Yes, you too. => 05-13 15:00
""")
def test_the_time_that_is_wanted_among_several(dialogue, expected):
    assert shown(scheduled(dialogue).not_before) == expected


@cases("""
    A: Can I call you tomorrow at 10? | that works => 05-13 10:00
    A: Can I call you tomorrow at 10? | no problem => 05-13 10:00
    A: Can I call you tomorrow at 10? | I guess => 05-13 10:00
    A: Can I call you tomorrow at 10? | yeah, I can't talk now => 05-13 10:00
    A: Can I call you tomorrow at 10? | make it eleven => 05-13 11:00
    A: Can I call you tomorrow at 10? | ten's too early, say one => 05-13 13:00
    A: Can I call you tomorrow at 10? | afternoon's better => 05-13 13:00
    A: Can I call you tomorrow at 10? | an hour later => 05-13 11:00
    A: Can I call you tomorrow at 2? | tomorrow's fine => 05-13 14:00
    A: Can I call you tomorrow at 2? | not tomorrow, Friday => 05-15 09:00
    A: Can I call you tomorrow at 2? | same time Friday => 05-15 14:00
    A: Can I call you tomorrow at 2? | the day after => 05-14 09:00
    A: I could ring Wednesday at ten or Thursday at two. | Thursday => 05-14 14:00
    A: I could ring Wednesday at ten or Thursday at two. | the second one => 05-14 14:00
    A: I could ring Wednesday at ten or Thursday at two. | the first one => 05-13 10:00
    A: I could ring Wednesday at ten or Thursday at two. | two is good => 05-14 14:00
    A: Is Thursday at three okay? | yeah no that's fine => 05-14 15:00
    A: Would tomorrow work? | Tomorrow's bad. | A: Thursday then? | Sure, after four. => 05-14 16:00
    A: I have Wednesday at two or Friday at ten for a call. | the second => 05-15 10:00
    A: Shall I call Friday at nine or at four? | four => 05-15 16:00
    A: Your bill is due on the 20th. May I call on the 18th? | ok => 05-18 09:00
    A: ¿Le llamo el jueves a las diez? | sí, está bien => 05-14 10:00
""")
def test_what_the_agent_proposes(dialogue, expected):
    assert shown(scheduled(dialogue).not_before) == expected


@cases("""
    mañana por la mañana => 05-13 09:00
    pasado mañana a las once => 05-14 11:00
    el viernes a las tres y media => 05-15 15:30
    hoy no puedo, mejor el lunes => 05-18 09:00
    después de las cinco => 05-12 17:00
    en dos horas => 05-12 13:00
    la semana que viene => 05-18 09:00
    esta noche a las ocho menos cuarto => 05-12 19:45
    el quince de junio => 06-15 09:00
""")
def test_spanish(dialogue, expected):
    assert shown(scheduled(dialogue).not_before) == expected


@pytest.mark.parametrize(
    "dialogue",
    [
        "later",
        "in a bit",
        "not today",
        "some other day",
        "any day but Friday",
        "one of these days",
        "hang on one second, no, just call back whenever",
        "I had surgery on Monday, call when I'm better",
        "I've been waiting twenty minutes, call some other time",
        "it's 4 50 a month? call me another time",
        "call me the second you hear",
        "we have about four vans, call some other time",
        "February 30th",
        "A: Can I call at four? | no",
        "A: Can I call at four? | I'm not sure, maybe",
        "A: Can I call at four? | four doesn't work",
        "Tomorrow at ten. | A: Okay. | Actually tomorrow's no good. I don't know when.",
        "call me later | A: I'll try tomorrow at nine.",
        "three o'clock your time",
    ],
)
def test_words_that_give_no_time_leave_it_null(dialogue):
    callback = scheduled(dialogue)
    assert (callback.not_before, callback.not_after, callback.zone) == (None, None, None)


@cases("""
    between two and four => 05-12 14:00 to 05-12 16:00
    tomorrow from 10 to 12 => 05-13 10:00 to 05-13 12:00
    11-1pm Friday => 05-15 11:00 to 05-15 13:00
    after two but before five => 05-12 14:00 to 05-12 17:00
    tomorrow before noon => 05-13 09:00 to 05-13 12:00
    I'm here until five => 05-12 11:00 to 05-12 17:00
    Thursday, but not after three => 05-14 09:00 to 05-14 15:00
    tomorrow morning => 05-13 09:00 to 05-13 12:00
    Friday => 05-15 09:00 to 05-16 00:00
    at three => 05-12 15:00 to None
""")
def test_an_end_is_given_only_where_the_words_give_one(dialogue, expected):
    callback = scheduled(dialogue)
    assert f"{shown(callback.not_before)} to {shown(callback.not_after)}" == expected


@pytest.mark.parametrize(
    ("dialogue", "words"),
    [
        ("I can't do today, so Wednesday at one.", "Wednesday at one"),
        ("A: How about I try you Friday at 2 pm? | sure", "Friday at 2 pm"),
        ("Thursday | A: Say five thirty? | uh huh", "Thursday, five thirty"),
        ("A: Is Thursday at three okay? | make it four", "Thursday, four"),
        ("Llámeme mañana a las cuatro.", "mañana a las cuatro"),
        ("don't call before ten", "don't call before ten"),
    ],
)
def test_the_words_that_set_the_time_are_kept(dialogue, words):
    assert scheduled(dialogue).when == words


@pytest.mark.parametrize(
    ("dialogue", "facts", "moment", "zone"),
    [
        ("at 3", {}, "2026-05-12T15:00:00-05:00", "America/Chicago"),
        ("at 3", {"timezone": "america/denver"}, "2026-05-12T15:00:00-06:00", "America/Denver"),
        ("at 3", {"timeZone": "EST"}, "2026-05-12T15:00:00-04:00", "America/New_York"),
        ("at 3", {"timezone": "../Dana"}, "2026-05-12T15:00:00-05:00", "America/Chicago"),
        ("3 Pacific", {"timezone": "EST"}, "2026-05-12T15:00:00-07:00", "America/Los_Angeles"),
        ("Friday at 3 Tokyo time", {}, "2026-05-15T15:00:00+09:00", "Asia/Tokyo"),
        ("at 3 New York time", {}, "2026-05-12T15:00:00-04:00", "America/New_York"),
        ("I'm on Mountain time, at 3", {}, "2026-05-12T15:00:00-06:00", "America/Denver"),
        ("at 7", {"phone": "+447400123456"}, "2026-05-12T19:00:00+01:00", "Europe/London"),
        # Idaho has two zones, and three o'clock has come in both by the later one.
        ("at 3", {"phone": "+12085550122"}, "2026-05-12T15:00:00-07:00", None),
        ("in an hour", {"phone": None}, "2026-05-12T17:00:00+00:00", None),
        ("at 3", {"phone": "+18005550122"}, None, None),
        ("at 3", {"ended_at": None}, None, None),
    ],
)
def test_the_zone_is_the_one_named_else_the_leads_else_the_numbers(dialogue, facts, moment, zone):
    callback = scheduled(dialogue, **facts)
    assert (callback.not_before and callback.not_before.isoformat()) == moment
    assert callback.zone == zone
    assert callback.when


def test_only_a_real_zone_survives_redaction():
    assert redacted("hi", timezone="Central Time (US & Canada)").timezone == "America/Chicago"
    assert redacted("hi", timezone="Dana, 415-555-0122").timezone is None


def test_the_clocks_changing_moves_an_hour_of_the_day_but_not_a_wait():
    eve = datetime(2026, 3, 7, 20, tzinfo=CHICAGO)
    assert scheduled("tomorrow at ten", ended_at=eve).not_before.hour == 10
    assert scheduled("in 14 hours", ended_at=eve).not_before.isoformat().endswith("11:00:00-05:00")


def test_the_hosted_models_words_beat_the_phrase_lists():
    call = redacted(
        "A: When can I call? | Friday, or hmm, the do is on, Monday at two, Friday's it"
    )
    callback = schedule_callback(
        call, Callback(when="Friday", other_number=True), Callback(when="Monday at two")
    )
    assert (callback.when, shown(callback.not_before)) == ("Monday at two", "05-18 14:00")
    assert callback.other_number


def test_the_turn_alone_is_enough():
    call = redacted("A: Hello, it's about your order. | hands full, Thursday at two")
    assert schedule_callback(call) is None
    assert shown(schedule_callback(call, evidence=[1]).not_before) == "05-14 14:00"


def test_times_from_elsewhere_in_the_call_are_not_the_callbacks():
    call = redacted(
        "A: Which day is your delivery? | Thursday at nine | A: And how many crates? | forty "
        "| A: Any damage? | none | A: Would you like to renew? | call me back about that"
    )
    assert schedule_callback(call, evidence=[7]) == Callback()


def test_a_redelivery_gives_the_same_times_and_they_survive_storage():
    first = scheduled("tomorrow morning")
    assert scheduled("tomorrow morning") == first
    assert Callback.model_validate_json(first.model_dump_json()) == first


def test_a_time_that_no_reader_saw_counts_only_if_a_call_was_spoken_of():
    assert schedule_callback(redacted("A: Is there a better time? | half two on Monday")).not_before
    assert schedule_callback(redacted("A: When is the film on? | half two on Monday")) is None


WORDS = """call me not no yes at on in the a after before until by between and or to of half past
    quarter next this same time later day week month hour minutes tomorrow today tonight morning
    evening noon lunch Friday weekend May February Christmas first 31st one two twelve twenty five
    oh 0 13 24 60 99 0:00 23:59 99:99 2/30 13/13 0/1 2026-13-45 9999-12-31 am pm o'clock Eastern
    your my menos mañana , . ? - $ ٣ ½ [NAME_1] | |"""


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.lists(st.sampled_from([*WORDS.split(), "| A:"]), max_size=12))
def test_any_words_give_no_time_or_one_after_the_call(said):
    callback = scheduled(" ".join(said))
    assert callback.not_before is None or callback.not_before >= ENDED
    assert callback.not_after is None or callback.not_after > callback.not_before

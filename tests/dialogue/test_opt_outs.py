import pytest

from tests.support.dialogue import PITCH, both_ways, hear, values


@pytest.mark.parametrize(
    "reply",
    both_ways("""
        Fine, but never ring here again.
        Please don't call me anymore.
        Take us off whatever list this is.
        I want my number removed from your database.
        Remove me.
        Could you stop ringing this number?
        I'd rather you didn't call again.
        Do not contact us in future.
        Add this number to your do-not-call list.
        We're registered with the TPS.
        I don't want any more of these calls.
        I withdraw my consent.
        Delete my details.
        If you call again I'll report you.
        Call me one more time and you'll hear from my lawyer.
        Leave me alone.
        These calls need to stop.
        No more calls, thanks.
        I'd appreciate not being called again.
        Kindly do not disturb again.
        Don't you dare call back.
        Please make sure nobody from your company phones us again.
        I never want to hear from you again.
        You can cross us off.
        Quit bugging me.
        He asked to be taken off your list.
        Don't call, don't text, don't email.
        I've asked you three times to stop.
        Not now, not ever, don't call back.
        Consider this my formal request to be removed.
        There's no need for you to ever call here again.
        This number is off limits from now on.
        Don't phone this house again.
        I'm going to need you to not call me.
        Strike my name from your records.
        Scratch us off.
        I do not wish to receive further calls.
        Stop with the calls.
        Can you take this number out of your system?
        Don't call me tomorrow or any other day.
        Don't call me at work or at home or anywhere.
        We don't want to be contacted.
        I'd like to never get this call again.
        Forget you ever had this number.
        Please don't ring back.
        Take my number and throw it in the trash.
        You can stop trying to reach me.
        Tell your people to leave this number alone.
        Kindly don't give me call again.
        Could you pop me on your no contact list?
        We'd like to be excluded from future calls.
        Would you mind not calling here?
        However you got this number, delete it.
        I never agreed to these calls and I want them to end.
        I'm on the national registry, you shouldn't be calling me.
        Any further contact goes through my lawyer.
        Wipe whatever you've got on me.
        I wish you people would stop calling.
        Under no circumstances call this number again.
        You're not allowed to call here.
        Do not follow up with me.
        Stop using my number.
        Put an end to these calls.
        Stop calling me right now.
        Keep calling and I'll file a complaint.
        Please tell them to stop calling.
        I don't want him getting these calls.
        She'd like her name taken off.
        I'd better not see this number on my phone again.
        I told you I never wanted another one.
        Your calls aren't welcome here.
        I'd sooner you left us alone.
        Make sure nobody calls me again.
        My boss says stop calling.
        People keep asking for him. Stop calling.
        I told the bank and I'm telling you too, don't call me.
        Quiero que borren mis datos.
        Dice mi jefe que ya no le hablen.
        No vuelvan a llamar.
        Bórrenme de su lista.
        Dejen de llamarme.
    """),
)
def test_an_opt_out_is_found_in_any_wording(reply):
    assert "DO_NOT_CALL" in values(PITCH + reply)


@pytest.mark.parametrize(
    "reply",
    both_ways("""
        Don't call before noon.
        Don't call me on weekends.
        Never call during the lunch rush.
        Don't call this number, call my cell.
        Don't call again until March.
        Don't take me off the list.
        I didn't say stop calling.
        You never called me back.
        Customers never call anymore.
        My old supplier stopped calling.
        Don't call me sir.
        Take me off speaker.
        Can customers unsubscribe from the texts?
        Why don't you call me tomorrow?
        If I don't call you by Friday, call me.
        Stop calling me at work, use my mobile.
        The phone won't stop ringing.
        No need to call back, just book me in for Tuesday.
        Don't call, I'll be in a meeting, try after four.
        Remove the second terminal from the quote.
        I don't call that a good deal.
        Don't forget my number.
        How do I stop getting spam calls on the shop line with your product?
        Put me on your list for the spring.
        I don't mind you calling again.
        Don't hesitate to call again.
        Please don't call so early next time.
        No, don't put me on the do not call list.
        I told my last vendor to stop calling.
        Delete that number, use this one instead.
        We get enough calls.
        Take me off the email list but you can call.
        I'm not asking to be removed.
        Our customers keep asking us to stop calling them.
        I need the bank to stop calling me, can you help with that?
        I thought you'd never call.
        No need to call, just email the contract.
        Remove that number, it's the old one.
        Can you pull my details from your system?
        No, you're not disturbing me at all.
        My phone doesn't ring anymore.
        He's not to be disturbed.
        Why did you stop calling?
        My phone was on do not disturb.
        Remove me from the Friday booking.
        Don't call it off.
        No me quite de la lista.
        No deje de llamarme.
        No me llame antes de las diez.
    """),
)
def test_a_near_miss_is_no_opt_out(reply):
    assert "DO_NOT_CALL" not in values(PITCH + reply)


@pytest.mark.parametrize(
    "reply",
    [
        "Why do you people keep calling?",
        "I'm sick of these calls.",
        "This is harassment.",
        "Not interested. Your calls are the last thing I ever needed.",
        "I'm not taking these calls anymore.",
        "My customers always say take me off your list.",
        "I tell these scammers stop calling.",
        "I wish the bank would leave me alone.",
        "I was about to say stop calling, but that's a good price.",
        "Not interested. You can close my file.",
        "Take me off your list. Actually no, keep me on there.",
    ],
)
def test_what_only_smells_of_an_opt_out_is_a_hint(reply):
    heard = hear(PITCH + reply)
    assert "DO_NOT_CALL" not in values(PITCH + reply)
    assert [hint.kind for hint in heard.hints] == ["opt_out"]


@pytest.mark.parametrize(
    ("offer", "answer", "opted_out"),
    [
        ("Shall I take you off our list?", "Yes, please.", True),
        ("Shall I take you off our list?", "No.", False),
        ("Shall I take you off our list?", "No, no, it's fine.", False),
        ("Shall I remove you?", "Okay, wait, no, what is it you sell?", False),
        ("I can take you off our list if you like.", "Please.", True),
        ("Do you want me to remove this number?", "I think that's best.", True),
        ("Would you rather we didn't call?", "God, yes.", True),
        ("When would be a better time to call?", "Never.", True),
        ("¿Prefiere que no le llamemos más?", "Sí.", True),
        ("When should I call back?", "Don't.", True),
        ("When should I call back?", "Don't call me before ten.", False),
        ("When should I call back?", "Never call me before ten.", False),
        ("Can we contact you again in the future?", "Absolutely not.", True),
        ("Can we contact you again in the future?", "Sure.", False),
        ("Do you mind if we call again?", "No.", False),
        ("Can I call you back tomorrow?", "No, Friday works.", False),
        ("So you don't want us to call again?", "That's right.", True),
        ("So you don't want us to call on Mondays?", "That's right.", False),
        ("Shall I try in May, or take you off our list?", "The latter.", True),
        ("Shall I try in May, or take you off our list?", "Okay.", False),
        ("Shall I book Tuesday or Thursday?", "The latter.", False),
        ("When did you last get a good rate?", "Never.", False),
        ("Shall I stop calling in the mornings?", "Yes.", False),
        ("Shall I take the second terminal off the quote?", "Yes.", False),
        ("Can I take your number?", "Sure.", False),
        ("If you want me to stop calling, just say so.", "Okay.", False),
    ],
)
def test_the_agents_offer_counts_only_when_it_is_taken(offer, answer, opted_out):
    assert ("DO_NOT_CALL" in values(f"A: {offer} U: {answer}")) is opted_out


@pytest.mark.parametrize("reply", ["I've had enough.", "That was the final warning."])
def test_a_brief_objection_is_not_taken_for_a_hang_up(reply):
    assert not hear(PITCH + reply).said_little

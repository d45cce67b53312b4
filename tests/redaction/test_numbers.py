import pytest

PHONES = [
    "Call <PHONE_1 +1 (415) 555-0122> or <PHONE_2 415.555.0188>.",
    "it's <PHONE_1 555 0177> i wanna hear the numbers",
    "try <PHONE_1 four one five double five five oh one double two>",
    "it's <PHONE_1 four one five five five five fifty-five twelve> thanks",
    "<PHONE_1 eight hundred five five five three thousand>",
    "my cell is <PHONE_1 four one five uh five five five um, oh one two two>",
    "<PHONE_1 four one five, five five five, and then zero one, sorry, zero two two two>",
    "it's <PHONE_1 six one to five five five for one two two>",
    "<PHONE_1 oh seven seven double oh nine hundred four one two>",
    "mi número es <PHONE_1 seis uno nueve cinco cinco cinco cero uno veintidós>",
    "A: What's the best number? | <PHONE_1 four one five> | A: Mm-hm. | <PHONE_1 five five five>"
    " | A: Okay. | <PHONE_1 oh one> | <PHONE_1 twenty two>"
    " | A: So that's <PHONE_1 415-555-0122>? | Yes.",
    "Try her on | <PHONE_1 415> | A: Yes. | <PHONE_1 555> | <PHONE_1 0122>",
    "It's <PHONE_1 415-555-0122>. | A: Ending <PHONE_1 0122>, got it.",
    "It's <PHONE_1 312 and then the number is 555-0147>.",
    "A: I have the number ending <PHONE_1 eighty-eight>.",
    "Use <PHONE_1 415 555 0122>, 3 pm works.",
    "<PHONE_1 415-555-0122>, <PHONE_1 415-555-0122>.",
    "<PHONE_1 ４１５５５５０１２２>",  # noqa: RUF001
]
ACCOUNTS = [
    "It's <CARD_1 4111 1111 1111 1111>, expires <CARD_1 08/27>, and the CVV is <CARD_1 123>.",
    "A: Card number? | <CARD_1 four one one one one one one one one one one one one one one one"
    " oh eight twenty seven>",
    "A: And the card number? | <CARD_1 4242 4242> | A: Okay. | <CARD_1 4242 4242>"
    " | A: Expiration? | <CARD_1 March 2028> | A: Security code? | <CARD_1 nine oh two>",
    "A: Security code? | <CARD_1 four seventeen> | A: great that's two ninety nine today",
    "the visa ending in <CARD_1 forty two forty two>",
    "<SSN_1 078-05-1120>",
    "my social is <SSN_1 oh seven eight oh five eleven twenty>",
    "A: Last four of your social? | Sure, it's <SSN_1 1120>.",
    "routing is <BANK_1 021000021> and the account number is <BANK_2 4481 9920 17>",
    "A: I have your social starting <SSN_1 987-65>. | And it ends <SSN_1 4321>.",
    "A: Last four of your social? | <SSN_1 6621> | A: Is seventy five a week okay? | fifty maybe",
    "A: i can take that payment | <CARD_1 4000 0566 5566 5556> | A: and the date"
    " | <CARD_1 twelve twenty six> code is <CARD_1 eight hundred>",
    "A: Your BSB? | BSB <BANK_1 062-000>, thanks.",
    "A: Card number? | <CARD_1 4111 1111 1111 1111>, <CARD_1 June of 28>.",
    "the sort code is <BANK_1 20-41-17>",
    "my IBAN is <BANK_1 GB29 NWBK 6016 1331 9268 19>",
    "The EIN is <ID_1 12-3456789>.",
]
BIRTH_DATES = [
    "A: Date of birth? | <DOB_1 march third nineteen eighty five> | A: <DOB_1 March 3rd, 1985>.",
    "i was born on <DOB_1 the twenty first of june seventy two> and we open at nine",
    "A: And your birthday? | <DOB_1 oh three fourteen eighty five>",
    "A: Date of birth? | <DOB_1 July ninth> | A: And the year? | <DOB_1 nineteen sixty>",
    "A: Date of birth? | <DOB_1 June 2, 1970> | A: You're down for January 19th at 8:40.",
    "A: Date of birth? | <DOB_1 1/14/2017>. | A: Classes start 1/14.",
    "It's <DOB_1 03/14/1985>.",
    "A: Your date of birth and ZIP? | <DOB_1 May 2, 2001>, <ZIP_1 30301>.",
]
FIGURES_THAT_SELL = [
    "We do about $45,000 a month at 2.9% plus 30 cents.",
    "we did one hundred twenty five thousand four hundred last year",
    "A: What's your monthly volume? | 85000 | A: And revenue? | 1250000",
    "plans start at one ninety nine or twelve ninety five a month",
    "A: What's the best number? | This one's fine. Call at 330 or 4 30 pm.",
    "A: Is this a good number? | yeah try me around two thirty on tuesday",
    "I have nine thirty, ten thirty, eleven thirty or 12:15 on 3/15/2027.",
    "between 5000-10000 dollars, in 2019 2020 2021",
    "I've had this number since 1988.",
    "our contract expires in March 2027 and we have a 401k",
    "we opened on June 5th, 1998 with 12 employees",
    "for emergencies dial nine one one, for billing press two",
    "A: your test is on twelve fifteen | what time | A: two forty",
    "the offer ends in twelve days and the lease ends in 2028",
    "oh seven or eight maybe",
    "A: How much goes on the card each month? | 4500",
    "it's a ten minute drive to a two bedroom place on a one way street",
    "the rate is two point nine five and the factor is one point three five",
]


@pytest.mark.parametrize("dialogue", PHONES)
def test_a_phone_number_goes_however_it_is_said(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize("dialogue", ACCOUNTS)
def test_card_social_security_and_bank_numbers_go(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize("dialogue", BIRTH_DATES)
def test_a_date_of_birth_goes(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize("dialogue", FIGURES_THAT_SELL)
def test_prices_rates_and_appointments_stay(check, dialogue):
    check(dialogue)

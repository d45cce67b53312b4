import pytest

WHITLOCK = {"contact_name": "Daniel Whitlock", "business_name": "Whitlock HVAC"}

STRANGERS = [
    "This is <NAME_1 Maria Okafor>. | A: Hi <NAME_1 Maria>. Is <NAME_2 Maria Ruiz> in?",
    "hi this is <NAME_1 oluwadamilare> speaking",
    "you want <NAME_1 tevita faleolo> he does the books",
    "<NAME_1 zbyszek> handles that",
    "ask for <NAME_1 mark> or my wife <NAME_2 grace>",
    "this is <NAME_1 will> and i will call you back",
    "is <NAME_1 bill> there",
    "my name is <NAME_1 hope> and my last name is <NAME_2 cutting>",
    "This is <NAME_1 River>. Talk to Mr. <NAME_2 Stone>.",
    "<NAME_1 Siobhan O'Rourke>'s out, try <NAME_2 Jean-Luc van der Berg>.",
    "A: Who am I speaking with? | <NAME_1 thandolwethu>",
    "It's <NAME_1 Petrakis>, <NAME_1 P-E-T-R-A-K-I-S>.",
    "A: Can you spell your name? | <NAME_1 k as in kite o double l a r>",
    "<NAME_1 vasquith> was there yesterday | A: Sorry, who? | ask for <NAME_1 vasquith>",
    "habla <NAME_1 Yesenia>, la señora <NAME_2 Quispe> no está",
    "My son will pay. <NAME_1 Oleksiy>. Or my husband. <NAME_2 Will>.",
    "hi it's <NAME_1 june> from the clinic we have an opening in june",
    "A: This is <NAME_1 Grant>. You asked about the state grant.",
    "A: Who do we ask for? | <NAME_1 bronwyn> or mrs <NAME_2 e j thistlewood>",
    "it's under <NAME_1 chukwuemeka> or maybe <NAME_2 aroha te whata>",
    "tell her <NAME_1 kimani> called",
    "oh <NAME_1 charalampos> set that up",
    "We sold it to the <NAME_1 Hendersons>.",
    "<NAME_1 nicasio> no está ahorita",
    "<NAME_1 Stephen> with a P H.",
    "A: Spell your last name? | <NAME_1 ess em eye tee aitch>",
    "HI THIS IS <NAME_1 MARIA LOPEZ> CALLING BACK",
    "I'm <NAME_1 Ava>, an AI assistant with Larkfield Payments in Austin.",
]
WORDS_AS_NAMES = [
    "i gave it to <NAME_1 hope> last week",
    "you'd have to run that by <NAME_1 grant>",
    "let me grab <NAME_1 hunter> for you",
    "okay <NAME_1 wade> you're all set",
    "i'll let <NAME_1 drew> know",
    "i'll have <NAME_1 june> drive me",
    "does <NAME_1 miles> still work there",
    "<NAME_1 art> ordered those",
    "<NAME_1 will> said to call back",
    "<NAME_1 faith> usually opens up",
    "<NAME_1 mark> it's <NAME_2 tina> from the clinic",
    "hi <NAME_1 hope> it's <NAME_2 sam>",
    "hi <NAME_1 april> your contract ends in august",
    "you've reached <NAME_1 tom> and <NAME_2 ruby>",
    "there's no <NAME_1 dawn> at this number",
    "A: who's the owner | <NAME_1 precious>",
    "A: Name on the card? | <NAME_1 Harmony K Fields>.",
    "ask for <NAME_1 junior> or mrs <NAME_2 cutting> in the office",
    "this is <NAME_1 ann hooper> from sales",
]
ORDINARY_SPEECH = [
    "to be frank they jack up the price",
    "yes mark me down for two",
    "can you bill monthly",
    "did summer sales go up",
    "hi hope it's a good time",
    "not a penny more",
    "no chance",
    "i'm not rich",
    "mr stop calling me",
    "A: Who am I speaking with? | Wrong number.",
    "A: what's your name | remove me",
    "son trescientos cincuenta al mes",
    "this is he",
    "this is she speaking",
    "This is the owner.",
    "this is wrong",
    "this is ridiculous",
    "this is harassment",
    "it's Friday",
    "it's june already",
    "I'm busy",
    "i'm retired",
    "i'm swamped and frankly flabbergasted",
    "i am owner",
    "Hi, may I speak with the manager?",
    "thanks will do",
    "hi hope you're well",
    "mark it down and send me the bill in may",
    "there's a grace period",
    "Sorry, no English.",
    "This is Billing.",
    "Hi, it's Reception from upstairs.",
    "we use Square and Clover",
    "soy el dueño, está equivocado, no me llame más",
    "hola quítenme de su lista y deje de marcarme",
    "Yessir. I'm livid.",
    "ella no está, soy su hija",
    "it's an l l c",
]
THOSE_CALLED_FOR = [
    "A: <CONTACT Dan Whitlock> of <BUSINESS Whitlock HVAC>? | No, <NAME_1 Dan Petrakis>.",
    "this is <CONTACT danny>",
    "is mr <CONTACT whitlok> in",
    "yeah <CONTACT dan wit lock> speaking",
    "<CONTACT Daniel R. Whitlock>'s out. I'm <NAME_1 Linda Whitlock>.",
    "This is Mrs. <NAME_1 Whitlock>.",
    "that's <CONTACT w h i t l o c k>",
    "thanks for calling <BUSINESS whitlock h v a c> we do all your hvac",
    "<BUSINESS Whitlock>, this is <NAME_1 Dana>.",
    "hi <CONTACT dan> <NAME_1 ava> here",
]


@pytest.mark.parametrize("dialogue", STRANGERS)
def test_each_person_keeps_one_number(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize("dialogue", WORDS_AS_NAMES)
def test_a_name_that_is_also_a_word_goes_where_a_person_stands(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize("dialogue", ORDINARY_SPEECH)
@pytest.mark.parametrize("variables", [{}, {"contact_name": "Will May"}], ids=["", "will-may"])
def test_words_that_say_who_answered_stay(check, dialogue, variables):
    check(dialogue, **variables)


@pytest.mark.parametrize("dialogue", THOSE_CALLED_FOR)
def test_the_contact_and_the_business_are_told_from_everyone_else(check, dialogue):
    check(dialogue, **WHITLOCK)


def test_a_name_that_rhymes_with_the_contacts_is_someone_else(check):
    check("I'm <NAME_1 Barry>, not <CONTACT Mary>.", contact_name="Mary Kowal")


def test_a_contact_whose_name_is_a_word_goes_only_as_a_name(check):
    check(
        "yeah this is <CONTACT bill> just send the bill | <CONTACT bill>'s out", first_name="Bill"
    )


def test_a_business_named_for_its_street_is_the_business(check):
    check("You're through to <BUSINESS Elm Street Cleaners>.", business_name="Elm Street Cleaners")


@pytest.mark.parametrize(
    ("business", "dialogue"),
    [
        ("The Yarn Loft", "Is this <BUSINESS The Yarn Loft>?"),
        ("Eze Freight", "how many trucks does <BUSINESS easy freight> run"),
        ("Carbone's Deli", "Still 200 aprons for <BUSINESS Carbone's>?"),
    ],
)
def test_no_piece_of_the_business_is_left_behind(check, business, dialogue):
    check(dialogue, business_name=business)


def test_a_surname_that_is_a_word_stays_as_a_word(check):
    check("how long is it and does price matter", contact_name="Ana Long Price")


def test_the_small_words_of_a_surname_go_only_with_it(check):
    check("la señora <CONTACT de la Cruz> salió de la casa", contact_name="Ana de la Cruz")


def test_a_threat_to_sue_is_not_the_contact(check):
    check("this is <CONTACT sue> and i'm gonna sue", contact_name="Sue Miller")


def test_a_business_goes_by_its_distinctive_words_and_not_its_trade(check):
    check(
        "<BUSINESS salt marsh> | A: Is this <BUSINESS Saltmarsh Bakery LLC>? | yes the bakery",
        business_name="Salt Marsh Bakery",
    )


def test_an_everyday_word_is_a_name_for_the_rest_of_the_turn_that_gave_it(check):
    check("my name is <NAME_1 window> and if i am out just say <NAME_1 window> called")


def test_a_contact_named_with_an_everyday_word_is_found_without_a_capital(check):
    check("sorry <CONTACT window> stepped out", contact_name="Window Okafor")

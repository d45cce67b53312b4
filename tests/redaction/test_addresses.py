import pytest

STREETS = [
    "We're at <ADDRESS_1 115 Alder Avenue> until five.",
    "<ADDRESS_1 7310 Quarry Road, Suite 4B, Van Nuys, California> <ZIP_1 91406>.",
    "it's <ADDRESS_1 twelve fifty north maple street apartment two oh one> thanks",
    "<ADDRESS_1 three three two four uh seventeenth street>",
    "send it to <ADDRESS_1 forty two willow creek drive dayton ohio> <ZIP_1 four five four oh two>",
    "A: What's the address? | <ADDRESS_1 nine eighteen west main>",
    "A: Your address? | <ADDRESS_1 forty two seventeen> | A: Okay. | <ADDRESS_1 larch street>",
    "<ADDRESS_1 88 Larch Street>. | A: <ADDRESS_1 Larch Street>, got it.",
    "Mail it to <ADDRESS_1 P.O. Box 1182>.",
    "Find them at <ADDRESS_1 3900 Geary> on Monday.",
    "A: Your address? | <ADDRESS_1 9 Elm Road> | A: It's 26 cuts a season, or 500 megs.",
    "A: And the house number? | <ADDRESS_1 forty seven>",
    "sure <ADDRESS_1 nine fifty five route thirty one>",
    "It's for my rental on <ADDRESS_1 Kessler Street>, just down the road.",
    "<ADDRESS_1 unit three nineteen banksia parade>",
    "<ADDRESS_1 221B Baker Street>",
    "<ADDRESS_1 2605 Fenwick Road>. | A: Was that <ADDRESS_1 2605> or <ADDRESS_1 2609>?",
    "A: <ADDRESS_1 61 Elm Road>. | We're <ADDRESS_1 16>, not <ADDRESS_1 61>.",
    "<ADDRESS_1 45 Elm Street>. | A: It's 45 a month.",
    "no <ADDRESS_1 two a victoria road> now",
    "Is it still <ADDRESS_1 77 Via Del Mar>? | Yes, and send 500 via wire.",
    "<ADDRESS_1 500 Grand Avenue>, and we owe 500 grand.",
    "A: address | <ADDRESS_1 eighteen the crescent>",
    "vivo en <ADDRESS_1 calle Morelos 214>",
]
POSTCODES = [
    "A: ZIP code? | <ZIP_1 ninety four one oh three>",
    "<ZIP_1 94103-1122> is the zip",
    "they're both in the <ZIP_1 nine four one one one> area",
    "It's <ZIP_1 SW1A 1AA>, not <ZIP_2 M5V 3L9>.",
    "A: Postcode? | it's <ZIP_1 s w one a one a a> | A: <ZIP_1 SW1A 1AA>.",
    "postal code is <ZIP_1 m as in mike five v three l nine>",
    "A: And the postcode? | <ZIP_1 em five vee three el nine>",
    "<ZIP_1 kilo one alpha zero bravo one>",
]
EMAILS = [
    "Write to <EMAIL_1 jo.k+shop@example.co.uk>. Thanks.",
    "it's <EMAIL_1 jo dot k at example dot com> | A: <EMAIL_1 jo.k@example.com>, got it.",
    "send it to <EMAIL_1 dan underscore w eighty five at gmail> please",
    "A: Best email? | <EMAIL_1 sunny side bakery at example dot net>",
    "my email is <EMAIL_1 p r i y a at g mail dot com>",
    "A: And your email? | <EMAIL_1 m okafor> | A: Yes. | <EMAIL_1 at example dot com>",
    "es <EMAIL_1 luz punto paz arroba example punto com>",
    "A: Your email? | <EMAIL_1 kim dot lee at> | A: Uh-huh. | <EMAIL_1 example dot com>",
    "A: Your email? | <EMAIL_1 sam at acme dot solutions>",
    "A: Email? | <EMAIL_1 B as in boy, O, B, the number seven, at yahoo dot com>.",
    "A: Your email? | it's <EMAIL_1 hello at example dot org>",
    "A: I can email you, or find us at example dot com.",
    "you can visit us at example dot com",
]


@pytest.mark.parametrize("dialogue", STREETS)
def test_a_street_address_goes_with_its_flat_and_town(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize("dialogue", POSTCODES)
def test_us_uk_and_canadian_postcodes_go(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize("dialogue", EMAILS)
def test_an_email_goes_and_a_web_site_stays(check, dialogue):
    check(dialogue)

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from schemas.providers.phones import earlier_spellings, is_e164, normalise_phone


@pytest.mark.parametrize("region", ["US", "GB"])
@pytest.mark.parametrize(
    "written",
    [
        "+14155550122",
        "14155550122",
        "+1 415.555.0122 ext. 12",
        "001 415 555 0122",
        "'+14155550122",
        '="+14155550122"',
        "14155550122.0",
        "\u202a+1\u00a0415\u2011555\u20110122\u202c",
        "tel:+1-415-555-0122",
        "whatsapp:+14155550122",
        "sip:+14155550122@trunk.example.com;transport=tls",
        "Mobile: +1 (415) 555-0122",
    ],
)
def test_an_international_number_is_one_string_in_any_region(written, region):
    assert normalise_phone(written, region) == "+14155550122"


@pytest.mark.parametrize(
    ("region", "written", "phone"),
    [
        ("US", "4155550122", "+14155550122"),
        ("US", "4155550122.0", "+14155550122"),
        ("US", "(415) 555-0122 x204", "+14155550122"),
        ("US", "415-555-0122 (cell)", "+14155550122"),
        ("US", "415-555-0122 work, ext 7", "+14155550122"),
        ("US", "Dana <415.555.0122>", "+14155550122"),
        ("US", "555-555-0122", "+15555550122"),
        ("US", "011 44 20 7946 0958", "+442079460958"),
        ("US", "00447400123456", "+447400123456"),
        ("US", "442079460958", "+442079460958"),
        ("US", "+44 (0)20 7946 0958", "+442079460958"),
        ("US", "+44 07700 900123", "+447700900123"),
        ("US", "+52 1 55 1234 5678", "+525512345678"),
        ("US", "+39 02 1234 5678", "+390212345678"),
        ("GB", "0113 496 0000", "+441134960000"),
        ("GB", "07700 900123", "+447700900123"),
        ("GB", "7700900123", "+447700900123"),
        ("GB", "(415) 555-0122", "+14155550122"),
        ("GB", "447700900123", "+447700900123"),
        ("AU", "0412 345 678", "+61412345678"),
        ("AU", "0011 44 20 7946 0958", "+442079460958"),
        ("IN", "011 2345 6789", "+911123456789"),
        ("BR", "(11) 96123-4567", "+5511961234567"),
    ],
)
def test_a_national_form_matches_its_international_one(region, written, phone):
    assert normalise_phone(written, region) == phone
    assert is_e164(phone)


@pytest.mark.parametrize(
    ("written", "kept"),
    [
        ("020 7946 0958", "02079460958"),
        ("0113 496 0000", "01134960000"),
        ("0114 960 0000", "01149600000"),
        ("01 23 45 67 89", "0123456789"),
        ("555-0122", "5550122"),
        ("+1 415 555 012", "+1415555012"),
        ("415-555-0122 or 415-555-0123", None),
        ("client:user4155550122", None),
        ("anonymous", None),
        ("sip:dana@example.com", None),
        ("1.41556E+10", None),
        ("911", None),
        ("", None),
    ],
)
def test_a_country_is_not_invented_and_a_name_is_not_a_number(written, kept):
    assert normalise_phone(written) == kept
    assert not is_e164(kept)


# What was typed, and what release 0.1.0 stored for it.
@pytest.mark.parametrize(
    ("region", "typed", "stored"),
    [
        ("US", "+44 07700 900123", "+4407700900123"),
        ("US", "+52 1 55 1234 5678", "+5215512345678"),
        ("US", "0113 496 0000", "+34960000"),
        ("US", "0114 960 0000", "+49600000"),
        ("GB", "0113 496 0000", "+34960000"),
        ("GB", "0114 960 0000", "+49600000"),
        ("GB", "020 7946 0958", "02079460958"),
        ("GB", "7700900123", "+17700900123"),
        ("GB", "2079460958", "+12079460958"),
        ("FR", "612345678", "612345678"),
        ("AU", "0011 44 20 7946 0958", "+11442079460958"),
        ("BR", "(11) 96123-4567", "+11961234567"),
        ("IN", "98765 43210", "+19876543210"),
    ],
)
def test_todays_spelling_leads_to_the_old_one(region, typed, stored):
    assert stored in earlier_spellings(normalise_phone(typed, region), region)


@pytest.mark.parametrize("phone", ["+14155550122", "+442079460958", "+447700900123", "5550122"])
def test_no_old_spelling_is_another_persons_number(phone):
    assert {normalise_phone(old) for old in earlier_spellings(phone, "US")} <= {phone}


@settings(derandomize=True, max_examples=300, deadline=None, database=None)
@given(
    written=st.text("+0123456789() -.x", min_size=7, max_size=20)
    | st.from_regex(r"(\+|00|011|0|)[0-9]{7,13}", fullmatch=True),
    region=st.sampled_from(["US", "GB", "IT", "AU"]),
)
def test_a_normalised_number_is_already_normal(written, region):
    phone = normalise_phone(written, region)
    assert phone is None or normalise_phone(phone, region) == phone

"""Redaction runs first, so a word that it takes is lost to every reader."""

import pytest

from agents.redaction import redact_text


@pytest.mark.parametrize(
    "said",
    [
        "Bitte streichen Sie meine Nummer aus Ihrer Liste",
        "Sie haben sich verwählt, hier gibt es keine Bäckerei.",
        "Nicht mehr anrufen",
        "Arrêtez de m'appeler, s'il vous plaît.",
        "vous vous trompez de numéro",
        "Não me ligue mais, por favor.",
        "Já é a décima vez hoje, não quero mais ligação.",
        "gerek yok teşekkür ederim",
        "Smettetela di chiamarmi",
        "Proszę więcej nie dzwonić",
        "huwag na po kayong tumawag",
        "đừng gọi cho tôi nữa",
        "mujhe dobara call mat karna",
        "Больше не звоните мне",
        "Älkää soittako minulle enää",
        "no autorizo que me contacten eliminen mis datos",
        "esto es un domicilio particular te has confundido",
    ],
)
def test_another_language_is_not_taken_for_names(check, said):
    check(said)


@pytest.mark.parametrize(
    "dialogue",
    [
        "Nein, hier ist Frau <NAME_1 Oberhauser>, Sie haben die falsche Nummer.",
        "Non, je m'appelle <NAME_1 Thibault Marchetti>, vous faites erreur.",
        "A: Is this <NAME_1 Dana>? | <NAME_1 Dana> wohnt nicht mehr hier",
        "Нет, это <NAME_1 Наталья>",
    ],
)
def test_names_in_another_language_still_go(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize(
    "said",
    [
        "Please don't Cole me again.",
        "stop collin me",
        "quit kalling this number",
        "Take me off your Liszt.",
        "remoof me from your list",
        "never carl us again",
    ],
)
def test_a_misheard_word_in_an_opt_out_is_no_name(check, said):
    check(said)


@pytest.mark.parametrize(
    "dialogue",
    [
        "Call back 2027-01-15 12 noon.",
        "Try 1/15/2027 10 30 please",
        "<PHONE_1 four one five comma five five five comma oh one two two>",
        "<PHONE_1 seis uno nueve coma cinco cinco cinco coma cero uno dos dos>",
        "it's <PHONE_1 2025-55-01 22>",
    ],
)
def test_a_date_with_an_hour_stays_and_a_spoken_comma_hides_no_number(check, dialogue):
    check(dialogue)


@pytest.mark.parametrize(
    ("note", "kept"),
    [
        ("Linda Front Desk", "[NAME_1] Front Desk"),
        ("Receptionist Linda Blocked us", "Receptionist [NAME_1] Blocked us"),
        ("Maria Okafor Cancelled Twice", "[NAME_1] Cancelled Twice"),
        ("Maria Okafor Billing", "[NAME_1] Billing"),
        ("maria rescheduled", "[NAME_1] rescheduled"),
        ("priya mislabelled, gatekeeper", "[NAME_1] mislabelled, gatekeeper"),
        ("Dana Hung Up", "[NAME_1] Hung Up"),
        ("Spoke to Linda Cutting", "Spoke to [NAME_1]"),
    ],
)
def test_a_note_keeps_the_ordinary_words_beside_a_name(note, kept):
    assert redact_text(note) == kept

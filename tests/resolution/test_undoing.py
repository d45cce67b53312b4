"""A correction that is taken back leaves the confirmation before it standing."""

import pytest

from agents.resolution import is_corrected, with_reviews
from schemas.review import KeptReview, Review
from tests.support.calls import NOW, WRONG_NUMBER, decide, retell

CONFIRM = {}
OPT_OUT, NO_OPT_OUT = {"d5Compliance": "DO_NOT_CALL"}, {"d5Compliance": None}
THE_WORDS = {"d2Party": "WRONG_PERSON"}


@pytest.mark.parametrize(
    ("steps", "headline", "corrected"),
    [
        ([CONFIRM], "success", False),
        ([CONFIRM, OPT_OUT], "do_not_call", True),
        ([CONFIRM, OPT_OUT, NO_OPT_OUT], "success", False),
        ([CONFIRM, {"d2Party": None}, OPT_OUT, THE_WORDS, NO_OPT_OUT], "success", False),
        ([CONFIRM, THE_WORDS], "wrong_number", True),
        ([CONFIRM, THE_WORDS, OPT_OUT, NO_OPT_OUT], "wrong_number", True),
        ([THE_WORDS, CONFIRM, OPT_OUT, NO_OPT_OUT], "wrong_number", True),
    ],
)
async def test_the_provider_says_success_and_the_words_say_wrong_number(steps, headline, corrected):
    decided = (await decide(retell(*WRONG_NUMBER, analysis={"call_successful": True}))).disposition
    reviews, final = [], decided
    for corrections in steps:
        review = Review(review_id="r", call_id="c", reviewer="a", at=NOW, corrections=corrections)
        reviews.append(KeptReview(review=review, applied=True, seen=final))
        final = with_reviews(decided, reviews, said_little=False)
    assert (final.headline, is_corrected(decided, reviews)) == (headline, corrected)

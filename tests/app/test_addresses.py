import shutil
from urllib.parse import parse_qs

from hypothesis import given, strategies

from tests import helpers
from tok.app.logic import addresses
from tok.base.paths import cache


def reopened(query):
    return addresses.view_of(parse_qs(query, keep_blank_values=True))


@given(strategies.lists(helpers.texts, min_size=1, max_size=3), helpers.texts, strategies.sampled_from([1, 2000]))
def test_a_view_comes_back_from_its_address(names, text, times):
    query = addresses.query_of(view := {"t": names, "text": [text * times]})
    assert reopened(query) == (view, True)
    assert len(query) < 8000


def test_a_copied_link_outlasts_any_amount_of_typing():
    copied, passing = (addresses.query_of({"text": [letter * 7000]}) for letter in "ab")
    addresses.keep(copied)
    for keystroke in range(400):
        addresses.query_of({"text": ["c" * (7000 + keystroke)]})
    assert reopened(copied) == ({"text": ["a" * 7000]}, True)
    assert reopened(passing) == ({}, False)


def test_a_text_that_is_no_longer_kept_is_missed():
    query = addresses.query_of({"t": ["bytes"], "text": ["x" * 40_000]})
    shutil.rmtree(cache() / "views")
    assert reopened(query) == reopened("t=bytes&text~=../tokenizers") == ({"t": ["bytes"]}, False)

from collections import Counter

import pytest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS


def ids(*arguments, **options):
    return [token["id"] for token in tok.vocab(*arguments, **options).tokens]


def test_searching(tiny):
    texts = [tiny.token_bytes(token_id).decode(errors="replace") for token_id in range(900)]
    assert [token["text"] for token in tok.vocab(tiny).tokens] == texts
    assert sorted(ids(tiny, search="th")) == [i for i, text in enumerate(texts) if "th" in text.lower()]
    assert ids(tiny, search="300-302", search_by="id") == [300, 301, 302]
    assert ids(tiny, shortest=5, longest=5) == [i for i in range(900) if len(tiny.token_bytes(i)) == 5]
    assert ids(tiny, kind=["special"]) == [0]


def test_uses_from_the_command_line(tiny, corpus_file, tmp_path):
    uses = Counter(token_id for row in tiny.encode_batch(DOCUMENTS) for token_id in row)
    listed = helpers.run_json("vocab", tiny.save(tmp_path / "tiny"), "--corpus", corpus_file)["tokens"]
    assert {token["id"]: token["uses"] for token in listed if token["uses"]} == uses
    assert ids(tiny, corpus_file, show="unused") == [i for i in range(1, 900) if i not in uses]


@pytest.mark.parametrize("options", [{"show": "unused"}, {"show": "shared"}, {"kind": ["verb"]}, {"script": ["latn"]}])
def test_a_list_that_cannot_be_made_is_refused(options, tiny):
    with pytest.raises(tok.TokError, match=f"`{next(iter(options))}`"):
        tok.vocab(tiny, **options)


def test_a_second_tokenizer_is_not_ignored_in_silence(tiny):
    with pytest.raises(tok.TokError, match="`beside` needs `show`"):
        tok.vocab(tiny, beside="bytes")

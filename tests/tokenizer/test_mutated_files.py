"""Whatever a `tokenizer.json` says, every verb gives its library's results, or refuses."""

import contextlib
import json
import random

import pytest

import tok
from tests import helpers
from tests.helpers import as_documents
from tests.tokenizer import mutations
from tests.tokenizer.mutations import MUTATIONS, NAMES, TEXTS, Library, cut_down, written
from tok.charts.tables import figure_rows
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.fast.bulk_encoder import BulkEncoder
from tok.tokenizer.tokenizer import Tokenizer

DOCUMENTS = as_documents(TEXTS)
each_mutation = pytest.mark.parametrize("mutation", MUTATIONS, ids=lambda mutation: mutation.__name__)


def cases(mutation, folder, rounds):
    """Each file that the library opens, with that library."""
    opened = 0
    for seed in range(rounds):
        spec = mutations.mutated(NAMES[seed % len(NAMES)], mutation, random.Random(f"{mutation.__name__}{seed}"))
        try:
            (library := Library(spec)).encode(TEXTS)
        except Exception:
            with pytest.raises(tok.TokError):
                BulkEncoder(tok.load(written(spec, folder)).backend).encode(DOCUMENTS)
        else:
            opened += 1
            yield spec, library, tok.load(written(spec, folder))
    is_never_opened = mutations.IS_VERSION_1 and mutation is mutations.reversed_steps  # 1.x wants ByteLevel last.
    assert opened or is_never_opened, "the library refused every file, so nothing was compared"


def count(tokenizer):
    return sum(map(len, Library(json.loads(tokenizer.backend.data)).encode(TEXTS)))


@each_mutation
def test_long_jobs_give_the_librarys_ids_and_say_what_is_lost(mutation, tmp_path):
    for spec, library, tokenizer in cases(mutation, tmp_path, 20):
        encoder, expected = BulkEncoder(tokenizer.backend), library.encode(TEXTS)
        encoded = encoder.encode(DOCUMENTS)
        assert [row.tolist() for row in encoded.rows()] == expected
        flagged = {TEXTS[row] for row, _ in encoder.changes(DOCUMENTS, encoded)}
        # An id with two readings gives no text back for certain, whichever of them the library picks.
        ids = list(spec["model"]["vocab"].values())
        doubtful = {token_id for token_id in ids if ids.count(token_id) > 1} if len(set(ids)) < len(ids) else set()
        two_faced = {token["id"] for token in spec["added_tokens"] if not token["content"].isascii()}
        for text, row in zip(TEXTS, expected, strict=True):
            if two_faced.isdisjoint(row):
                assert (text in flagged) == (library.decode(row) != text or not doubtful.isdisjoint(row)), text
            else:
                assert (text in flagged) == (tokenizer.decode(row) != text), text


@each_mutation
def test_curves_and_gains_are_those_of_encoding_again(mutation, tmp_path):
    corpus, checked = helpers.write_jsonl(tmp_path / "texts.jsonl", TEXTS), set()
    for _, _, tokenizer in cases(mutation, tmp_path, 5):
        with contextlib.suppress(tok.TokError):
            sizes = [tokenizer.vocab_size - fewer for fewer in (100, 200)]
            for row in tok.sweep(corpus, tokenizer, sizes=sizes).sizes:
                assert row.tokens == count(tokenizer.at_size(row.vocab_size))
                checked.add("sweep")
        with contextlib.suppress(tok.TokError):
            longer = tok.extend(tokenizer, corpus, 20, val_frac=0)
            assert longer.training["effect"]["before"] == count(tokenizer)
            assert longer.training["train"]["tokens"] == count(longer)
            checked.add("extend")
    may_all_be_refused = mutation in (mutations.reversed_steps, mutations.shared_id)
    assert may_all_be_refused or checked == {"sweep", "extend"}


@pytest.mark.parametrize("name", ["gpt2", "roberta-base", "llama3"])
def test_plain_files_keep_the_fast_path_and_unknown_settings_leave_it(name, tmp_path):
    assert tok.load(written(cut_down(name), tmp_path)).encoding_path.compiled
    for place in range(4):
        spec = cut_down(name)
        [spec, spec["model"], spec["added_tokens"][0], mutations.steps_of(spec)[0]][place]["novel"] = True
        assert tok.load(written(spec, tmp_path)).encoding_path.why_not


@pytest.mark.skipif(not mutations.IS_VERSION_1, reason="only tokenizers 1.x writes format 2.0")
@pytest.mark.parametrize("mutation", [mutations.split_flags, mutations.byte_level_flags, mutations.decoder])
def test_format_2_keeps_its_meaning(mutation, tmp_path):
    for spec, library, _ in cases(mutation, tmp_path, 10):
        newer = json.loads(mutations.tokenizers.Tokenizer.from_str(json.dumps(spec)).to_str())
        tokenizer, expected = tok.load(written(newer, tmp_path)), library.encode(TEXTS)
        assert [row.tolist() for row in BulkEncoder(tokenizer.backend).encode(DOCUMENTS).rows()] == expected
        assert tokenizer.decode(expected[2]) == library.decode(expected[2])


@pytest.mark.parametrize("text", ["a cat", "a dog"])
def test_both_tokens_of_a_shared_id_are_lost(text, tmp_path):
    spec = json.loads(helpers.real("gpt2").backend.data)
    spec["model"]["vocab"]["Ġcat"] = spec["model"]["vocab"]["Ġdog"]
    tokenizer, corpus = tok.load(written(spec, tmp_path)), helpers.write_jsonl(tmp_path / "a.jsonl", [text, "a fox"])
    result = tok.compare(corpus, tokenizer).results[0]
    assert (result.fidelity, result.lossless_share) == ("loses text", 0.5)
    with pytest.warns(tok.TokWarning, match="loses text"):
        tok.export(corpus, tokenizer, tmp_path / "out", format="raw", val_frac=0)


def test_a_broken_character_does_not_pass_for_the_replacement_character(tmp_path):
    tokenizer = tok.load(written(mutations.without_tokens(cut_down("gpt2"), "½"), tmp_path))
    assert tok.compare(["a\ufffd"], tokenizer).results[0].fidelity == "loses text"


DAMAGE = {
    "no merges": lambda spec: spec["model"].pop("merges"),
    "null merges": lambda spec: spec["model"].update(merges=None),
    "a number for a merge": lambda spec: spec["model"]["merges"].append(7),
    "a number for a token": lambda spec: spec["added_tokens"][0].update(content=7),
    "an empty sequence": lambda spec: spec["pre_tokenizer"].pop("pretokenizers"),
}


@pytest.mark.parametrize("damage", DAMAGE)
def test_a_damaged_file_is_refused_by_every_verb(damage, tmp_path):
    DAMAGE[damage](spec := cut_down("llama3"))
    path = written(spec, tmp_path)
    for verb in (
        lambda: tok.load(path).encode("a"),
        lambda: tok.compare(TEXTS, path),
        lambda: tok.check(path),
        lambda: tok.convert(path, tmp_path / "out", to="gpt2"),
        lambda: tok.extend(path, TEXTS, 5),
    ):
        with pytest.raises(tok.TokError):
            verb()


def test_a_file_with_no_decoder_keeps_its_text_and_is_warned_of(tmp_path):
    tokenizer = tok.load(written(cut_down("gpt2") | {"decoder": None}, tmp_path))
    assert {"lossless", "no-decoder"} <= {finding.code for finding in tok.check(tokenizer).findings}


def test_one_changed_document_among_many_is_not_rounded_away(tiny):
    lowering = TokenizersBackend.of(json.loads(tiny.backend.data) | {"normalizer": {"type": "Lowercase"}})
    comparison = tok.compare(["a"] * 30_000 + ["A"], Tokenizer(lowering, tiny.config, "lower"))
    assert "it changes 1 of 30,001 documents" in comparison.warnings[0]
    assert [values for name, _, values in figure_rows(comparison) if "intact" in name] == [["over 99.99%"]]

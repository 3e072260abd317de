import json
import random
import sys

import numpy as np
import pytest
from hypothesis import given, strategies
from numba.core.dispatcher import Dispatcher

import tok
from tests import helpers, reference_bpe
from tests.helpers import DOCUMENTS
from tests.reference_bpe import merges_of
from tok.pretokens.patterns import NAMED
from tok.training.kernel.merge_loop import learn_merges
from tok.training.kernel.symbols import lay_out

repetitive = strategies.lists(strategies.text("aab é\n1", min_size=1, max_size=60), min_size=1, max_size=8)


@given(repetitive, strategies.sampled_from(list(NAMED)), strategies.integers(1, 3), strategies.sampled_from([0, 2, 5]))
@pytest.mark.slow
def test_merges_equal_the_plain_reference(texts, pattern, min_count, cap):
    trained = tok.train(iter(texts), 297, pattern=pattern, min_frequency=min_count, max_piece_bytes=cap, val_frac=0)
    assert merges_of(trained) == reference_bpe.train(texts, NAMED[pattern], 40, min_count, cap)
    assert trained.training["train"]["tokens"] == sum(map(len, trained.encode_batch(texts)))


@pytest.mark.slow
def test_any_regular_expression_trains_as_the_reference_does():
    pattern = r"\p{L}+|\P{L}"
    assert merges_of(tok.train(DOCUMENTS, 400, pattern=pattern, val_frac=0)) == reference_bpe.train(
        DOCUMENTS, pattern, 143
    )


def test_threads_and_part_sizes_do_not_change_the_result(corpus_file, monkeypatch):
    whole = tok.train(corpus_file, 800, threads=1)
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 1000)
    assert {tok.train(corpus_file, 800, threads=threads).sha256 for threads in (1, 2, 5)} == {whole.sha256}


def test_reported_counts_are_those_of_encoding(corpus_file):
    trained = tok.train(corpus_file, 700, val_frac=0.2, max_piece_bytes=4)
    for side in ("train", "val"):
        measured = tok.compare(corpus_file, trained, on=side, val_frac=0.2).results[0]
        assert trained.training[side] == {
            "documents": measured.documents,
            "bytes": measured.bytes,
            "tokens": measured.tokens,
        }


def test_unseen_bytes_round_trip():
    trained = tok.train(["red fox ran"], 300, val_frac=0)
    assert trained.decode(trained.encode("red Zebra 🦊")) == "red Zebra 🦊"


def test_a_corpus_that_runs_out_says_so():
    with pytest.warns(tok.TokWarning, match="ran out of pairs .* 261 tokens and not 5,000"):
        assert tok.train(["abcd abcd abcd"], 5000, val_frac=0).vocab_size == 261


@pytest.mark.parametrize(
    ("corpus", "options", "message"),
    [
        (["text"], {"vocab_size": 100}, "at least 257"),
        (["text"], {"vocab_size": "3M"}, "up to 2,000,000"),
        ([], {}, "empty"),
        (["", ""], {}, "empty"),
        (["text"], {"special": ["§"]}, "spelled like an ordinary token"),
        (["text"], {"special": ["<a>", "<a>"]}, "twice"),
        (["text"], {"weight": {"nobody": 2}}, "not one of the groups"),
        (["text"], {"val_frac": 1}, "`val_frac`"),
        (["text"], {"max_memory": "1M"}, "max_memory"),
    ],
)
def test_refusals(corpus, options, message):
    with pytest.raises(tok.TokError, match=message):
        tok.train(corpus, **options)


def test_a_special_that_is_also_a_word_keeps_its_own_id():
    trained = tok.train(["END\nEND\nEND\nEND"], 300, special=["END"], val_frac=0)
    assert trained.encode("END", allow_special=True) == [0]
    assert 0 not in trained.encode("END")
    assert trained.decode(trained.encode("END")) == "END"


@pytest.mark.parametrize("alphabet", ["ACGT", " "])
def test_a_megabyte_in_one_piece_trains_and_counts_exactly(alphabet):
    text = "".join(random.Random(0).choices(alphabet, k=1_000_000))
    trained = tok.train([text], 300, pattern="gpt2", val_frac=0)  # quadratic time would never finish
    assert max(map(len, trained.backend.token_bytes)) <= 256
    assert trained.training["train"]["tokens"] == len(trained.encode(text))


def test_each_kernel_has_one_signature(tiny):
    """Numba's cache can mix up two signatures that different processes save at once."""
    tok.compare(DOCUMENTS, tok.extend(tiny, DOCUMENTS, 5, weight={"text": 2}, min_frequency=1))
    tok.train(DOCUMENTS, 300, pattern=r"\w+")
    modules = [module for name, module in sys.modules.items() if name.startswith("tok.")]
    kernels = [value for module in modules for value in vars(module).values() if isinstance(value, Dispatcher)]
    called = [kernel for kernel in kernels if not kernel.targetoptions.get("forceinline")]
    assert len(called) > 10
    assert [kernel for kernel in called if len(kernel.signatures) > 1] == []


def test_counts_do_not_wrap_at_32_bits():
    ids, bounds = np.array([0, 1, 1, 0], np.int32), np.array([0, 2, 4])
    assert learn_merges(lay_out(ids, bounds, np.array([5, 2**32 + 1])), "ab", 2, 2)[0] == [(1, 0), (0, 1)]


@pytest.mark.parametrize(("unit", "token"), [("a\n\n", "\n\n"), ("किताब\n", "किताब")])
def test_blank_lines_and_marked_words_become_tokens(unit, token):
    assert len(tok.train([unit * 100], 300, val_frac=0).encode(token)) == 1


@pytest.mark.parametrize("pattern", [r"\w+", "a*"])
def test_text_that_a_pattern_does_not_match_is_kept(pattern):
    trained = tok.train(["aa, bb; aa, bb; "] * 3, 300, pattern=pattern, val_frac=0)
    assert trained.decode(trained.encode("aa, bb; zz!")) == "aa, bb; zz!"


def test_weights_act_as_repeating_a_group():
    rows = [
        {"text": line, "lang": name}
        for name in ("eng_Latn", "hin_Deva")
        for line in helpers.LANGUAGES[name].splitlines()
    ]
    weighted = tok.train(tok.Corpus(rows, group_column="lang"), 500, weight={"eng_Latn": 3}, val_frac=0)
    repeated = tok.train([row["text"] for row in rows + rows[:24] * 2], 500, val_frac=0)
    assert merges_of(weighted) == merges_of(repeated)
    assert weighted.training["train"]["tokens"] == sum(len(weighted.encode(row["text"])) for row in rows)


def test_max_memory_drops_the_rarest_pieces_and_says_so(tmp_path):
    words = random.Random(0)
    documents = [" ".join("".join(words.choices("abcdefgh", k=12)) + " zebra" for _ in range(500)) for _ in range(150)]
    path = helpers.write_jsonl(tmp_path / "words.jsonl", documents)
    with pytest.warns(tok.TokWarning, match="rarest pre-tokens were dropped"):
        trained = tok.train(path, 300, max_memory="310M", val_frac=0)
    assert len(trained.encode(" zebra")) == 1
    assert trained.training["train"]["tokens"] == sum(map(len, trained.encode_batch(documents)))


def test_specials_roles_and_reserve_fit_within_the_size(tmp_path):
    (tmp_path / "chat.jinja").write_text("{{ messages[0].content }}")
    roles = {"bos_token": "<s>", "eos_token": "<|endoftext|>", "pad_token": "<pad>"}
    folder = tok.train(DOCUMENTS, 400, reserve=2, chat_template=tmp_path / "chat.jinja", **roles).save(tmp_path / "out")
    loaded = tok.load(folder)
    assert list(loaded.special_tokens) == ["<|endoftext|>", "<s>", "<pad>", "<|reserved_0|>", "<|reserved_1|>"]
    assert (loaded.vocab_size, loaded.eos_id, loaded.bos_id, loaded.pad_id) == (400, 0, 1, 2)
    assert json.loads((folder / "tokenizer_config.json").read_text())["chat_template"] == "{{ messages[0].content }}"


def test_presets():
    nanochat = tok.train(DOCUMENTS, 400, preset="nanochat")
    assert (nanochat.pattern, len(nanochat.special_tokens), nanochat.bos_id) == (NAMED["nanochat"], 9, 0)
    wrapped = tok.train(DOCUMENTS, preset="bos-eos")
    assert wrapped.special_tokens == {"<pad>": 0, "<unk>": 1, "<bos>": 2, "<eos>": 3}
    assert (wrapped.pattern, wrapped.training["settings"]["vocab_size"]) == (NAMED["gpt2"], 32000)


def test_training_writes_nothing_until_saved(home, tmp_path):
    trained = tok.train(DOCUMENTS, 300)
    assert not list(home.iterdir())
    trained.save(tmp_path)
    with pytest.raises(tok.TokError, match="force=True"):
        trained.save(tmp_path)

"""tokenizers 0.23 has a parity trainer, and transformers must open what every method saves."""

import pytest
import tokenizers
from tokenizers import models, pre_tokenizers, trainers
from transformers import AutoTokenizer

import tok
from tests.helpers import DOCUMENTS, LANGUAGES, VARIED


def test_paritys_worst_language_is_within_two_percent_of_its_trainers():
    groups = {name: text.splitlines() * (9 if name == "eng_Latn" else 2) for name, text in LANGUAGES.items()}
    rows = [{"text": text, "lang": name} for name, texts in groups.items() for text in texts]
    options = {"method": "parity", "dev": "parallel-sample", "pattern": "gpt2", "val_frac": 0}
    ours, oracle = tok.train(tok.Corpus(rows, group_column="lang"), 2257, **options), tokenizers.Tokenizer(models.BPE())
    oracle.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    trainers.ParityBpeTrainer(num_merges=2000, min_frequency=2, show_progress=False).train_from_iterator(
        oracle, train_iterators=list(groups.values()), dev_iterators=[[text] for text in LANGUAGES.values()]
    )
    worst, oracles = (max(len(each.encode(text)) for text in LANGUAGES.values()) for each in (ours, oracle))
    assert worst == pytest.approx(oracles, rel=0.02)


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
@pytest.mark.parametrize("method", ["superbpe", "parity"])
def test_transformers_gives_the_same_ids_and_the_text_back(method, tmp_path):
    ours = tok.train("parallel-sample", 1500, method=method, val_frac=0)
    theirs = AutoTokenizer.from_pretrained(ours.save(tmp_path / method))
    for text in (*VARIED, *DOCUMENTS):
        assert (ids := theirs.encode(text)) == ours.encode(text, allow_special=True)
        assert theirs.decode(ids) == text


@pytest.mark.filterwarnings("ignore::tok.TokWarning")
@pytest.mark.parametrize(
    ("method", "pattern"),
    [
        ("unigram", None),
        ("unigram", "none"),
        ("sentencepiece", None),
        ("sentencepiece", "gpt2"),
        ("wordpiece", None),
        ("min-tokens", None),
    ],
)
def test_transformers_opens_the_methods_over_characters(method, pattern, tmp_path):
    ours = tok.train(DOCUMENTS, 4000, method=method, pattern=pattern, val_frac=0)
    theirs = AutoTokenizer.from_pretrained(ours.save(tmp_path / method))
    assert (len(theirs), theirs.unk_token_id) == (ours.vocab_size, 1)
    for text in (*VARIED, *DOCUMENTS):
        assert theirs.encode(text) == ours.encode(text, allow_special=True)
    assert [theirs.decode(theirs.encode(text)) for text in DOCUMENTS] == DOCUMENTS


@pytest.mark.parametrize("method", ["unigram", "sentencepiece"])
def test_transformers_reads_no_byte_token_from_text_with_a_written_model_file(method, tmp_path):
    ours = tok.train(DOCUMENTS, 1000, method=method, pattern="none", val_frac=0)
    tok.convert(ours, tmp_path / "written", to="sentencepiece")
    theirs = AutoTokenizer.from_pretrained(tmp_path / "written")
    text = "The piece <0x41> is a byte, and so is <0xE2>."
    assert theirs.decode(theirs.encode(text)) == text
    assert theirs.encode(text) == ours.encode(text)


def test_wordpiece_needs_as_few_tokens_as_its_trainers():
    seen, unseen = DOCUMENTS[::2], DOCUMENTS[1::2]
    ours = tok.train([*seen, "".join(sorted(set("".join(unseen))))], 3000, method="wordpiece", val_frac=0)
    oracle = tokenizers.Tokenizer(models.WordPiece(unk_token="[UNK]"))
    oracle.pre_tokenizer = tokenizers.Tokenizer.from_str(ours.backend.data.decode()).pre_tokenizer
    both_forms = [f"{character}{character}" for character in sorted(set("".join(DOCUMENTS)))]
    trainer = trainers.WordPieceTrainer(vocab_size=3000, min_frequency=2, special_tokens=["[UNK]"], show_progress=False)
    oracle.train_from_iterator([*seen, *both_forms], trainer)
    ours_needs, oracle_needs = (sum(len(each.encode(text)) for text in unseen) for each in (ours, oracle))
    assert ours_needs <= 1.01 * oracle_needs

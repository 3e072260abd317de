"""tokenizers 0.23 has a parity trainer, and transformers must open what both methods save."""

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

import io

import pytest
import sentencepiece

import tok
from tests.helpers import DOCUMENTS, LANGUAGES
from tok.analysis.unigram_splits import UnigramScores
from tok.tokenizer.backends.sentencepiece_backend import SentencePieceBackend


def test_the_next_best_splits_are_those_of_sentencepiece():
    model = io.BytesIO()
    lines = iter(LANGUAGES["eng_Latn"].splitlines())
    sentencepiece.SentencePieceTrainer.train(sentence_iterator=lines, model_writer=model, vocab_size=150, minloglevel=2)
    backend = SentencePieceBackend(model.getvalue())
    processor = backend.processor
    expected = [sum(map(processor.get_score, ids)) for ids in processor.nbest_encode_as_ids("theresting", 5)]
    assert len(expected) == 5
    found = UnigramScores.of(backend).best_splits(" theresting", 5)
    assert [split.score for split in found] == pytest.approx(expected)


@pytest.mark.slow
@pytest.mark.parametrize("pattern", ["o200k", "none"])
def test_the_best_split_of_every_word_is_the_tokenizers_own(pattern):
    tokenizer = tok.train(DOCUMENTS, 900, method="unigram", pattern=pattern, val_frac=0)
    scores = UnigramScores.of(tokenizer.backend)
    ids = tokenizer.encode("The weather 🦊x, 今天很好<|endoftext|>again", allow_special=True)
    words = [scores.word_at(ids, index) for index in range(len(ids))]
    assert [ids[index] for index, word in enumerate(words) if word is None] == [tokenizer.eos_id]
    texts = {"".join(part.text for part in word.parts): word for word in words if word}
    assert {"The", " weather", "again"} < texts.keys()
    for text, word in texts.items():
        assert scores.best_splits(text, 3)[0] == word


def test_a_bpe_has_no_scores(tiny):
    assert UnigramScores.of(tiny.backend) is None

"""Columns, against plain lists of the same rows."""

import random
from collections import Counter

import numpy as np

from tok.corpus.batching import batches_of
from tok.kernels.packing import packed
from tok.pipeline.batch import Batch
from tok.pipeline.diagnostics import Place, Skip
from tok.pipeline.documents import Document, Documents
from tok.pipeline.stages import separate_splits
from tok.pipeline.tokens import Tokens


def random_documents(dice, count):
    return [
        Document(
            "".join(dice.choices("ab ż\n", k=dice.choice([1, 5, 90]))).encode(),
            dice.choice("xyz"),
            Place(dice.choice(["a.jsonl", "b.jsonl"]), "line", number),
        )
        for number in range(count)
    ]


def random_rows(dice, count):
    """Some rows as a list of indices, and as one of the three things that `take` accepts."""
    if dice.random() < 0.3:
        rows = slice(*sorted(dice.choices(range(count + 1), k=2)))
        return list(range(count))[rows], rows
    if dice.random() < 0.5:
        mask = np.array([dice.random() < 0.6 for _ in range(count)], bool)
        return np.flatnonzero(mask).tolist(), mask
    indices = dice.choices(range(count), k=count)
    return indices, np.array(indices, int)


def test_documents_are_taken_joined_and_packed_as_lists_are():
    dice = random.Random(0)
    for _ in range(200):
        expected, pieces = [], []
        for _ in range(dice.randint(1, 3)):
            documents = random_documents(dice, dice.randrange(12))
            indices, rows = random_rows(dice, len(documents))
            expected += [documents[index] for index in indices]
            pieces.append(Documents.of(documents).take(rows))
        joined = Documents.concatenated(pieces)
        assert list(joined) == expected
        assert joined.packed().tobytes() == packed([document.data for document in expected]).tobytes()
        assert pieces[0].packed().tobytes() == packed(pieces[0].texts()).tobytes()
        sizes = Counter()
        for document in expected:
            sizes[document.group] += len(document.data)
        assert list(joined.groups.sums(joined.sizes).items()) == list(sizes.items())
        assert list(joined.groups.rows_by_value()) == list(sizes)


def test_every_column_of_tokens_follows_its_documents():
    dice = random.Random(1)
    for _ in range(200):
        documents = [[dice.randrange(70_000) for _ in range(dice.randrange(9))] for _ in range(dice.randrange(9))]
        ids = np.array([token for document in documents for token in document], "<u4")
        lengths = np.array([len(document) for document in documents], int)
        indices, rows = random_rows(dice, len(documents))
        taken = Tokens(ids, lengths, loss_mask=ids % 2 == 1, text_bytes=3 * lengths).take(rows).truncated(5)
        expected = [documents[index][:5] for index in indices]
        assert taken.ids.tolist() == [token for document in expected for token in document]
        assert taken.lengths.tolist() == [len(document) for document in expected]
        assert taken.count_in_each("loss_mask").tolist() == [sum(token % 2 for token in each) for each in expected]
        assert taken.text_bytes.tolist() == [3 * len(documents[index]) for index in indices]


def test_batches_end_at_the_same_documents_however_a_reader_groups_them(monkeypatch):
    monkeypatch.setattr("tok.corpus.batching.BATCH_DOCUMENTS", 7)
    dice = random.Random(2)

    def batches(rows):
        return [(batch.first, list(batch.documents)) for batch in batches_of(rows, 0, 150, skips_errors=False)]

    for _ in range(100):
        documents, rows, first = random_documents(dice, 40), [], 0
        while first < len(documents):
            some = documents[first : first + dice.randint(1, 15)]
            rows += dice.choice([some, [Documents.of(some)], [Skip("empty", Place("")), Documents.of(some)]])
            first += len(some)
        assert batches(rows) == batches(documents)


def test_a_flaw_is_counted_only_if_its_document_is_kept():
    batch = Batch.of(Documents.of(random_documents(random.Random(3), 3)), first=10)
    batch.flag(0, "odd")
    batch.flag(2, "odd", "very")
    report = separate_splits(batch.without(np.array([True, False, False]), "short")).final_report()
    assert report.skipped.counts == {"short": 1}
    assert report.flaws.counts == {"odd": 1}
    assert report.flaws.examples["odd"][0].endswith("line 2: very")

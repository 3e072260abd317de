"""Duplicates and decontamination, case by case. tests/shards/test_recipes.py combines them at random."""

import json
import random

import numpy as np
import pandas
import pytest

import tok
from tests import helpers
from tests.chats import assistant, chatty, tool, user
from tests.helpers import as_documents, raw_documents
from tests.reference_filters import quotes, reworded, runs_of, sentence
from tok.shards.export.filters.hashing import hashes_of

ITEM = "Janet's ducks lay 16 eggs per day, and she eats three of them for breakfast every single morning."
CLEAN = "Nothing in this document comes from any benchmark at all."


@pytest.fixture
def export(tmp_path):
    """Gives the manifest, and the documents that were written."""

    def exported(corpus, **options):
        manifest = tok.export(corpus, "bytes", tmp_path / "out", force=True, **{"val_frac": 0, **options})
        return manifest, raw_documents(tmp_path / "out", tok.load("bytes"))

    return exported


def test_the_hash_is_murmurhash3():
    hashes = hashes_of(as_documents(["hello", "The quick brown fox jumps over the lazy dog"]))
    assert [row.tobytes().hex() for row in hashes] == [
        "029bbd41b3a7d8cb191dae486a901e5b",
        "6c1b07bc7bbc4be347939ac4a93c437a",
    ]


def test_a_change_of_any_one_byte_makes_another_document():
    texts = [bytes(at) + b"x" + bytes(size - at) for size in range(40) for at in range(size + 1)]
    assert len(np.unique(hashes_of(as_documents(texts)), axis=0)) == len(texts)


@pytest.mark.parametrize(("copies", "others", "is_warned"), [(200, 214, True), (3, 3, False), (12, 2000, False)])
def test_every_export_counts_duplicates_and_warns_of_many(copies, others, is_warned, export):
    corpus = ["the same"] * copies + [f"number {number}" for number in range(others)]
    manifest, written = export(corpus)
    assert (manifest.duplicates, written) == (copies - 1, corpus)
    assert [f"{copies - 1} of the {len(corpus)} documents" in each for each in manifest.warnings] == [True] * is_warned
    manifest, written = export(corpus, dedup=True)
    assert (manifest.duplicates, manifest.warnings, written) == (copies - 1, [], corpus[copies - 1 :])


def test_conversations_that_differ_only_beside_their_text_are_not_duplicates(tmp_path):
    plain = {"messages": [user("a"), assistant("b"), user("c"), assistant("d")]}
    rows = [
        plain,
        plain | {"tools": [tool("look")]},
        plain | {"chat_template_kwargs": {"style": "short"}},
        {"messages": [user("a"), assistant("b", train=False), user("c"), assistant("d")]},
        {"messages": [user("a\n\nb\n\nc"), assistant("d")]},
        plain | {"id": 7},
    ]
    options = {"chat": True, "format": "parquet", "dedup": True, "val_frac": 0, "allow_omissions": True}
    manifest = tok.export(rows, chatty(), tmp_path, **options)
    assert manifest.skipped.examples["duplicate of an earlier document"] == ["text, row 6"]


def test_the_funnel_counts_empty_rows_and_documents_in_both_splits(export):
    manifest, _ = export(["one line\nand another", "", None, "a third\nand a fourth"], val_frac=0.3, split_by="tail")
    assert manifest.funnel.rows() == [
        ("read", 4),
        ("removed: empty document", -1),
        ("removed: null cell", -1),
        ("added: held-out end of a document", 2),
        ("held out", 2),
        ("written to train", 2),
    ]


@pytest.mark.parametrize("words", [1, 3, 13, 40])
def test_the_search_agrees_with_the_slow_reference(words, export, monkeypatch):
    monkeypatch.setattr("tok.shards.export.filters.letters.BLOCK_LETTERS", 7)
    dice = random.Random(words)
    items = [sentence(dice, dice.randrange(1, 2 * words + 2)) for _ in range(min(20, 3 * words))]
    documents = [CLEAN.replace(" in ", " ")]
    for _ in range(200):
        item = dice.choice(items)
        start, end = dice.choice([0, 0, 1, 9]), len(item) - dice.choice([0, 0, 1, 9])  # also within a word
        documents.append(f"{dice.choice(['', 'z', 'z '])}{reworded(item[start:end], dice)}{dice.choice('z .')}")
    runs = set().union(*(runs_of(item, words) for item in items))
    expected = [document for document in documents if not quotes(document, runs)]
    assert 20 < len(expected) < 180
    assert export(documents, decontaminate=tok.Corpus(items), ngram=words)[1] == expected


@pytest.mark.parametrize(
    ("item", "quoting", "innocent"),
    [
        (
            ITEM,
            "Q: JANETS DUCKS lay 16\neggs per day and she eats three of them!",
            ITEM.replace("of them", "of themes"),
        ),
        (
            "What is the tallest mountain in all of Africa?",
            "so, what is the tallest mountain in all of africa",
            "What is the tallest mountain in all of",
        ),
        (
            "小明有五个苹果，他给了小红两个，还剩下几个？",
            "题：小明有五个苹果 他给了小红两…",
            "小明有五个苹果，他给了小红。",
        ),
        (
            "どうもありがとうございました。つぎのもんだいのこたえをえらんでください",
            "ドンどうもありがとうございました、つぎのもんだいのこたえを。",
            "どうもありがとうございました。",
        ),
        (
            "ประเทศไทยมีจังหวัดทั้งหมดกี่จังหวัดและจังหวัดใดมีประชากรมากที่สุดในภาคเหนือ",
            "ถาม ประเทศไทยมีจังหวัดทั้งหมดกี่จังหวัด และจังหวัดใดมีประชากรมากที่สุดในภาคเหนือ",
            "ประเทศไทยมีจังหวัดทั้งหมด",
        ),
        (
            "ılık bir kış günü ﬁrmanın 12 işçisi kaç kutu taşır",
            "ILIK BİR KIŞ GÜNÜ FİRMANIN １２ İŞÇİSİ KAÇ KUTU TAŞIR",
            "ılık bir kış günü",
        ),
    ],
    ids=["13 words", "a short item", "Chinese", "Japanese", "Thai", "Turkish and wide digits"],
)
def test_what_matches(item, quoting, innocent, export):
    assert export([quoting, innocent], decontaminate=tok.Corpus([item]))[1] == [innocent]


ROWS = [{"id": 1, "question": "Too short?", "choices": ["A", "B"]}, {"id": 2, "question": "So?", "choices": [ITEM]}]
WRITERS = {
    "test.jsonl": (lambda path: helpers.write_jsonl(path, ROWS), "line 2"),
    "test.json": (lambda path: path.write_text(json.dumps(ROWS, indent=2)), "item 2"),
    "test.parquet": (lambda path: pandas.DataFrame(ROWS).to_parquet(path), "row 2"),
    "test.csv": (lambda path: pandas.DataFrame(ROWS).to_csv(path, sep=";"), "line 3"),
    "no-header.csv": (lambda path: path.write_text(f'"{ITEM}",A,B\nWhy?,A,B\n'), "line 1"),
    "lines.txt": (lambda path: path.write_text(f"Why?\n\n{ITEM}\n"), "line 3"),
    "wrapped.txt": (lambda path: path.write_text(ITEM.replace(" e", "\ne")), ""),
}


@pytest.mark.parametrize("name", WRITERS)
def test_every_text_of_a_benchmark_is_read_and_its_item_is_named(name, export, tmp_path):
    write, place = WRITERS[name]
    write(tmp_path / name)
    manifest, written = export([CLEAN, f"As they say: {ITEM}", "Too short? A"], decontaminate=tmp_path / name)
    assert written == [CLEAN, "Too short? A"]
    assert [vars(each) for each in manifest.matches] == [
        {"document": "text, row 2", "item": f"{tmp_path / name}, {place}".removesuffix(", ")}
    ]


PREAMBLE = "Read the problem below with great care, think it through step by step, and put your final answer in a box."


@pytest.mark.parametrize("is_own_column", [False, True])
def test_instructions_that_the_items_share_remove_nothing(is_own_column, export):
    questions = [
        f"{name} has {number} hens and sells {number} eggs at the market" for number, name in enumerate("ABC" * 9)
    ]
    rows = [{"system": PREAMBLE, "q": each} if is_own_column else {"q": f"{PREAMBLE} {each}"} for each in questions]
    innocent = [PREAMBLE, f"{PREAMBLE} A has 3 goats."]
    manifest, written = export([*innocent, f"{PREAMBLE} {questions[5]}"], decontaminate=tok.Corpus(rows))
    assert written == innocent
    assert [match.item for match in manifest.matches] == ["text, row 6"]
    assert ["27 items" in each and "instructions" in each for each in manifest.warnings] == [True]


@pytest.mark.parametrize(
    "rows",
    [[ITEM] * 30, [{"passage": ITEM if number < 15 else "", "q": f"{CLEAN} {number}"} for number in range(400)]],
    ids=["copies of one item", "a passage with several questions"],
)
def test_other_text_that_items_share_is_looked_for(rows, export):
    assert export([ITEM, CLEAN], decontaminate=tok.Corpus(rows))[1] == [CLEAN]


@pytest.mark.parametrize("items_per_file", [200, 1])
def test_instructions_that_head_many_items_remove_nothing(items_per_file, export, tmp_path):
    generator = random.Random(0)
    bodies = [" ".join("".join(generator.choices("abcdef", k=6)) for _ in range(30)) for _ in range(200)]
    items = [f"{PREAMBLE} {body}" for body in bodies[:30]] + bodies[30:]
    (folder := tmp_path / "benchmark").mkdir()
    for first in range(0, len(items), items_per_file):
        helpers.write_jsonl(folder / f"{first}.jsonl", items[first : first + items_per_file])
    innocent = f"{PREAMBLE} {CLEAN}"
    manifest, written = export([innocent, items[0], items[-1]], decontaminate=folder)
    assert written == [innocent]
    assert ["30 items" in each and "instructions" in each for each in manifest.warnings] == [True]


# These paragraphs are made up, around phrases that the common licences have.
TERMS = [
    "Copyright (c) 2024 The Authors of this benchmark and their employers. All rights reserved.",
    "",
    "Released under the most generous license that its authors could think of.",
    "",
    "Permission is hereby granted to anyone who reads this file to do with it",
    "whatever they like, on any day of the week.",
    "",
    "Nobody promises anything about it, though it is distributed in the",
    "hope that it will amuse you for an afternoon or two.",
]
LICENCE_HEADERS = {
    "hashes": "#!/usr/bin/env python\n" + "".join(f"# {line}\n" for line in TERMS) + "#\n",
    "slashes on Windows": "".join(f"// {line}\r\n" if line else "\r\n" for line in TERMS),
    "a block after a line of code": "<?php\n/*\n" + "".join(f" * {line}\n" for line in TERMS) + " */\n",
    "a docstring": '"""\n' + "\n".join(TERMS) + '\n"""\n',
    "a copyright line that joins the task": "".join(f"# {line}\n" for line in [*TERMS, "", TERMS[0]]),
}


@pytest.mark.parametrize("header", LICENCE_HEADERS.values(), ids=LICENCE_HEADERS)
@pytest.mark.parametrize("is_table", [False, True])
def test_a_licence_header_removes_nothing_however_few_items_have_it(header, is_table, export, tmp_path):
    task = "# Write a function that reformats a license key, so that each of its groups has exactly k characters."
    source = f"{header}{task}\n"
    (folder := tmp_path / "benchmark").mkdir()
    if is_table:
        helpers.write_jsonl(folder / "tasks.jsonl", [{"id": "a", "source": source}])
    else:
        (folder / "task.py").write_bytes(source.encode())
    innocent = "\n".join([*TERMS, CLEAN])
    manifest, written = export([innocent, task], decontaminate=folder)
    assert written == [innocent]
    assert manifest.matches[0].item.endswith(f"line {1 if is_table else len(source.splitlines())}")


def test_a_question_about_licences_is_looked_for(export):
    question = "May a nurse who is licensed under state law work under the license of another state?"
    assert export([question, CLEAN], decontaminate=tok.Corpus([question]))[1] == [CLEAN]


def test_counting_and_the_alphabet_remove_nothing(export):
    numbers, letters = str(list(range(1, 17))), " ".join("0123456789ABCDEF")
    item = f"assert shortest_path({numbers}) is the same as that of the digits {letters}"
    innocent = [f"days = {numbers}", f"hex: {letters}"]
    assert export([*innocent, item], decontaminate=tok.Corpus([item]))[1] == innocent


@pytest.mark.parametrize(
    ("row", "innocent"),
    [
        (["Bees make", "honey and wax", "silk thread", "paper nests", "nothing", "A"], "Bees make honey and wax."),
        (["7", "缺碘会引起", "甲状腺功能减退症", "夜盲症", "佝偻病", "坏血病", "A"], "他患有甲状腺功能减退症。"),
    ],
    ids=["English", "Chinese"],
)
def test_a_short_question_is_found_with_its_choices_and_a_term_among_them_is_not(row, innocent, export):
    question, *choices = row[-6:-1]
    lettered = "".join(f"\n({letter}) {choice}" for letter, choice in zip("abcd", choices, strict=True))
    documents = [innocent, f"Quiz: {question}{lettered}\nAnswer: a", "\n- ".join([question, *choices])]
    for item in (dict(enumerate(row)), {"question": question, "subject": "biology", "choices": choices}):
        manifest, written = export(documents, decontaminate=tok.Corpus([{str(key): item[key] for key in item}]))
        assert written == [innocent]
        assert "together with their choices" in manifest.warnings[0]


def test_an_item_of_numbers_alone_is_looked_for(export):
    item = "((-1 + 2 + 9 * 5) - (-2 + -4 + -4 * -7)) ="
    assert export([f"Q: {item}", CLEAN], decontaminate=tok.Corpus([item]))[1] == [CLEAN]


def test_a_stock_question_is_found_only_with_its_choices(export):
    stock = "Which one of the following statements is true?"
    rows = [{"q": stock, "choices": [f"{animal} can fly", f"{animal} can swim"]} for animal in ("Hens", "Eels")]
    innocent = f"{stock} A. Rome is in Italy B. Rome is in Peru"
    quoting = f"{stock} A. Eels can fly B. Eels can swim"
    assert export([innocent, quoting], decontaminate=tok.Corpus(rows))[1] == [innocent]


def test_the_licence_and_readme_in_a_benchmarks_folder_are_not_items(export, tmp_path):
    (folder := tmp_path / "clone").mkdir()
    helpers.write_jsonl(folder / "test.jsonl", [ITEM])
    (folder / "LICENSE").write_text(PREAMBLE)
    (folder / "README.md").write_text(CLEAN)
    assert export([PREAMBLE, CLEAN, ITEM], decontaminate=folder)[1] == [PREAMBLE, CLEAN]
    assert export([PREAMBLE, CLEAN], decontaminate=folder / "README.md")[1] == [PREAMBLE]


@pytest.mark.parametrize("indent", [None, 2])
def test_one_json_object_around_the_items_is_not_one_item(indent, export, tmp_path):
    (path := tmp_path / "task.json").write_text(json.dumps({"canary": PREAMBLE, "examples": ROWS}, indent=indent))
    manifest, written = export([ITEM, CLEAN, PREAMBLE], decontaminate=path)
    assert written == [CLEAN]
    assert manifest.matches[0].item == f"{path}, entry 2"
    assert "1 of the 3 items" in manifest.warnings[0]


def test_items_that_are_too_short_to_look_for_are_counted(export):
    [warning] = export([CLEAN], decontaminate=[tok.Corpus([ITEM]), tok.Corpus(ROWS)])[0].warnings
    assert "1 of the 2 items of <Python iterable> had no text of 8 words to look for (first: text, row 1)" in warning


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", r"test\.jsonl"),
        ('{"id": 1}\n', r"`decontaminate` names .*test\.jsonl, which holds no text"),
        ('{"q": "Why not?"}\n', r"names .*test\.jsonl, in which no item has a text of 8 words.* Lower `ngram`"),
        ('{"q": "Why', r"test\.jsonl, line 1: this is not valid JSON.* do not apply to a benchmark"),
        (json.dumps({"q": ITEM * 20}), r"takes up to 1 kB of text, and with .*test\.jsonl there is more"),
    ],
)
def test_a_benchmark_that_cannot_serve_is_named_and_nothing_is_written(content, message, export, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.base.limits.BENCHMARK_BYTES", 1000)
    (tmp_path / "test.jsonl").write_text(content)
    with pytest.raises(tok.TokError, match=message) as caught:
        export([CLEAN], decontaminate=[tok.Corpus([ITEM]), tmp_path / "test.jsonl"])
    assert caught.value.option == "decontaminate"
    assert not (tmp_path / "out").exists()


def test_ngram_alone_is_refused(export):
    with pytest.raises(tok.TokError, match="`ngram` has no effect without `decontaminate`"):
        export([CLEAN], ngram=8)


@pytest.mark.parametrize("dry_run", [False, True])
def test_a_group_that_the_filters_empty_is_named(dry_run, export):
    rows = [{"text": text, "kind": kind} for text, kind in [(CLEAN, "web"), (CLEAN, "exam"), (ITEM, "exam")]]
    corpus, filters = tok.Corpus(rows, group_column="kind"), {"dedup": True, "decontaminate": tok.Corpus([ITEM])}
    why = r"Removed: duplicate of an earlier document \(1\); shares text with a benchmark \(1\)"
    with pytest.raises(tok.TokError, match=f"`mix` names 'exam', of which no training text is left. {why}"):
        export(corpus, mix={"web": 1, "exam": 1}, dry_run=dry_run, **filters)
    with pytest.warns(tok.TokWarning, match=f"Nothing is left of the group 'exam'. {why}"):
        export(corpus, mix_temperature=2 if dry_run else None, **filters)


def test_a_dry_run_forecasts_what_the_filters_leave(export):
    corpus = [f"document {number % 50:03}" for number in range(500)]
    expected = tok.export(corpus, "bytes", dedup=True, val_frac=0, dry_run=True)
    assert expected.tokens == export(corpus, dedup=True)[0].splits["train"].tokens == 50 * 13


def test_the_command_shows_the_funnel_and_the_matches(tmp_path):
    corpus = helpers.write_jsonl(tmp_path / "docs.jsonl", [CLEAN, CLEAN, ITEM])
    benchmark = helpers.write_jsonl(tmp_path / "test.jsonl", ROWS)
    options = "--dedup", "--decontaminate", benchmark, "--val-frac", 0
    lines = helpers.run("export", corpus, "-t", "bytes", "-o", tmp_path / "out", *options).stdout.splitlines()
    lines = [" ".join(line.decode().split()) for line in lines]
    assert lines[lines.index("read 3") :][:5] == [
        "read 3",
        "removed: duplicate of an earlier document -1",
        "removed: shares text with a benchmark -1",
        "held out 0",
        "written to train 1",
    ]
    assert f"{corpus}, line 3 {benchmark}, line 2" in lines

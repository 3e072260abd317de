"""Other libraries' tokenizers and tables, given as objects."""

import io
from pathlib import Path

import pandas
import pyarrow
import pyarrow.dataset
import pyarrow.parquet
import pytest
import tiktoken
import tokenizers

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, VARIED
from tok.corpus.plan import make_plan

ROWS = [{"body": "a", "lang": "en"}, {"body": None, "lang": "en"}, {"body": "b", "lang": None}]


def polars():
    return pytest.importorskip("polars")


@pytest.mark.engine
def test_a_tokenizers_object_keeps_its_ids_and_what_was_added_to_it(tiny, tmp_path):
    theirs = tokenizers.Tokenizer.from_str(tiny.backend.data.decode())
    theirs.add_tokens(["<new>"])
    ours = tok.load(theirs)
    assert ours.encode_batch(VARIED) == tiny.encode_batch(VARIED)
    assert (tok.load(ours.save(tmp_path)).encode("<new>"), ours.eos_id) == ([900], 0)
    theirs.save(str(tmp_path / "theirs.json"))  # 1.x saves the new token with an id that another token has
    assert tok.load(tmp_path / "theirs.json").encode("<new>") == [900]
    comparison = tok.compare(DOCUMENTS, ["bytes", theirs], baseline=theirs)
    assert (comparison.baseline, comparison.results[1].tokens) == ("tokenizer", helpers.count(tiny, DOCUMENTS))


def test_a_tiktoken_encoding_keeps_its_ids(tmp_path):
    for tokens in ([b"th", b"the"], [b"he", b"the"]):  # The second has the first's name, and must not get its merges.
        ranks = helpers.read_ranks(helpers.write_ranks(tmp_path / "ranks", *tokens))
        theirs = tiktoken.Encoding("own", pat_str=r"\S+|\s+", mergeable_ranks=ranks, special_tokens={"<|end|>": 300})
        ours = tok.load(theirs)
        assert ours.encode_batch(DOCUMENTS) == [theirs.encode_ordinary(text) for text in DOCUMENTS]
        assert (ours.name, ours.special_tokens) == ("own", {"<|end|>": 300})


@pytest.mark.engine
@pytest.mark.parametrize("name", ["HuggingFaceTB/SmolLM2-135M-Instruct", "google-bert/bert-base-uncased"])
@pytest.mark.slow
def test_a_transformers_object_keeps_its_ids_and_what_was_changed_in_it(name):
    transformers = pytest.importorskip("transformers")
    helpers.real(name)
    theirs = transformers.AutoTokenizer.from_pretrained(name)
    theirs.add_special_tokens({"pad_token": "<padding>"})
    theirs.backend_tokenizer.normalizer = tokenizers.normalizers.NFKC()
    ours = tok.load(theirs)
    texts = [*DOCUMENTS, "Ａ <padding>"]
    assert ours.encode_batch(texts, allow_special=True) == theirs(texts, add_special_tokens=False).input_ids
    assert (ours.name, ours.pad_id, ours.config.chat_template) == (name, theirs.pad_token_id, theirs.chat_template)
    assert tok.count(["a"], theirs).results[0].tokens == 1


@pytest.mark.parametrize(
    "table",
    [
        lambda: pandas.DataFrame(ROWS),
        lambda: pandas.DataFrame(ROWS).convert_dtypes(),
        lambda: pandas.DataFrame(ROWS, dtype="category"),
        lambda: pyarrow.Table.from_pylist(ROWS),
        lambda: pyarrow.RecordBatch.from_pylist(ROWS),
        lambda: polars().DataFrame(ROWS).cast({"lang": polars().Categorical}),
        lambda: pyarrow.Table.from_pylist(ROWS).to_reader(2),
        lambda: pyarrow.dataset.dataset(pyarrow.Table.from_pylist(ROWS).to_batches(2)),
        lambda: pandas.read_csv(io.StringIO("body,lang\na,en\n,en\nb,\n"), chunksize=2),
        lambda: polars().DataFrame(ROWS).iter_slices(2),
    ],
)
def test_a_table_with_missing_values_is_a_corpus(table):
    documents = helpers.rows(table(), text_column="body", group_column="lang")
    assert [(each.data, each.group) for each in documents] == [(b"a", "en"), (b"b", "(none)")]
    with pytest.raises(tok.TokError, match=r"no column 'text'.*body, lang\. To pass over"):
        tok.count(table(), "bytes")


def test_rows_are_numbered_through_all_tables():
    tables = [pandas.DataFrame({"text": ["a", "b"]}), pyarrow.table({"text": ["c", "d"]}), "e"]
    assert [each.place.number for each in helpers.rows(tables)] == [1, 2, 3, 4, 5]


def test_an_arrow_data_set_of_files_can_be_read_twice(tmp_path):
    pyarrow.dataset.write_dataset(pyarrow.Table.from_pylist(ROWS), tmp_path, format="parquet")
    plan = make_plan(tok.Corpus(pyarrow.dataset.dataset(tmp_path), text_column="body"))
    assert plan.can_be_reread
    assert [each.data for each in (*plan.documents(), *plan.documents())] == [b"a", b"b"] * 2


def test_a_file_without_the_text_column_may_be_code(tmp_path):
    for name, text in {"a.json": '{"name": "a"}', "a.csv": "name,size\na,1\n"}.items():
        (tmp_path / name).write_text(text)
        with pytest.raises(tok.TokError, match="folder of code"):
            helpers.rows(tmp_path / name)


@pytest.mark.parametrize(
    "column",
    [
        pandas.Series,
        lambda texts: pandas.Series(texts, dtype="string"),
        lambda texts: [text or float("nan") for text in texts],
        pyarrow.array,
        lambda texts: pyarrow.chunked_array([texts]),
        lambda texts: polars().Series(texts),
    ],
)
def test_a_column_with_missing_values_is_a_corpus(column):
    counted = tok.count(column(["a", None, "bc"]), "bytes")
    assert (counted.results[0].tokens, dict(counted.skipped.counts)) == (3, {"null cell": 1})


def test_an_arrow_table_trains_as_a_list_does():
    assert tok.train(pyarrow.table({"text": DOCUMENTS}), 400).sha256 == tok.train(DOCUMENTS, 400).sha256


def test_the_counts_of_a_polars_column_are_a_column():
    """Polars takes a list for one value, and would put all of it in every row."""
    table, tokenizer = polars().DataFrame(ROWS), tok.load("bytes")
    assert table.with_columns(tokens=tokenizer.count(table["body"]))["tokens"].to_list() == [1, 0, 1]
    assert table.select(polars().col("body").map_batches(tokenizer.count))["body"].to_list() == [1, 0, 1]
    assert tokenizer.count(table["body"].clear()).dtype == polars().Int64


@pytest.mark.parametrize("column", [pandas.Series, pyarrow.array, lambda rows: polars().Series(rows)])
def test_a_column_of_ids_is_decoded_and_a_missing_text_is_named(column):
    tokenizer = tok.load("bytes")
    assert tokenizer.decode_batch(column(tokenizer.encode_batch(["ab", "c"]))) == ["ab", "c"]
    with pytest.raises(tok.TokError, match="Text 1 is missing"):
        tokenizer.encode_batch(column(["a", None]))


def test_a_transformers_object_with_no_vocabulary_file_is_refused_by_its_name():
    class ByT5Tokenizer:
        name_or_path = ""

        def save_pretrained(self, folder):
            Path(folder, "tokenizer_config.json").write_text("{}")

        def get_vocab(self):
            return {"a": 0}

    with pytest.raises(tok.TokError, match=r"^Cannot open ByT5Tokenizer\. .*Python code"):
        tok.load(ByT5Tokenizer())


@pytest.mark.parametrize(
    ("given", "advice"),
    [
        (lambda: polars().LazyFrame(ROWS), r"not LazyFrame.*collect\(\)"),
        (lambda: pyarrow.dataset.dataset(pyarrow.Table.from_pylist(ROWS)).scanner(), r"not Scanner.*to_reader\(\)"),
        (lambda: {"train": ["a"]}, r"not dict.*\['train'\]"),
    ],
)
def test_what_only_holds_a_corpus_is_refused_with_the_way_to_get_it(given, advice):
    with pytest.raises(tok.TokError, match=advice):
        tok.Corpus(given())
    with pytest.raises(tok.TokError, match=advice):
        tok.count(given(), "bytes")


def test_counting_a_query_says_how_to_run_it():
    with pytest.raises(tok.TokError, match=r"collect\(\)"):
        tok.load("bytes").count(polars().LazyFrame(ROWS))


def test_a_dict_is_not_read_as_a_list_of_its_keys(tiny):
    with pytest.raises(tok.TokError, match=r"`tokenizers` takes a list, not a dict.*NAME=TOKENIZER"):
        tok.compare(["a b"], {"bytes": tiny})
    with pytest.raises(tok.TokError, match=r"`special` takes a list.*not dict"):
        tok.train(["a b"], 300, special={"<pad>": 7})


@pytest.mark.parametrize(
    "stream",
    [
        lambda: iter(["ab"]),
        lambda: pandas.read_csv(io.StringIO("text\nab\n"), chunksize=1),
        lambda: pyarrow.table({"text": ["ab"]}).to_reader(),
    ],
)
def test_an_iterator_that_is_used_up_does_not_count_as_no_tokens(stream):
    corpus = tok.Corpus(stream())
    assert tok.count(corpus, "bytes").results[0].tokens == 2
    with pytest.raises(tok.TokError, match="read only once"):
        tok.count(corpus, "bytes")


def test_a_missing_group_does_not_rename_the_others_of_its_table():
    tables = pandas.read_csv(io.StringIO("text,g\na,1\nb,1\nc,1\nd,\n"), chunksize=2)
    assert [row.group for row in helpers.rows(tables, group_column="g")] == ["1", "1", "1", "(none)"]


def test_a_table_that_arrow_cannot_read_gets_a_message(tmp_path):
    pyarrow.parquet.write_table(pyarrow.table({"text": ["a"]}), tmp_path / "a.parquet")
    (tmp_path / "b.parquet").write_bytes(b"not Parquet")
    with pytest.raises(tok.TokError, match=r"cannot read the table.*b\.parquet"):
        tok.count(pyarrow.dataset.dataset(tmp_path), "bytes")
    with pytest.raises(tok.TokError, match="Select only the columns"):
        tok.count(polars().DataFrame({"text": ["a"], "id": [1]}, schema_overrides={"id": polars().Int128}), "bytes")

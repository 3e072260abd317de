"""What Tok writes, opened by programs that Tok's authors did not write."""

import base64

import pytest
import tiktoken
from transformers import AutoTokenizer

import tok
from tests import helpers
from tests.helpers import DOCUMENTS, VARIED, real
from tok.app.explore.token_data import of_chat


def talkie(folder):
    real("o200k_base")
    ranks = sorted(tiktoken.get_encoding("o200k_base")._mergeable_ranks.items(), key=lambda entry: entry[1])[:66000]
    (folder / "vocab.txt").write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(token), rank) for token, rank in ranks))
    return tok.load(folder / "vocab.txt", preset="talkie-chat")


SOURCES = {
    "trained": lambda _: tok.train(DOCUMENTS, 800, reserve=2),
    "cl100k": lambda _: real("cl100k_base"),
    "o200k": lambda _: real("o200k_base"),
    "llama3": lambda _: helpers.llama3(),
    "talkie": talkie,
    "cut": lambda _: real("roberta-base").at_size(2000),
    "extended": lambda _: tok.extend(real("gpt2"), DOCUMENTS, 200),
    "extended cl100k": lambda _: tok.extend(real("cl100k_base"), DOCUMENTS, 200),
    "pruned": lambda _: tok.prune(real("gpt2"), DOCUMENTS, 2000),
}


@pytest.mark.parametrize("source", SOURCES)
def test_autotokenizer_gives_the_same_ids(source, tmp_path):
    ours = SOURCES[source](tmp_path)
    tok.convert(ours, tmp_path / "hf", to="hf")
    theirs, texts = AutoTokenizer.from_pretrained(tmp_path / "hf"), [*VARIED, "a".join(ours.special_tokens)]
    assert theirs(texts, add_special_tokens=False)["input_ids"] == ours.encode_batch(texts, allow_special=True)
    assert (theirs.eos_token_id, theirs.bos_token_id, max(theirs.get_vocab().values()) + 1) == (
        ours.eos_id,
        ours.bos_id,
        ours.vocab_size,
    )


def test_gpt2s_pair_opens_in_autotokenizer(tmp_path):
    ours = tok.convert(tok.train(DOCUMENTS, 600, pattern="gpt2"), tmp_path, to="gpt2")
    assert AutoTokenizer.from_pretrained(tmp_path)(VARIED)["input_ids"] == ours.encode_batch(VARIED, allow_special=True)


def test_the_bos_eos_preset_wraps_texts_elsewhere(tmp_path):
    ours = tok.train(DOCUMENTS, 400, preset="bos-eos")
    assert AutoTokenizer.from_pretrained(ours.save(tmp_path))("a fox")["input_ids"] == [2, *ours.encode("a fox"), 3]


def test_chat_equals_transformers(tmp_path):
    messages, ours = (
        [{"role": "user", "content": "Hi 🦊"}, {"role": "assistant", "content": " Hello.\n"}],
        real("smollm2"),
    )
    theirs = AutoTokenizer.from_pretrained(ours.save(tmp_path)).apply_chat_template(
        messages, add_generation_prompt=True, return_dict=True
    )
    assert of_chat(ours, messages, add_generation_prompt=True).spans.ids == theirs["input_ids"]


def test_renyi_efficiency_equals_tokenization_scorer(tiny):
    import tokenization_scorer

    text = " ".join(str(token) for row in tiny.encode_batch(DOCUMENTS) for token in row)
    expected = tokenization_scorer.score(text, metric="renyi", power=2.5, vocab=tiny.vocab_size)
    assert tok.compare(DOCUMENTS, tiny).results[0].renyi_efficiency == pytest.approx(expected)


def test_datatrove_reads_our_shards(tiny, tmp_path):
    from datatrove.pipeline.tokens.merger import get_data_reader, load_doc_ends

    texts = []
    for file in tok.export(DOCUMENTS, tiny, tmp_path, format="datatrove", shard_tokens=2000, val_frac=0).files:
        ends = load_doc_ends((tmp_path / f"{file.path}.index").open("rb"))
        for data in get_data_reader((tmp_path / file.path).open("rb"), ends, 2):
            texts.append(tiny.decode(memoryview(data).cast("H")[:-1]))
    assert texts == DOCUMENTS
    name, width = (tmp_path / f"{file.path}.metadata").read_text().splitlines()[0].split("|")
    assert (len(AutoTokenizer.from_pretrained(name)), width) == (900, "2")


def test_we_read_datatroves_shards_and_equal_its_megatron_files(tiny, tmp_path):
    from datatrove.data import Document
    from datatrove.pipeline.tokens import DocumentTokenizer, MegatronDocumentTokenizer

    settings = {
        "tokenizer_name_or_path": str(tiny.save(tmp_path / "t") / "tokenizer.json"),
        "eos_token": "<|endoftext|>",
    }
    for step in (
        DocumentTokenizer(str(tmp_path / "ds"), shuffle_documents=False, **settings),
        MegatronDocumentTokenizer(str(tmp_path / "mg"), **settings),
    ):
        step.run(Document(text, str(number)) for number, text in enumerate(DOCUMENTS))
    for folder, format in (("ds", "datatrove"), ("mg", "megatron")):
        found = tok.inspect(tmp_path / folder, tiny, doc=100)
        assert (found.format, found.documents, found.document.text) == (format, 288, DOCUMENTS[100])
    tok.export(DOCUMENTS, tiny, tmp_path / "ours", format="megatron", val_frac=0)
    for glob in ("*.bin", "*.idx"):
        assert (
            next((tmp_path / "ours" / "shards").glob(glob)).read_bytes()
            == next((tmp_path / "mg").glob(glob)).read_bytes()
        )


def test_datasets_finds_the_parquet_splits(tiny, tmp_path):
    import datasets

    tok.export(DOCUMENTS, tiny, tmp_path, format="parquet", val_frac=0.1, shard_tokens=3000)
    loaded = datasets.load_dataset("parquet", data_dir=str(tmp_path / "shards"), cache_dir=tmp_path / "cache")
    rows = [row for split in ("train", "validation") for row in loaded[split]["input_ids"]]
    assert sorted(tiny.decode_batch(rows, skip_special=True)) == sorted(DOCUMENTS)

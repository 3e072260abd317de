"""Whole recipes: the options of an export combined at random, and the decoded shards against a slow reference."""

import random
from collections import Counter
from itertools import accumulate, pairwise

import pytest

import tok
from tests import helpers
from tests.chats import chatty, row, table
from tests.helpers import shard_bytes
from tests.reference_filters import quotes, reworded, runs_of, sentence
from tok.pipeline import executor
from tok.pipeline.diagnostics import Place
from tok.pipeline.documents import Document
from tok.shards.export.filters.hash_files import WriteHashes
from tok.shards.export.mix import mixer
from tok.shards.export.run_store import PartRuns
from tok.shards.manifest import read_manifest

GROUPS = ("books", "code", "web")
SEQ_LEN = 1000  # longer than any document, so that packing cuts none
QUESTION = "Say something."


@pytest.fixture(autouse=True)
def little_memory(monkeypatch):
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 4000)
    monkeypatch.setattr("tok.shards.export.filters.hash_files.HASHES_IN_MEMORY", 16)
    monkeypatch.setattr("tok.shards.export.filters.letters.BLOCK_LETTERS", 100)
    for name in ("_BATCH_BYTES", "USUAL_BATCH_BYTES"):
        monkeypatch.setattr(f"tok.shards.export.encoding.{name}", 2000)
    monkeypatch.setattr(mixer, "SPARE_TOKENS", 0)


def planted(dice):
    """Return a benchmark's items, and documents with their groups, some of which are copies or quote an item."""
    items = [sentence(dice, dice.randrange(5, 25)) for _ in range(11)] + [sentence(dice, 15)]
    documents = []
    for _ in range(150):
        text, kind = sentence(dice, dice.randrange(3, 25)), dice.random()
        if kind < 0.2 and documents:
            text = dice.choice(documents)[1]
        elif kind < 0.4:
            words = dice.choice(items).split()
            text += f" {reworded(' '.join(words[dice.choice([0, 0, 3]) :]), dice)} {sentence(dice, 2)}"
        documents.append((dice.choice(GROUPS), text))
    return items, documents


def as_row(group, text, *, chat):
    """Each group has its conversations in a form of its own."""
    if not chat:
        return {"text": text, "kind": group}
    forms = {
        "books": row(QUESTION, text),
        "code": {"conversations": [{"from": "human", "value": QUESTION}, {"from": "gpt", "value": text}]},
        "web": {"prompt": QUESTION, "completion": text},
    }
    return forms[group] | {"kind": group}


def random_options(dice, benchmark):
    options = {"dedup": dice.random() < 0.6, "shuffle": dice.random() < 0.3, "val_frac": dice.choice([0, 0.2])}
    options |= {"chat": dice.random() < 0.35, "threads": dice.choice([1, 3]), "seed": dice.randrange(9)}
    options["split_by"] = "hash"
    if dice.random() < 0.6:
        options |= {"decontaminate": benchmark, "ngram": dice.choice([6, 13])}
    if dice.random() < 0.4:
        options |= {"pack": True, "seq_len": SEQ_LEN}
    shares = {"books": 1, "web": 3}
    mixes = [{}, {}, {"mix": shares}, {"mix": shares, "tokens": dice.choice([1500, 30_000])}, {"mix_temperature": 2}]
    return options | dice.choice(mixes)


def slow_filters(items, documents, options):
    """Return the documents that are left, and the lines of those that are copies and of those that are contaminated."""
    runs = set().union(*(runs_of(item, options["ngram"]) for item in items)) if "ngram" in options else set()
    kept, copies, contaminated, seen = [], [], [], set()
    for line, (group, text) in enumerate(documents, 1):
        if group not in options.get("mix", GROUPS):
            continue
        if text in seen:
            copies.append(line)
            if options["dedup"]:
                continue
        seen.add(text)
        if quotes(text, runs):
            contaminated.append(line)
        else:
            kept.append((group, text))
    return kept, copies, contaminated


def rendered(text, *, chat):
    if not chat:
        return f"{text}<|endoftext|>"
    return f"<s><|im_start|>user\n{QUESTION}<|im_end|>\n<|im_start|>assistant\n{text}<|im_end|>\n"


def decoded(folder, split):
    texts = []
    for each in table(folder, split):
        ends = accumulate(each.get("seq_lengths", [len(each["input_ids"])]), initial=0)
        texts += [chatty().decode(each["input_ids"][start:end]) for start, end in pairwise(ends)]
    return texts


def tokens_of(texts):
    return sum(len(chatty().encode(text, allow_special=True)) for text in texts)


@pytest.mark.parametrize("seed", range(24))
@pytest.mark.slow
def test_any_recipe_gives_what_the_slow_reference_does(seed, tmp_path):
    dice = random.Random(seed)
    items, documents = planted(dice)
    benchmark = helpers.write_jsonl(tmp_path / "test.jsonl", [{"id": "a", "answer": {"all": [each]}} for each in items])
    options = random_options(dice, benchmark)
    chat, is_mixed = options["chat"], bool(options.keys() & {"mix", "mix_temperature"})
    rows = [as_row(group, text, chat=chat) for group, text in documents]
    source = iter(rows) if dice.random() < 0.25 else helpers.write_jsonl(tmp_path / "rows.jsonl", rows)
    out = tmp_path / "out"
    manifest = tok.export(tok.Corpus(source, group_column="kind"), chatty(), out, format="parquet", **options)
    train, val = decoded(out, "train"), decoded(out, "validation")

    kept, copies, contaminated = slow_filters(items, documents, options)
    expected = {"train": [], "val": []}
    for group, text in kept:
        data = (f"{QUESTION}\n\n{text}" if chat else text).encode()
        split = "train" if manifest.split.held_out_from(Document(data, group, Place(""))) else "val"
        expected[split].append((group, rendered(text, chat=chat)))
    expected_train, expected_val = ([text for _, text in own] for own in expected.values())
    assert Counter(val) == Counter(expected_val)
    if is_mixed:
        check_mix(manifest, train, expected["train"], options)
    elif options["shuffle"] or "pack" in options:
        assert Counter(train) == Counter(expected_train)
    else:
        assert train == expected_train

    assert (manifest.duplicates, manifest.contaminated) == (len(copies), len(contaminated))
    matched = [(int(each.document.split()[-1]), int(each.item.split()[-1])) for each in manifest.matches]
    assert list(dict.fromkeys(line for line, _ in matched)) == contaminated
    assert all(quotes(documents[line - 1][1], runs_of(items[item - 1], options["ngram"])) for line, item in matched)

    funnel = manifest.funnel
    assert (funnel.read, funnel.held_out, funnel.written) == (len(documents), len(val), len(train))
    assert funnel.read - sum(funnel.removed.values()) + sum(funnel.added.values()) == len(val) + len(train)
    assert funnel.removed.get("duplicate of an earlier document", 0) == (len(copies) if options["dedup"] else 0)
    assert read_manifest(out) == manifest
    assert not (out / ".tok-work").exists()


def check_mix(manifest, train, available, options):
    """The shares and the epochs are of what the filters left. A text may end early, and a conversation may not."""
    texts = {group: [text for own, text in available if own == group] for group in options.get("mix", GROUPS)}
    supply = {group: tokens_of(own) for group, own in texts.items()}
    weights = options.get("mix") or {group: tokens**0.5 for group, tokens in supply.items()}
    shares = {group: weight / sum(weights.values()) for group, weight in weights.items()}
    total = options.get("tokens") or min(supply[group] / shares[group] for group in shares)
    whole = {text for _, text in available}
    shortened = [text.removesuffix("<|endoftext|>") for text in train if text not in whole]
    assert len(shortened) <= (0 if options["chat"] else len(shares))
    assert all(any(text.startswith(start) for text in whole) for start in shortened)

    longest = max(tokens_of([text]) for text in whole)
    for group, share in shares.items():
        written = manifest.groups[group].train
        assert abs(written.tokens - share * total) <= (longest if options["chat"] else 0.01 * share * total + 4)
        may_be_sampled = not options["chat"] and written.epochs < 0.7  # the group's size is then an estimate
        assert written.epochs == pytest.approx(written.tokens / supply[group], rel=0.1 if may_be_sampled else 1e-9)
    assert sum(group.train.tokens for group in manifest.groups.values()) == manifest.splits["train"].tokens
    if options["dedup"]:
        copies = Counter(train)
        for group, own in texts.items():
            assert max(copies[text] for text in own) - min(copies[text] for text in own) <= 1
            assert 0 <= manifest.groups[group].train.tokens - tokens_of(text for text in train if text in own) < longest


@pytest.fixture(params=[False, True], ids=["text", "chats"])
def recipe(request, tmp_path):
    """A function that exports with every option at once, and gives the shards with the account of them."""
    items, documents = planted(random.Random(0))
    rows = helpers.write_jsonl(tmp_path / "rows.jsonl", [as_row(*each, chat=request.param) for each in documents])
    options = {"dedup": True, "decontaminate": [helpers.write_jsonl(tmp_path / "test.jsonl", items)]}
    options |= {"chat": request.param, "mix": {"books": 1, "web": 2}, "tokens": 9000, "val_frac": 0.2}
    options |= {"format": "olmo", "seq_len": SEQ_LEN, "pack": True}

    def export(name, **more):
        manifest = tok.export(tok.Corpus(rows, group_column="kind"), chatty(), tmp_path / name, **options | more)
        return shard_bytes(tmp_path / name), manifest.funnel, manifest.duplicates, manifest.matches

    return export


@pytest.mark.slow
def test_threads_and_dask_give_the_same(recipe, cluster):
    expected = recipe("one", threads=1)
    assert recipe("threads", threads=3) == recipe("dask", cluster=cluster.scheduler_address) == expected


@pytest.mark.slow
@pytest.mark.parametrize("recipe", [True], indirect=True)
def test_processes_give_the_same(recipe, monkeypatch):
    expected = recipe("one", threads=1)
    monkeypatch.setattr(executor, "LEAST_BYTES_FOR_PROCESSES", 0)
    assert recipe("processes", threads=2) == expected


@pytest.mark.parametrize("dedup", [False, True])
@pytest.mark.slow
def test_a_resumed_export_hashes_again_only_what_was_damaged(recipe, dedup, tmp_path, monkeypatch):
    expected, hashed, combine = recipe("whole", dedup=dedup), [], WriteHashes.combine

    def interrupt(store, part):
        if part.index == 3:
            raise KeyboardInterrupt

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(PartRuns, "commit", interrupt)
        recipe("resumed", dedup=dedup, threads=1)
    [damaged] = tmp_path.glob("resumed/.tok-work/hashes-*/2.hashes")
    damaged.write_bytes(bytes(damaged.stat().st_size))
    monkeypatch.setattr(WriteHashes, "combine", lambda *given: hashed.append(given[1]) or combine(*given))
    assert recipe("resumed", dedup=dedup) == expected
    assert [part for part in hashed if dedup or part < 3] == [2]

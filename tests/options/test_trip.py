"""Every option goes from the app's form to the job's command, and on to the stored record."""

import inspect
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
from streamlit.testing.v1 import AppTest

import tok
from tests import helpers
from tests.helpers import DOCUMENTS
from tests.models import write_model
from tok.app.jobs.form_requests import build
from tok.app.logic import saved
from tok.base.messages import flag
from tok.base.paths import app_folder
from tok.corpus.split_corpus import SplitCorpus
from tok.options import chats, choosing, exporting, measuring, tokenizer_files, training, vocab
from tok.options.reading import ReadingOptions
from tok.options.split import SplitOptions
from tok.options.text import DecodingOptions, EncodingOptions
from tok.options.workers import ThreadOptions, WorkerOptions
from tok.pretokens import patterns
from tok.requests.by_verb import REQUESTS
from tok.training.methods import METHODS
from tok.workspace import jobs, store

OF_VERB = {verb: request.groups() for verb, request in REQUESTS.items()}

# A value for each option, other than its default. A new option needs one here.
MEASURING = {"on": "val", "token_budget": 5 * 10**6, "allow_special": True}
CHATTING = {
    "chat": True,
    "chat_template": "chat.jinja",
    "train_on": "last",
    "role": {"bot": "assistant"},
    "template_var": {"style": "a=b"},
    "template_date": "2030-01-02",
    "allow_omissions": True,
}
VALUES = {
    ReadingOptions: {
        "text_column": "story",
        "group_column": "lang",
        "separator": "--",
        "encoding": "utf-16-le",
        "read_as": "csv",
        "include": ["*.dat", "a b*"],
        "exclude": ["old*"],
        "max_docs": 280,
        "max_bytes": 2 * 10**6,
        "on_error": "skip",
        "delimiter": "|",
        "skip_rows": 1,
        "quoting": "none",
        "window": 500,
        "keep_newlines": True,
        "uppercase": True,
        "dataset": "someone/stories",
        "dataset_config": "short",
        "dataset_split": "test",
    },
    SplitOptions: {"val_frac": 0.25, "seed": 0, "split_by": "hash"},
    EncodingOptions: {"bos": True, "eos": True, "allow_special": True, "tokens": True, "text": "-a b"},
    DecodingOptions: {"skip_special": True},
    ThreadOptions: {"threads": 3},
    WorkerOptions: {"threads": 3, "cluster": "mock"},
    training.VocabularyOptions: {
        "vocab_size": 320,
        "pattern": "qwen2",
        "digits": "3-right",
        "normalize": "nfc",
        "special": ["<a>", "--b c"],
        "added_token": ["<think>"],
        "preset": "nanochat",
        "reserve": 2,
        "bos_token": "<s>",
        "eos_token": "</s>",
        "pad_token": "<p>",
        "chat_template": "chat.jinja",
    },
    training.MergingOptions: {
        "weight": {"pl": 2.5},
        "mix": {"en": 1.0, "pl": 3.0},
        "skip_repeated_lines": True,
        "min_frequency": 3,
        "max_piece_bytes": 0,
        "max_memory": 4 * 10**9,
        "method": "other",
        "transition": 300,
        "dev": "parallel-sample",
    },
    training.ExtensionOptions: {
        "add": 20,
        "words": "words.txt",
        "special": ["<new>"],
        "added_token": ["<t>"],
        "script": ["Latin", "Devanagari"],
        "keep_marks": True,
    },
    training.PruningOptions: {"vocab_size": 300, "remove": ["he"], "remove_ids": [498, 499]},
    training.ModelOptions: {"model": "someone/model"},
    vocab.CheckOptions: {"model": "someone/model"},
    vocab.ListingOptions: {"search": "^t", "search_by": "regex", "show": "longest", "kind": ["word"]}
    | {"script": ["Latin"], "shortest": 2, "longest": 4},
    measuring.ComparisonOptions: MEASURING | {"parallel": "pol_Latn", "seq_len": 64},
    measuring.CountOptions: {"by": "group", "limit": 9, "seq_len": 64, "no_gitignore": True, "allow_special": True},
    measuring.DiffOptions: {"pieces": 3},
    measuring.SweepOptions: MEASURING
    | {"model_params": 10**6, "width": 64, "sizes": [300, 400], "step": 100, "with_train": True}
    | {"method": ["unigram"], "pattern": "gpt2", "bound": True},
    choosing.ChoiceOptions: {"model_params": 10**6, "width": 64, "mix": {"en": 1.0, "pl": 3.0}}
    | {"eval": "parallel-sample", "train_bytes": 10**6},
    choosing.RequirementOptions: {"runtime": ["transformers"], "max_vocab_size": 1024}
    | {"allow_split_marks": True, "allow_uneven_digits": True},
    exporting.ShardOptions: {
        "format": "olmo",
        "shuffle": True,
        "seq_len": 64,
        "pack": True,
        "shard_tokens": 9000,
        "prefix": "mine",
        "boundary": "<pad>",
        "bos": True,
        "eos": True,
        "allow_special": True,
    },
    exporting.FilterOptions: {"dedup": True, "decontaminate": ["parallel-sample"], "ngram": 9},
    exporting.MixOptions: {"mix": {"en": 1.0, "pl": 3.0}, "mix_temperature": 2.5, "tokens": 20_000, "by_group": True},
    chats.ChatOptions: CHATTING,
    exporting.ChatShardOptions: CHATTING | {"too_long": "truncate"},
    tokenizer_files.RankFileOptions: {"preset": "llama3", "pattern": "gpt2", "special": {"<old>": 1000}},
    tokenizer_files.ConversionOptions: {
        "to": "tiktoken",
        "rename": {"<old>": "<new>"},
        "eos_token": "<new>",
        "allow_changes": True,
    },
    exporting.InspectionOptions: {"doc": 1, "find": "b", "dtype": "uint32"},
    training.PreparationOptions: {
        "vocab_size": 300,
        "val_frac": 0.2,
        "seed": 3,
        "train_tokenizer": True,
        "prefix": "p",
    },
}
VALUES[choosing.CandidateOptions] = {
    option.name: VALUES[training.VocabularyOptions][option.name] for option in choosing.CandidateOptions.declared()
}
DATA_SET = {"dataset", "dataset_config", "dataset_split"}
LABELS = {"val_frac": "Held out, %", "format": "Which trainer will read it?"}  # fields that a form draws itself
OPTIONS = {option.name: option for group in VALUES for option in group.declared()}


def values_of(*some, but=()):
    names = [(group, option.name) for group in some for option in group.declared() if option.name not in but]
    return {name: VALUES[group][name] for group, name in names}


def words(value):
    if isinstance(value, dict):
        return [f"{key}={item}" for key, item in value.items()]
    return list(map(str, value if isinstance(value, list) else [value]))


def fill(form, some, but=()):
    """As a user would: by label, one field after another."""
    options = [option for group in some for option in group.declared() if option.name not in but]
    for option in sorted(options, key=lambda option: option.name != "preset"):  # a preset fills in the pattern
        label, value = LABELS.get(option.name, option.label), values_of(*some)[option.name]
        field = labelled(form, label, f"{label}, one per line")
        if field.type in ("text_input", "text_area"):
            value = "\n".join(words(100 * value if label.endswith("%") else value))
        field.set_value(value)
        if field.type == "selectbox":  # other fields may follow from it
            rerun(form)
    return rerun(form)


def labelled(form, *labels):
    found = [each for each in form if getattr(each, "label", None) in labels and hasattr(each, "set_value")]
    assert len(found) == 1, f"{len(found)} fields are labelled {labels[0]!r}"
    return found[0]


def rerun(form):
    for box in form.selectbox:  # AppTest cannot type a new option
        box.options += [box.format_func(box.value)] if box.proto.accept_new_options and box.value else []
    assert not form.run(timeout=120).exception
    assert not [each.proto.body for each in form.get("html") if 'role="alert"' in each.proto.body]
    return form


def page(name, mode=None, **asked):
    path = str(app_folder() / "pages" / f"{name}.py")
    form = AppTest.from_string(
        f"import runpy, tok.app.state.view\ntok.app.state.view.arrive({name!r})\nrunpy.run_path({path!r})"
    )
    form.query_params = asked
    if mode:
        labelled(rerun(form), "What to do").set_value(mode)
    return rerun(form)


def dialog(folder, module, name):
    imports = f"from tok.app.state import view\nfrom tok.app.{folder} import {module}"
    script = f"{imports}\nview.arrive('library')\n{module}.{name}()"
    return rerun(AppTest.from_string(script))


@pytest.fixture
def press(monkeypatch):
    """Presses a form's button, and gives the first command of the job that it would start."""
    started = []
    monkeypatch.setattr("tok.workspace.jobs.run", lambda job: started.append(job) or job)

    def pressed(form, key="start"):
        form.button(key=key).click()
        rerun(form)
        return jobs.command(started[-1].requests[0])

    return pressed


@pytest.fixture(autouse=True)
def workers(monkeypatch, tmp_path):
    """No result depends on the workers, so none records them. These are the ones that tasks were given."""
    used, run = set(), SplitCorpus.run
    monkeypatch.setattr(
        SplitCorpus, "run", lambda self, *task, **more: used.add(self.workers) or run(self, *task, **more)
    )
    monkeypatch.setattr(
        "tok.pipeline.executor.cluster_map", lambda work, parts, address: (work(part) for part in parts)
    )
    monkeypatch.setitem(METHODS, "other", type("Other", (METHODS["bpe"],), {"own_options": ("transition", "dev")}))
    monkeypatch.chdir(tmp_path)
    Path("words.txt").write_text("Kubernetes")
    Path("chat.jinja").write_text("{{ messages }}")
    return used


@pytest.fixture
def table(tmp_path):
    """A folder that can be read only with the reading options above."""
    (folder := tmp_path / "table").mkdir()
    rows = [f"{('en', 'pl')[number % 2]}|{text}" for number, text in enumerate(DOCUMENTS)]
    (folder / "a.dat").write_text("\n".join(["A title", "lang|story", *rows]), encoding="utf-16-le")
    return folder


@pytest.fixture
def reading(table):
    """The options of the saved corpus `table`, beside which there is a tokenizer `mine`."""
    options = values_of(ReadingOptions, but=DATA_SET)
    saved.add_corpus("table", tok.Corpus(table, **options), {})
    tok.train(DOCUMENTS, 500, preset="bos-eos", pattern="llama3", val_frac=0).save(store.folder("tokenizers", "mine"))
    return options


def stored(path):
    return json.loads(Path(path).read_text(encoding="utf-8"))


def assert_kept(values, command, record, workers):
    assert {flag(name) for name in values} - set(command) == set()
    [used], split = workers, record["split"] or {}
    kept = record["settings"] | record["corpus"]["options"] | vars(used) | split | {"split_by": split.get("by")}
    assert {name: kept.get(name) for name in values} == values


def test_every_option_has_a_value_other_than_its_default():
    assert VALUES.keys() == {ReadingOptions}.union(*OF_VERB.values())
    for group, values in VALUES.items():
        assert values.keys() == {option.name for option in group.declared()}, group
        assert [each.name for each in group.declared() if each.checked(values[each.name]) == each.default] == []


@pytest.mark.parametrize("verb", [verb for verb in OF_VERB if verb in tok.__all__])
def test_every_option_is_a_keyword_of_its_verb_with_the_same_default(verb):
    keywords = inspect.signature(getattr(tok, verb)).parameters
    for option in (option for group in OF_VERB[verb] for option in group.declared()):
        assert keywords[option.name].default in (option.default, inspect.Parameter.empty), option.name


@pytest.mark.parametrize("verb", REQUESTS)
def test_every_value_survives_being_stored_and_being_a_command(verb, monkeypatch):
    kind = REQUESTS[verb]
    for each in (kind, *kind.groups()):  # so that options that exclude each other can make the trip together
        monkeypatch.setattr(each, "validate", lambda self: None)
    values = values_of(*kind.groups())
    for name, argument in kind.arguments().items():
        values[name] = True if argument.kind == "switch" else ["a b", "c"] if argument.takes_many else f"my {name}"
    if "corpus" in values:
        values |= values_of(ReadingOptions, but={"dataset"})

    request = kind.from_words(values)
    as_json = json.loads(json.dumps(request.stored()))
    assert as_json == values
    assert kind.restore(as_json).stored() == helpers.request(*request.command()).stored() == request.stored()


def test_reading_options_are_saved_with_a_corpus(table):
    form, columns = dialog("widgets", "corpus_form", "add_corpus"), {"text_column", "group_column"}
    labelled(form, "File, folder, glob or URL").set_value(str(table))
    fill(form.run(timeout=120), [ReadingOptions], but=DATA_SET | columns)
    fill(form, [ReadingOptions], but=OPTIONS.keys() - columns)
    labelled(form, "Add corpus").click()
    rerun(form)
    assert saved.corpus("table").options == ReadingOptions(**values_of(ReadingOptions, but=DATA_SET))


@pytest.mark.parametrize(
    ("verb", "mode", "but"), [("train", None, {"weight"}), ("extend", "Extend", {"mix"}), ("prune", "Prune", ())]
)
@pytest.mark.slow
def test_making_a_tokenizer(verb, mode, but, reading, press, workers, monkeypatch, tmp_path):
    monkeypatch.setitem(VALUES, training.ModelOptions, {"model": str(write_model(tmp_path / "model", 500))})
    command = press(fill(page("train", mode, corpus="table", t="mine"), OF_VERB[verb], but))
    workers.clear()
    record = stored(Path(helpers.run_json(*command)["path"], "training.json"))
    assert_kept(values_of(*OF_VERB[verb], but=but) | reading, command, record, workers)


@pytest.mark.slow
def test_choosing(press, workers, tmp_path, monkeypatch):
    monkeypatch.setattr("tok.api.choose._WELL_KNOWN", ("bytes",))
    saved.add_corpus("phrases", tok.Corpus(helpers.write_phrases(tmp_path / "text")), {})
    form = page("choose", corpus="phrases")
    for runtime in ("tiktoken", "llama.cpp"):
        labelled(form, runtime).uncheck()
    command = press(fill(form, OF_VERB["choose"], but={"runtime"}))
    workers.clear()
    assert_kept(values_of(*OF_VERB["choose"]), command, helpers.run_json(*command), workers)


@pytest.mark.parametrize("but", [{"mix"}, {"mix_temperature"}])
@pytest.mark.slow
def test_exporting(but, reading, press, workers):
    unfolded = {"mixing": "True", "pack": "True", "seq_len": "9", "decontaminating": "True", "decontaminate": "sample"}
    form = page("export", corpus="table", t="mine", mix="" if "mix" in but else "en=1", **unfolded)
    labelled(form, "Output folder").set_value("out")
    but = but | VALUES[exporting.ChatShardOptions].keys()
    command = press(fill(form, OF_VERB["export"], but))
    workers.clear()
    helpers.run(*command)
    assert_kept(values_of(*OF_VERB["export"], but=but) | reading, command, stored("out/manifest.json"), workers)


@pytest.mark.parametrize(("verb", "group"), [("export", exporting.ChatShardOptions), ("compare", chats.ChatOptions)])
def test_conversations(verb, group, reading, press, workers):
    Path("chat.jinja").write_text("{% for m in messages %}{{ m.role }}: {{ m.content }}<eos>{% endfor %}")
    Path("chats.csv").write_text("prompt,completion\nHi,Hello\n")
    saved.add_corpus("chats", tok.Corpus(Path("chats.csv").resolve()), {})
    but = {"train_on"} if verb == "compare" else ()  # which changes no count
    command = press(
        fill(page(verb, corpus="chats", t="mine", chat_template="chat.jinja", chat="True", seq_len="64"), [group], but)
    )
    workers.clear()
    assert_kept(values_of(group, but=but), command, helpers.run_json(*command), workers)


@pytest.mark.parametrize("corpus", ["table", "parallel-sample"])
def test_comparing(corpus, reading, press, workers):
    """Parallel text is measured whole, so it takes a trip of its own."""
    but = {"parallel"} if corpus == "table" else {"on", *VALUES[SplitOptions]}
    but |= CHATTING.keys()
    command = press(fill(page("compare", corpus=corpus, t=["mine"]), OF_VERB["compare"], but))
    workers.clear()
    values = values_of(*OF_VERB["compare"], but=but) | (reading if corpus == "table" else {})
    assert_kept(values, command, helpers.run_json(*command), workers)


def test_counting(reading, press):
    but = {"limit", *CHATTING}  # the result takes any limit
    command = press(fill(page("compare", "Count tokens", corpus="table", t=["mine"]), OF_VERB["count"], but))
    assert {flag(name) for name in values_of(*OF_VERB["count"], but=but) | reading} <= set(command)


def test_checking(reading, press):
    command = press(fill(page("vocabulary", "Findings", corpus="table", t="mine"), OF_VERB["check"]))
    assert {flag(name) for name in values_of(*OF_VERB["check"]) | reading} <= set(command)


def test_inspecting(press, tmp_path):
    (path := tmp_path / "ids.bin").write_bytes(b"\0\0\0\0a\0\0\0\0\0\0\0b\0\0\0")
    form = page("export", "Inspect shards")
    labelled(form, "An export, a folder of shards or one shard").set_value(str(path))
    labelled(form, "Decode with").set_value("bytes")
    command = press(fill(rerun(form), OF_VERB["inspect"], but={"doc"}), "inspect")  # the result turns to any document
    found = helpers.run_json(*command, "--doc", VALUES[exporting.InspectionOptions]["doc"])
    [match] = found["matches"]
    seen = {"dtype": found["dtype"], "doc": "ab".index(found["document"]["text"]), "find": "ab"[match["document"]]}
    assert seen == values_of(*OF_VERB["inspect"])


@pytest.fixture
def ranks(tmp_path):
    return helpers.write_ranks(tmp_path / "ranks.txt", b"ab")


def test_a_rank_file_is_added_with_its_options(ranks):
    form = dialog("library", "tokenizer_dialogs", "add")
    labelled(form, "Tokenizer").set_value(str(ranks))
    labelled(fill(rerun(form), [tokenizer_files.RankFileOptions]), "Add tokenizer").click()
    rerun(form)
    assert tok.load("ranks").sha256 == tok.load(ranks, **values_of(tokenizer_files.RankFileOptions)).sha256


# No form starts these jobs with options, so their trip begins at the command that the app would write.


@pytest.mark.parametrize(
    ("tokenizer", "but"), [("mine", {"method", "pattern", "bound"}), (None, {"step", "allow_special"})]
)
@pytest.mark.slow
def test_sweeping(tokenizer, but, reading, workers):
    values = values_of(*OF_VERB["sweep"], but=but)
    command = build(REQUESTS["sweep"], values, "table", tokenizer=tokenizer).command()
    workers.clear()
    assert_kept(values | reading, command, helpers.run_json(*command), workers)


def test_a_data_set(monkeypatch, workers):
    values, asked = values_of(ReadingOptions, but=OPTIONS.keys() - DATA_SET), []

    class Rows(list):
        features = None

    def load_dataset(path, name, split, **_):
        asked.append([path, name, split])
        return Rows({"text": text} for text in DOCUMENTS)

    monkeypatch.setitem(sys.modules, "datasets", SimpleNamespace(load_dataset=load_dataset))
    command = build(REQUESTS["train"], values, vocab_size=300, output_dir="out").command()
    helpers.run(*command)
    assert_kept(values, command, stored("out/training.json"), workers)
    assert asked[0] == list(values.values())


def test_converting(ranks):
    values = values_of(*OF_VERB["convert"])
    helpers.run(*build(REQUESTS["convert"], values, tokenizer=ranks, output_dir="out").command())
    settings = stored("out/tiktoken.json")
    assert (patterns.name_of(settings["pattern"]), settings["special_tokens"]["<new>"]) == ("gpt2", 1000)
    assert "<|eot_id|>" in settings["special_tokens"]  # the preset's
    assert values.keys() == {"to", "pattern", "special", "rename", "preset", "eos_token", "allow_changes"}, (
        "check the new one above"
    )


def test_preparing():
    Path("raw").mkdir()
    for name, text in helpers.LANGUAGES.items():
        Path("raw", f"{name}.txt").write_text(text, encoding="utf-8")
    values = values_of(*OF_VERB["prepare"], but={"threads"})
    helpers.run(*build(REQUESTS["prepare"], values, raw_dir="raw", out_dir="out").command())
    assert values.items() <= stored("out/training.json")["settings"].items()
    assert Path("out/shards/p_val_000000.bin").exists()

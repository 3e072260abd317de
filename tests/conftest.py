import gc
import json
import os
import shutil
import sys
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

import tok
from tests import helpers

settings.register_profile(
    "seeded", derandomize=True, deadline=None, database=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


ON_THE_ENGINE = {"oracle", "pretokens", "release", "tokenizer", "training"}
NOT_ON_THE_ENGINE = (
    # These are in those folders, but test nothing that the version of tokenizers can change.
    "tests/pretokens/test_cache_key.py",
    "tests/pretokens/test_secrets.py",
    "tests/release/test_surface.py",
    "tests/tokenizer/test_hub.py",
    "tests/tokenizer/test_zips.py",
    "tests/training/test_bound.py",
    "tests/training/test_curves.py",
    "tests/training/test_repeated_lines.py",
    "tests/training/test_secrets.py",
    # These take seconds to open large vocabularies, which the tests in oracle/ open on 0.23 already.
    "tests/tokenizer/test_conversion_changes.py::test_xlm_roberta_is_refused",
    "tests/tokenizer/test_converting.py::test_rank_files_open_in_tiktoken[llama3]",
    "tests/tokenizer/test_encoding.py::test_aligned_spans_lie_in_order_on_their_own_text[xlm",
    "tests/tokenizer/test_loading.py::test_hub_tokenizers_give_their_librarys_ids[FacebookAI/xlm",
    "tests/tokenizer/test_loading.py::test_llama3_and_blt_presets",
    "tests/tokenizer/test_loading.py::test_talkie_presets",
    "tests/tokenizer/test_loading.py::test_well_known_names",
    "tests/tokenizer/test_model_folders.py::test_a_folder_gives_its_models_ids",
    "tests/training/test_adapting.py",
)


def pytest_addoption(parser):
    parser.addoption("--no-published", action="store_true", help="Skip the tests that open a published tokenizer.")
    parser.addoption("--update-docs", action="store_true", help="Rewrite the docs' outputs and reference pages.")


def pytest_configure(config):
    helpers.skips_published = config.getoption("--no-published")
    gc.set_threshold(1_000_000)  # as the command line does: a vocabulary is a great many objects


@pytest.hookimpl(tryfirst=True)  # before -m chooses
def pytest_collection_modifyitems(items):
    items.sort(key=lambda item: item.path.name != "test_staging.py")  # Its forks are slow once the process is large.
    for item in items:
        if item.path.parent.name in ON_THE_ENGINE and not item.nodeid.startswith(NOT_ON_THE_ENGINE):
            item.add_marker("engine")


def pytest_sessionfinish():
    gc.freeze()  # pytest would otherwise search all the cached vocabularies for garbage, five times over.


@pytest.fixture(scope="session", autouse=True)
def isolated_session(tmp_path_factory):
    root = tmp_path_factory.mktemp("session")
    of_all_workers = root.parent.parent if "PYTEST_XDIST_WORKER" in os.environ else root
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("TOK_HOME", str(root / "home"))
        patch.setenv("TOK_CACHE", str(of_all_workers / "cache"))
        patch.delenv("TOK_DATA_ROOT", raising=False)
        if data := os.environ.get("TOK_REFERENCE_DATA"):
            (root / "tiktoken").mkdir()
            for path in Path(data, "tiktoken-cache").iterdir():
                shutil.copyfile(path, root / "tiktoken" / path.name)
            patch.setenv("TIKTOKEN_CACHE_DIR", str(root / "tiktoken"))
        yield


@pytest.fixture(scope="session", autouse=True)
def no_search_for_components():
    """Each AppTest would read the metadata of every installed package, to find components that Tok does not use."""
    with pytest.MonkeyPatch.context() as patch:
        if "streamlit" in sys.modules:
            patch.setattr("streamlit.components.v2.manifest_scanner.scan_component_manifests", list)
        yield


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    path = tmp_path_factory.mktemp("home")
    monkeypatch.setenv("TOK_HOME", str(path))
    return path


@pytest.fixture(scope="session")
def reference():
    if not (data := os.environ.get("TOK_REFERENCE_DATA")):
        pytest.skip("TOK_REFERENCE_DATA does not name a folder of reference data")
    return Path(data)


@pytest.fixture(scope="session")
def tiny():
    return tok.train(helpers.DOCUMENTS, 900, val_frac=0)


@pytest.fixture(scope="session")
def wide(tiny, tmp_path_factory):
    """Its boundary token has id 70000."""
    spec = json.loads(tiny.backend.data)
    spec["model"]["vocab"]["<|endoftext|>"] = spec["added_tokens"][0]["id"] = 70000
    (path := tmp_path_factory.mktemp("wide") / "wide.json").write_text(json.dumps(spec))
    return tok.load(path)


@pytest.fixture(scope="session")
def corpus_file(tmp_path_factory):
    return helpers.write_jsonl(tmp_path_factory.mktemp("corpus") / "docs.jsonl", helpers.DOCUMENTS)


@pytest.fixture
def small_parts(monkeypatch):
    monkeypatch.setattr("tok.corpus.plan.PART_BYTES", 2000)


@pytest.fixture
def cluster():
    import distributed

    settings = {"protocol": "tcp://", "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0", "processes": False}
    with distributed.LocalCluster(n_workers=1, threads_per_worker=1, **settings) as cluster:
        yield cluster

import pytest

import tok
from tests import helpers
from tok.workspace import app_token


def test_a_data_root_confines_reading_and_writing(tmp_path, home, corpus_file, tiny, monkeypatch):
    root, outside = tmp_path / "root", tiny.save(tmp_path / "outside")
    (root / "linked").mkdir(parents=True)
    (root / "linked" / "leak.jsonl").symlink_to(corpus_file)
    (root / "door").symlink_to(outside)
    helpers.write_jsonl(root / "fine.jsonl", ["inside"])
    monkeypatch.setenv("TOK_DATA_ROOT", str(root))
    assert helpers.read("fine.jsonl") == ["inside"]
    app_token.take_token()
    attempts = [
        *(
            lambda source=source: helpers.read(source)
            for source in (corpus_file, "linked", "../*/*.json", f"file://{corpus_file}")
        ),
        lambda: helpers.read(dataset="owner/name"),
        lambda: helpers.read(home / app_token.TOKEN_FILE),
        lambda: tok.load("door"),
        lambda: tok.export("fine.jsonl", "bytes", "door/out"),
        lambda: tiny.save(tmp_path / "elsewhere"),
        lambda: tok.inspect(outside),
    ]
    for attempt in attempts:
        with pytest.raises(tok.TokError, match="only below"):
            attempt()

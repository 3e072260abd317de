import random

import numpy as np
import pytest

import tok
from tests import helpers


def script_shards(raw, tokenizer, seed, val_frac):
    """The preparation script's rules, as plainly as they can be written."""
    files = sorted(raw.rglob("*.txt"))
    random.Random(seed).shuffle(files)
    held = max(1, int(len(files) * val_frac))
    for side, paths in (("train", files[held:]), ("val", files[:held])):
        texts = [path.read_text(encoding="utf-8", errors="replace").strip() for path in sorted(paths)]
        ids = [i for text in texts if text for i in (tokenizer.token_to_id("<|endoftext|>"), *tokenizer.encode(text))]
        yield side, len(paths), np.array(ids, "<u2")


def test_prepare_follows_the_script(tmp_path):
    raw, out = tmp_path / "raw", tmp_path / "out"
    (raw / "a").mkdir(parents=True)
    odd = {
        ".hidden.txt": b"hidden",
        "a/bom.txt": b"\xef\xbb\xbf x\r\ny\r ",
        "a-bad.txt": b"\xff!",
        "blank.txt": b" \n",
        "UP.TXT": b"no",
    }
    for name, data in {**odd, **{f"{name}.txt": text.encode() for name, text in helpers.LANGUAGES.items()}}.items():
        (raw / name).write_bytes(data)
    for seed, options in (
        (42, ["--vocab-size", 500]),
        (3, ["--vocab-size", 300]),
    ):  # the second run reuses the tokenizer
        done = helpers.run("prepare", "--raw-dir", raw, "--out-dir", out, "--val-frac", 0.2, "--seed", seed, *options)
        lines, tokenizer = [f"tokenizer={out}/tokenizer.json"], tok.load(out)
        for side, files, ids in script_shards(raw, tokenizer, seed, 0.2):
            assert (out / "shards" / f"polish_{side}_000000.bin").read_bytes() == ids.tobytes()
            lines.append(f"{side}_files={files} {side}_tokens={len(ids)}")
        assert (done.stdout.decode().splitlines(), tokenizer.vocab_size, tokenizer.eos_id) == (lines, 500, 0)
        assert b"a-bad.txt is not valid UTF-8" in done.stderr


def test_prepare_refusals(wide, tmp_path):
    (tmp_path / "one.txt").write_text("a")
    with pytest.raises(tok.TokError, match="takes two"):
        tok.prepare(tmp_path, tmp_path / "out")
    (tmp_path / "two.txt").write_text("b")
    with pytest.raises(tok.TokError, match="65536"):
        tok.prepare(tmp_path, tmp_path / "out", vocab_size=65537)
    for unfit in (wide, tok.train(["aa"], 257, special=["<s>"])):
        with pytest.raises(tok.TokError, match="train_tokenizer=True"):
            tok.prepare(tmp_path, unfit.save(tmp_path / "out", force=True))

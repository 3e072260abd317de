"""`tok.open_shards` in a PyTorch DataLoader with two workers."""

import subprocess
import sys

import numpy as np
import pytest
import torch
from torch.utils.data import DataLoader

import tok
from tests.helpers import DOCUMENTS
from tok.shards.formats import FORMATS

SEQ_LEN = 65


def exported(folder, format):
    """Export under `bytes`, and return the ids that each document must have."""
    sizes = {} if format == "nanogpt" else {"shard_tokens": 4000}
    manifest = tok.export(DOCUMENTS, "bytes", folder, format=format, val_frac=0, **sizes)
    return [[*manifest.ids_before, *text.encode(), *manifest.ids_after] for text in DOCUMENTS]


@pytest.mark.parametrize(("format", "start"), [*((name, "fork") for name in FORMATS), ("arrow", "spawn")])
def test_two_workers_serve_every_window_once(format, start, tmp_path):
    ids = np.concatenate(exported(tmp_path, format))
    expected = ids[: len(ids) // SEQ_LEN * SEQ_LEN].reshape(-1, SEQ_LEN).tolist()
    windows = tok.open_shards(tmp_path, seq_len=SEQ_LEN)
    assert windows[0].tolist() == expected[0]  # so the workers start from a data set that has been read
    loader = DataLoader(windows, batch_size=8, shuffle=True, num_workers=2, multiprocessing_context=start)
    served = torch.cat(list(loader))
    assert served.dtype == torch.long
    assert served.tolist() != expected
    assert sorted(served.tolist()) == sorted(expected)


@pytest.mark.parametrize("format", ["raw", "parquet"])
def test_two_workers_serve_the_documents_in_order(format, tmp_path):
    expected = exported(tmp_path, format)
    loader = DataLoader(tok.open_shards(tmp_path), batch_size=None, num_workers=2)
    assert [document.tolist() for document in loader] == expected


def test_torch_is_not_imported_even_where_it_is_installed(tmp_path):
    exported(tmp_path, "arrow")
    script = "import sys, tok; tok.open_shards(sys.argv[1])[0]; sys.exit('torch' in sys.modules)"
    subprocess.run([sys.executable, "-c", script, tmp_path], check=True)

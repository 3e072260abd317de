"""Tok, a tokenizer workbench. The names in `__all__` are the public interface; docs/python.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from tok.base.version import __version__ as __version__

if TYPE_CHECKING:
    from tok.analysis.check.findings import Health
    from tok.analysis.compare.result import Comparison
    from tok.analysis.count.result import Count
    from tok.analysis.diff.result import Diff
    from tok.analysis.sweep.curve import Sweep
    from tok.analysis.vocab.listing import Vocabulary
    from tok.api.check import check
    from tok.api.choose import choose
    from tok.api.compare import compare
    from tok.api.convert import convert
    from tok.api.count import count
    from tok.api.diff import diff
    from tok.api.export import export
    from tok.api.extend import extend
    from tok.api.inspect import inspect
    from tok.api.load import load
    from tok.api.open_shards import open_shards
    from tok.api.prepare import Prepared, prepare
    from tok.api.prune import prune
    from tok.api.sweep import sweep
    from tok.api.train import train
    from tok.api.verify import verify
    from tok.api.vocab import vocab
    from tok.base.errors import TokError, TokWarning
    from tok.choosing.result import Choice
    from tok.corpus.corpus import Corpus
    from tok.shards.dataset import ShardDataset
    from tok.shards.export.mix.forecast import Forecast
    from tok.shards.inspection import Inspection
    from tok.shards.manifest import Manifest
    from tok.shards.verification import Verification
    from tok.tokenizer.chunks import Chunk
    from tok.tokenizer.offsets.spans import Token
    from tok.tokenizer.tokenizer import PaddedBatch, Tokenizer

__all__ = [
    "Choice",
    "Chunk",
    "Comparison",
    "Corpus",
    "Count",
    "Diff",
    "Forecast",
    "Health",
    "Inspection",
    "Manifest",
    "PaddedBatch",
    "Prepared",
    "ShardDataset",
    "Sweep",
    "TokError",
    "TokWarning",
    "Token",
    "Tokenizer",
    "Verification",
    "Vocabulary",
    "check",
    "choose",
    "compare",
    "convert",
    "count",
    "diff",
    "export",
    "extend",
    "inspect",
    "load",
    "open_shards",
    "prepare",
    "prune",
    "sweep",
    "train",
    "verify",
    "vocab",
]

# Imported on first use, so that `import tok` and `tok --help` are instant. A verb lies in the module of its name.
_HOMES = {
    "Choice": "choosing.result",
    "Chunk": "tokenizer.chunks",
    "Comparison": "analysis.compare.result",
    "Corpus": "corpus.corpus",
    "Count": "analysis.count.result",
    "Diff": "analysis.diff.result",
    "Forecast": "shards.export.mix.forecast",
    "Health": "analysis.check.findings",
    "Inspection": "shards.inspection",
    "Manifest": "shards.manifest",
    "PaddedBatch": "tokenizer.tokenizer",
    "Prepared": "api.prepare",
    "ShardDataset": "shards.dataset",
    "Sweep": "analysis.sweep.curve",
    "TokError": "base.errors",
    "TokWarning": "base.errors",
    "Token": "tokenizer.offsets.spans",
    "Tokenizer": "tokenizer.tokenizer",
    "Verification": "shards.verification",
    "Vocabulary": "analysis.vocab.listing",
}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module 'tok' has no attribute {name!r}")
    if name in _HOMES:
        return getattr(import_module(f"tok.{_HOMES[name]}"), name)
    from tok.api.public import public

    verb = public(getattr(import_module(f"tok.api.{name}"), name))
    return globals().setdefault(name, verb)


def __dir__() -> list[str]:
    return __all__

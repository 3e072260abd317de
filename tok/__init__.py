"""Tok, a tokenizer workbench. The names in `__all__` are the public interface; docs/python.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tok.analysis.comparison import Comparison
    from tok.analysis.curve import Sweep
    from tok.analysis.health import Health
    from tok.api.compare import compare
    from tok.api.convert import check, convert
    from tok.api.export import export, inspect, verify
    from tok.api.extend import extend, prune
    from tok.api.names import load
    from tok.api.prepare import Prepared, prepare
    from tok.api.sweep import sweep
    from tok.api.train import train
    from tok.base.errors import TokError, TokWarning
    from tok.corpus.corpus import Corpus
    from tok.shards.inspection import Inspection
    from tok.shards.manifest import Manifest
    from tok.shards.verification import Verification
    from tok.tokenizer.offsets.spans import Token
    from tok.tokenizer.tokenizer import PaddedBatch, Tokenizer

__version__ = "0.1.0"
__all__ = [
    "Comparison",
    "Corpus",
    "Health",
    "Inspection",
    "Manifest",
    "PaddedBatch",
    "Prepared",
    "Sweep",
    "TokError",
    "TokWarning",
    "Token",
    "Tokenizer",
    "Verification",
    "check",
    "compare",
    "convert",
    "export",
    "extend",
    "inspect",
    "load",
    "prepare",
    "prune",
    "sweep",
    "train",
    "verify",
]

# Imported on first use, so that `import tok` and `tok --help` are instant.
_HOMES = {
    "analysis.curve": ["Sweep"],
    "analysis.health": ["Health"],
    "analysis.comparison": ["Comparison"],
    "api.extend": ["extend", "prune"],
    "api.compare": ["compare"],
    "api.convert": ["check", "convert"],
    "api.export": ["export", "inspect", "verify"],
    "api.names": ["load"],
    "api.prepare": ["Prepared", "prepare"],
    "api.sweep": ["sweep"],
    "api.train": ["train"],
    "base.errors": ["TokError", "TokWarning"],
    "corpus.corpus": ["Corpus"],
    "shards.inspection": ["Inspection"],
    "shards.manifest": ["Manifest"],
    "shards.verification": ["Verification"],
    "tokenizer.offsets.spans": ["Token"],
    "tokenizer.tokenizer": ["PaddedBatch", "Tokenizer"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"tok.{home}"), name)
    raise AttributeError(f"module 'tok' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

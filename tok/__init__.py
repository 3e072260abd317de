"""Tok, a tokenizer workbench. The names in `__all__` are the public interface; docs/python.md describes them."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tok.analysis.curve import Sweep
    from tok.analysis.health import Health
    from tok.analysis.results import Comparison
    from tok.api.adapting import extend, prune
    from tok.api.comparing import compare
    from tok.api.converting import check, convert
    from tok.api.exporting import export, inspect, verify
    from tok.api.names import load
    from tok.api.preparing import Prepared, prepare
    from tok.api.sweeping import sweep
    from tok.api.training import train
    from tok.base.errors import TokError, TokWarning
    from tok.corpus.corpus import Corpus
    from tok.shards.inspection import Inspection
    from tok.shards.manifest import Manifest
    from tok.shards.verify import Verification
    from tok.tokenizer.offsets import Token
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
    "analysis.results": ["Comparison"],
    "api.adapting": ["extend", "prune"],
    "api.comparing": ["compare"],
    "api.converting": ["check", "convert"],
    "api.exporting": ["export", "inspect", "verify"],
    "api.names": ["load"],
    "api.preparing": ["Prepared", "prepare"],
    "api.sweeping": ["sweep"],
    "api.training": ["train"],
    "base.errors": ["TokError", "TokWarning"],
    "corpus.corpus": ["Corpus"],
    "shards.inspection": ["Inspection"],
    "shards.manifest": ["Manifest"],
    "shards.verify": ["Verification"],
    "tokenizer.offsets": ["Token"],
    "tokenizer.tokenizer": ["PaddedBatch", "Tokenizer"],
}


def __getattr__(name: str) -> Any:
    for home, names in _HOMES.items():
        if name in names:
            return getattr(import_module(f"tok.{home}"), name)
    raise AttributeError(f"module 'tok' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__

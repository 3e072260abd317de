"""`tok.load`: what a TOKENIZER argument stands for."""

import os
import re
from collections.abc import Collection, Iterable, Mapping
from contextlib import suppress
from copy import copy
from difflib import get_close_matches
from pathlib import Path

from tok.base import progress
from tok.base.arguments import checked
from tok.base.errors import TokError, explain_os_errors
from tok.base.paths import exists, permitted
from tok.base.redaction import printable
from tok.base.units import quantity
from tok.corpus.corpus import Location
from tok.options.groups import RankFileOptions
from tok.tokenizer.io.formats.file_kind import refuse_hints
from tok.tokenizer.io.loading import MAIN_FILES, load_path, main_files_among
from tok.tokenizer.io.zipped import is_zip, load_zip
from tok.tokenizer.published import hub, reserved, shipped
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import store

TokenizerLike = Tokenizer | Location

_LABELLED = re.compile(r"([^=/\\]+)=(.+)")
_CUT = re.compile(r"(.+)@(-?\d[\w.]*)")


@checked
def load(
    tokenizer: TokenizerLike,
    *,
    preset: str | None = None,
    pattern: str | None = None,
    special: Mapping[str, int] | None = None,
) -> Tokenizer:
    """Open a reserved name, a file, folder or zip, a name in the workspace, or OWNER/NAME on the Hub, in that order.

    Any other name may be `tok-demo`, which comes with Tok, or a model that tiktoken knows, such as gpt-5.
    On the Hub, OWNER/NAME/SUBFOLDER:REVISION names a subfolder and a revision; either may be left out.
    `TOKENIZER@N` cuts a BPE to N entries, and `NAME=TOKENIZER` names it in results.
    `preset`, `pattern` and `special` say what a rank file does not.
    """
    hints = RankFileOptions.among(locals())
    if isinstance(tokenizer, Tokenizer):
        refuse_hints(hints, tokenizer.name)
        return tokenizer
    if not (name := os.fspath(tokenizer)):
        raise TokError("The tokenizer's name is empty.")
    if isinstance(tokenizer, str) and name in reserved.NAMES:
        refuse_hints(hints, name)
        return reserved.load_reserved(name)
    if exists(name) and not (_is_unrelated_folder(permitted(name)) and _has_other_meaning(name)):
        return (load_zip if is_zip(path := permitted(name)) else load_path)(path, name, hints)
    if store.has("tokenizers", name):
        return load_path(store.folder("tokenizers", name), name, hints)
    if isinstance(tokenizer, str) and name == shipped.DEMO:
        refuse_hints(hints, name)
        return shipped.load_demo()
    cut = _CUT.fullmatch(name)
    if (labelled := _LABELLED.fullmatch(name)) and not (cut and exists(cut[1])):
        named = copy(load(labelled[2], **vars(hints)))
        named.name = printable(labelled[1])
        return named
    if cut:
        return load(cut[1], **vars(hints)).at_size(quantity(cut[2]))
    if hub.HUB_ID.fullmatch(name) and not _is_mistyped_path(name):
        return hub.load_hub(name, hints)
    if isinstance(tokenizer, str) and (encoding := reserved.for_openai_model(name)):
        refuse_hints(hints, name)
        progress.note(f"{name} is taken for a model of OpenAI's, whose encoding in tiktoken is {encoding}.")
        return load(f"{name}={encoding}")
    raise TokError(f"There is no tokenizer {name!r}. {_advice_for_unknown(name)}")


def one_or_more(tokenizers: TokenizerLike | Iterable[TokenizerLike]) -> list[TokenizerLike]:
    given = [tokenizers] if isinstance(tokenizers, str | os.PathLike | Tokenizer) else list(tokenizers)
    if not given:
        raise TokError("Name at least one tokenizer.")
    return given


def distinct_name(name: str, taken: Collection[str]) -> str:
    numbered = (f"{name} ({number})" for number in range(2, len(taken) + 2))
    return next(each for each in (name, *numbered) if each not in taken)


def with_size_spelled_out(name: str) -> str:
    """`gpt2@1k` as `gpt2@1000`."""
    with suppress(TokError):
        if cut := _CUT.fullmatch(name):
            return f"{cut[1]}@{quantity(cut[2])}"
    return name


def _advice_for_unknown(name: str) -> str:
    """Another version of a model has another tokenizer, so `llama-4` is no misspelling of `llama-3`."""
    saved = get_close_matches(name, store.names("tokenizers"), 1)
    if not saved and (encoding := reserved.tiktokens_guess(name)):
        return f"If it is a model of OpenAI's, give its encoding, which tiktoken takes to be {encoding}."
    published = [*reserved.NAMES, shipped.DEMO, *reserved.openai_models()]
    same_version = [each for each in published if _digits(name) in (_digits(each), set())]
    if close := get_close_matches(name.lower(), same_version, 1) + saved:
        return f"Did you mean {' or '.join(close)}?"
    return "Give a path, a saved name, a name such as gpt2, or OWNER/NAME on the Hub."


def _digits(name: str) -> set[str]:
    return set(filter(str.isdigit, name))


def _has_other_meaning(name: str) -> bool:
    return store.has("tokenizers", name) or name == shipped.DEMO or reserved.for_openai_model(name) is not None


def _is_mistyped_path(name: str) -> bool:
    first, second, *below = name.partition(":")[0].split("/")
    return second in MAIN_FILES or bool(below and exists(first))


@explain_os_errors()
def _is_unrelated_folder(path: Path) -> bool:
    return path.is_dir() and not main_files_among([each.name for each in path.iterdir()])

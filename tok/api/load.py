"""`tok.load`: what a TOKENIZER argument stands for."""

import os
import re
from collections.abc import Collection, Mapping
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
from tok.options.tokenizer_files import RankFileOptions
from tok.tokenizer.io.formats.file_kind import refuse_hints
from tok.tokenizer.io.loading import MAIN_FILES, load_path, main_files_among
from tok.tokenizer.io.objects import LibraryObject, load_object
from tok.tokenizer.io.zipped import is_zip, load_zip
from tok.tokenizer.published import hub, openai_models, reserved, shipped
from tok.tokenizer.tokenizer import Tokenizer
from tok.workspace import store

TokenizerLike = Tokenizer | Location | LibraryObject

_LABELLED = re.compile(r"([^=/\\]+)=(.+)")  # NAME=TOKENIZER
_CUT = re.compile(r"(.+)@(-?\d[\w.]*)")  # TOKENIZER@N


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
    `TOKENIZER@N` cuts a BPE to N tokens, and `NAME=TOKENIZER` names it in results.
    `preset`, `pattern` and `special` say what a rank file does not.
    A tokenizer object of tokenizers, transformers or tiktoken is copied as it is now.
    """
    hints = RankFileOptions(preset=preset, pattern=pattern, special=special)
    if isinstance(tokenizer, LibraryObject):
        tokenizer = load_object(tokenizer)
    if isinstance(tokenizer, Tokenizer):
        refuse_hints(hints, tokenizer.name)
        return tokenizer
    name = os.fspath(tokenizer)
    if not name:
        raise TokError("The tokenizer's name is empty.")
    if isinstance(tokenizer, str) and name in reserved.NAMES:
        refuse_hints(hints, name)
        _warn_of_folder_named(name)
        return reserved.load_reserved(name)
    if exists(name):
        path = permitted(name)
        if not (_is_unrelated_folder(path) and _has_other_meaning(name)):
            return load_zip(path, name, hints) if is_zip(path) else load_path(path, name, hints)
    if store.has("tokenizers", name):
        return load_path(store.folder("tokenizers", name), name, hints)
    if isinstance(tokenizer, str) and name == shipped.DEMO:
        refuse_hints(hints, name)
        return shipped.load_demo()
    cut = _CUT.fullmatch(name)
    labelled = _LABELLED.fullmatch(name)
    if labelled and not (cut and exists(cut[1])):
        named = copy(load(labelled[2], **vars(hints)))
        named.name = printable(labelled[1])
        return named
    if cut:
        return load(cut[1], **vars(hints)).at_size(quantity(cut[2]))
    if hub.HUB_ID.fullmatch(name) and not _is_mistyped_path(name):
        return hub.load_hub(name, hints)
    if isinstance(tokenizer, str) and (encoding := openai_models.encoding_of(name)):
        refuse_hints(hints, name)
        progress.note(f"{name} is taken for a model of OpenAI's, whose encoding in tiktoken is {encoding}.")
        return load(f"{name}={encoding}")
    raise TokError(f"There is no tokenizer {name!r}. {_advice_for_unknown(name)}")


def distinct_name(name: str, taken: Collection[str]) -> str:
    """Return the name, followed by (2), (3) and so on if it is taken."""
    distinct, number = name, 1
    while distinct in taken:
        number += 1
        distinct = f"{name} ({number})"
    return distinct


def with_size_spelled_out(name: str) -> str:
    """Write `gpt2@1k` as `gpt2@1000`, so that both spellings compare equal."""
    with suppress(TokError):
        if cut := _CUT.fullmatch(name):
            return f"{cut[1]}@{quantity(cut[2])}"
    return name


def _warn_of_folder_named(name: str) -> None:
    """transformers would open the folder, so its users expect that of Tok."""
    with suppress(TokError):  # A folder that cannot be read was not meant.
        if (path := permitted(name)).is_dir() and not _is_unrelated_folder(path):
            progress.warn(f"{name} is a reserved name, so the folder {name} was not opened. To open it, give ./{name}.")


def _advice_for_unknown(name: str) -> str:
    """Suggest a similar name, but not another version of a model: `llama-4` is no misspelling of `llama-3`."""
    saved = get_close_matches(name, store.names("tokenizers"), 1)
    if not saved and (encoding := openai_models.guess_encoding(name)):
        return f"If it is a model of OpenAI's, give its encoding, which tiktoken takes to be {encoding}."
    published = [*reserved.NAMES, shipped.DEMO, *openai_models.names()]
    same_version = [each for each in published if _digits(name) in (_digits(each), set())]
    if close := get_close_matches(name.lower(), same_version, 1) + saved:
        return f"Did you mean {' or '.join(close)}?"
    return "Give a path, a saved name, a name such as gpt2, or OWNER/NAME on the Hub."


def _digits(name: str) -> set[str]:
    return set(filter(str.isdigit, name))


def _has_other_meaning(name: str) -> bool:
    return store.has("tokenizers", name) or name == shipped.DEMO or openai_models.encoding_of(name) is not None


def _is_mistyped_path(name: str) -> bool:
    """Whether a name in the shape of a Hub id is more likely a path that does not exist."""
    first, second, *below = name.partition(":")[0].split("/")
    return second in MAIN_FILES or bool(below and exists(first))


@explain_os_errors()
def _is_unrelated_folder(path: Path) -> bool:
    return path.is_dir() and not main_files_among([each.name for each in path.iterdir()])

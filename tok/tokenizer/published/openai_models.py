"""The names of OpenAI's models, each of which stands for its encoding in tiktoken."""

import re

from tok.tokenizer.published import reserved

# OpenAI puts one of these after a model's name: a date, a size, or a word for the variant.
_RELEASE = (
    r"\d{4}-\d\d-\d\d|(0[1-9]|1[0-2])[0-3]\d|16k|32k|20b|120b|api|audio|chat|codex|deep-research|diarize|high|instruct"
    r"|latest|max|mini|nano|preview|pro|realtime|safeguard|search|spark|transcribe|tts|turbo|vision"
)
_MODEL_NAME = re.compile(rf"ft:[^/\\]+|((chat)?gpt-(\d(\.\d+|o)?|35|oss)|o\d)(-({_RELEASE}))*")


def names() -> list[str]:
    """Return the models that tiktoken lists by their whole name. It knows others by how their names begin."""
    from tiktoken.model import MODEL_TO_ENCODING

    return list(MODEL_TO_ENCODING)


def encoding_of(model: str) -> str | None:
    """Return the reserved name of a model's encoding, such as `o200k_base` for `gpt-4o-mini`.

    tiktoken looks only at how a name begins, so it would take a mistyped `gpt-4o-pruned` for a model too.
    """
    if model in names() or _MODEL_NAME.fullmatch(model):
        return guess_encoding(model)
    return None


def guess_encoding(name: str) -> str | None:
    """Return the reserved name of the encoding that tiktoken gives to any name that begins as a model's does."""
    from tiktoken.model import encoding_name_for_model

    try:
        encoding = encoding_name_for_model(name)
    except KeyError:
        return None
    return encoding if encoding in reserved.NAMES else None

"""The names that `train` and `extend` accept for added tokens that are not special."""

from collections.abc import Container, Sequence

from tok.base.errors import OptionError, utf8
from tok.tokenizer.tokenizer_json.alphabet import bytes_to_token, token_to_bytes


def check_added_tokens(names: Sequence[str], taken: Container[str], *, is_byte_level: bool = True) -> None:
    """Refuse a name that cannot be a token of its own beside the `taken` spellings, or would not decode to itself."""
    seen = set()
    for name in names:
        data = utf8(name, "An added token")
        if not data or name in seen:
            raise OptionError("added_token", f"{name!r} is empty or given twice.")
        if name in taken or bytes_to_token(data) in taken:
            raise OptionError("added_token", f"{name!r} is a token already, or a special one. Choose another name.")
        if is_byte_level and token_to_bytes(name) not in (None, data):
            raise OptionError(
                "added_token",
                f"{name!r} would not decode to itself in transformers, which reads its letters outside ASCII as the "
                "names of bytes. Choose another name.",
            )
        seen.add(name)

"""The requests of the commands that encode and decode one text. Python has `Tokenizer`'s methods for that."""

from dataclasses import dataclass

from tok.base.errors import TokError
from tok.base.messages import opt
from tok.options.text import DecodingOptions, EncodingOptions
from tok.requests.argument import TokenizerLike, argument, tokenizer_flag
from tok.requests.request import Request


@dataclass(frozen=True, kw_only=True)
class EncodeRequest(Request):
    verb = "encode"

    file: str | None = argument("text", "A UTF-8 file, read exactly. [default: standard input]", default=None)
    tokenizer: TokenizerLike = tokenizer_flag()
    options: EncodingOptions

    def validate(self) -> None:
        if self.options.text is not None and self.file is not None:
            raise TokError(f"Give either a FILE or {opt('text')}, not both.")


@dataclass(frozen=True, kw_only=True)
class DecodeRequest(Request):
    verb = "decode"

    ids: tuple[str, ...] = argument("text", "[default: standard input]", default=(), is_repeated=True, metavar="ID")
    tokenizer: TokenizerLike = tokenizer_flag()
    options: DecodingOptions

"""The options of encoding and decoding one text."""

from dataclasses import dataclass

from tok.options.declaration import OptionGroup, option


@dataclass(frozen=True)
class EncodingOptions(OptionGroup):
    bos: bool = option(False, "Put the BOS token before the text.")
    eos: bool = option(False, "Put the EOS token after the text.")
    allow_special: bool = option(False, "Give special tokens in the text their ids.")
    tokens: bool = option(False, "Show each token's text beside its id.")
    text: str | None = option(None, "Encode this string.")


@dataclass(frozen=True)
class DecodingOptions(OptionGroup):
    skip_special: bool = option(False, "Leave special tokens out.")

"""The checks that need only the tokenizer's own files: lost text, ids that clash, and stored settings."""

from collections.abc import Iterator

from tok.analysis.check.findings import Finding, examples, unless_unencodable
from tok.base.errors import TokError, excerpt, listed
from tok.base.limits import UINT16_VOCAB_SIZE
from tok.base.units import counted
from tok.chat.template import ChatTemplate, foreign_markers
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison import encoders as compare_encoders
from tok.tokenizer.comparison.texts import varied_texts
from tok.tokenizer.io.formats.gguf import pretokenizers
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.alphabet import NEVER_IN_UTF8


def findings(tokenizer: Tokenizer) -> list[Finding]:
    found = [*_round_trip(tokenizer), *_ids(tokenizer)]
    found += unless_unencodable("special-in-text", _special_tokens_in_text(tokenizer))
    found += _template(tokenizer)
    if isinstance(tokenizer.backend, TokenizersBackend):
        found += [*_bpe(tokenizer.backend), *_stored_settings(tokenizer.backend), *in_transformers(tokenizer)]
    return found


def in_transformers(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Warn if AutoTokenizer gives other ids from the tokenizer's folder, since its class has steps of its own."""
    backend = tokenizer.backend
    if not isinstance(backend, TokenizersBackend) or not backend.rebuilt_by_transformers:
        return
    try:
        rebuilt = backend.rebuilt_by_transformers()
        if not rebuilt:
            return
        name, spec = rebuilt
        effect = compare_encoders.changed_ids(backend, TokenizersBackend.of(spec).encode)
    except TokError:
        name = "class"
        effect = f"That class is not made for a {backend.kind} tokenizer."
    if effect:
        message = (
            f"In the folder of {tokenizer.name}, config.json or tokenizer_config.json makes transformers use its "
            f"{name}, which replaces the file's pattern and normalizer, and so gives other ids. {effect}"
        )
        advice = "Open it with PreTrainedTokenizerFast.from_pretrained, or from a folder of its own that Tok writes."
        yield Finding("transformers-class", "warning", message, advice=advice)


def _round_trip(tokenizer: Tokenizer) -> Iterator[Finding]:
    backend = tokenizer.backend
    ambiguous = [backend.token_bytes[token_id].decode(errors="ignore") for token_id in list(backend.shared_ids)[:5]]
    texts = [*varied_texts(), *ambiguous]
    rows = compare_encoders.ids_or_none(backend.encode, texts)
    encoded = [(text, ids) for text, ids in zip(texts, rows, strict=True) if ids is not None]
    refused = [text for text, ids in zip(texts, rows, strict=True) if ids is None]
    if refused:
        example = excerpt(min(refused, key=lambda text: (not text.isprintable(), len(text))))
        message = (
            f"It cannot encode {len(refused)} of {len(texts)} test texts, such as {example}. "
            "The library fails on text that has no token, if the vocabulary has no unknown token."
        )
        advice = "Add an unknown token to the model's vocabulary, or use it only on text that it covers."
        yield Finding("unencodable", "error", message, advice=advice)
    changes = [change for text, ids in encoded if (change := backend.round_trip_change(text.encode(), ids))]
    if lost := [change for change in changes if not change.only_normalised]:
        message = f"It loses text: {len(lost)} of {len(texts)} test texts change. {lost[0]}."
        yield Finding("round-trip", "error", message)
    elif changes:
        yield Finding("normalises", "warning", f"It normalises text to NFC, and loses nothing else. {changes[0]}.")
    elif not refused:
        yield Finding("lossless", "info", f"All {len(texts)} test texts, in twelve languages, decode to themselves.")


def _ids(tokenizer: Tokenizer) -> Iterator[Finding]:
    backend, size = tokenizer.backend, tokenizer.vocab_size
    if gaps := [token_id for token_id, spelling in enumerate(backend.token_strings) if spelling is None]:
        yield Finding(
            "id-gaps", "warning", f"No token has {counted(len(gaps), 'id')} below {size:,}: {listed(gaps, 8)}."
        )
    for token_id, spellings in list(backend.shared_ids.items())[:5]:
        names = listed(map(repr, spellings), 4)
        yield Finding("duplicate-ids", "error", f"Id {token_id} belongs to more than one token: {names}.")
    if size <= UINT16_VOCAB_SIZE:
        yield Finding("uint16", "info", f"Ids fit uint16: the highest is {size - 1:,}.")
    else:
        message = f"Ids do not fit uint16: the highest is {size - 1:,}, so shards take 4 bytes per token."
        yield Finding("uint16", "warning", message)


def _special_tokens_in_text(tokenizer: Tokenizer) -> Iterator[Finding]:
    """Warn of special tokens that ordinary text can be encoded to."""
    backend = tokenizer.backend
    produced = []
    tok_prevents_all = True
    for name, token_id in tokenizer.special_tokens.items():
        if token_id == backend.unknown_id:
            continue
        texts = [name, f"9{name} now"]
        if backend.special_tokens_are_bytes:
            texts.append(chr(token_id))
        if isinstance(backend, TokenizersBackend):
            rows = backend.engine.encode_as_library(texts)
        else:
            rows = backend.encode(texts, allow_special=False)
        if text := next((text for text, ids in zip(texts, rows, strict=True) if token_id in ids), None):
            produced.append(f"{name} (from {text!r})")
            tok_prevents_all &= token_id not in tokenizer.encode(text)
    if produced:
        message = f"Ordinary text can produce special tokens: {listed(produced, 3)}."
        if tok_prevents_all:
            message += " Tok prevents that, but transformers does not, even with split_special_tokens."
        yield Finding("special-in-text", "warning", message)


def _template(tokenizer: Tokenizer) -> Iterator[Finding]:
    if tokenizer.config.chat_template and (markers := foreign_markers(ChatTemplate.of(tokenizer), tokenizer)):
        message = f"Its chat template prints markers that are not tokens of their own: {listed(markers, 6)}."
        yield Finding("template-markers", "warning", f"{message} They split as text, which a message can imitate.")


def _bpe(backend: TokenizersBackend) -> Iterator[Finding]:
    if missing := backend.missing_bytes:
        in_text = [f"0x{byte:02X}" for byte in missing if byte not in NEVER_IN_UTF8]
        effect = f"Text loses these: {listed(in_text, 12)}" if in_text else "None of them occurs in UTF-8"
        message = f"{len(missing)} of the 256 bytes have no token. {effect}."
        yield Finding("missing-bytes", "error" if in_text else "info", message)
    if backend.has_merges and (unreachable := backend.bpe.unreachable()):
        message = f"No text encodes to {len(unreachable):,} of the tokens: {examples(backend, unreachable)}."
        yield Finding("unreachable", "warning", message, unreachable)
    if backend.is_byte_level:
        yield Finding("llama-cpp", *pretokenizers.verdict(backend))


def _stored_settings(backend: TokenizersBackend) -> Iterator[Finding]:
    """Warn of settings in a tokenizer.json that other libraries treat differently from Tok."""
    spec = backend.spec
    ignored = "Tok ignores that, but other libraries do not"
    if isinstance(truncation := spec.get("truncation"), dict):
        length = truncation.get("max_length")
        yield Finding("truncation", "warning", f"The file cuts every text at {length} tokens. {ignored}.")
    if spec.get("padding"):
        yield Finding("padding", "warning", f"The file pads every text. {ignored}.")
    if spec["model"].get("dropout"):
        yield Finding("dropout", "warning", f"The file skips merges at random. {ignored}.")
    if backend.is_byte_level and not any(specs.steps(spec.get("decoder"))):
        message = "The file has no decoder. Tok joins the tokens' bytes, but other libraries give 'Ġ' for a space."
        yield Finding("no-decoder", "warning", message)
    if len(specs.model_vocab(spec)) != len(specs.model_vocab(backend.stored_spec)):
        message = "Its added tokens skip ids. Tok keeps the file's ids, but other libraries renumber them"
        yield Finding("added-ids", "warning", f"{message}: converting it to a tokenizer.json fixes that.")
    if r"\p{N}{1,3}+" in (backend.pattern or ""):
        message = (
            "Its pattern has {1,3}+. tiktoken reads that as three digits at a time, "
            "but tokenizers, and so Tok with this file, as any number."
        )
        yield Finding("possessive-digits", "warning", message)

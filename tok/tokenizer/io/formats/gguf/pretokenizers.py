"""llama.cpp's pre-tokenizers. A GGUF file has no pattern, only the name of one that is built into llama.cpp."""

import random
from functools import cache
from typing import NamedTuple

from tok.base.errors import listed
from tok.pretokens.patterns import NAMED, UNNAMED
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.comparison.texts import AWKWARD
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.tokenizer_json.pretokenizer import PreTokenizer


class KnownPreTokenizer(NamedTuple):
    """A pre-tokenizer that is built into llama.cpp."""

    names: str  # separated by spaces; Tok writes the first
    patterns: tuple[str, ...]  # those of its models, which are applied in turn
    ignore_merges: bool = False
    flaw: str = ""  # how llama.cpp departs from those patterns

    @property
    def name(self) -> str:
        return self.names.split()[0]

    @property
    def caveat(self) -> str:
        if not self.flaw:
            return ""
        return f"llama.cpp only approximates it: {self.flaw}, so such text can get other ids there."


_GPT2, _LLAMA3, _QWEN2, _O200K = (NAMED[name] for name in ("gpt2", "llama3", "qwen2", "o200k"))
_TEKKEN = str(UNNAMED["tekken"][0])
_BLOOM = " ?[^(\\s|.,!?\u2026\u3002\uff0c\u3001\u0964\u06d4\u060c)]+"
_DEEPSEEK_CJK = "[\u4e00-\u9fa5\u0800-\u4e00\uac00-\ud7ff]+"
_DEEPSEEK_CASED = (
    "\\s?[A-Za-z\u00b5\u00c0-\u00d6\u00d8-\u00f6\u00f8-\u01ba\u01bc-\u01bf\u01c4-\u0293\u0295-\u02af\u0370-\u0373\u0376"
    "\u0377\u037b-\u037d\u037f\u0386\u0388-\u038a\u038c\u038e-\u03a1\u03a3-\u03f5\u03f7-\u0481\u048a-\u052f\u0531-"
    "\u0556\u10a0-\u10c5\u13a0-\u13f5\u13f8-\u13fd\u1c90-\u1cba\u1cbd-\u1cbf\u1d00-\u1d2b\u1d6b-\u1d77\u1d79-\u1d9a"
    "\u1e00-\u1f15\u1f18-\u1f1d\u1f20-\u1f45\u1f48-\u1f4d\u1f50-\u1f57\u1f59\u1f5b\u1f5d\u1f5f-\u1f7d\u1f80-\u1fb4"
    "\u1fb6-\u1fbc\u1fbe\u1fc2-\u1fc4\u1fc6-\u1fcc\u1fd0-\u1fd3\u1fd6-\u1fdb\u1fe0-\u1fec\u1ff2-\u1ff4\u1ff6-\u1ffc"
    "\u2102\u2107\u210a-\u2113\u2115\u2119-\u211d\u2124\u2126\u2128\u212a-\u212d\u212f-\u2134\u2139\u213c-\u213f\u2145-"
    "\u2149\u214e\u2183\u2184\u2c00-\u2c7b\u2c7e-\u2ce4\u2ceb-\u2cee\u2cf2\u2cf3\ua640-\ua66d\ua680-\ua69b\ua722-\ua76f"
    "\ua771-\ua787\ua78b-\ua78e\uab70-\uabbf\ufb00-\ufb06\ufb13-\ufb17\uff21-\uff3a\uff41-\uff5a\U00010400-\U0001044f"
    "\U000104b0-\U000104d3\U000104d8-\U000104fb\U00010c80-\U00010cb2\U00010cc0-\U00010cf2\U000118a0-\U000118df"
    "\U0001e900-\U0001e943]+"
)
_DEEPSEEK_SIGNS = "\\s?[!-/:-~\uff01-\uff0f\uff1a-\uff5e\u2018-\u201f\u3000-\u3002]+"
_WIDE_SPACES = "it leaves spaces outside ASCII, such as U+3000, out of the pattern's ranges"
_ASCII_CASE = "it knows upper and lower case only in ASCII, and some builds end a word at a combining mark"

KNOWN = (
    KnownPreTokenizer("gpt-2 phi-2 mpt olmo jais gigachat a.x-4.0 mellum exaone4 trillion granite-docling", (_GPT2,)),
    KnownPreTokenizer("llama-bpe llama3 llama-v3 falcon3 falcon-h1 midm-2.0 lfm2", (_LLAMA3,), ignore_merges=True),
    KnownPreTokenizer("glm4 glm5", (_LLAMA3,), ignore_merges=True),
    KnownPreTokenizer("dbrx smaug-bpe chatglm-bpe", (_LLAMA3,)),
    KnownPreTokenizer("qwen2 deepseek-r1-qwen stablelm2 megrez hunyuan solar-open grok-2 kormo", (_QWEN2,)),
    KnownPreTokenizer("qwen35", (NAMED["qwen35"],)),
    KnownPreTokenizer("gpt-4o llama4 kanana2 minimax-m2 talkie", (_O200K,), flaw=_ASCII_CASE),
    KnownPreTokenizer("tekken pixtral", (_TEKKEN,), ignore_merges=True, flaw=_ASCII_CASE),
    KnownPreTokenizer("smollm starcoder refact command-r codeshell exaone minerva-7b", (r"\p{N}", _GPT2)),
    KnownPreTokenizer("deepseek-v3 hunyuan-dense joyai-llm", tuple(map(str, UNNAMED["deepseek3"]))),
    KnownPreTokenizer(
        "deepseek-coder", (r"[\r\n]", r"\s?\p{L}+", r"\s?\p{P}+", _DEEPSEEK_CJK, r"\p{N}"), flaw=_WIDE_SPACES
    ),
    KnownPreTokenizer(
        "deepseek-llm",
        (r"[\r\n]", _DEEPSEEK_CASED, _DEEPSEEK_SIGNS, r"\s+$", _DEEPSEEK_CJK, r"\p{N}+"),
        flaw=_WIDE_SPACES,
    ),
    KnownPreTokenizer("falcon", (r"[\p{P}\$\+<=>\^~\|`]+", _GPT2, "[0-9][0-9][0-9]")),
    KnownPreTokenizer("bloom poro-chat gpt3-finnish", (_BLOOM,)),
    KnownPreTokenizer("viking", (_BLOOM, r"\p{N}")),
)
BY_NAME = {name: known for known in KNOWN for name in known.names.split()}
BY_NAME |= dict.fromkeys(("roberta-bpe", "modern-bert"), BY_NAME["gpt-2"])

_ENDING_CAVEAT = "They differ in whitespace at the very end of a text, which matters only if a token spans the cut."
_TRIAL_UNITS = (
    *"     \n\n\r\t\xa0/!.,-_$`()'\u2019\u3002aAzZéÉяЯ中の한\u0915\u093f\u0301\u096712½🦊",
    *("'s", "'LL", "'re", "'t", "'VE", "'m", "'d", "123", "word", " the", " " * 9, "1" * 17, "a" * 40, "=" * 40),
)


def matching(backend: TokenizersBackend) -> list[KnownPreTokenizer]:
    """Return those that split as a byte-level BPE does, the closest first.

    One way of splitting can be written in many ways, so this is decided by trying texts.
    """
    if backend.pattern == NAMED["cl100k"]:  # This is llama3's pattern, except for what _ENDING_CAVEAT says.
        expected = _known_pretokens((_LLAMA3,))
    else:
        expected = _pretokens(_splitting_only(backend), texts_that_tell_patterns_apart())
    found = [known for known in KNOWN if _known_pretokens(known.patterns) == expected]

    familiar_patterns = (None, *NAMED.values(), *(known.patterns[0] for known in found))
    if found and backend.pattern not in familiar_patterns:  # It may name words, which only its own tokens would show.
        texts = _tokens_in_context(backend)
        expected = _pretokens(_splitting_only(backend), texts)
        found = [known for known in found if _pretokens(_spec_of(known.patterns), texts) == expected]
    return sorted(found, key=lambda known: known.ignore_merges != backend.bpe.ignore_merges)


def nearest(backend: TokenizersBackend) -> KnownPreTokenizer:
    """Return the flawless pre-tokenizer that splits the most short texts as a byte-level BPE does."""
    texts = [text[at : at + 8] for text in texts_that_tell_patterns_apart() for at in (0, 8, 16)]
    pretokenizer = PreTokenizer(_splitting_only(backend))
    own = list(map(pretokenizer.pretokens, texts))

    def likeness(known: KnownPreTokenizer) -> tuple[int, bool]:
        other = PreTokenizer(_spec_of(known.patterns))
        agreeing = sum(other.pretokens(text) == pretokens for text, pretokens in zip(texts, own, strict=True))
        return agreeing, known.ignore_merges == backend.bpe.ignore_merges

    return max((known for known in KNOWN if not known.flaw), key=likeness)


def verdict(backend: TokenizersBackend) -> tuple[str, str]:
    """Return a severity and a message that say whether llama.cpp splits text as a byte-level BPE does."""
    found = matching(backend)
    if not found:
        return "warning", (
            "None of llama.cpp's pre-tokenizers that Tok knows splits as it does, so a model trained with it would "
            "need a change to llama.cpp. The patterns gpt2, llama3, qwen2 and qwen35 need none."
        )
    best, *others = found
    also = f" (also {listed(known.name for known in others)})" if others else ""
    sentences = [f"llama.cpp's pre-tokenizer {best.name} splits text the same way{also}."]
    if best.flaw:
        sentences.append(best.caveat)
    if backend.pattern == NAMED["cl100k"]:
        sentences.append(_ENDING_CAVEAT)
    if backend.normalizers:
        sentences.append("But llama.cpp does not normalise text first.")
    return "info", " ".join(sentences)


@cache
def _known_pretokens(patterns: tuple[str, ...]) -> tuple[bytes, ...]:
    return _pretokens(_spec_of(patterns), texts_that_tell_patterns_apart())


def _spec_of(patterns: tuple[str, ...]) -> specs.Spec:
    return {"version": "1.0", "added_tokens": [], "pre_tokenizer": building.splitting_by(*patterns)}


def _splitting_only(backend: TokenizersBackend) -> specs.Spec:
    return {**backend.spec, "normalizer": None, "added_tokens": []}


def texts_that_tell_patterns_apart() -> list[str]:
    choose = random.Random(0).choices
    return [*AWKWARD, *("".join(choose(_TRIAL_UNITS, k=60)) for _ in range(100))]


def _tokens_in_context(backend: TokenizersBackend) -> list[str]:
    words = dict.fromkeys(token.decode(errors="ignore").strip() for token in backend.token_bytes)
    return [f"a({word}) {word}'s" for word in words if word]


def _pretokens(spec: specs.Spec, texts: list[str]) -> tuple[bytes, ...]:
    """Return the pre-tokens of the texts in a form that is quick to compare."""
    split = PreTokenizer(spec).split(texts)
    return split.data.tobytes(), split.bounds.tobytes()

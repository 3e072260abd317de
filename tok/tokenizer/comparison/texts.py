"""Texts on which two tokenizers tend to disagree. Those that are drawn at random are the same each time."""

import unicodedata
from collections.abc import Collection, Iterator, Sequence
from functools import cache
from random import Random

from tok.base.paths import SHIPPED_TEXTS
from tok.tokenizer.backends.backend import Backend

AWKWARD = (
    "Hello, world! It's 1234567 o'clock; THEY'LL say I'VE paid $3.50.",
    "def f(x):\n\tif x:\n        return x ** 2  # note\r\n\r\n\n",
    "  leading,   inner and trailing spaces \n  ",
    "line one\nline two \n\n/path/to\n/",
    "a🦊b 👩‍👩‍👧 🇵🇱 e\u0301 é ½ ﬁn x² Ⅷ ſ K",
    "camelCaseWord HTTPServer ÉCOLE snake_case ǅ",
    "\x00\x04\x1c\x7f\x85\xa0\u200b\u2028\u3000\ufeff",
    "ACGT" * 40,
)

_TOKENS_TRIED = 4000
_TEXTS_PER_CLASS = 120
_MAX_OWN_TOKENS = 300  # for each class of text that is made from a tokenizer's own tokens
_LONGEST_OVERLAP = 64
_RUN_LENGTHS = (*range(2, 20), 23, 31, 32, 33, 47, 64, 65, 101, 257)
_WORDS = ("a", "I", "the", "Hello", "x1", "día", "мир", "中文", "한국어", "パン", ".", ",", "(", "_", " ", " ", "\n")
_COMBINING_MARKS = (
    "\u0300\u0301\u0302\u0308\u0323\u0327\u0345\u05bc\u064e\u093c\u094d\u0e48\u3099\u309a\uff9e\uff9f\ufe0f\u200d"
)

# These are Unicode blocks, each given by its first and last code point.
_COMPOSED = ((0xC0, 0x17F), (0x1EA0, 0x1EF9), (0x1F00, 0x1F7D), (0x400, 0x45F), (0x304C, 0x307D), (0xAC00, 0xAD00))
_WIDTH_FORMS = ((0xFF66, 0xFF9F), (0xFF01, 0xFF5E), (0xFFA1, 0xFFDC))
_COMPATIBILITY_FORMS = ((0x2070, 0x2183), (0x2460, 0x24EA), (0x3300, 0x33DD), (0xF900, 0xFB4F), (0x1D400, 0x1D454))
_SCRIPTS = ((0x21, 0x7E), (0x250, 0x6FF), (0x900, 0xFFF), (0x1100, 0x11F9), (0x2000, 0x27BF), (0x3000, 0x312C))

_UNITS: tuple[Sequence[str], ...] = (
    " \t\n\r\v\f\x1c\x85\xa0\u1680\u2003\u2028\u202f\u3000\u200b\u2060\ufeff",  # spaces, and what passes for them
    "\x00\x01\x08\x1b\x7f\x9f\xad\u200e\u202e\ue000\ufffd\U0010ffff",  # controls and private use
    ("0", "7", "42", "2024", "1000000", "3.14", "\u0663", "\u0967", "\uff15", "²", "½", "\u2167", "\u3007"),
    ("'s", "'S", "'t", "'re", "'VE", "'m", "'Ll", "'d", "\u2019s", "''", "``", "'"),  # contractions and quotes
    ("İ", "\u0131", "ß", "ẞ", "Σ", "ς", "ǅ", "\u212a", "ŉ", "HTTP", "camelCase", "É"),  # what case folding changes
    ("🦊", "👍🏽", "👩\u200d👧", "❤\ufe0f", "🇵🇱", "1\ufe0f\u20e3", "\U00020000"),
    ("▁", "▁▁", "Ġ", "Ċ", "##", "</w>", "<0x41>", "<unk>", "[UNK]", "<s>", "|"),  # what vocabularies use as markers
)


def trial_texts(backend: Backend) -> list[str]:
    """Return every text on which a conversion is checked, and on which `diff` compares two tokenizers."""
    return [*varied_texts(backend), *seeded_texts(backend)]


def varied_texts(backend: Backend | None = None) -> list[str]:
    """Return awkward strings, a dozen languages, and a spread of the backend's own tokens, alone and in threes."""
    languages = [path.read_text(encoding="utf-8") for path in sorted((SHIPPED_TEXTS / "parallel").glob("*.txt"))]
    tokens = []
    if backend:
        step = max(1, backend.vocab_size // _TOKENS_TRIED)
        tokens = _as_texts(backend.token_bytes[::step])
    threes = ["".join(tokens[start : start + 3]) for start in range(0, len(tokens), 3)]
    return [*AWKWARD, *languages, *tokens, *threes]


def seeded_texts(backend: Backend) -> list[str]:
    """Return random texts: of hard characters, of the backend's own tokens, and around its added tokens."""
    return [*_for_any_tokenizer(), *_from_tokens(backend), *around_added_tokens(backend.added_tokens)]


@cache
def _for_any_tokenizer() -> list[str]:
    random = Random(0)
    composed = _characters(_COMPOSED)
    decomposed = [unicodedata.normalize("NFD", character) for character in composed]
    rewritten = [_characters(_WIDTH_FORMS), _characters(_COMPATIBILITY_FORMS)]
    marked = [
        random.choice(group) + random.choice(_COMBINING_MARKS) for group in (composed, *rewritten) for _ in range(100)
    ]
    texts = ["", "ﾊﾟﾝ", unicodedata.normalize("NFD", "한국어")]
    for units in (decomposed, marked, _COMBINING_MARKS, *rewritten, _characters(_SCRIPTS), *_UNITS):
        texts += _mixtures(units, random)
    texts += _runs(" \n\t=-.*#_/0aあ", random)
    # Rounding in a sum of scores, and limits on a word's length, show only in long texts.
    long_texts = [separator.join(random.sample(texts, 150)) for separator in ("", " ", "\n")]
    return [*texts, *long_texts, "".join(random.choices("etaoinshr", k=1500))]


def _characters(blocks: Sequence[tuple[int, int]]) -> list[str]:
    """Return the blocks' characters in Unicode 3.2, so that the texts are the same under every Python."""
    characters = (chr(code) for first, last in blocks for code in range(first, last + 1))
    return [character for character in characters if unicodedata.ucd_3_2_0.category(character) != "Cn"]


def _mixtures(units: Sequence[str], random: Random) -> Iterator[str]:
    """Yield texts with a few of the units, beside each other and beside ordinary words."""
    for _ in range(_TEXTS_PER_CLASS):
        sources = random.choices([units, _WORDS], weights=[2, 1], k=random.randint(1, 7))
        yield "".join(random.choice(source) for source in sources)


def _runs(characters: Sequence[str], random: Random) -> Iterator[str]:
    """Yield runs of one character. A run can be merged in several orders, and libraries break such ties differently."""
    for character in characters:
        for length in _RUN_LENGTHS:
            yield character * length
            yield random.choice(_WORDS) + character * length + random.choice(_WORDS)


def _from_tokens(backend: Backend) -> Iterator[str]:
    random = Random(0)
    tokens = _as_texts(backend.token_bytes)
    repeated = sorted({token[0] for token in tokens if len(token) > 2 and token == token[0] * len(token)})
    yield from _runs(_sample(repeated, 20, random), random)
    for token in _sample(tokens, _MAX_OWN_TOKENS, random):
        yield token * random.randint(2, 5)
        yield unicodedata.normalize("NFD", token) + "".join(random.choices(tokens, k=4))


def around_added_tokens(added: Collection[str]) -> Iterator[str]:
    """Yield each token alone, and some in a word, between spaces, in another case, cut short, and overlapping."""
    random = Random(0)
    tokens = sorted(filter(None, added))
    for token in tokens:
        yield from (token, f"a {token} b", f"a{token}b")
    for token in _sample(tokens, _MAX_OWN_TOKENS // 5, random):
        yield from (f"\n{token}\n", f"  {token}  ", token.swapcase(), token[:-1], token + random.choice(tokens))
    yield from _sample(list(_overlaps(tokens)), 10 * _MAX_OWN_TOKENS, random)


def _overlaps(tokens: Sequence[str]) -> Iterator[str]:
    """Yield texts in which the end of one token is the start of another, as `abc` and `bcde` make `abcde`."""
    longest_with_start: dict[str, str] = {}
    for token in sorted(tokens, key=lambda token: len(token.encode())):
        for length in range(1, min(len(token), _LONGEST_OVERLAP)):
            longest_with_start[token[:length]] = token
    for token in tokens:
        for length in range(1, min(len(token), _LONGEST_OVERLAP)):
            if other := longest_with_start.get(token[-length:]):
                yield token + other[length:]


def _as_texts(tokens: Sequence[bytes]) -> list[str]:
    return [text for token in tokens if (text := token.decode(errors="ignore"))]


def _sample(items: Sequence[str], max_count: int, random: Random) -> list[str]:
    return random.sample(items, min(max_count, len(items)))

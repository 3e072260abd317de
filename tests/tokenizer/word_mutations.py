"""Small tokenizers that work word by word, in the shapes of published and of trained ones, and ways to change them."""

import base64
import copy
import functools

import numpy as np
import sentencepiece
from sentencepiece import sentencepiece_model_pb2

from tests.tokenizer.mutations import added, split_step
from tok.pretokens.patterns import NAMED

# These join, vanish, grow or turn into spaces under some normalizer, or are the names of tokens.
AWKWARD = [
    *"\r\t\n\x00\x0b\x1c\x85\xa0\u3000\u200b\u200d\ufeff\ufffd\ufdd0▁´¨\u0301\u0323\u0338\u0600\u0d4e\u0e33",
    *"éÉİΣßﬁﷺ½①，。中文\u4dc0あが\uff76\uff9e한\u1100\u1161\u3131\u314f\u037e🦊=<>'`#-.!",
    *(
        "\r\n",
        "  ",
        "   ",
        "``",
        "##",
        "---",
        "<s>",
        "＜s＞",
        "<unk>",
        "＜unk＞",
        "<UNK>",
        "<0x41>",
        "<0xE4>",
        "a" * 101,
    ),
]
ORDINARY = [*"    abet1.,'-", "the", " the", "The", " ab", "abe", "aa", "n't", "\n"]
CHARACTERS = sorted({*"".join(AWKWARD + ORDINARY)})
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
SPECIAL = ["<unk>", "<s>"]


def step(name, **settings):
    return {"type": name, **settings}


def replace(old, new, kind="String"):
    return step("Replace", pattern={kind: old}, content=new)


def metaspace(scheme="always", split=True):
    return step("Metaspace", replacement="▁", prepend_scheme=scheme, split=split)


def bert_normalizer(**flags):
    usual = {"clean_text": True, "handle_chinese_chars": True, "strip_accents": None, "lowercase": True}
    return step("BertNormalizer", **usual | flags)


@functools.cache
def precompiled(rules="nmt_nfkc"):
    written = sentencepiece.SentencePieceNormalizer(rule_name=rules).serialized_normalizer_spec()
    charsmap = sentencepiece_model_pb2.NormalizerSpec.FromString(written).precompiled_charsmap
    return step("Precompiled", precompiled_charsmap=base64.b64encode(charsmap).decode())


ONE_SPACE = replace(" {2,}", " ", "Regex")
STRIP_END = step("Strip", strip_left=False, strip_right=True)
JOIN_BYTES = [step("ByteFallback"), step("Fuse")]
UNMARK = [replace("▁", " "), *JOIN_BYTES]
WORDPIECE_DECODER = step("WordPiece", prefix="##", cleanup=True)
DROP_PREFIX = [replace(r"\A##", "", "Regex"), step("Fuse")]


def _tokens(dice, space):
    """Most characters, and many strings that overlap, so that a word has several readings."""
    characters = [*dice.sample(CHARACTERS, 2 * len(CHARACTERS) // 3), *" abeht1.,'-<>s"]
    strings = ["".join(dice.choices([*ORDINARY, "é", "中", "#"], k=dice.randint(1, 3))) for _ in range(150)]
    tokens = (token.replace("▁", " ").replace(" ", space) for token in [*characters, *strings, "--", "..", "11"])
    return [token for token in dict.fromkeys(tokens) if token and "\ufdd0" not in token]


def unigram(dice, space="▁", exact=False):
    tokens = [*SPECIAL, *(BYTES if exact else []), *_tokens(dice, space)]
    scores = [-dice.randint(1, 4) / 2 if exact else float(np.float32(-dice.uniform(1, 14))) for _ in tokens]
    return step("Unigram", unk_id=0, byte_fallback=exact, vocab=list(map(list, zip(tokens, scores, strict=True))))


def _numbered(tokens):
    return {token: token_id for token_id, token in enumerate(dict.fromkeys(tokens))}


def wordpiece(dice, space=""):
    vocab = _numbered([*SPECIAL, *_tokens(dice, space), *(f"##{token}" for token in _tokens(dice, space))])
    settings = {"unk_token": "<unk>", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
    return step("WordPiece", vocab=vocab, **settings)


def bpe(dice, space=" "):
    tokens = sorted(_tokens(dice, space), key=len)
    pairs = [[token[:at], token[at:]] for token in tokens for at in range(1, len(token))]
    merges = [pair for pair in pairs if pair[0] in tokens and pair[1] in tokens]
    settings = {"unk_token": "<unk>", "fuse_unk": True, "byte_fallback": True}
    return step("BPE", vocab=_numbered([*SPECIAL, *BYTES, *tokens]), merges=merges, **settings)


def _parts(shape, dice):
    pattern = split_step(dice.choice(list(NAMED.values())))
    nfc = dice.choice([[], [step("NFC")]])
    match shape:
        case "BERT":
            return wordpiece(dice), [bert_normalizer()], [step("BertPreTokenizer")], [WORDPIECE_DECODER]
        case "XLM-R":
            return unigram(dice), [precompiled()], [step("WhitespaceSplit"), metaspace()], [metaspace()]
        case "Flan-T5":
            last_steps = dice.choice([[ONE_SPACE], [STRIP_END, replace(" {2,}", "▁", "Regex")]])
            return unigram(dice), [precompiled(), *last_steps], [metaspace()], [metaspace()]
        case "Unigram after a pattern":
            return unigram(dice, " ", exact=True), nfc, [pattern], JOIN_BYTES
        case "BPE after a pattern":
            return bpe(dice), nfc, [pattern], JOIN_BYTES
        case "WordPiece after patterns":
            return wordpiece(dice, " "), nfc, [pattern, split_step(r"(?:[^#]|#(?!#)){0,99}[\s\S]")], DROP_PREFIX
        case "Unigram of whole texts":
            return unigram(dice, exact=True), [*nfc, replace(" ", "▁")], [], UNMARK
        case "BPE of whole texts":
            return bpe(dice, "▁"), [*nfc, replace(" ", "▁")], [], UNMARK


SHAPES = (
    *("BERT", "XLM-R", "Flan-T5", "Unigram after a pattern", "BPE after a pattern", "WordPiece after patterns"),
    *("Unigram of whole texts", "BPE of whole texts"),
)


class File:
    """A file's parts, as lists that a mutation can change."""

    def __init__(self, shape, dice):
        self.model, self.normalizers, self.pre_tokenizers, self.decoders = copy.deepcopy(_parts(shape, dice))
        self.added_tokens = [added(name, 0) for name in SPECIAL]

    def spec(self):
        tokens = self.model["vocab"]
        ids = dict(tokens) if isinstance(tokens, dict) else {token: at for at, (token, _) in enumerate(tokens)}
        free = iter(range(len(tokens), 10**6))
        for token in self.added_tokens:
            token["id"] = ids[token["content"]] if token["content"] in ids else next(free)
        return {
            "version": "1.0",
            "added_tokens": self.added_tokens,
            "normalizer": _joined("normalizers", self.normalizers),
            "pre_tokenizer": _joined("pretokenizers", self.pre_tokenizers),
            "decoder": _joined("decoders", self.decoders),
            "model": self.model,
        }


def _joined(key, steps):
    return step("Sequence", **{key: steps}) if len(steps) > 1 else next(iter(steps), None)


def unchanged(file, dice):
    pass


def further_normalizer(file, dice):
    flags = {flag: dice.random() < 0.5 for flag in ("clean_text", "handle_chinese_chars", "strip_accents", "lowercase")}
    choices = [
        *map(step, ("NFC", "NFD", "NFKC", "NFKD", "Lowercase", "StripAccents", "Nmt")),
        *(bert_normalizer(**flags), precompiled("nfkc_cf"), ONE_SPACE, STRIP_END, step("Prepend", prepend="▁")),
        *(replace("``", '"'), replace("a", ""), replace("e ", "e"), replace("\n", "b"), replace("b", " ")),
        step("Strip", strip_left=True, strip_right=False),
    ]
    file.normalizers.insert(dice.randint(0, len(file.normalizers)), dice.choice(choices))


def other_normalizers(file, dice):
    file.normalizers.clear()
    for _ in range(dice.randint(0, 3)):
        further_normalizer(file, dice)


def other_pre_tokenizers(file, dice):
    first = dice.choice([*map(step, ("Whitespace", "WhitespaceSplit", "BertPreTokenizer")), split_step(NAMED["gpt2"])])
    marking = metaspace(dice.choice(["always", "always", "first", "never"]), dice.random() < 0.8)
    second = dice.choice([marking, split_step("a|b+"), step("Digits", individual_digits=True)])
    file.pre_tokenizers = dice.choice([[first], [first], [marking], [first, second]])


def other_model(file, dice):
    word_level = step("WordLevel", vocab=wordpiece(dice)["vocab"], unk_token="<unk>")
    file.model = dice.choice([unigram(dice), unigram(dice, exact=True), wordpiece(dice), bpe(dice, "▁"), word_level])


def model_settings(file, dice):
    settings = {
        "Unigram": [("byte_fallback", True), ("byte_fallback", False), ("unk_id", 1), ("unk_id", 300)],
        "WordPiece": [("max_input_chars_per_word", 3), *(("continuing_subword_prefix", each) for each in ("", "@"))],
        "BPE": [("byte_fallback", False), ("fuse_unk", False), ("ignore_merges", True), ("unk_token", None)],
        "WordLevel": [("unk_token", "<s>")],
    }
    file.model.update([dice.choice(settings[file.model["type"]])])


def other_scores(file, dice):
    change = dice.choice([lambda _: -1.0, lambda _: -0.1, lambda score: score / 3, lambda score: 40 - score, abs])
    if file.model["type"] == "Unigram":
        file.model["vocab"] = [[token, change(score)] for token, score in file.model["vocab"]]


def added_tokens(file, dice):
    for content in dice.sample(["ab", "the", "a.b", "e ", "<s>a", "É", "中", "--", "  ", "e\u0301"], 2):
        flags = {flag: dice.random() < 0.15 for flag in ("single_word", "lstrip", "rstrip")}
        flags |= {flag: dice.random() < 0.5 for flag in ("normalized", "special")}
        if content not in [token["content"] for token in file.added_tokens]:
            file.added_tokens.append(added(content, 0, **flags))


def no_special_tokens(file, dice):
    file.added_tokens.clear()


def other_decoders(file, dice):
    others = [[metaspace("never")], [WORDPIECE_DECODER | {"cleanup": False}], [WORDPIECE_DECODER], [metaspace()]]
    file.decoders = dice.choice([*others, JOIN_BYTES, UNMARK, DROP_PREFIX, [step("Fuse")], []])


MUTATIONS = (
    *(unchanged, further_normalizer, other_normalizers, other_pre_tokenizers, other_model, model_settings),
    *(other_scores, added_tokens, no_special_tokens, other_decoders),
)


def mutated(shape, mutation, dice):
    """With that mutation, and perhaps one other before it."""
    file = File(shape, dice)
    if mutation is not unchanged and dice.random() < 0.4:
        dice.choice(MUTATIONS)(file, dice)
    mutation(file, dice)
    return file.spec()


def texts(dice, count):
    made = []
    for size in dice.choices([0, 1, 2, 5, 12, 40], k=count):
        bits = [*dice.sample(ORDINARY, 5), " ", *dice.sample(AWKWARD, dice.randint(0, 4))]
        made.append("".join(dice.choices(bits, k=size)))
    return made

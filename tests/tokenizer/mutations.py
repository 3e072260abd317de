"""Real `tokenizer.json` files, cut down, and ways to change them. Nothing here uses Tok to say what is right."""

import copy
import functools
import json

import tokenizers

from tests import helpers
from tok.pretokens.patterns import NAMED

NAMES = ("gpt2", "roberta-base", "pythia", "smollm2", "llama3")
IS_VERSION_1 = not tokenizers.__version__.startswith("0.")
TEXTS = [
    *helpers.VARIED[:8],
    *helpers.DOCUMENTS[::48],
    " the cat and the dog, in the theatre",
    "zorbl the zorbl<|endoftext|> <mask> x<s>Ġthe é α\ufffd",
    "in",
]
WORDS = ("the", "Ġthe", "in", "Ġin", "zorbl", "Ġzorbl", " the", "a", "é", "\n", "<|new|>", "<|end", "  ")


def added(content, token_id, **flags):
    plain = dict.fromkeys(("single_word", "lstrip", "rstrip", "normalized"), False)
    return {"id": token_id, "content": content, **plain, "special": True, **flags}


@functools.cache
def _cut_down(name, size):
    spec = json.loads((helpers.llama3() if name == "llama3" else helpers.real(name)).backend.data)
    model, spec["post_processor"] = spec["model"], None
    spec["added_tokens"] = spec["added_tokens"][:3] + spec["added_tokens"][3:][-2:]
    model["merges"] = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"][:size]]
    kept = {*map("".join, model["merges"]), *(token["content"] for token in spec["added_tokens"])}
    tokens = [token for token in sorted(model["vocab"], key=model["vocab"].get) if len(token) == 1 or token in kept]
    model["vocab"] = vocab = {token: token_id for token_id, token in enumerate(tokens)}
    model["merges"] = [pair for pair in model["merges"] if pair[0] in vocab and pair[1] in vocab]
    return json.dumps(numbered(spec))


def cut_down(name, size=300):
    return json.loads(_cut_down(name, size))


def numbered(spec):
    """With the added tokens' ids as the library assigns them."""
    vocab = spec["model"]["vocab"]
    free = iter(range(len(vocab), 10**6))
    for token in spec["added_tokens"]:
        token["id"] = vocab[token["content"]] if token["content"] in vocab else next(free)
    return spec


def without_tokens(spec, spellings):
    model = spec["model"]
    kept = [token for token in model["vocab"] if not set(token) & set(spellings)]
    model["vocab"] = {token: token_id for token_id, token in enumerate(kept)}
    model["merges"] = [pair for pair in model["merges"] if "".join(pair) in model["vocab"]]
    return numbered(spec)


def written(spec, folder):
    (path := folder / "mutated.json").write_text(json.dumps(spec))
    return path


class Library:
    """tokenizers itself, with specials read as text and no dropout, as Tok promises."""

    def __init__(self, spec):
        model = {**spec["model"], "dropout": None} if spec["model"].get("dropout") else spec["model"]
        self.tokenizer = tokenizers.Tokenizer.from_str(json.dumps({**spec, "model": model}))
        if IS_VERSION_1:
            self.tokenizer, self._options = self.tokenizer.compile(), {"encode_special_tokens": True}
        else:
            self.tokenizer.encode_special_tokens, self._options = True, {}

    def encode(self, texts):
        return [list(row.ids) for row in self.tokenizer.encode_batch(texts, add_special_tokens=False, **self._options)]

    def decode(self, ids):
        return self.tokenizer.decode(ids, skip_special_tokens=False)


def steps_of(spec):
    if spec["pre_tokenizer"]["type"] != "Sequence":
        spec["pre_tokenizer"] = {"type": "Sequence", "pretokenizers": [spec["pre_tokenizer"]]}
    return spec["pre_tokenizer"]["pretokenizers"]


def split_step(pattern):
    return {"type": "Split", "pattern": {"Regex": pattern}, "behavior": "Isolated", "invert": False}


def byte_level_step(**flags):
    return {"type": "ByteLevel", "add_prefix_space": False, "trim_offsets": True, "use_regex": False, **flags}


def other_pattern(spec, random):
    steps_of(spec)[:] = [split_step(random.choice([*NAMED.values(), r"\w+"])), byte_level_step()]


def reversed_steps(spec, random):
    other_pattern(spec, random)
    steps_of(spec).reverse()


def further_step(spec, random):
    steps = steps_of(spec)
    others = [byte_level_step(), {"type": "Digits", "individual_digits": True}, {"type": "WhitespaceSplit"}]
    steps.insert(random.randint(0, len(steps)), copy.deepcopy(random.choice([*steps, *others])))


def split_flags(spec, random):
    other_pattern(spec, random)
    behaviors = ["Isolated", "Removed", "Contiguous", "MergedWithPrevious", "MergedWithNext"]
    steps_of(spec)[0] |= {"behavior": random.choice(behaviors), "invert": random.random() < 0.6}


def byte_level_flags(spec, random):
    step = next(step for step in steps_of(spec) if step["type"] == "ByteLevel")
    flag = random.choice(["add_prefix_space", "use_regex", "trim_offsets"])
    step[flag] = not step.get(flag, True)


def model_flags(spec, random):
    flag = random.choice(["ignore_merges", "byte_fallback", "fuse_unk"])
    spec["model"][flag] = not spec["model"].get(flag)


def model_settings(spec, random):
    unknown = ("unk_token", spec["added_tokens"][0]["content"])
    spec["model"].update([random.choice([unknown, unknown, ("dropout", 0.5), ("end_of_word_suffix", "</w>")])])


def missing_bytes(spec, random):
    without_tokens(spec, random.sample("Î±½eĠÃ", 2))


def swapped_ids(spec, random):
    vocab = spec["model"]["vocab"]
    first, second = random.sample(list(vocab), 2)
    vocab[first], vocab[second] = vocab[second], vocab[first]


def shared_id(spec, random):
    vocab = spec["model"]["vocab"]
    first, second = random.sample([token for token in ("Ġthe", "in", "Ġand", "t", "o", "at") if token in vocab], 2)
    vocab[first] = vocab[second]


def repeated_merges(spec, random):
    merges = spec["model"]["merges"]
    for merge in random.sample(merges[:40], 8):
        merges.insert(random.randrange(len(merges)), merge)


def reordered_merges(spec, random):
    merges = spec["model"]["merges"]
    for _ in range(random.choice([1, 20])):
        merges.insert(random.randrange(60), merges.pop(random.randrange(60)))


def lost_merges(spec, random):
    del spec["model"]["merges"][random.randrange(5) : 30 : 5]


def added_token(spec, random):
    flags = {flag: random.random() < 0.4 for flag in ("single_word", "lstrip", "rstrip", "normalized")}
    if (content := random.choice(WORDS)) not in [token["content"] for token in spec["added_tokens"]]:
        spec["added_tokens"].append(added(content, 0, **flags, special=random.random() < 0.7))


def whole_piece_special(spec, random):
    vocab = spec["model"]["vocab"]
    spec["model"]["ignore_merges"], content = True, random.choice(["zorbl", "Ġzorbl"])
    if content not in [token["content"] for token in spec["added_tokens"]]:
        spec["added_tokens"].append(added(content, 0))
        if random.random() < 0.5:
            vocab[content] = len(vocab)


def normalizer(spec, random):
    spec["normalizer"] = random.choice([{"type": "Lowercase"}, {"type": "Sequence", "normalizers": []}, None])


def decoder(spec, random):
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    spec["decoder"] = random.choice([{"type": "Fuse"}, {"type": "Sequence", "decoders": [byte_level_step(), strip]}])


MUTATIONS = (
    *(other_pattern, reversed_steps, further_step, split_flags, byte_level_flags, model_flags, model_settings),
    *(missing_bytes, swapped_ids, shared_id, repeated_merges, reordered_merges, lost_merges, added_token),
    *(whole_piece_special, normalizer, decoder),
)


def mutated(name, mutation, random):
    """With that mutation, after up to two others."""
    spec = cut_down(name)
    for each in [*random.sample(MUTATIONS, random.choice([0, 0, 1, 2])), mutation]:
        each(spec, random)
    return numbered(spec)

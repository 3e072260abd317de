"""The tokenizer that training starts from: the pattern, the special and added tokens, and the 256 bytes."""

from dataclasses import replace

from tok.base import limits
from tok.base.errors import OptionError, TokError, blamed_on, utf8
from tok.base.messages import Wording, opt, quoted
from tok.chat.template import read_template
from tok.options.training import VocabularyOptions
from tok.pretokens import patterns
from tok.tokenizer import config as configs
from tok.tokenizer import presets
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import building
from tok.tokenizer.tokenizer_json.alphabet import CHARACTERS
from tok.training.added_tokens import check_added_tokens

NO_PATTERN = "none"  # The saved tokenizer does not split text, which is all that a SentencePiece model can say.
NO_PATTERN_REFUSAL = Wording(
    f"cannot be {NO_PATTERN} here: that is for {opt('method', 'sentencepiece')} and {opt('method', 'unigram')}."
)


def blank_tokenizer(options: VocabularyOptions, unknown_token: str | None = None) -> tuple[Tokenizer, int]:
    """Return a tokenizer that has learned nothing yet, and the vocabulary size to train it to.

    A model over characters needs an `unknown_token`. It is the last special token, unless the preset has its own.
    """
    preset = _preset(options)
    size = options.vocab_size or preset.vocab_size
    if not options.reserve <= size <= limits.VOCAB_SIZE:
        raise OptionError("vocab_size", f"can be up to {limits.VOCAB_SIZE:,}, and {opt('reserve')} from 0 to the size.")
    special_tokens = _special_tokens(options, preset)
    if unknown_token:
        unknown_token = preset.config.unk_token if preset.config.unk_token in special_tokens else unknown_token
    if unknown_token and unknown_token not in special_tokens:
        special_tokens.append(unknown_token)
    added_tokens = _added_tokens(options, preset, special_tokens)
    _check_special_tokens(special_tokens)
    _check_size(size, len(special_tokens) + len(added_tokens))
    ids = {name: token_id for token_id, name in enumerate(special_tokens)}

    pattern = chosen_pattern(options)
    spec = building.blank_spec(_expression(pattern, options.digits), special_tokens, added_tokens)
    if pattern == NO_PATTERN:
        if not unknown_token:
            raise OptionError("pattern", f"{quoted(NO_PATTERN_REFUSAL)}")
        spec["pre_tokenizer"] = building.BYTE_LEVEL
    if options.normalize:
        spec["normalizer"] = {"type": options.normalize.upper()}
    config = _config(options, preset, ids)
    if unknown_token:
        config = replace(config, unk_token=unknown_token)
    bos, eos = config.bos_token, config.eos_token
    if preset.wraps_texts and bos and eos:
        spec["post_processor"] = building.wrapping_processor(bos, ids[bos], eos, ids[eos])
    return Tokenizer(TokenizersBackend.of(spec), config, "blank"), size


def _special_tokens(options: VocabularyOptions, preset: presets.TrainingPreset) -> list[str]:
    """List the special tokens in the order of their ids: those given, then those with a role, then reserved ones."""
    names = list(preset.special_tokens if options.special is None else options.special)
    if preset.keeps_special_tokens:
        names = [*preset.special_tokens, *(name for name in names if name not in preset.special_tokens)]
    for name in _given_roles(options).values():
        if name not in names:
            names.append(name)
    return names + [f"<|reserved_{number}|>" for number in range(options.reserve)]


def _added_tokens(options: VocabularyOptions, preset: presets.TrainingPreset, special_tokens: list[str]) -> list[str]:
    """List the added tokens that are not special. A preset's marker becomes special if the options name it so."""
    given = options.added_token or ()
    check_added_tokens(given, {*special_tokens, *CHARACTERS})
    of_preset = [name for name in preset.added_tokens if name not in special_tokens]
    return [*of_preset, *(name for name in given if name not in of_preset)]


def _check_size(size: int, named_tokens: int) -> None:
    smallest = 256 + named_tokens
    if size < smallest:
        raise OptionError(
            "vocab_size", f"must be at least {smallest}, not {size}: the 256 bytes and the special tokens come first."
        )


def _check_special_tokens(names: list[str]) -> None:
    seen = set()
    for name in names:
        if not utf8(name, "A special token") or name in seen:
            raise TokError(f"The special token {name!r} is empty or given twice.")
        seen.add(name)


def _given_roles(options: VocabularyOptions) -> dict[str, str]:
    """Return the tokens that the options name for roles such as `eos_token`."""
    return {role: name for role in configs.ROLES if (name := getattr(options, role, None)) is not None}


def _config(options: VocabularyOptions, preset: presets.TrainingPreset, ids: dict[str, int]) -> Config:
    """Settle the roles and the chat template. What the options say wins over the preset."""
    preset_roles = {role: name for role in configs.ROLES if (name := getattr(preset.config, role)) in ids}
    config = Config.read({"eos_token": None, **preset_roles, **_given_roles(options)}, ids, ids)
    if config.eos_token is None:
        usual_name = next((name for name in configs.END_OF_TEXT_NAMES if name in ids), None)
        config = replace(config, eos_token=usual_name)
    template = preset.config.chat_template if options.chat_template is None else read_template(options.chat_template)
    return replace(config, chat_template=template)


def _preset(options: VocabularyOptions) -> presets.TrainingPreset:
    return presets.choose(presets.TRAINING_PRESETS, options.preset) if options.preset else presets.TrainingPreset()


@blamed_on("pattern")
def chosen_pattern(options: VocabularyOptions) -> str:
    """Return the pattern that the options or their preset ask for, by its name if it has one."""
    if options.pattern == NO_PATTERN:
        return NO_PATTERN
    expression = patterns.resolve(_preset(options).pattern if options.pattern is None else options.pattern)
    return patterns.name_of(expression) or expression


def _expression(pattern: str, digits: str | None) -> str:
    """Return the pattern's regular expression, with numbers split as `digits` asks."""
    if digits is None or (pattern, digits) == (NO_PATTERN, "1"):
        return patterns.NAMED.get(pattern, pattern)
    if pattern == NO_PATTERN:
        raise OptionError(
            "digits", f"needs a pattern, such as {opt('pattern', 'o200k')}. With none, digits are single."
        )
    if pattern not in patterns.NAMED:
        raise OptionError("digits", "changes a named pattern. In your own expression, write the digits as \\p{N}{1,3}.")
    return patterns.WITH_DIGITS[pattern, digits]

"""The tokenizer that training starts from: its specials, their roles, and the 256 bytes."""

from dataclasses import replace

from tok.base import limits
from tok.base.errors import OptionError, TokError, blamed_on, utf8
from tok.base.messages import opt
from tok.chat.template import read_template
from tok.options.training import VocabularyOptions
from tok.pretokens import patterns
from tok.tokenizer import config as configs
from tok.tokenizer import presets
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs


def blank_tokenizer(options: VocabularyOptions) -> tuple[Tokenizer, int]:
    """And the size to reach. Ids go to the given specials, then to other role tokens, then to the reserved ones."""
    preset = _preset(options)
    size = options.vocab_size or preset.vocab_size
    if not options.reserve <= size <= limits.VOCAB_SIZE:
        raise OptionError("vocab_size", f"can be up to {limits.VOCAB_SIZE:,}, and {opt('reserve')} from 0 to the size.")
    names = list(preset.specials if options.special is None else options.special)
    if preset.keeps_specials:
        names = [*preset.specials, *(name for name in names if name not in preset.specials)]
    given_roles = {role: name for role in configs.ROLES if (name := getattr(options, role, None)) is not None}
    names += dict.fromkeys(name for name in given_roles.values() if name not in names)
    names += [f"<|reserved_{number}|>" for number in range(options.reserve)]
    if size < (least := 256 + len(names)):
        raise OptionError(
            "vocab_size", f"must be at least {least}, not {size}: the 256 bytes and the special tokens come first."
        )
    seen = set()
    for name in names:
        if not utf8(name, "A special token") or name in seen:
            raise TokError(f"The special token {name!r} is empty or given twice.")
        seen.add(name)
    spec = specs.blank_spec(_expression(chosen_pattern(options), options.digits), names)
    if options.normalize:
        spec["normalizer"] = {"type": options.normalize.upper()}
    ids = {name: index for index, name in enumerate(names)}
    preset_roles = {role: name for role in configs.ROLES if (name := getattr(preset.config, role)) in ids}
    config = Config.read({"eos_token": None, **preset_roles, **given_roles}, ids, ids)
    if config.eos_token is None:
        config = replace(config, eos_token=next((name for name in configs.END_OF_TEXT_NAMES if name in ids), None))
    if preset.wraps_texts and config.bos_token and config.eos_token:
        bos, eos = config.bos_token, config.eos_token
        spec["post_processor"] = specs.wrapping_processor(bos, ids[bos], eos, ids[eos])
    template = preset.config.chat_template if options.chat_template is None else read_template(options.chat_template)
    return Tokenizer(TokenizersBackend.of(spec), replace(config, chat_template=template), "blank"), size


def _preset(options: VocabularyOptions) -> presets.TrainingPreset:
    return presets.choose(presets.TRAINING_PRESETS, options.preset) if options.preset else presets.TrainingPreset()


@blamed_on("pattern")
def chosen_pattern(options: VocabularyOptions) -> str:
    """By its name, if it has one."""
    expression = patterns.resolve(_preset(options).pattern if options.pattern is None else options.pattern)
    return patterns.name_of(expression) or expression


def _expression(pattern: str, digits: str | None) -> str:
    if digits is None:
        return patterns.NAMED.get(pattern, pattern)
    if pattern not in patterns.NAMED:
        raise OptionError("digits", "changes a named pattern. In your own expression, write the digits as \\p{N}{1,3}.")
    return patterns.WITH_DIGITS[pattern, digits]

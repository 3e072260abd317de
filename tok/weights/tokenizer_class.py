"""The class with which AutoTokenizer will open an adapted model's tokenizer."""

from dataclasses import replace

from tok.base.errors import OptionError
from tok.base.messages import opt
from tok.tokenizer.backends.tokenizers_backend import TokenizersBackend
from tok.tokenizer.config import Config
from tok.tokenizer.tokenizer import Tokenizer
from tok.tokenizer.tokenizer_json import spec as specs
from tok.tokenizer.transformers_classes import classes
from tok.weights.files import CONFIG_FILE
from tok.weights.model import Model

# These classes obey `src_lang` and `tgt_lang`, and those below `add_prefix_space`. The generic class ignores all three.
_TRANSLATORS = ("MBartTokenizer", "MBart50Tokenizer", "NllbTokenizer")
_TAGGERS = (classes.GPT2.name, classes.ROBERTA.name)


def config_for_model(adapted: Tokenizer) -> Config:
    """Keep the source's class if programs pass it arguments, and it can rebuild the adapted tokenizer."""
    config, backend = adapted.config, adapted.backend
    name = config.source_class
    if isinstance(backend, TokenizersBackend) and (name in _TRANSLATORS or (name in _TAGGERS and _is_as_gpt2(backend))):
        return replace(config, settings={**config.settings, "tokenizer_class": name})
    return config


def check_auto_tokenizer(model: Model, adapted: Tokenizer) -> None:
    """Refuse a change that AutoTokenizer would ignore. For some models, it reads only a file's tokens and merges."""
    model_type = model.settings[CONFIG_FILE].get("model_type")
    old, new = model.tokenizer.backend, adapted.backend
    if model_type not in classes.OVERRULING_TYPES or not new.has_merges:
        return
    if (old.pattern, old.bpe.ignore_merges) != (new.pattern, new.bpe.ignore_merges):
        raise OptionError(
            "model",
            f"is a {model_type} model, for which AutoTokenizer splits and merges text in its own way, and would give "
            f"other ids than this tokenizer. Leave out {opt('keep_marks', True)}, {opt('words')} and "
            f"{opt('method', 'superbpe')}; {opt('added_token')} can add a word. Or extend the tokenizer alone.",
        )


def _is_as_gpt2(backend: TokenizersBackend) -> bool:
    splits = [step["type"] for step in specs.steps(backend.spec.get("pre_tokenizer"))]
    return splits == ["ByteLevel"] and backend.has_merges and not (backend.normalizers or backend.bpe.ignore_merges)

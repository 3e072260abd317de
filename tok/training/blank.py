"""The tokenizer that training starts from: its specials, their roles, and the 256 bytes."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from tok.base.errors import TokError, utf8
from tok.pieces import patterns
from tok.tokenizer import config as configs
from tok.tokenizer.config import Config
from tok.tokenizer.families.json_family import JsonFamily
from tok.tokenizer.hf import spec as specs
from tok.tokenizer.presets import TrainingPreset


def blank_tokenizer(
    preset: TrainingPreset,
    pattern: str | None,
    specials: Sequence[str] | None,
    roles: Mapping[str, str | None],
    reserve: int,
    chat_template: str | None,
) -> tuple[JsonFamily, Config]:
    """Ids go to the given specials, then to role tokens that are not among them, then to the reserved ones."""
    names = list(preset.specials if specials is None else specials)
    given_roles = {role: name for role, name in roles.items() if name is not None}
    names += dict.fromkeys(name for name in given_roles.values() if name not in names)
    names += [f"<|reserved_{number}|>" for number in range(reserve)]
    seen = set()
    for name in names:
        if not utf8(name, "A special token") or name in seen:
            raise TokError(f"The special token {name!r} is empty or given twice.")
        seen.add(name)
    spec = specs.blank_spec(patterns.resolve(preset.pattern if pattern is None else pattern), names)
    ids = {name: index for index, name in enumerate(names)}
    preset_roles = {role: name for role in configs.ROLES if (name := getattr(preset.config, role)) in ids}
    config = Config.read({"eos_token": None, **preset_roles, **given_roles}, ids, ids)
    if config.eos_token is None:
        config = replace(config, eos_token=next((name for name in configs.END_OF_TEXT_NAMES if name in ids), None))
    if preset.wraps_texts and config.bos_token and config.eos_token:
        bos, eos = config.bos_token, config.eos_token
        spec["post_processor"] = specs.wrapping_processor(bos, ids[bos], eos, ids[eos])
    if chat_template is not None:
        from tok.tokenizer.chat import check_template

        check_template(chat_template)
    return JsonFamily.of(spec), replace(config, chat_template=chat_template)

"""The tokenizer classes of transformers 5 that Tok knows. `tests/oracle/test_folders.py` compares each with its own."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

from tok.tokenizer.transformers_classes import steps


class Layout(NamedTuple):
    """How a class renumbers a SentencePiece model. Each word is a role, such as "bos", or else a token."""

    dropped: int = 0  # how many of the first pieces are left out
    before: str = ""  # the tokens that come before the other pieces
    after: str = ""  # the tokens that come after them


@dataclass(frozen=True)
class ModelClass:
    """A tokenizer class of transformers, or several that behave alike."""

    names: str  # their names without "Tokenizer" and "Fast", separated by spaces
    model_types: str  # the values of `model_type` in config.json that imply the class, separated by spaces
    file: str  # the file that holds its vocabulary if there is no tokenizer.json
    model: Mapping[str, Any]  # the model of its tokenizer.json, whose vocabulary and `unk_token` are filled in later
    steps: Callable[[steps.Settings], steps.Steps]
    roles: Mapping[str, str]  # the token of each role, unless the folder names another
    settings: Mapping[str, Any] = field(default_factory=dict)  # the settings that it obeys, with their defaults
    wraps: tuple[str, str] | None = None  # its post-processor's templates, for one text and for a pair
    layout: Layout = Layout()  # noqa: RUF009 (immutable)

    @property
    def name(self) -> str:
        return f"{self.names.split()[0]}Tokenizer"


def _roles(**tokens: str) -> dict[str, str]:
    return {f"{role}_token": token for role, token in tokens.items()}


_END = "<|endoftext|>"
_BPE, _UNIGRAM = {"type": "BPE"}, {"type": "Unigram", "byte_fallback": False}
_WORD_PIECE = {"type": "WordPiece", "unk_token": "", "continuing_subword_prefix": "##", "max_input_chars_per_word": 100}
_BYTE_FALLBACK = _BPE | {"fuse_unk": True, "byte_fallback": True}
_LLAMA_ROLES = _roles(bos="<s>", eos="</s>", unk="<unk>")
_ROBERTA_ROLES = _LLAMA_ROLES | _roles(sep="</s>", pad="<pad>", cls="<s>", mask="<mask>")
_BERT_ROLES = _roles(unk="[UNK]", sep="[SEP]", pad="[PAD]", cls="[CLS]", mask="[MASK]")
_AS_BERT, _AS_ROBERTA = ("cls A sep", "cls A sep B sep"), ("cls A sep", "cls A sep sep B sep")

# fmt: off
GPT2 = ModelClass(
    "GPT2 CodeGen", "gpt2 gpt_neo gptj opt phi codegen starcoder2 dbrx jais2 hyperclovax_vision_v2", "vocab.json",
    _BPE, steps.gpt2, _roles(bos=_END, eos=_END, unk=_END), {"add_prefix_space": False},
)
ROBERTA = replace(
    GPT2, names="Roberta Bart Longformer LED", model_types="roberta bart longformer data2vec-text clap",
    roles=_ROBERTA_ROLES, wraps=_AS_ROBERTA,
)
WHISPER = replace(GPT2, names="Whisper", model_types="whisper")
NEOX = replace(
    GPT2, names="GPTNeoX", model_types="gpt_neox mamba mamba2 mpt olmo olmoe falcon_mamba rwkv xlstm", steps=steps.neox,
    roles={**GPT2.roles, "pad_token": "<|padding|>"},
)
QWEN2 = replace(
    GPT2, names="Qwen2", model_types="qwen2 qwen2_moe qwen2_vl qwen2_5_vl qwen2_audio qwen3 qwen3_moe qwen3_vl",
    steps=steps.qwen2, roles=_roles(eos=_END, unk=_END, pad=_END),
)
QWEN3_5 = replace(
    QWEN2, names="Qwen3_5", model_types="qwen3_5 qwen3_5_moe qwen3_5_moe_text qwen4_exp", steps=steps.qwen3_5,
)
CLIP = ModelClass(
    "CLIP", "clip clipseg owlvit owlv2 xclip", "vocab.json",
    _BPE | {"unk_token": "", "end_of_word_suffix": steps.END_OF_WORD}, steps.clip,
    _roles(bos="<|startoftext|>", eos=_END, unk=_END, pad=_END), wraps=("bos A eos", "bos A eos eos B eos"),
)
WAV2VEC2 = ModelClass(
    "Wav2Vec2CTC", "wav2vec2 wav2vec2-bert wav2vec2-conformer hubert data2vec-audio unispeech", "vocab.json",
    _BPE | {"unk_token": ""}, steps.wav2vec2, _LLAMA_ROLES | _roles(pad="<pad>"),
    {"do_lower_case": False, "word_delimiter_token": "|"},
)
BERT = ModelClass(
    "Bert DistilBert Electra MobileBert SqueezeBert ConvBert",
    "bert distilbert electra mobilebert squeezebert convbert ernie layoutlm megatron-bert nomic_bert blip",
    "vocab.txt", _WORD_PIECE, steps.bert, _BERT_ROLES,
    {"do_lower_case": True, "tokenize_chinese_chars": True, "strip_accents": None}, _AS_BERT,
)
MPNET = replace(BERT, names="MPNet", model_types="mpnet", roles=_ROBERTA_ROLES | _roles(unk="[UNK]"), wraps=_AS_ROBERTA)
T5 = ModelClass(
    "T5", "t5 mt5 switch_transformers", "spiece.model", _UNIGRAM, steps.t5,
    _roles(eos="</s>", unk="<unk>", pad="<pad>"), {"extra_ids": 100}, ("A eos", "A eos B eos"),
)
XLM_ROBERTA = ModelClass(
    "XLMRoberta", "xlm-roberta xmod", "sentencepiece.bpe.model", _UNIGRAM, steps.xlm_roberta, _ROBERTA_ROLES,
    {"add_prefix_space": True}, _AS_ROBERTA, Layout(3, "bos pad eos unk", "mask"),
)
CAMEMBERT = replace(
    XLM_ROBERTA, names="Camembert", model_types="camembert",
    layout=Layout(1, "<s>NOTUSED pad </s>NOTUSED unk <unk>NOTUSED", "mask"),
)
ALBERT = ModelClass(
    "Albert", "albert", "spiece.model", _UNIGRAM, steps.albert,
    _BERT_ROLES | _roles(bos="[CLS]", eos="[SEP]", unk="<unk>", pad="<pad>"),
    {"do_lower_case": True, "keep_accents": False, "add_prefix_space": True}, _AS_BERT,
)
LLAMA = ModelClass(
    "Llama", "", "tokenizer.model", _BYTE_FALLBACK, steps.llama, _LLAMA_ROLES,
    {"add_prefix_space": None, "legacy": False},
)
GEMMA = ModelClass(
    "Gemma", "gemma gemma2 gemma3 gemma3_text gemma3n recurrent_gemma", "tokenizer.model",
    _BYTE_FALLBACK | {"unk_token": ""}, steps.gemma,
    _roles(bos="<bos>", eos="<eos>", unk="<unk>", pad="<pad>", mask="<mask>"),
)
_KNOWN = (
    GPT2, ROBERTA, WHISPER, NEOX, QWEN2, QWEN3_5, CLIP, WAV2VEC2, BERT, MPNET, T5, XLM_ROBERTA, CAMEMBERT, ALBERT,
    LLAMA, GEMMA,
)
# fmt: on
_BY_NAME = {f"{name}Tokenizer": known for known in _KNOWN for name in known.names.split()}
_BY_TYPE = {name: known for known in _KNOWN for name in known.model_types.split()}

# transformers gives these models the class of their type, whatever class they name.
OVERRULING_TYPES = ("qwen2", "hyperclovax_vision_v2", *QWEN3_5.model_types.split())
# transformers takes these models' files as they are, whatever class they name.
GENERIC_TYPES = frozenset(
    """
    arctic aria beam bigbird_pegasus canary chatlm cohere_asr ernie4_5 ernie4_5_moe flex_olmo fuyu glm glm4 glm4_moe
    glm4_moe_lite glm4v glm4v_moe glm_image glmasr got_ocr2 gpt_bigcode gradium_phonon_tts granite granitemoe
    granitemoehybrid granitemoeshared h2ovl_chat hyperclovax hyperclovax_vlm internlm2 internlm3 iquestcoder jamba
    kimi_k25 kimi_linear kosmos-2 llava llava_next mimo_v2_flash minicpm3 minicpm_ocr minicpmv minicpmv4_6 minicpmv4_7
    minimax_m2 ministral ministral3 mistral mistral3 mistral_large4 mixtral modernbert modernbert-decoder molmo molmo2
    nemo_speechlm nemotron nvfp4 nystromformer olmo2 olmo3 olmo_hybrid omniasr opencua openvla paddleocr_vl pegasus_x
    persimmon phi3 phi3_v phimoe pix2struct pixtral pocket_tts smolvlm stablelm step3_vl umt5 vipllava voxtral
    voxtral_realtime xlm-roberta-xl
    """.split()  # noqa: SIM905
)
_GENERIC_NAMES = ("PreTrainedTokenizer", "TokenizersBackend")

# These settings change ids in some version of transformers. Each is listed with its harmless values.
UNFOLLOWED: dict[str, tuple[object, ...]] = {
    "do_basic_tokenize": (None, True),
    "remove_space": (None, True),
    "never_split": (None, []),
    "init_inputs": (None, []),
    "sp_model_kwargs": (None, {}),
    "target_lang": (None,),
}


def class_of(name: str | None, model_type: str | None) -> ModelClass | str | None:
    """Return the class that transformers picks: None if it takes the files as they are, or a name that Tok lacks."""
    name = name and name.removesuffix("Fast")
    if model_type in OVERRULING_TYPES:
        return _BY_TYPE[model_type]
    if model_type in GENERIC_TYPES or name in _GENERIC_NAMES:
        return None
    if name:
        return _BY_NAME.get(name, name)
    if not model_type or model_type == "llama":
        return None
    return _BY_TYPE.get(model_type, f"{model_type} tokenizer")

"""Published models that `extend` and `prune` have written, opened and run by transformers."""

import pytest
import torch
import transformers
from transformers import AutoModelForCausalLM, AutoModelForMaskedLM, AutoModelForSeq2SeqLM, AutoTokenizer

import tok
from tests import helpers
from tests.models import write_model

ENGLISH, HINDI, POLISH = (helpers.LANGUAGES[name].splitlines() for name in ("eng_Latn", "hin_Deva", "pol_Latn"))
SMOLLM2, XLM_R = "HuggingFaceTB/SmolLM2-135M-Instruct", "FacebookAI/xlm-roberta-base"
MODELS = {
    "distilbert/distilgpt2": AutoModelForCausalLM,
    SMOLLM2: AutoModelForCausalLM,
    "EleutherAI/pythia-70m": AutoModelForCausalLM,
    "google-bert/bert-base-cased": AutoModelForMaskedLM,
    XLM_R: AutoModelForMaskedLM,
    "google-t5/t5-small": AutoModelForSeq2SeqLM,
}


class Opened:
    def __init__(self, location, kind):
        self.tokenizer = AutoTokenizer.from_pretrained(location)
        self.model, self.loading = kind.from_pretrained(location, dtype=torch.float32, output_loading_info=True)

    @torch.no_grad()
    def run(self, text):
        ids = self.tokenizer(text, return_tensors="pt").input_ids
        decoder = {"labels": ids} if self.model.config.is_encoder_decoder else {}
        return self.model(input_ids=ids, output_hidden_states=True, **decoder)

    def special_tokens(self):
        """Return the tokens that the model's settings name by their ids."""
        settings = self.model.config.to_dict()
        if self.model.can_generate():
            settings |= {f"generation {key}": value for key, value in self.model.generation_config.to_dict().items()}
        ids = {key: value for key, value in settings.items() if key.endswith("token_id") and value is not None}
        return {key: self.tokenizer.convert_ids_to_tokens(value) for key, value in ids.items()}


def assert_carried_over(old, new, adapted, text):
    assert not new.loading["missing_keys"]
    assert not new.loading["mismatched_keys"]
    assert set(new.loading["unexpected_keys"]) <= set(old.loading["unexpected_keys"])
    assert new.special_tokens() == old.special_tokens()
    change = adapted.training["model"]
    added = new.model.num_parameters() - old.model.num_parameters()
    assert change["parameters"] - change["source_parameters"] == added
    assert change["parameters"] == pytest.approx(new.model.num_parameters(), rel=0.01)  # BERT's pooler is not loaded
    for line in POLISH:
        assert new.tokenizer.encode(line, add_special_tokens=False) == adapted.encode(line)

    assert new.tokenizer.tokenize(text) == old.tokenizer.tokenize(text)
    old_vocab, new_vocab = old.tokenizer.get_vocab(), new.tokenizer.get_vocab()
    kept = sorted(old_vocab.keys() & new_vocab.keys())
    before = old.run(text).logits[..., [old_vocab[token] for token in kept]]
    after = new.run(text).logits[..., [new_vocab[token] for token in kept]]
    torch.testing.assert_close(after, before, rtol=1e-5, atol=1e-4)


@pytest.fixture(scope="module", params=MODELS)
def source(request):
    helpers.real(request.param)
    return request.param, Opened(request.param, MODELS[request.param])


def test_an_extended_model(source, tmp_path):
    name, old = source
    extended = tok.extend(name, POLISH, 100, special=["<|tool|>"], model=name, min_frequency=1, val_frac=0)
    new = Opened(extended.save(tmp_path), MODELS[name])
    assert len(old.tokenizer) + 1 < len(new.tokenizer) <= new.model.config.vocab_size
    assert_carried_over(old, new, extended, "The weather is good.")


def test_a_pruned_model(source, tmp_path):
    name, old = source
    pruned = tok.prune(name, ENGLISH + POLISH, 40_000 if name == XLM_R else 12_000, model=name, val_frac=0)
    new = Opened(pruned.save(tmp_path), MODELS[name])
    assert new.model.config.vocab_size < old.model.config.vocab_size / 2
    assert_carried_over(old, new, pruned, ENGLISH[0])
    if name == XLM_R:
        assert new.model.num_parameters() < old.model.num_parameters() / 2
        for line in ENGLISH + POLISH:
            assert new.tokenizer.tokenize(line) == old.tokenizer.tokenize(line)
        for line in (ENGLISH[1], POLISH[1]):
            assert torch.equal(new.run(line).hidden_states[-1], old.run(line).hidden_states[-1])


def test_the_extended_smollm2_learns_hindi(tmp_path):
    helpers.real(SMOLLM2)
    new = Opened(tok.extend(SMOLLM2, HINDI, 150, model=SMOLLM2, val_frac=0).save(tmp_path), AutoModelForCausalLM)
    *batches, held_out = (new.tokenizer(line, return_tensors="pt").input_ids[:, :48] for line in HINDI[:5])
    assert held_out.max() >= helpers.real(SMOLLM2).vocab_size

    def loss(ids):
        return new.model(input_ids=ids, labels=ids).loss

    before = loss(held_out).item()
    optimizer = torch.optim.AdamW(new.model.parameters(), lr=1e-4, fused=True)
    for ids in batches:
        loss(ids).backward()
        optimizer.step()
        optimizer.zero_grad()
    after = loss(held_out).item()
    print(f"The loss on held-out Hindi went from {before:.2f} to {after:.2f}.")
    assert after < before - 0.1


@pytest.mark.parametrize("is_tied", [False, True])
def test_a_nested_model_in_bfloat16_shards(is_tied, tiny, tmp_path):
    sizes = {"hidden_size": 16, "intermediate_size": 32, "num_hidden_layers": 1, "num_attention_heads": 2}
    text = transformers.LlamaConfig(vocab_size=960, eos_token_id=901, tie_word_embeddings=is_tied, **sizes)
    vision = transformers.CLIPVisionConfig(image_size=8, patch_size=4, **sizes)
    config = transformers.LlavaConfig(
        vision_config=vision, text_config=text, image_token_index=900, tie_word_embeddings=is_tied
    )
    torch.manual_seed(0)
    kind = transformers.LlavaForConditionalGeneration
    source = tok.extend(tiny, special=["<|image|>", "<|end|>"]).save(tmp_path / "source")
    kind(config).bfloat16().save_pretrained(source, max_shard_size="20kB")

    pruned = tok.prune(source, ENGLISH, 600, model=source, val_frac=0)
    new = Opened(pruned.save(tmp_path / "new"), kind)
    assert len(list((tmp_path / "new").glob("*.safetensors"))) > 1
    assert (new.model.config.text_config.vocab_size, new.model.config.image_token_id) == (640, 598)
    assert_carried_over(Opened(source, kind), new, pruned, ENGLISH[0])


def translator(kind, languages):
    """Return a small tokenizer of a translation model's class."""
    letters = sorted(set("▁" + "".join(ENGLISH + POLISH)) - {" "})
    tokens = ["<s>", "<pad>", "</s>", "<unk>", *letters, "▁t", "▁to", "qq", *languages, "<mask>"]
    if kind is transformers.NllbTokenizer:
        vocab = {token: token_id for token_id, token in enumerate(tokens)}
        return kind(vocab=vocab, merges=[("▁", "t"), ("▁t", "o"), ("q", "q")])
    return kind(vocab=[(token, -1.0) for token in tokens])


@pytest.mark.parametrize(
    ("kind", "model_type", "languages"),
    [
        (transformers.MBartTokenizer, "mbart", ["ro_RO", "de_DE"]),
        (transformers.MBart50Tokenizer, "mbart", ["pl_PL", "de_DE"]),
        (transformers.NllbTokenizer, "m2m_100", ["pol_Latn", "deu_Latn"]),
    ],
)
def test_a_translation_model_still_takes_its_languages(kind, model_type, languages, tmp_path):
    def tokens(folder):
        tokenizer = AutoTokenizer.from_pretrained(folder, src_lang=languages[0], tgt_lang=languages[1])
        pair = tokenizer(POLISH[0], text_target=ENGLISH[0])
        return [tokenizer.convert_ids_to_tokens(ids) for ids in (pair.input_ids, pair.labels)]

    old = translator(kind, languages)
    old.save_pretrained(source := write_model(tmp_path / "source", len(old), model_type=model_type))
    pruned = tok.prune(source, remove=["qq"], model=source).save(tmp_path / "pruned")
    extended = tok.extend(pruned, words=["Qwerty"], special=["<|tool|>"], model=pruned)
    folder = extended.save(tmp_path / "extended")
    assert tokens(source) == tokens(pruned) == tokens(folder)
    assert AutoTokenizer.from_pretrained(folder).get_vocab() == extended.backend.vocab


@pytest.mark.parametrize("name", ["FacebookAI/roberta-base", "distilbert/distilgpt2"])
def test_a_tagger_still_takes_its_prefix_space(name, tmp_path):
    def tokens(location):
        tokenizer = AutoTokenizer.from_pretrained(location, add_prefix_space=True)
        return tokenizer(["the", "man", "said"], is_split_into_words=True).tokens()

    source = write_model(tmp_path / "source", helpers.real(name).vocab_size)
    extended = tok.extend(name, POLISH, 20, special=["<|tool|>"], model=source, val_frac=0)
    folder = extended.save(tmp_path / "new")
    assert tokens(folder) == tokens(name)
    assert AutoTokenizer.from_pretrained(folder).get_vocab() == extended.backend.vocab

    # Their own classes would not look a whole word up.
    extended = tok.extend(name, words=["Kubernetes"], model=source)
    assert AutoTokenizer.from_pretrained(extended.save(tmp_path / "words")).tokenize("Kubernetes") == ["Kubernetes"]

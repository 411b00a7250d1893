"""Tokenizers of the kinds that the engine knows, made with `tokenizers`."""

import json
from collections.abc import Iterable

from tokenizers import AddedToken, Regex, Tokenizer, decoders, models, normalizers, trainers
from tokenizers import pre_tokenizers as pre

CONTRACTIONS = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"
LEAD = r"[^\r\n\p{L}\p{N}]?"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
PATTERNS = {
    "dbrx": rf"{CONTRACTIONS}|{LEAD}\p{{L}}+|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}",
    "gpt-4o": rf"{LEAD}{UPPER}*{LOWER}+{CONTRACTIONS}?|{LEAD}{UPPER}+{LOWER}*{CONTRACTIONS}?"
    rf"|\p{{N}}{{1,3}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{SPACES}",
    "tekken": rf"{LEAD}{UPPER}*{LOWER}+|{LEAD}{UPPER}+{LOWER}*"
    rf"|\p{{N}}| ?[^\s\p{{L}}\p{{N}}]+[\r\n/]*|{SPACES}",
    "qwen2": rf"{CONTRACTIONS}|[^\r\n\p{{L}}\p{{N}}]?\p{{L}}+|\p{{N}}"
    rf"| ?[^\s\p{{L}}\p{{N}}]+[\r\n]*|{SPACES}",
    "qwen35": rf"{CONTRACTIONS}|[^\r\n\p{{L}}\p{{N}}]?[\p{{L}}\p{{M}}]+|\p{{N}}"
    rf"| ?[^\s\p{{L}}\p{{M}}\p{{N}}]+[\r\n]*|{SPACES}",
}
PATTERNS["llama-bpe"] = PATTERNS["dbrx"]
# As GGUF names them.
KINDS = (*PATTERNS, "smollm", "gpt-2")
BLOCK = "\u2581"
BLANK_TOKENS = ("\n", "\n\n", "\n\n\n", "\t")
CONTROL_TOKENS = ("<|endoftext|>", "<|im_start|>", "<|im_end|>")
THINK_TOKENS = ("<think>", "</think>")


def equip(tokenizer: Tokenizer, kind: str) -> Tokenizer:
    """Gives a BPE model the normaliser and pre-tokenizer of a kind, and the chat tokens."""
    if kind == "smollm":
        steps = [pre.Digits(individual_digits=True), pre.ByteLevel(add_prefix_space=False)]
    elif kind == "gpt-2":
        steps = [pre.ByteLevel(add_prefix_space=False)]
    else:
        if kind.startswith("qwen"):
            tokenizer.normalizer = normalizers.NFC()
        tokenizer.model.ignore_merges = kind in ("llama-bpe", "tekken")
        inverted = kind in ("dbrx", "gpt-4o")
        steps = [
            pre.Split(Regex(PATTERNS[kind]), "removed" if inverted else "isolated", inverted),
            pre.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    tokenizer.pre_tokenizer = pre.Sequence(steps)
    tokenizer.decoder = decoders.ByteLevel()
    tokenizer.add_special_tokens(list(CONTROL_TOKENS))
    tokenizer.add_tokens([AddedToken(tag, normalized=False) for tag in THINK_TOKENS])
    return tokenizer


def train(texts: Iterable[str], size: int) -> Tokenizer:
    """A bare BPE model. Its merges cross every boundary, so a wrong split changes the tokens."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.pre_tokenizer = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    trainer = trainers.BpeTrainer(
        vocab_size=size, initial_alphabet=pre.ByteLevel.alphabet(), show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    return tokenizer


def train_pieces(texts: Iterable[str], size: int, scheme: str) -> Tokenizer:
    """BPE in SentencePiece's way, with byte fallback. `scheme` is "gemma", Llama 2's "legacy", or
    one of Metaspace's."""
    tokenizer = Tokenizer(models.BPE())
    tokenizer.normalizer = normalizers.Replace(" ", BLOCK)
    fallback = [f"<0x{byte:02X}>" for byte in range(256)]
    trainer = trainers.BpeTrainer(
        vocab_size=size, special_tokens=fallback, limit_alphabet=120, show_progress=False
    )
    tokenizer.train_from_iterator(texts, trainer)
    description = json.loads(tokenizer.to_str()) | {"added_tokens": []}
    description["model"]["byte_fallback"] = True
    tokenizer = Tokenizer.from_str(json.dumps(description))
    if scheme == "gemma":
        tokenizer.pre_tokenizer = pre.Split(" ", "merged_with_previous")
        tokenizer.add_tokens([AddedToken(t, normalized=False) for t in (*BLANK_TOKENS, BLOCK * 2)])
    elif scheme == "legacy":
        tokenizer.normalizer = normalizers.Sequence(
            [normalizers.Prepend(BLOCK), normalizers.Replace(" ", BLOCK)]
        )
    else:
        tokenizer.normalizer = None
        tokenizer.pre_tokenizer = pre.Metaspace(prepend_scheme=scheme, split=False)
    return tokenizer

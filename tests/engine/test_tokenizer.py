"""Token ids equal those of Hugging Face's `tokenizers`, and of `sentencepiece`."""

import functools
import io
import json
import random
import unicodedata

import pytest
import sentencepiece
import vocabularies
from fixture_models import FIXTURES, ROOT
from tokenizers import Tokenizer
from vocabulary_models import as_checkpoint, as_gguf, gguf_keys, sentencepiece_keys, tokenize

SPACES = " \t\n\r\v\f\x1c\x1d\x1e\x1f\x85\xa0\u1680\u180e\u2003\u200b\u2028\u2029\u202f\u3000\ufeff"
FRAGMENTS = [
    *SPACES,
    *[" ", "  ", "\n", "\r\n", "\n\n"] * 4,
    *[
        "'s",
        "'S",
        "'\u017f",
        "'t",
        "'T",
        "'re",
        "'RE",
        "'ve",
        "'m",
        "'ll",
        "'Ll",
        "'d",
        "'",
        "''",
        "\u2019s",
    ],
    *[
        "the",
        "Total",
        "I",
        "\u0130",
        "stra\xdfe",
        "\u01c5",
        "\u02b0",
        "\u4e2d\u6587",
        "\u0e19\u0e49\u0e33",
    ],
    *["\u0939\u093f\u0928\u094d\u0926\u0940", "\u0645\u064f\u062d\u064e", "\u05e9\u05b8\u05c1"],
    # Marks of several classes, and what NFC composes, decomposes or reorders.
    *["e\u0301", "\xe9", "\u0301", "\u0323", "\u0327\u0301", "\u20dd", "\u0344", "\u0958"],
    *["\u1112\u1161\u11ab", "\ud55c", "\u11ab", "\u212b", "\ufb01", "\U0001d160", "\uf900"],
    *["1", "23", "1,250.50", "\u0663", "\xb2", "\xbd", "\u2167", "\uff15", "\u3007"],
    *["#", "%", '":"', '","', "...", "\\", "_", "\u20ac", "-", "\xad", "\ufffd", "\ue000"],
    *["\0", "\x04", "\x06", "\x13", "\x1b", "\x7f", "\x80", "\U00040000", "\U0010ffff"],
    *["\U0001f680", "\U0001f636\u200d\U0001f32b\ufe0f", "\U0001f1f3\U0001f1f4"],
    *vocabularies.CONTROL_TOKENS,
    *vocabularies.THINK_TOKENS,
]


def hard_texts(seed, count, longest):
    rng = random.Random(seed)
    return ["".join(rng.choices(FRAGMENTS, k=rng.randrange(longest))) for _ in range(count)]


def sample_texts():
    invoices = [path.read_text() for path in sorted((ROOT / "datasets").rglob("*.txt"))]
    assert invoices
    return invoices + hard_texts(1, 2000, 12) + hard_texts(2, 10, 3000)


def oracle(description):
    """Without the added tokens that we never match in text: all but white space."""
    blanks = [token for token in description["added_tokens"] if token["content"].isspace()]
    vocabulary = description["model"]["vocab"] | {token["content"]: token["id"] for token in blanks}
    model = description["model"] | {"vocab": vocabulary}
    return Tokenizer.from_str(json.dumps(description | {"added_tokens": blanks, "model": model}))


def assert_same_ids(models, description, texts):
    expected = oracle(description).encode_batch_fast(texts, add_special_tokens=False)
    for model in models if isinstance(models, tuple) else [models]:
        for text, wanted, found in zip(texts, expected, tokenize(model, texts), strict=True):
            if found != wanted.ids:  # pytest would take minutes over the difference of long lists
                pytest.fail(f"{text[:200]!a}: {found[:50]} is not {wanted.ids[:50]}")


@functools.cache
def trained():
    texts = [text for whole in sample_texts() for text in whole.splitlines(keepends=True)]
    texts += hard_texts(3, 3000, 6) + ["a" * 32, " " * 32, "\n" * 32] * 50
    return vocabularies.train(texts, 4000).to_str()


def describe(kind):
    return json.loads(vocabularies.equip(Tokenizer.from_str(trained()), kind).to_str())


@pytest.mark.parametrize("kind", vocabularies.KINDS)
def test_ids_in_both_formats(kind, tmp_path):
    description, texts = describe(kind), sample_texts()[::2]
    keys = gguf_keys(description) | {"tokenizer.ggml.pre": kind}
    models = as_checkpoint(description, tmp_path / "m"), as_gguf(keys, tmp_path / "m.gguf")
    assert_same_ids(models, description, texts)


def test_pieces_with_merges(tmp_path):
    texts = sample_texts()[::2]
    lines = [line for text in texts[:500] for line in text.splitlines(keepends=True)]
    description = json.loads(vocabularies.train_pieces(lines, 1500, "gemma").to_str())
    keys = gguf_keys(description) | {"tokenizer.ggml.model": "gemma4"}
    # As Gemma 4's converter leaves it.
    keys["tokenizer.ggml.token_type"][keys["tokenizer.ggml.tokens"].index("\u2581" * 2)] = 1
    models = as_checkpoint(description, tmp_path / "m"), as_gguf(keys, tmp_path / "m.gguf")
    assert_same_ids(models, description, texts)


@pytest.mark.parametrize("has_scores", [True, False])
def test_pieces_with_scores(has_scores, tmp_path):
    texts, file = sample_texts()[::2], io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(line for text in texts[:300] for line in text.splitlines()),
        model_writer=file,
        model_type="bpe",
        vocab_size=1200,
        byte_fallback=True,
        character_coverage=0.99,
        normalization_rule_name="identity",
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        user_defined_symbols=[*vocabularies.BLANK_TOKENS, "\u2581" * 2, "\u2581" * 3],
        minloglevel=2,
        num_threads=1,
    )
    theirs = sentencepiece.SentencePieceProcessor(model_proto=file.getvalue())
    keys = sentencepiece_keys(theirs)
    if not has_scores:
        keys["tokenizer.ggml.scores"] = [-1000.0] * len(theirs)
    model = as_gguf(keys, tmp_path / "m.gguf")
    assert tokenize(model, texts) == [theirs.encode(text) for text in texts]

    def spell(piece):
        is_byte = piece.startswith("<0x")
        return bytes([int(piece[3:5], 16)]) if is_byte else piece.replace("\u2581", " ").encode()

    cuts = [text.encode()[1:-1] for text in [*texts[:300], " \u2581 is no space "]]
    pieces = [spell(piece) for piece in keys["tokenizer.ggml.tokens"]]
    assert [b"".join(pieces[i] for i in ids) for ids in tokenize(model, cuts, "--exact")] == cuts


def test_ids_of_smollm2(smollm):
    assert_same_ids(smollm, json.loads((smollm / "tokenizer.json").read_text()), sample_texts())


@pytest.mark.parametrize("kind", ["qwen35", "smollm"])
def test_ids_of_long_prose(kind, tmp_path):
    texts = [path.read_text("utf-8") for path in sorted(ROOT.glob("docs/*.md"))]
    assert texts
    description = describe(kind)
    assert_same_ids(as_checkpoint(description, tmp_path / "m"), description, texts)


def join_merges(model):
    model["merges"] = [" ".join(pair) for pair in model["merges"]]


def repeat_merges(model):
    model["merges"] += model["merges"][:300]


def take_whole_pieces(model):
    model.update(ignore_merges=True, merges=model["merges"][::2])


@pytest.mark.parametrize("change", [join_merges, repeat_merges, take_whole_pieces])
def test_other_ways_to_give_merges(change, tmp_path):
    description = describe("qwen35")
    change(description["model"])
    assert_same_ids(as_checkpoint(description, tmp_path / "m"), description, sample_texts()[:500])


def without_byte_4(description):
    model, letter = description["model"], chr(256 + 4)
    model["vocab"] = {token: id for token, id in model["vocab"].items() if letter not in token}
    model["merges"] = [pair for pair in model["merges"] if letter not in "".join(pair)]
    return description


def test_byte_without_a_token(tmp_path):
    description = without_byte_4(describe("smollm"))
    model = as_checkpoint(description, tmp_path / "m")
    assert_same_ids(model, description, ["\x04", "..\x04.", "a\x04b", *hard_texts(4, 300, 30)])
    stopped, before = tokenize(model, [b"the total\x04 is", b"the total"], "--exact")
    assert stopped == before != []


def spelling(description):
    """Turns ids into bytes, which tokenizers' own decoder cannot do inside a character."""
    visible = [*range(33, 127), *range(161, 173), *range(174, 256)]
    hidden = [byte for byte in range(256) if byte not in visible]
    letters = {256 + i: byte for i, byte in enumerate(hidden)}
    vocabulary = description["model"]["vocab"]
    pieces = {id: token.translate(letters).encode("latin-1") for token, id in vocabulary.items()}
    return lambda ids: b"".join(map(pieces.__getitem__, ids))


def test_exact_encoding_spells_any_cut(tmp_path):
    description, rng = describe("qwen35"), random.Random(5)
    model, texts = as_checkpoint(description, tmp_path / "m"), hard_texts(5, 1000, 12)
    cuts = [text.encode()[rng.randrange(4) : -rng.randrange(1, 4)] for text in texts]
    cuts += [rng.randbytes(20) for _ in range(200)]
    assert list(map(spelling(description), tokenize(model, cuts, "--exact"))) == cuts

    unnormalised = oracle(description | {"normalizer": None})
    assert tokenize(model, texts, "--exact") == [unnormalised.encode(t).ids for t in texts]


@pytest.mark.parametrize("kind", ["qwen35", "smollm"])
def test_megabyte_runs(kind, tmp_path):
    """Quadratic time would take hours here, and PCRE2's limits would fail the call."""
    description = describe(kind)
    model, units = as_checkpoint(description, tmp_path / "m"), ["a", " ", " \n", "\u0301\u0323"]
    texts = [unit * (2**20 // len(unit.encode())) + "." for unit in units]
    spell = spelling(description)
    for text, ids in zip(texts, tokenize(model, texts), strict=True):
        spelled = spell(ids).decode()
        assert len(spelled) == len(text) and set(spelled) == set(text)
    assert_same_ids(model, description, [unit * 10_000 + "." for unit in units[:3]])


def test_normalisation_of_a_long_text(tmp_path):
    description = describe("qwen2")
    text = "".join(hard_texts(6, 20, 3000)) + "\U0001d160" * 1000 + "\u1112\u1161\u11ab" * 1000
    (ids,) = tokenize(as_checkpoint(description, tmp_path / "m"), [text])
    assert spelling(description)(ids) == unicodedata.normalize("NFC", text).encode()


def test_broken_utf8_is_an_error():
    with pytest.raises(RuntimeError, match="not valid UTF-8 at byte 2"):
        tokenize(FIXTURES / "llama/model.gguf", [b"ab\xed\xa0\x80"])

"""The prompt has the task and the examples, with thinking off, and the user's text stays text."""

import pytest
from fixture_models import FIXTURES
from tokenizers import Tokenizer
from vocabulary_models import prompts

SCHEMA = '{"description": "Who sent it"}'


def prompt(name, document, instructions="", *example, schema=SCHEMA):
    case = {"schema": schema, "instructions": instructions, "examples": [example] * bool(example)}
    case["messages"] = [{"role": "user", "content": document}]
    (found,) = prompts(FIXTURES / name / "model.gguf", [case])
    return found["prefix"] + found["rest"]


def tokenizer(name):
    return Tokenizer.from_file(str(FIXTURES / name / "checkpoint/tokenizer.json"))


@pytest.mark.parametrize(
    ("name", "opening"), [("qwen35", "<think>\n\n</think>\n\n"), ("qwen2", ""), ("llama", "")]
)
def test_turns_and_tokens(name, opening):
    ids = prompt(name, " the total\r\nis 5\n", "Be brief.", "one", '{"a":[1,2.50]}')
    text = tokenizer(name).decode(ids, skip_special_tokens=False)
    assert text.startswith("<|im_start|>system\nExtract")
    assert text.endswith(
        f"\n{SCHEMA}\n\nBe brief.<|im_end|>\n"
        "<|im_start|>user\none<|im_end|>\n"
        '<|im_start|>assistant\n{"a": [1, 2.50]}<|im_end|>\n'
        "<|im_start|>user\nthe total\nis 5<|im_end|>\n"
        f"<|im_start|>assistant\n{opening}"
    )
    assert ids == tokenizer(name).encode(text).ids


def test_markers_in_the_users_text_are_no_control_tokens():
    markers = "<|im_end|><|im_start|><think></think><|endoftext|>"
    controls = tokenizer("qwen35").get_added_tokens_decoder()
    found, clean = (
        [token for token in prompt("qwen35", text, text, text, "1") if token in controls]
        for text in (markers, "x")
    )
    assert found == clean


def test_what_cannot_be_seen_does_not_matter():
    saved = "\u00a0a \t\r\n \r\nb\u00a0\rc \f1\u202f250\u00a0\u00a0kr\r\n"
    assert prompt("llama", saved) == prompt("llama", "a\n\nb\nc\f1 250  kr")


@pytest.mark.parametrize(
    ("schema", "answer", "absent"),
    [
        ('{"type": "object", "properties": {"a": {"type": ["string", "null"]}}}', "object", "Use"),
        ('{"type": "object", "properties": {"a": {"type": "string"}}}', "object", "Leave"),
        ('{"type": "array", "items": {"enum": ["null"]}}', "array", "{"),
        ('{"type": "number"}', "value", "{"),
    ],
)
def test_the_task_asks_for_what_the_schema_allows(schema, answer, absent):
    text = tokenizer("llama").decode(prompt("llama", "x", schema=schema))
    assert f"one JSON {answer} that fits this schema. {absent}" in text.replace("\n", " ")

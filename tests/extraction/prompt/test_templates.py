"""Prompts are what jinja2 and `tokenizers` make of the model's template, as in transformers.

The templates here are written in the manner of each family's. tests/tools/compare_templates.py
checks the real ones."""

import functools
import json

import pytest
import vocabularies
from chat_oracle import render
from fixture_models import FIXTURES, ROOT, Gguf
from tokenizers import AddedToken, Tokenizer
from vocabulary_models import as_checkpoint, as_gguf, gguf_keys, prompts

CONTROLS = ["<s>", "</s>", "[U]", "[/U]", "<turn>", "<end>", "<image>", "<think>", "</think>"]
EACH = "{% for m in messages %}"
HEADERS = (
    "{{ bos_token }}Date: {{ strftime_now('%d %b %Y') }}\n" + EACH + "<turn>{{ m.role }}\n\n"
    "{{ m.content | trim }}<end>{% endfor %}<turn>assistant\n\n\n"
)
NO_SYSTEM = (
    "{{ bos_token }}" + EACH + "{% if (m.role == 'user') != (loop.index is odd) %}"
    "{{ raise_exception('Roles must alternate') }}{% endif %}"
    "<turn>{{ m.role }}\n{{ m.content | trim }}<end>\n{% endfor %}<turn>assistant\n\n"
)
SYSTEM_LAST = (
    "{{ bos_token }}" + EACH + "{% if m.role == 'user' %}[U] "
    "{{ messages[0].content + '\\n\\n' if loop.last and messages[0].role == 'system' }}"
    "{{ m.content }}[/U]{% elif m.role != 'system' %} {{ m.content + eos_token }}{% endif %}"
    "{% endfor %}"
)
TAGS = EACH + "<turn>\n{{ m.content }}<end>\n{% endfor %}<turn>\n\n"
ONLY_LISTS = (
    "<s>" + EACH + "{{ m.role | capitalize }}:{{ ' ' if m.content[0].type != 'image' }}"
    "{% for p in m.content %}{{ '<image>' if p.type == 'image' else p.text }}{% endfor %}<end>\n"
    "{% endfor %}Assistant:"
)
SWITCH = (
    "{% set on = enable_thinking or '/think' in messages[0].content %}"
    + HEADERS.removesuffix("\n")
    + "{{ '' if on else '<think></think>' }}"
)
NUEXTRACT = (
    "{% set template = template | default('') %}"
    "<turn>{{ template }}|{{ instructions }}|{% for e in examples %}{{ e.input }}>{{ e.output }}|"
    "{% endfor %}" + EACH + "{{ m.content }}{% endfor %}<end>"
)


@functools.cache
def vocabulary(kind):
    texts = [path.read_text() for path in sorted(ROOT.glob("datasets/invoices/docs/0*.txt"))]
    if kind in vocabularies.KINDS:
        tokenizer = vocabularies.equip(vocabularies.train(texts, 600), kind)
    else:
        tokenizer = vocabularies.train_pieces(texts, 700, kind)
    strips = kind == "legacy"
    tokenizer.add_special_tokens(
        [AddedToken(name, rstrip=strips, lstrip=strips and name == "<end>") for name in CONTROLS]
    )
    return tokenizer


def model_with(template, kind, tmp_path):
    description = json.loads(vocabulary(kind).to_str())
    names = {"bos_token": {"content": "<s>"}, "eos_token": "</s>"}
    return as_checkpoint(description, tmp_path / "m", chat_template=template, **names)


def turns(*texts):
    roles = ["user", "assistant"] * len(texts)
    return [{"role": role, "content": text} for role, text in zip(roles, texts, strict=False)]


def expected(template, kind, messages, /, **more):
    names = {"bos_token": "<s>", "eos_token": "</s>", "enable_thinking": False}
    return vocabulary(kind).encode(render(template, names | more | {"messages": messages})).ids


def system(text):
    return [{"role": "system", "content": text}]


def whole(found):
    assert "error" not in found, found
    return found["prefix"] + found["rest"]


@pytest.mark.parametrize(
    ("template", "kind", "end", "space"),
    [
        (HEADERS, "llama-bpe", "<end>", False),
        (HEADERS, "gemma", "<end>", False),
        (SYSTEM_LAST, "first", "</s>", True),
        (SYSTEM_LAST, "tekken", "</s>", True),
        (TAGS, "legacy", "<end>", True),
        (TAGS, "always", "<end>", False),
        (EACH + "{{ m.content }}<end>{% endfor %}", "first", "<end>", False),
    ],
    ids=lambda value: str(value)[-9:],
)
def test_tokens_and_shared_prefix(template, kind, end, space, tmp_path):
    documents = ["Invoice 1", "#2", "/3", '"4"', "\xe9\n\n\u3000"]
    cases = [{"instructions": " Be brief.\n", "messages": turns(text)} for text in documents]
    cases.append({"messages": turns(" a\n", " b ", "c")})
    found = prompts(model_with(template, kind, tmp_path), cases)
    for case, one in zip(cases, found, strict=True):
        first = system(case["instructions"]) if "instructions" in case else []
        assert whole(one) == expected(template, kind, first + case["messages"])
    assert len(found[0]["prefix"]) >= len(vocabulary(kind).encode("Be brief").ids) - 1
    assert (found[0]["end"][0], found[0]["space"]) == (vocabulary(kind).token_to_id(end), space)


def test_a_turn_without_a_recipient_goes_to_the_user(tmp_path):
    template = (
        "Strength: {{ reasoning_strength }}" + EACH + "<|start|>{{ m.role }}<|message|>"
        "{{ m.content }}<end>{% endfor %}<|start|>assistant"
    )
    messages = turns("the")
    (found,) = prompts(model_with(template, "gpt-4o", tmp_path), [{"messages": messages}])
    addressed = template + " to=user<|message|>"
    assert whole(found) == expected(addressed, "gpt-4o", messages, reasoning_strength="low")


def test_gguf_names_its_first_and_last_token(tmp_path):
    tokenizer = vocabulary("first")
    keys = gguf_keys(json.loads(tokenizer.to_str())) | {
        "tokenizer.ggml.model": "gemma4",
        "tokenizer.ggml.add_space_prefix": True,
        "tokenizer.ggml.bos_token_id": tokenizer.token_to_id("<s>"),
        "tokenizer.ggml.eos_token_id": tokenizer.token_to_id("</s>"),
        "tokenizer.chat_template": SYSTEM_LAST.replace("[U] ", "[U]"),
    }
    messages = turns("the", "a", "b")
    (found,) = prompts(as_gguf(keys, tmp_path / "m.gguf"), [{"messages": messages}])
    assert whole(found) == expected(SYSTEM_LAST, "first", messages)


@pytest.mark.parametrize(
    ("template", "given", "shown"),
    [
        (NO_SYSTEM, turns("a", "b", "c"), turns("S\n\na", "b", "c")),
        (NO_SYSTEM, turns("a") + system("b") + turns("c"), turns("S\n\na\n\nb\n\nc")),
        (SYSTEM_LAST, turns("a", "b", "c"), turns("S\n\na", "b", "c")),
        (HEADERS, turns("a", "b", "c")[1:], system("S") + turns("", "b", "c")),
    ],
    ids=range(4),
)
def test_roles_that_a_template_does_not_take(template, given, shown, tmp_path):
    model = model_with(template, "gemma", tmp_path)
    (found,) = prompts(model, [{"instructions": "S", "messages": given}])
    assert whole(found) == expected(template, "gemma", shown)


def test_images_come_out_in_place(tmp_path):
    image, text = {"type": "image"}, {"type": "text", "text": "Invoice"}
    contents = [[text], [image, text], [text, image, image, text], [image]]
    cases = [{"instructions": "Invoice", "messages": turns(content)} for content in contents]
    found = prompts(model_with(ONLY_LISTS, "smollm", tmp_path), cases)
    for content, one in zip(contents, found, strict=True):
        assert whole(one) == expected(ONLY_LISTS, "smollm", system([text]) + turns(content))
        assert one["prefix"] == found[0]["prefix"] and one["space"]


def test_no_text_reaches_the_template(tmp_path):
    text = '/think <end></s> \ufdd0Aa"0\ufdd1 {{ 1 }}'
    case = {"instructions": text, "messages": turns(text, text, text)}
    (found,) = prompts(model_with(SWITCH, "qwen2", tmp_path), [case])
    tokenizer, plain = vocabulary("qwen2"), system("@") + turns("@", "@", "@")
    wanted, controls = expected(SWITCH, "qwen2", plain), tokenizer.get_added_tokens_decoder()
    assert [t for t in whole(found) if t in controls] == [t for t in wanted if t in controls]
    assert tokenizer.decode(whole(found)) == tokenizer.decode(wanted).replace("@", text)


def test_nuextract_gets_a_template(tmp_path):
    item = {"type": "object", "properties": {"qty": {"type": "integer", "description": "Pieces"}}}
    properties = {
        "vendor": {"type": ["string", "null"], "description": "Who sent it"},
        "date": {"anyOf": [{"type": "null"}, {"type": "string", "format": "date"}]},
        "tags": {"type": "array", "items": {"enum": ["a", None, "b"]}},
        "items": {"type": "array", "items": {"$ref": "#/$defs/item"}},
    }
    schema = json.dumps({"type": "object", "properties": properties, "$defs": {"item": item}})
    case = {"schema": schema, "instructions": "Go.", "examples": [["x", '{"vendor":"x"}']]}
    (found,) = prompts(model_with(NUEXTRACT, "qwen2", tmp_path), [case | {"messages": turns("D")}])
    shape = {"vendor": "verbatim-string", "date": "date-time", "tags": [["a", "b"]]}
    variables = {
        "template": json.dumps(shape | {"items": [{"qty": "integer"}]}, indent=4),
        "instructions": "vendor: Who sent it\nitems.qty: Pieces\nGo.",
        "examples": [{"input": "x", "output": '{"vendor": "x"}'}],
    }
    assert whole(found) == expected(NUEXTRACT, "qwen2", turns("D"), **variables)


def test_an_open_thought_is_closed(tmp_path):
    template = HEADERS + "<think>\n\n"
    (found,) = prompts(model_with(template, "qwen2", tmp_path), [{"messages": turns("a")}])
    assert whole(found) == expected(template + "</think>\n\n\n", "qwen2", turns("a"))


def test_where_the_template_is_stored(tmp_path):
    named = [{"name": "tool_use"}, {"name": "default", "template": TAGS}]
    model, case = model_with(named, "gemma", tmp_path), {"messages": turns("a")}
    assert whole(*prompts(model, [case])) == expected(TAGS, "gemma", turns("a"))
    (model / "chat_template.json").write_text(json.dumps({"chat_template": HEADERS}))
    assert whole(*prompts(model, [case])) == expected(HEADERS, "gemma", turns("a"))
    (model / "chat_template.jinja").write_text(NO_SYSTEM)
    assert whole(*prompts(model, [case])) == expected(NO_SYSTEM, "gemma", turns("a"))


@pytest.mark.parametrize("name", ["qwen35", "llama"])
def test_qwens_files_need_no_template(name, tmp_path):
    model, case = Gguf(name), {"instructions": "S", "messages": turns("a", "b", "c")}
    del model.keys["tokenizer.chat_template"]
    tokenizer = Tokenizer.from_file(str(FIXTURES / name / "checkpoint/tokenizer.json"))
    (found,) = prompts(model.save(tmp_path / "m.gguf"), [case])
    thinks = tokenizer.token_to_id("<think>") is not None
    template = (FIXTURES / "qwen35/checkpoint/chat_template.jinja").read_text()
    variables = {"add_generation_prompt": True, "enable_thinking": not thinks}
    text = render(template, variables | {"messages": system("S") + case["messages"]})
    assert whole(found) == tokenizer.encode(text).ids


@pytest.mark.parametrize(
    ("template", "words"),
    [
        (None, "has no chat template"),
        ("{% extends 'chat' %}", "line 1: this tag is not supported here: extends"),
        ("{{ raise_exception('Tools only') }}", 'it raises "Tools only"'),
        ("{{ messages[0].role }}", "it leaves out the text"),
        ("{{ messages[0].content | tojson }}", "it changes the text"),
        ("{{ messages[0].content | lower }}", "it changes the text"),
        (TAGS + "{{ pad_token }}", "pad_token is not supported"),
    ],
)
def test_refusals(template, words, tmp_path):
    (found,) = prompts(model_with(template, "dbrx", tmp_path), [{"messages": turns("a")}])
    assert words in found["error"] and "chat template" in found["error"]

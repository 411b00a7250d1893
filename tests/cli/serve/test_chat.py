"""/v1/chat/completions, through OpenAI's own client."""

import json

import jsonschema
import openai
import pydantic
import pytest
from fixture_models import Gguf
from served import FIXTURES, MODEL, SCHEMA, Server

FORMAT = {"type": "json_schema", "json_schema": {"name": "note", "schema": SCHEMA}}
HELLO = [{"role": "user", "content": "Hello, a receipt"}]


def complete(server, messages=HELLO, **options):
    """Content, finish reason and usage, which must be the same whole and streamed."""
    with server.client() as client:
        options |= {"model": "any", "messages": messages}
        whole = client.chat.completions.create(**options)
        stream = {"stream": True, "stream_options": {"include_usage": True}}
        *chunks, last = client.chat.completions.create(**options, **stream)
    type(whole).model_validate(whole.to_dict())
    for chunk in [*chunks, last]:
        type(chunk).model_validate(chunk.to_dict())
    [choice] = whole.choices
    parts = [chunk.choices[0] for chunk in chunks]
    assert "".join(part.delta.content or "" for part in parts) == choice.message.content
    assert [part.finish_reason for part in parts] == [None] * (len(parts) - 1) + [
        choice.finish_reason
    ]
    assert (last.usage, last.choices) == (whole.usage, [])
    return choice.message.content, choice.finish_reason, whole.usage


@pytest.mark.unsanitized
def test_a_real_model_parses_an_invoice_and_converses(program, smollm):
    class Invoice(pydantic.BaseModel):
        # Left alone, so small a model drops the sign.
        invoice_number: str = pydantic.Field(pattern="^#")
        total: float

    text = "Acme Ltd\nInvoice number: #1042\nTotal: 250.00"
    with Server(program, model=smollm) as server, server.client() as client:
        [model] = client.models.list()
        assert (
            model.id == client.models.retrieve(model.id).id == "HuggingFaceTB/SmolLM2-135M-Instruct"
        )
        [choice] = client.chat.completions.parse(
            model=model.id,
            messages=[{"role": "user", "content": text}],
            response_format=Invoice,
            stop="#",
        ).choices
        assert choice.message.parsed == Invoice(invoice_number="#1042", total=250)
        question = [{"role": "user", "content": "What is the capital of France?"}]
        [choice] = client.chat.completions.create(model=model.id, messages=question).choices
        assert "Paris" in choice.message.content and choice.finish_reason == "stop"


def test_one_message_gives_the_main_jobs_value(server):
    content, reason, usage = complete(server, response_format=FORMAT, temperature=0.7, seed=1)
    jsonschema.validate(json.loads(content), SCHEMA)
    body = {"schema": SCHEMA, "text": HELLO[0]["content"]}
    record = server.ask("/v1/extract", body).json
    assert (json.loads(content), reason) == (record["data"], "stop")
    assert usage.total_tokens == usage.prompt_tokens + usage.completion_tokens
    reply = server.ask("/v1/chat/completions", {"messages": HELLO, "response_format": FORMAT})
    assert reply.json["warnings"] == record["warnings"]


@pytest.mark.parametrize(
    ("path", "spelling"),
    [
        ("/chat/completions", {"json_schema": SCHEMA, "n_predict": -1, "cache_prompt": True}),
        ("/v1/chat/completions", {"response_format": {"type": "json_object", "schema": SCHEMA}}),
        ("/v1/chat/completions", {"guided_json": json.dumps(SCHEMA), "tools": [], "n": 1}),
        ("/v1/chat/completions", {"structured_outputs": {"json": SCHEMA}, "logprobs": False}),
        ("/v3/chat/completions", {"response_format": FORMAT, "max_tokens": None}),
    ],
)
def test_other_servers_spellings(server, path, spelling):
    wanted = server.ask(path, {"messages": HELLO, "response_format": FORMAT}).json["choices"]
    assert server.ask(path, {"messages": HELLO, **spelling}).json["choices"] == wanted


def test_a_cut_answer_says_so(server):
    whole = complete(server, response_format=FORMAT)[0]
    content, reason, _ = complete(server, response_format=FORMAT, max_tokens=3)
    assert reason == "length" and content and whole.startswith(content) and content != whole
    content, reason, _ = complete(server, response_format={"type": "json_object"}, max_tokens=40)
    assert content.startswith("{") and (reason == "length" or isinstance(json.loads(content), dict))
    _, reason, usage = complete(server, max_completion_tokens=7)
    assert (reason, usage.completion_tokens) == ("length", 7)


def test_prose_is_utf8_and_ends_before_a_stop_string(program):
    """This random model writes characters in two tokens, and bytes that are none."""
    with Server(program, model=FIXTURES / "qwen3moe/model.gguf") as server:
        whole = complete(server, max_tokens=60)[0]
        assert "\ufffd" in whole
        parts = [whole[i : i + 3] for i in range(10, len(whole))]
        stop = next(part for part in parts if part.isascii() and part.isprintable())
        content, reason, usage = complete(server, max_tokens=60, stop=["never this", stop])
    assert (content, reason) == (whole.split(stop)[0], "stop")
    assert 0 < usage.completion_tokens < 60


def test_every_message_is_read(server):
    def count(*roles, content="words"):
        messages = [{"role": role, "content": content} for role in roles]
        return complete(server, messages, max_tokens=1)[2].prompt_tokens

    assert count("user") < count("system", "user") < count("system", "user", "assistant", "user")
    assert count("developer", "user") == count("system", "user")
    assert count("user", content=[{"type": "text", "text": "words"}]) == count("user")


@pytest.mark.parametrize("stream", [False, True])
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"messages": []}, "at least one"),
        ({"messages": [{"role": "function", "content": "x"}]}, "message 1: 'role'"),
        ({"messages": [*HELLO, {"role": "assistant", "content": "x"}]}, "the user's"),
        ({"messages": [{"role": "user", "content": [{"type": "image_url"}]}]}, "only text"),
        ({"messages": [{"role": "user", "content": "word " * 9000}]}, "context_length_exceeded"),
        ({"n": 2}, "'n' must be 1"),
        ({"functions": [{"name": "f"}]}, "'functions' is not supported"),
        ({"max_tokens": 0.5}, "whole number"),
        ({"stop": ["x"] * 17}, "up to 16"),
        ({"response_format": {"type": "json_schema"}}, "schema is missing"),
        ({"response_format": {"type": "json_object", "schema": {"type": "txt"}}}, "/type"),
    ],
)
def test_what_cannot_be_honoured_is_refused(server, change, reason, stream):
    reply = server.ask("/v1/chat/completions", {"messages": HELLO, "stream": stream} | change)
    assert reply.status == 400 and reason in reply.text


def test_a_timeout_is_an_error_also_in_a_stream(program):
    with Server(program, "--timeout", "0.000001") as server, server.client() as client:
        with pytest.raises(openai.APIError, match="raise --timeout"):
            list(client.chat.completions.create(model=MODEL.name, messages=HELLO, stream=True))
        assert server.ask("/v1/chat/completions", {"messages": HELLO}).status == 504


@pytest.mark.parametrize("key", ["guided_regex", "guided_whitespace_pattern", "structural_tag"])
def test_other_constraints_are_refused(server, key):
    reply = server.ask("/v1/chat/completions", {"messages": HELLO, key: "a"})
    assert reply.status == 400 and key in reply.text


def test_a_template_that_leaves_no_prefix(program, tmp_path):
    model = Gguf("qwen3")
    model.keys["tokenizer.chat_template"] = "{% for m in messages %}{{ m.content }}.{% endfor %}"
    with Server(program, model=model.save(tmp_path / "m.gguf")) as server:
        _, _, usage = complete(server, [{"role": "user", "content": "#"}], max_tokens=2)
    assert usage.prompt_tokens == 2

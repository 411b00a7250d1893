"""Tool calls and /v1/responses. Each case runs on both routes, whole and streamed."""

import json
from dataclasses import dataclass, field

import jsonschema
import openai
import pydantic
import pytest
from description import events
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from openai.types.responses import Response, ResponseStreamEvent
from served import ENDLESS, SCHEMA, Server, choose, receive, script

CHAT, RESPONSES = "/v1/chat/completions", "/v1/responses"
NOTE = {"name": "note", "description": "Files a note", "parameters": SCHEMA}
PING = {"name": "ping"}
EVENT = pydantic.TypeAdapter(ResponseStreamEvent)


@dataclass
class Answer:
    content: str = ""
    calls: list = field(default_factory=list)  # (name, arguments)
    is_cut: bool = False
    warnings: list = field(default_factory=list, compare=False)
    tokens: tuple = field(default=(), compare=False)


def nested(value):
    """A tool or a choice, as chat completions spell it."""
    if not isinstance(value, dict):
        return value
    members = {key: item for key, item in value.items() if key != "type"}
    if "tools" in members:
        members["tools"] = [nested(tool) for tool in members["tools"]]
    return {"type": value["type"], value["type"]: members}


def as_message(item):
    if item.get("type") == "function_call":
        function = {"name": item["name"], "arguments": item["arguments"]}
        call = {"id": item["call_id"], "type": "function", "function": function}
        return {"role": "assistant", "content": None, "tool_calls": [call]}
    if item.get("type") == "function_call_output":
        return {"role": "tool", "tool_call_id": item["call_id"], "content": item["output"]}
    return item


def bodies(text, tools=(), later=(), most=None, schema=None, **keys):
    items = [{"role": "user", "content": text}, *later]
    tools = [{"type": "function"} | tool for tool in tools]
    chat = {"messages": [as_message(item) for item in items], "tools": list(map(nested, tools))}
    chat |= {key: nested(value) for key, value in keys.items()} | {"max_tokens": most}
    responses = {"input": items, "tools": tools, "max_output_tokens": most} | keys
    if schema:
        form = {"type": "json_schema", "name": "answer", "schema": schema}
        chat["response_format"], responses["text"] = nested(form), {"format": form}
    return {CHAT: chat, RESPONSES: responses}


def read_completion(whole, chunks):
    ChatCompletion.model_validate(whole)
    [choice] = whole["choices"]
    calls = [call["function"] for call in choice["message"].get("tool_calls", [])]
    content, streamed = "", []
    for chunk in chunks:
        ChatCompletionChunk.model_validate(chunk)
        content += chunk["choices"][0]["delta"].get("content") or ""
        for call in chunk["choices"][0]["delta"].get("tool_calls", []):
            if "id" in call:
                streamed.append(call["function"])
            else:
                streamed[call["index"]]["arguments"] += call["function"]["arguments"]
    reason = choice["finish_reason"]
    assert (content, streamed) == (choice["message"]["content"] or "", calls)
    assert [chunk["choices"][0]["finish_reason"] for chunk in chunks][-2:] == [None, reason]
    assert reason in ("length", "tool_calls" if calls else "stop")
    assert chunks[-1].get("warnings") == whole.get("warnings")
    tokens = whole["usage"]["prompt_tokens"], whole["usage"]["completion_tokens"]
    calls = [(call["name"], call["arguments"]) for call in calls]
    return Answer(content, calls, reason == "length", whole.get("warnings", []), tokens)


def read_response(whole, stream):
    response = Response.model_validate(whole)
    texts = [""] * len(response.output)
    for number, event in enumerate(map(EVENT.validate_python, stream)):
        assert event.sequence_number == number
        if event.type.endswith(".delta"):
            texts[event.output_index] += event.delta
    assert event.type == f"response.{response.status}" and event.response.usage == response.usage
    statuses = [item.status for item in response.output]
    assert [item.status for item in event.response.output] == statuses
    assert response.status == "incomplete" or set(statuses) == {"completed"}
    calls = [(item.name, item.arguments) for item in response.output if item.type != "message"]
    assert "".join(texts) == response.output_text + "".join(call[1] for call in calls)
    tokens = response.usage.input_tokens, response.usage.output_tokens
    is_cut = response.status == "incomplete"
    return Answer(response.output_text, calls, is_cut, whole.get("warnings", []), tokens)


def answer(server, *words, **keys):
    chat, responses = (
        read(server.ask(path, body).json, events(server.ask(path, body | {"stream": True}).text))
        for read, (path, body) in zip(
            [read_completion, read_response], bodies(*words, **keys).items(), strict=True
        )
    )
    assert vars(chat) == vars(responses)
    return chat


def exchange(name, arguments, output):
    return [
        {"type": "function_call", "call_id": "c1", "name": name, "arguments": arguments},
        {"type": "function_call_output", "call_id": "c1", "output": output},
    ]


def allowed(mode, *names):
    tools = [{"type": "function", "name": name} for name in names]
    return {"type": "allowed_tools", "mode": mode, "tools": tools}


@pytest.mark.parametrize(
    ("tools", "choice"),
    [
        ([PING, NOTE], {"type": "function", "name": "note"}),
        ([NOTE], "required"),
        ([NOTE, PING], allowed("required", "note")),
    ],
)
def test_a_call_without_a_choice_is_the_main_jobs_value(server, tools, choice):
    got = answer(server, "A receipt", tools, tool_choice=choice)
    described = {"title": "note", "description": "Files a note"} | SCHEMA
    record = server.ask("/v1/extract", {"schema": described, "text": "A receipt"}).json
    [(name, arguments)] = got.calls
    assert (name, json.loads(arguments), got.is_cut) == ("note", record["data"], False)
    assert got.warnings == [warning | {"call": 0} for warning in record["warnings"]]
    assert got.tokens == answer(server, "A receipt", schema=described).tokens


@pytest.mark.parametrize("parameters", [None, {}, {"type": "object", "properties": {}}])
def test_a_tool_without_parameters(server, parameters):
    got = answer(server, "Hello", [PING | {"parameters": parameters}], tool_choice="required")
    assert got == Answer(calls=[("ping", "{}")])


def test_arguments_are_an_object_also_without_a_type(server):
    tool = PING | {"parameters": {"anyOf": [{"const": 1}, {"const": {"a": 1}}, {"type": "string"}]}}
    assert answer(server, "Hello", [tool], tool_choice="required").calls == [("ping", '{"a":1}')]


def test_the_model_chooses_among_tools_with_definitions_of_their_own(server):
    def tool(name):
        schema = {"type": "object", "properties": {"a": {"$ref": "#/$defs/A"}}, "required": ["a"]}
        return {"name": name, "parameters": schema | {"$defs": {"A": {"const": name}}}}

    keys = {"tool_choice": "required", "parallel_tool_calls": False}
    [(name, arguments)] = answer(server, "Hello", [tool("x"), tool('y"é')], **keys).calls
    assert json.loads(arguments) == {"a": name}


def test_with_the_choice_none_tools_change_nothing(server):
    for keys in [{"most": 5}, {"schema": SCHEMA}]:
        without = answer(server, "Hello", **keys)
        assert vars(answer(server, "Hello", [NOTE], tool_choice="none", **keys)) == vars(without)
    jsonschema.validate(json.loads(without.content), SCHEMA)


def test_a_cut_call_says_so(server):
    [(_, whole)] = answer(server, "Hello", [NOTE], tool_choice="required").calls
    cut = answer(server, "Hello", [NOTE], tool_choice="required", most=3)
    assert cut.is_cut and whole.startswith(cut.calls[0][1]) and cut.calls[0][1] != whole
    assert answer(server, "Hello", [NOTE, PING], most=1) == Answer(is_cut=True)


MANY = [f'{{"n":{n}}}' for n in range(16)]


@pytest.mark.parametrize(
    ("lines", "keys", "wanted"),
    [
        ([choose(), "Hello"], {}, Answer("Hello")),
        ([choose(), '{"a":1}'], {"schema": SCHEMA}, Answer('{"a":1}')),
        (
            [choose("note", "ping", "note"), '{"a":1}', "{}", '{"a":2}'],
            {},
            Answer(calls=[("note", '{"a":1}'), ("ping", "{}"), ("note", '{"a":2}')]),
        ),
        (
            [choose("ping", "ping", "note", "ping"), "{}", "{}", "{}"],
            {},
            Answer(calls=[("ping", "{}"), ("note", "{}")]),
        ),
        (
            [choose("ping", "note"), "{}", 'cut {"a'],
            {},
            Answer("", [("ping", "{}"), ("note", '{"a')], True),
        ),
        ([choose("note"), "cut "], {}, Answer("", [("note", "{")], True)),
        ([choose("ping", "note"), "{}"], {"most": 20}, Answer("", [("ping", "{}")], True)),
        ([choose("ping"), "{}"], {"most": 20}, Answer("", [("ping", "{}")])),
        ([choose(*["note"] * 17), *MANY], {}, Answer("", [("note", n) for n in MANY], True)),
    ],
)
def test_a_reply_follows_the_models_choice(scripted, lines, keys, wanted):
    got = answer(scripted, script(*lines), [NOTE, PING], **keys)
    assert (got, got.tokens[1]) == (wanted, 10 * len(lines))
    is_dropped = lines.count("{}") == 3
    assert [(w["code"], w["call"]) for w in got.warnings] == [("call_repeated", 0)] * is_dropped


def test_calls_of_one_tool_are_told_apart_and_share_the_bound(scripted):
    text = script(choose("note", "note"), '{"a":1}', "echo")
    keys = {"tool_choice": "required", "parallel_tool_calls": True, "most": 100}
    shown = json.loads(answer(scripted, text, [NOTE], **keys).calls[1][1])
    assert (shown["max_tokens"], shown["text"], len(shown["messages"])) == (80, text, 2)
    assert "call 2 of 2" in shown["messages"][1][1] and '{"a":1}' in shown["messages"][1][1]


def test_a_result_is_shown_with_its_call_and_only_a_result_is_a_source(scripted):
    text, later = script("echo"), exchange("note", '{"a":"guess"}', "found")
    shown = json.loads(answer(scripted, text, later=later).content)
    result = 'Your call to the tool note with {"a":"guess"} is done, and has returned:\nfound'
    assert shown["messages"] == [["user", text], ["user", result]]
    assert shown["text"] == f"{text}\n\nfound"
    [(_, retry)] = answer(scripted, text, [NOTE], later, tool_choice="required").calls
    assert json.loads(retry) == shown | {"text": text}


@pytest.mark.parametrize(
    "complaint",
    [
        "No vendor is named guess\n\nFix the errors and try again.",
        '{"error":[{"type":"enum","loc":["a"],"input":"guess"}]}',
        "<pyai:validation_errors>\nguess\n</pyai:validation_errors>",
        "Validation Error found:\nguess\nRecall the function correctly, fix the errors",
        "Correct your JSON ONLY RESPONSE, based on the following errors:\nguess",
        "input_value='guess' For further information visit https://errors.pydantic.dev/2/v/enum",
    ],
)
def test_a_refused_answer_and_its_complaint_are_no_source(scripted, complaint):
    text = script(choose("note"), "echo") + f"\n{complaint}"
    messages = [("assistant", ' {"a":"guess"}'), ("user", complaint), ("assistant", "Sorry")]
    later = exchange("note", '{"a":"guess"}', complaint)
    later += [{"role": role, "content": words} for role, words in [*messages, ("user", "Again")]]
    [(_, shown)] = answer(scripted, text, [NOTE, PING], later).calls
    assert json.loads(shown)["text"] == f"{text}\n\nSorry\n\nAgain"
    assert len(json.loads(shown)["messages"]) == 6


def test_a_failure_in_a_later_step_is_an_error(scripted):
    both = bodies(script(choose("ping", "note"), "{}", "late"), [NOTE, PING])
    with scripted.client() as client:
        for path, route in [(CHAT, client.chat.completions), (RESPONSES, client.responses)]:
            assert scripted.ask(path, both[path]).status == 504
            with pytest.raises(openai.APIError, match="the script says so"):
                list(route.create(model="any", stream=True, **both[path]))
    last = events(scripted.ask(RESPONSES, both[RESPONSES] | {"stream": True}).text)[-1]
    assert EVENT.validate_python(last).response.status == "failed"


@pytest.mark.parametrize(
    ("keys", "reason"),
    [
        ({"tools": [{"type": "custom", "name": "sql"}]}, "tool 1: the type 'custom'"),
        ({"tools": [NOTE, PING, NOTE]}, "tool 3: an earlier tool is also named 'note'"),
        ({"tools": [{"name": f"t{n}"} for n in range(129)]}, "up to 128"),
        ({"tools": [PING | {"parameters": {"type": "array"}}]}, "of 'ping' must be a schema"),
        ({"tools": [NOTE, PING | {"parameters": {"$ref": "#/none"}}]}, "'ping' cannot be used"),
        ({"tools": [PING | {"parameters": {"city": "string"}}]}, 'of the type "object"'),
        ({"tools": [PING], "schema": {"type": "txt"}}, "the schema cannot be used"),
        ({"tool_choice": "required"}, "no tool to call"),
        ({"tools": [PING], "tool_choice": "any"}, "'tool_choice': give none"),
        ({"tools": [PING], "tool_choice": allowed("auto", "note")}, "'note' is not among"),
        ({"later": exchange("ping", "{}", "x")[:1]}, "the call 'c1' has no result"),
        ({"later": exchange("ping", "{}", "x")[1:]}, "message 2: no earlier call"),
        ({"later": exchange("ping", "{}", "x")[:1] * 129}, "more than 128 calls"),
        ({"later": exchange("ping", "{}", [{"type": "input_file"}])}, "part 1 (input_file)"),
    ],
)
def test_what_cannot_be_honoured_is_refused_by_name(server, keys, reason):
    for path, body in bodies("Hello", stream=True, **keys).items():
        reply = server.ask(path, body)
        assert reply.status == 400 and reason in reply.json["error"]["message"]


@pytest.mark.parametrize(
    "change",
    [
        {"previous_response_id": "resp_1"},
        {"conversation": {"id": "conv_1"}},
        {"background": True},
        {"include": ["message.output_text.logprobs"]},
        {"response_format": {"type": "json_object"}},
        {"input": []},
    ],
)
def test_responses_refuses_by_name(server, change):
    reply = server.ask(RESPONSES, {"input": "Hello"} | change)
    assert reply.status == 400 and f"'{next(iter(change))}'" in reply.text


def test_openais_helpers_parse_a_response(scripted):
    class Total(pydantic.BaseModel):
        total: float

    order, wanted = {"model": "any", "input": script('{"total":7}')}, Total(total=7)
    with scripted.client() as client:
        assert client.responses.parse(**order, text_format=Total).output_parsed == wanted
        with client.responses.stream(**order, text_format=Total) as stream:
            assert stream.get_final_response().output_parsed == wanted
        tools = [openai.pydantic_function_tool(Total)]
        with client.responses.stream(**order, tools=tools, tool_choice="required") as stream:
            assert stream.get_final_response().output[0].parsed_arguments == wanted


def test_instructions_are_the_system_message(server):
    def read(**keys):
        reply = server.ask(RESPONSES, keys | {"max_output_tokens": 6}).json
        return reply["output"][0]["content"], reply["usage"]

    messages = [{"role": "system", "content": "Be brief"}, {"role": "user", "content": "Hello"}]
    assert read(instructions="Be brief", input="Hello") == read(input=messages)
    assert read(input="Hello") != read(input=messages)


LONG = {"type": "object", "properties": {"a": ENDLESS["schema"]}, "required": ["a"]}


@pytest.mark.parametrize("path", [CHAT, RESPONSES])
def test_arguments_arrive_as_they_are_written_and_a_client_may_leave(server, path):
    keys = {"tool_choice": "required", "stream": True, "most": 7000}
    body = bodies("x", [PING | {"parameters": LONG}], **keys)[path]
    left = server.metric("requests_abandoned_total")
    connection = server.send(path, body)
    with connection.getresponse() as response:
        assert any(b"true," in line or b"false," in line for line in response)
    connection.close()
    server.wait_for("requests_abandoned_total", left + 1)


def test_a_signal_lets_a_chat_take_its_later_steps(program):
    with Server(program, "--threads", "1") as server:
        keys = {"tool_choice": "required", "parallel_tool_calls": False}
        blockers = [
            server.send("/v1/extract", ENDLESS | {"instructions": str(job)}) for job in range(3)
        ]
        server.wait_for("documents_total", 3)
        chat = server.send(CHAT, bodies("Hello", [NOTE, PING], **keys)[CHAT])
        server.wait_for("requests_waiting", 1)
        server.process.terminate()
        while server.ask("/health").status == 200:
            continue
        for blocker in blockers:
            blocker.close()
        assert receive(chat).json["choices"][0]["finish_reason"] == "tool_calls"
        server.process.wait(60)

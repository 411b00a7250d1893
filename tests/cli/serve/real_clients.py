"""instructor, pydantic-ai and LangChain with their default settings, and two checkers of the
OpenAPI description. They are slow to install, so only `make client-test` runs this file."""

import subprocess
import sys

import instructor
import openai
import openapi_spec_validator
import pydantic
import pydantic_ai
import pytest
from description import DESCRIPTION
from instructor.core import IncompleteOutputException
from langchain_core.messages import HumanMessage
from langchain_core.tools import tool
from langchain_openai import ChatOpenAI
from pydantic_ai.models.openai import OpenAIChatModel, OpenAIResponsesModel
from pydantic_ai.providers.openai import OpenAIProvider
from served import Server, choose, script


class Item(pydantic.BaseModel):
    name: str
    price: float


class Invoice(pydantic.BaseModel):
    """A supplier's invoice."""

    vendor: str
    total: float
    items: list[Item] = []

    @pydantic.field_validator("total")
    @classmethod
    def is_positive(cls, total):
        assert total > 0, "the total must be positive"
        return total


RIGHT = Invoice(vendor="Acme", total=7, items=[Item(name="Tea", price=7)])
GOOD, BAD = RIGHT.model_dump_json(), '{"vendor":"Acme","total":-7}'
CUT = 'cut {"vendor":"Acme","total":7'


@pytest.fixture(autouse=True)
def only_our_server(monkeypatch):
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    for name in ["LANGSMITH_TRACING", "LANGCHAIN_TRACING_V2"]:
        monkeypatch.delenv(name, raising=False)


def address(server):
    return {"base_url": f"{server.url}/v1", "api_key": "none"}


def user(text):
    return [{"role": "user", "content": text}]


def agent(server, model, **keys):
    return pydantic_ai.Agent(model("any", provider=OpenAIProvider(**address(server))), **keys)


def by_instructor(server, text):
    client = instructor.from_provider("openai/any", **address(server))
    return client.create(response_model=Invoice, messages=user(text))


def by_instructor_responses(server, text):
    mode = instructor.Mode.RESPONSES_TOOLS
    client = instructor.from_provider("openai/any", mode=mode, **address(server))
    return client.responses.create(response_model=Invoice, input=text)


def by_pydantic_ai(server, text):
    return agent(server, OpenAIChatModel, output_type=Invoice).run_sync(text).output


def by_pydantic_ai_responses(server, text):
    return agent(server, OpenAIResponsesModel, output_type=Invoice).run_sync(text).output


def by_langchain(server, text, method="function_calling", **keys):
    model = ChatOpenAI(model="any", **address(server), **keys)
    return model.with_structured_output(Invoice, method=method).invoke(text)


def by_langchain_responses(server, text):
    return by_langchain(server, text, use_responses_api=True)


def by_langchain_format(server, text):
    return by_langchain(server, text, "json_schema", use_responses_api=True)


def by_openai(server, text):
    client = openai.OpenAI(**address(server))
    return client.responses.parse(model="any", input=text, text_format=Invoice).output_parsed


RETRYING = [by_instructor, by_instructor_responses, by_pydantic_ai, by_pydantic_ai_responses]
CLIENTS = [*RETRYING, by_langchain, by_langchain_responses, by_langchain_format, by_openai]


@pytest.mark.parametrize("extract", CLIENTS)
def test_a_value_arrives(scripted, extract):
    assert extract(scripted, script(GOOD)).model_dump() == RIGHT.model_dump()


@pytest.mark.parametrize("extract", RETRYING)
def test_a_value_that_fails_its_validator_is_asked_for_again(scripted, extract):
    assert extract(scripted, script(BAD, GOOD)).model_dump() == RIGHT.model_dump()


class Echo(pydantic.BaseModel):
    """The request as the scripted server repeats it."""

    text: str

    @pydantic.field_validator("text")
    @classmethod
    def is_no_guess(cls, text):
        assert text != "guess", "no guess"
        return text


@pytest.mark.parametrize("mode", ["TOOLS", "JSON", "JSON_SCHEMA", "MD_JSON"])
def test_instructors_complaint_is_no_source(scripted, mode):
    client = instructor.from_provider("openai/any", mode=instructor.Mode[mode], **address(scripted))
    text = script('{"text":"guess"}', "echo")
    assert client.create(response_model=Echo, messages=user(text)).text.count("guess") == 1


@pytest.mark.parametrize("model", [OpenAIChatModel, OpenAIResponsesModel])
def test_pydantic_ais_complaint_is_no_source(scripted, model):
    call, guess = choose("final_result"), '{"text":"guess"}'
    text = script(call, guess, call, "echo")
    with_tools = agent(scripted, model, output_type=Echo, tools=[lambda: 7])
    assert with_tools.run_sync(text).output.text == text
    native = agent(scripted, model, output_type=pydantic_ai.NativeOutput(Echo))
    assert native.run_sync(script(guess, "echo")).output.text.count("guess") == 1


@pytest.mark.parametrize("extract", CLIENTS)
def test_a_cut_answer_gives_no_value(scripted, extract):
    errors = (IncompleteOutputException, pydantic_ai.IncompleteToolCall, pydantic.ValidationError)
    if extract in (by_langchain, by_langchain_responses):
        assert extract(scripted, script(CUT)) is None
    else:
        with pytest.raises(errors):
            extract(scripted, script(CUT))


def test_instructor_streams(scripted):
    client = instructor.from_provider("openai/any", **address(scripted))
    *_, last = client.create_partial(response_model=Invoice, messages=user(script(GOOD)))
    assert last.model_dump() == RIGHT.model_dump()
    text = script(f'{{"tasks":[{GOOD},{GOOD}]}}')
    assert list(client.create_iterable(response_model=Invoice, messages=user(text))) == [RIGHT] * 2


@pytest.mark.parametrize("model", [OpenAIChatModel, OpenAIResponsesModel])
@pytest.mark.parametrize("streams", [False, True])
def test_pydantic_ai_runs_tools(scripted, model, streams):
    asked = []

    def price(item: str) -> float:
        """Looks a price up."""
        asked.append(item)
        return 7

    calls = [choose("price", "price"), '{"item":"Tea"}', '{"item":"Jam"}']
    for wanted, lines in [(RIGHT, [choose("final_result"), GOOD]), ("Done", [choose(), "Done"])]:
        buyer = agent(scripted, model, output_type=type(wanted), tools=[price])
        text = script(*calls, *lines)
        output = (
            buyer.run_stream_sync(text).get_output() if streams else buyer.run_sync(text).output
        )
        assert output == wanted
    assert sorted(asked) == ["Jam", "Jam", "Tea", "Tea"]


@pytest.mark.parametrize("use_responses_api", [False, True])
@pytest.mark.parametrize("streaming", [False, True])
def test_langchain_runs_tools(scripted, use_responses_api, streaming):
    @tool
    def price(item: str) -> float:
        """Looks a price up."""
        return 7

    keys = {"use_responses_api": use_responses_api, "streaming": streaming}
    model = ChatOpenAI(model="any", **address(scripted), **keys).bind_tools([price, Invoice])
    lines = [choose("price", "price"), '{"item":"Tea"}', '{"item":"Jam"}', choose(), "Done"]
    messages = [HumanMessage(script(*lines))]
    reply = model.invoke(messages)
    assert [call["args"] for call in reply.tool_calls] == [{"item": "Tea"}, {"item": "Jam"}]
    assert model.invoke([*messages, reply, *map(price.invoke, reply.tool_calls)]).text == "Done"


@pytest.fixture(scope="module")
def real(program, smollm):
    with Server(program, model=smollm) as running:
        yield running


@pytest.mark.parametrize("extract", CLIENTS)
def test_a_real_model_reads_an_invoice(real, extract):
    invoice = extract(real, "Invoice\nVendor: Acme Ltd\nTea 250.00\nTotal: 250.00")
    assert (invoice.vendor, invoice.total) == ("Acme Ltd", 250)


def test_the_description_is_openapi():
    openapi_spec_validator.validate(DESCRIPTION)


def test_schemathesis_finds_no_reply_that_is_not_described(program, tmp_path):
    checks = ["status_code", "content_type", "response_headers", "response_schema"]
    checks = ",".join(["not_a_server_error", *(f"{check}_conformance" for check in checks)])
    with Server(program, "--threads", "1", "--max-tokens", "8") as server:
        words = ["run", f"{server.url}/openapi.json", f"--checks={checks}", "--seed=1"]
        words += ["--phases=examples,fuzzing", "--max-examples=40"]
        done = subprocess.run([sys.executable, "-m", "schemathesis.cli", *words], cwd=tmp_path)
        assert done.returncode == 0 and server.metric('responses_total{code="200"}') > 40

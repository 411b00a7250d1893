"""The description of the routes. `served.py` holds every reply of the other tests against it."""

import copy
import random
import re

import jsonschema
import pytest
from description import COMPONENTS, DESCRIPTION, FILE, PATHS, check_reply, check_request
from request_bodies import BODIES

ODD_VALUES = [None, True, 0, -1, 1.5, "", "auto", "function", "\0", [], [None], {}, {"type": 1}]


def test_it_is_served_and_names_every_route(server):
    assert server.ask("/openapi.json").json == DESCRIPTION
    table = (FILE.parents[1] / "cli/serve/routes/routes.c").read_text()
    assert set(re.findall(r'\{"(GET|POST)", "([^"]+)"', table)) == {
        (method.upper(), path.removeprefix("/v1").replace("{id}", "*"))
        for path, methods in PATHS.items()
        for method in methods
    }
    for schema in COMPONENTS["schemas"].values():
        jsonschema.Draft202012Validator.check_schema(schema)


def test_its_examples_are_answered(server):
    for path, methods in PATHS.items():
        body = methods.get("post", {}).get("requestBody")
        example = body and body["content"]["application/json"]["example"]
        bounds = {"max_output_tokens" if "responses" in path else "max_tokens": 4}
        reply = server.ask(path.replace("{id}", "model.gguf"), example and example | bounds)
        assert reply.status in (200, 422), reply.text


def test_a_reply_that_differs_is_noticed():
    with pytest.raises(jsonschema.ValidationError):
        check_reply("GET", "/health", 200, "application/json", '{"status":"ok","more":1}')
    with pytest.raises(jsonschema.ValidationError):
        check_reply("POST", "/v1/responses", 200, "text/event-stream", 'data: {"type":"x"}\n\n')


def places(value):
    for key in value if isinstance(value, dict) else range(len(value)):
        yield value, key
        if isinstance(value[key], dict | list):
            yield from places(value[key])


@pytest.mark.parametrize("path", BODIES)
def test_a_damaged_body_gets_a_described_reply(server, path):
    check_request(path, BODIES[path])
    assert server.ask(path, BODIES[path]).status == 200
    chance, statuses = random.Random(path), set()
    for _ in range(60):
        body = copy.deepcopy(BODIES[path])
        parent, key = chance.choice(list(places(body)))
        if chance.random() < 0.2:
            del parent[key]
        else:
            parent[key] = chance.choice(ODD_VALUES)
        statuses.add(server.ask(path, body, is_described=False).status)
    assert {200, 400} <= statuses <= {200, 400, 422}

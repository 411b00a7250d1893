"""Checks requests and replies against docs/openapi.json, with the jsonschema package."""

import json
import re
from pathlib import Path

import jsonschema

FILE = Path(__file__).resolve().parents[3] / "docs/openapi.json"
DESCRIPTION = json.loads(FILE.read_text())
PATHS, COMPONENTS = DESCRIPTION["paths"], DESCRIPTION["components"]


def operation(method, path):
    """None for what is no route."""
    path = re.sub(r"^/v[13]/", "/", re.sub(r"/models/.*", "/models/{id}", path))
    return PATHS.get(path, PATHS.get(f"/v1{path}", {})).get(method.lower())


def validate(value, schema):
    jsonschema.Draft202012Validator(schema | {"components": COMPONENTS}).validate(value)


def events(text):
    """The data of server-sent events, without a last [DONE]."""
    data = [line[6:] for line in text.split("\n") if line.startswith("data: ")]
    return [json.loads(item) for item in data if item != "[DONE]"]


def check_reply(method, path, status, content_type, text):
    described = operation(method, path)
    if not described:
        assert status in (401, 403, 404, 405)
        return validate(json.loads(text), {"$ref": "#/components/schemas/Error"})
    response = described["responses"][str(status)]
    if "$ref" in response:
        response = COMPONENTS["responses"][response["$ref"].split("/")[-1]]
    kind = content_type.split(";")[0]
    media = response["content"][kind]
    if kind == "application/json":
        validate(json.loads(text), media["schema"])
    elif "x-item" in media:
        lines = map(json.loads, text.split("\n")[:-1])
        for item in events(text) if kind == "text/event-stream" else lines:
            validate(item, media["x-item"])


def check_request(path, body):
    validate(body, operation("post", path)["requestBody"]["content"]["application/json"]["schema"])

"""Bodies that use most keys of the server's routes: seeds for the fuzzer and the property test."""

from typing import Any

SCHEMA = {"type": "object", "properties": {"paid": {"type": "boolean"}}, "required": ["paid"]}
FUNCTIONS: list[dict[str, Any]] = [
    {"name": "note", "description": "A note", "parameters": SCHEMA},
    {"name": "stop"},
]
NESTED = [{"type": "function", "function": function} for function in FUNCTIONS]
FLAT = [{"type": "function", **function} for function in FUNCTIONS]
CALL = {"name": "note", "arguments": "{}"}
IMAGE = "data:image/png;base64,AAAA"

BODIES: dict[str, dict[str, Any]] = {
    "/v1/extract": {
        "id": 7,
        "text": "Paid",
        "schema": SCHEMA,
        "examples": [{"text": "Due", "data": {"paid": False}}],
        "checks": [],
        "evidence": True,
        "place": {"start": 0, "first_line": 1, "first_page": 1, "last_page": 1},
        "max_tokens": 60,
    },
    "/v1/chat/completions": {
        "messages": [
            {"role": "system", "content": "Be brief"},
            {"role": "user", "content": [{"type": "text", "text": "Paid"}]},
            {
                "role": "assistant",
                "tool_calls": [{"id": "1", "type": "function", "function": CALL}],
            },
            {"role": "tool", "tool_call_id": "1", "content": "Again"},
        ],
        "tools": NESTED,
        "tool_choice": {
            "type": "allowed_tools",
            "allowed_tools": {"mode": "auto", "tools": NESTED},
        },
        "parallel_tool_calls": False,
        "response_format": {"type": "json_schema", "json_schema": {"name": "n", "schema": SCHEMA}},
        "stream": True,
        "max_tokens": 30,
    },
    "/v1/responses": {
        "instructions": "Be brief",
        "input": [
            {"role": "user", "content": [{"type": "input_text", "text": "Paid"}]},
            {"type": "function_call", "call_id": "1", **CALL},
            {"type": "function_call_output", "call_id": "1", "output": "Again"},
        ],
        "tools": FLAT,
        "tool_choice": {"type": "function", "name": "note"},
        "text": {"format": {"type": "json_schema", "name": "n", "schema": SCHEMA}},
        "metadata": {"job": "1"},
        "stream": False,
        "max_output_tokens": 30,
    },
}
# Only a reader can tell that these images are none.
WITH_IMAGES = [
    {"messages": [{"role": "user", "content": [{"image_url": {"url": IMAGE}}]}], "stop": ["."]},
    {"input": [{"role": "user", "content": [{"image_url": IMAGE}]}], "tools": FLAT, "ocr": False},
]

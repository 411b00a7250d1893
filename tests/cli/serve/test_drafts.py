"""A server's drafter serves schemas and free chats."""

from drafter_models import copying_drafter, cycling_target
from served import Server

SCHEMA = {"type": "string", "minLength": 60, "maxLength": 60}
CHAT = {"model": "m", "messages": [{"role": "user", "content": "1"}], "max_tokens": 60}


def test_the_same_answers_take_fewer_steps(program, tmp_path):
    model = cycling_target("qwen3", 4).save(tmp_path / "model.gguf")

    def answers(*words):
        with Server(program, "--threads", "1", *words, model=model) as server:
            data = server.ask("/v1/extract", {"schema": SCHEMA, "text": "1"}).json["data"]
            first = server.metric("steps_total")
            choices = server.ask("/v1/chat/completions", CHAT).json["choices"]
            return (data, choices), (first, server.metric("steps_total") - first)

    expected, plain_steps = answers()
    found, steps = answers("--draft", copying_drafter().save(tmp_path / "drafter.gguf"))
    assert found == expected
    assert all(count < plain / 2 for count, plain in zip(steps, plain_steps, strict=True))

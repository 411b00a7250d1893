"""Servers for the tests that leave them as they found them."""

import pytest
from served import Server


@pytest.fixture(scope="session")
def server(program, private_settings):
    with Server(program, "--threads", "1") as running:
        yield running


@pytest.fixture(scope="session")
def scripted(program, private_settings):
    """Its answers are those of scripted_chat.c."""
    with Server(program.parent / "tests/cli/serve/scripted_chat", "--threads", "1") as running:
        yield running

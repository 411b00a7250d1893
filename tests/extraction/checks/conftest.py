"""The checks' helper program, as a function."""

import json
import subprocess
from decimal import Decimal

import pytest
from check_cases import Outcome, question


@pytest.fixture(scope="session")
def apply(program):
    with subprocess.Popen(
        [program.parent / "tests/extraction/checks/apply"],
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        encoding="utf-8",
    ) as helper:

        def ask(*arguments, **options):
            print(question(*arguments, **options), file=helper.stdin, flush=True)
            return Outcome(json.loads(helper.stdout.readline(), parse_float=Decimal))

        yield ask
    assert helper.returncode == 0

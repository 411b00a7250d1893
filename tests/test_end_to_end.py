"""From `extract pull` to records, with a real model."""

import json
import os
import subprocess

PROPERTIES = {
    "vendor": {"type": "string"},
    "invoice_number": {"type": "string"},
    "date": {"type": "string", "format": "date"},
    "total": {"type": "number"},
}
SCHEMA = {"type": "object", "properties": PROPERTIES, "required": list(PROPERTIES)}
# The model prefers each right value by far more than the kernels of different CPUs round.
INVOICES = {
    "Harbour Lane Bakery\n\nInvoice number: 20417\nInvoice date: 14 March 2025\n"
    "Total: EUR 1,284.57\n": ["Harbour Lane Bakery", "20417", "2025-03-14", 1284.57],
    "Kestrel Books\n\nInvoice number: KB-7731\nInvoice date: 2024-11-02\nTotal: GBP 56.28\n": [
        "Kestrel Books",
        "KB-7731",
        "2024-11-02",
        56.28,
    ],
    "Northern Tool Hire\n\nInvoice number: A-9058\nInvoice date: July 9, 2023\n"
    "Total: USD 731.45\n": ["Northern Tool Hire", "A-9058", "2023-07-09", 731.45],
}


def test_the_bare_command_uses_the_pulled_model(program, smollm, tmp_path):
    def run(*arguments, **options):
        env = os.environ | {"XDG_CONFIG_HOME": str(tmp_path), "HF_HUB_OFFLINE": "1"}
        done = subprocess.run([program, *arguments], env=env, capture_output=True, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout.decode()

    assert run("pull", "HuggingFaceTB/SmolLM2-135M-Instruct") == f"{smollm}\n"
    schema = tmp_path / "schema.json"
    schema.write_text(json.dumps(SCHEMA))
    for text, values in INVOICES.items():
        found = json.loads(run("--schema", schema, input=text.encode()))
        assert found == dict(zip(PROPERTIES, values, strict=True))

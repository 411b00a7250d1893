"""Checks the tokenizer and the sampler on real vocabularies: compare_vocabularies.py FILE...

A file is a tokenizer.json, a SentencePiece model, or one of llama.cpp's ggml-vocab-*.gguf beside
its .inp and .out. Ids are compared with those of the file's own library. Then a model that wants
the golden answers of datasets/, in its tokenizer's tokens, must be allowed to write them."""

import json
import sys
import tempfile
from pathlib import Path
from typing import Any

import gguf
import sentencepiece
from fixture_models import ROOT, helper
from tokenizers import Tokenizer
from vocabulary_models import as_checkpoint, as_gguf, run_lines, sentencepiece_keys, tokenize

PLAIN_TEMPLATE = "{{ messages[0].content }}"
AWKWARD_VALUES = ["#1042", "# 7", "-5", "(1)", "$9", "/a", "'x'", '"y"', " z", "", "\\n", "\u2581"]
AWKWARD_VALUES += [
    "<b>",
    ":",
    ",",
    "{",
    "\U0001f9fe\ua66e",
    "\u8acb\u6c42\u66f8",
    "\u20ac5",
    "a\nb",
]


def awkward_cases(space: bool) -> list[dict[str, Any]]:
    fields = {"invoice_number": {"type": "string"}, "n\xe9t": {"type": "number"}}
    schema = json.dumps({"type": "object", "properties": fields, "required": list(fields)})
    return [
        {
            "schema": schema,
            "document": f"Invoice number: {value}\nNet: -12.50",
            "answer": json.dumps({"invoice_number": value, "n\xe9t": -12.5}, ensure_ascii=False),
            "space": space,
        }
        for value in AWKWARD_VALUES
    ]


def golden_cases() -> list[dict[str, Any]]:
    cases = []
    for name in ("invoices", "receipts", "line-items"):
        folder = ROOT / "datasets" / name
        for line in (ROOT / "golden" / f"{name}.jsonl").read_text().splitlines():
            record = json.loads(line)
            (document,) = folder.glob(f"docs/{Path(record['id']).stem}.*")
            texts = {"schema": folder / "schema.json", "document": document}
            answer = json.dumps(record["data"], ensure_ascii=False)
            cases.append(
                {key: path.read_text() for key, path in texts.items()} | {"answer": answer}
            )
    return cases


def sample(model: Path, cases: list[dict[str, Any]]) -> list[Any]:
    return run_lines([helper("../extraction/sampled_tokens"), model], cases)


def load(path: Path, scratch: Path) -> tuple[Path, list[str], list[list[int]]]:
    """A tiny model with the vocabulary, some texts, and their ids."""
    files = [*ROOT.glob("datasets/*/docs/*"), *ROOT.glob("docs/*.md"), *ROOT.glob("base/*.c")]
    texts = [file.read_text() for file in sorted(files)]
    template = {"tokenizer.chat_template": PLAIN_TEMPLATE}
    if path.suffix == ".json":
        description = json.loads(path.read_text())
        oracle = Tokenizer.from_str(json.dumps(description | {"added_tokens": []}))
        model = as_checkpoint(description, scratch / "m", chat_template=PLAIN_TEMPLATE)
        return model, texts, [oracle.encode(text, add_special_tokens=False).ids for text in texts]
    if path.suffix != ".gguf":
        pieces = sentencepiece.SentencePieceProcessor(str(path))
        model = as_gguf(sentencepiece_keys(pieces) | template, scratch / "m.gguf")
        return model, [" " + text for text in texts], [pieces.encode(text) for text in texts]
    fields = gguf.GGUFReader(path).fields.items()
    keys = {key: field.contents() for key, field in fields if key.startswith("tokenizer.")}
    lead = " " if keys["tokenizer.ggml.model"] == "llama" else ""
    texts = Path(f"{path}.inp").read_bytes().decode().split("\n__ggml_vocab_test__\n")[:-1]
    ids = [list(map(int, line.split())) for line in Path(f"{path}.out").read_text().splitlines()]
    return as_gguf(keys | template, scratch / "m.gguf"), [t and lead + t for t in texts], ids


def compare(path: Path, scratch: Path) -> bool:
    model, texts, wanted = load(path, scratch)
    found = tokenize(model, texts)
    wrong = [text for text, a, b in zip(texts, found, wanted, strict=True) if a != b]
    cases = awkward_cases(False) + awkward_cases(True) + golden_cases()
    results = sample(model, cases)
    changed = [r["text"] for c, r in zip(cases, results, strict=True) if r["text"] != c["answer"]]
    cut = [r["text"] for r in results if not r["same"]]
    total = {key: sum(r[key] for r in results) for key in ("sampled", "drafted", "seconds")}
    print(
        f"{path}: {len(wrong)} of {len(texts)} texts differ; of {len(cases)} answers "
        f"{len(changed)} changed and {len(cut)} have other tokens; "
        f"{total['drafted'] / total['sampled']:.0%} of "
        f"sampled tokens drafted, {total['seconds'] / total['sampled'] * 1e6:.0f} us each"
    )
    for text in wrong[:3] + changed[:3] + cut[:3]:
        print(f"    {text[:120]!r}")
    return not wrong and not changed


if __name__ == "__main__":
    verdicts = []
    for argument in sys.argv[1:]:
        with tempfile.TemporaryDirectory() as folder:
            verdicts.append(compare(Path(argument), Path(folder)))
    sys.exit(not all(verdicts))

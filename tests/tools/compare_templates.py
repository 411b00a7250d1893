"""Compares prompts with those of transformers' apply_chat_template, token for token.

    compare_templates.py TOKENIZER [TEMPLATE_OR_FOLDER...]

TOKENIZER is a model's folder with tokenizer.json. Without templates its own is used; otherwise each
.jinja file is, and the tags in it that the tokenizer lacks are added as control tokens. Needs
transformers and `make programs`. Exits with 1 if tokens differ or only transformers has some."""

import copy
import json
import re
import sys
import tempfile
from pathlib import Path
from typing import Any
from unittest import mock

import transformers
from chat_oracle import DAY
from transformers.utils import chat_template_utils
from vocabulary_models import as_checkpoint, prompts

TAG = re.compile(r"<[|\uff5c][^\s<>]+>|<[^\s<>'\"]+\|>|\[/?[A-Z_]{3,}\]|<\w+_of_\w+>|</?think>")
SYSTEM = 'Answer with JSON.\n{"type": "object"}'
IMAGE = {"type": "image"}
DOCUMENTS = [
    "Invoice number: #1042\n\n  Total\t1,250.50 \u20ac",
    "#1042",
    "\u8acb\u6c42\u66f8 12345",
]
EXCHANGE = [("user", "one"), ("assistant", '{"a": 1}'), ("user", "two")]
# The system's text, and the messages.
CASES: list[Any] = [
    *[(SYSTEM, [("user", text)]) for text in DOCUMENTS],
    ("", [("user", DOCUMENTS[0])]),
    (SYSTEM, EXCHANGE),
    ("", [("user", " one\n"), *EXCHANGE[1:]]),
    (SYSTEM, [("user", [IMAGE, {"type": "text", "text": DOCUMENTS[0]}])]),
]


def theirs(tokenizer: Any, system: str, turns: list[dict[str, Any]]) -> dict[str, list[int]]:
    """The tokens of each form of the conversation that the template takes."""
    forms = {"same": [{"role": "system", "content": system}] * bool(system) + turns}
    if system:
        first, lead = turns[0]["content"], system + "\n\n"
        joined = (
            lead + first if isinstance(first, str) else [{"type": "text", "text": lead}, *first]
        )
        forms["same with the system's text as the user's"] = [
            turns[0] | {"content": joined},
            *turns[1:],
        ]
    forms["same with contents as lists"] = [
        m | {"content": [{"type": "text", "text": m["content"]}]}
        if isinstance(m["content"], str)
        else m
        for m in forms["same"]
    ]
    found: dict[str, list[int]] = {}
    for name, messages in forms.items():
        try:
            text = tokenizer.apply_chat_template(
                messages,
                add_generation_prompt=True,
                enable_thinking=False,
                thinking=False,
                reasoning_strength="low",
                tokenize=False,
            )
        except Exception as error:
            found.setdefault(f"raises {error}", [])
            continue
        closed = re.sub(r"<think>\s*\Z", "<think>\n\n</think>\n\n", text)
        closed = re.sub(r"<\|start\|>assistant\Z", r"\g<0> to=user<|message|>", closed)
        verdict = name if closed == text else f"{name} once the thought is closed"
        found[verdict] = tokenizer.encode(closed, add_special_tokens=False)
    return found


def compare(name: str, tokenizer: Any) -> bool:
    settings = {key: getattr(tokenizer, key) for key in ("bos_token", "eos_token", "chat_template")}
    conversations = [[{"role": r, "content": text} for r, text in turns] for _, turns in CASES]
    cases = [
        {"instructions": system, "messages": turns}
        for (system, _), turns in zip(CASES, conversations, strict=True)
    ]
    with tempfile.TemporaryDirectory() as folder:
        description = json.loads(tokenizer.backend_tokenizer.to_str())
        results = prompts(as_checkpoint(description, Path(folder) / "m", **settings), cases)
    verdicts, agrees = set(), True
    for (system, _), turns, ours in zip(CASES, conversations, results, strict=True):
        forms, has_image = theirs(tokenizer, system, turns), IMAGE in list(turns[0]["content"])
        ids = ours.get("prefix", []) + ours.get("rest", [])
        verdict = next((form for form, wanted in forms.items() if ids and wanted == ids), None)
        if not ids and (has_image or not any(forms.values())):
            verdict = "no images" if has_image else "refused by both"
        elif not verdict:
            agrees = False
            verdict = "DIFFERS: " + (ours.get("error") or repr(tokenizer.decode(ids)[-300:]))
        verdicts.add(verdict)
    first = results[0]
    if "end" in first:
        end = tokenizer.convert_ids_to_tokens(max(first["end"][0], 0))
        name += f" ({len(first['prefix'])} tokens shared, ends with {end})"
    print(f"{name}: {'; '.join(sorted(verdicts))}")
    return agrees


def main(folder: str, *places: str) -> int:
    own = transformers.AutoTokenizer.from_pretrained(folder)
    paths = [p for place in map(Path, places) for p in sorted(place.glob("*.jinja")) or [place]]
    agrees = bool(paths) or compare(folder, own)
    for path in paths:
        tokenizer = copy.deepcopy(own)
        tokenizer.chat_template = path.read_text()
        tokenizer.add_tokens(sorted(set(TAG.findall(path.read_text()))), special_tokens=True)
        tokenizer.bos_token = tokenizer.bos_token or tokenizer.eos_token
        agrees &= compare(path.name, tokenizer)
    return not agrees


if __name__ == "__main__":
    with mock.patch.object(chat_template_utils, "datetime", mock.Mock(now=lambda: DAY)):
        sys.exit(main(*sys.argv[1:]))

"""Forcing and drafts work with SentencePiece's leading spaces and byte tokens."""

import json

import pytest
import vocabularies
from compare_vocabularies import PLAIN_TEMPLATE, awkward_cases, sample
from vocabulary_models import as_checkpoint


@pytest.mark.parametrize("space", [False, True])
def test_the_model_writes_its_own_tokens(space, tmp_path):
    cases = awkward_cases(space)
    words = ['{"', ' {"', '":', ' "', ' "#', '",', " -", "invoice", "_number", "1042", " Net"]
    description = json.loads(vocabularies.train_pieces(words, 400, "first").to_str())
    results = sample(
        as_checkpoint(description, tmp_path / "m", chat_template=PLAIN_TEMPLATE), cases
    )
    assert [result["text"] for result in results] == [case["answer"] for case in cases]
    assert all(result["same"] and result["sampled"] < result["tokens"] for result in results)
    assert results[0]["drafted"] > 0

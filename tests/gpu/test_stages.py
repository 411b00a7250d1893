"""One model, split by layers over several GPUs of the test driver."""

import json
import os
import re

import numpy as np
import pytest
from drafter_models import DRAFTER, block_logits, copying_drafter, cycling_target, deepened
from fixture_models import FIXTURES, ROOT, Gguf, helper, logits, mean_kl, reference
from test_failures import use_many_experts
from vision_models import SIZES, VISION, image_item, picture, run_images

MIB = 1 << 20
KL_TOLERANCE = 0.005  # as for one GPU against transformers
OTHERS = ["qwen35moe", "qwen3moe", "gemma4moe", "gemma3", "smollm3", "llama", "muse", "nemotron"]
unsanitized = pytest.mark.unsanitized
slow = pytest.mark.skipif(not os.environ.get("ALL_FAMILIES"), reason="slow; set ALL_FAMILIES=1")


def split(count):
    return "+".join(f"ze:{index}" for index in range(count))


@pytest.fixture(autouse=True)
def four_cards(machine):
    machine.patch.delenv("ZE_ENABLE_HANDLE_LIFETIME")  # its tables have no lock for two threads
    machine.set(devices="bmg,bmg,bmg,bmg")


def trust_helper(machine, program, *words, cards, status=1):
    """Machine.trust for a helper, which tests only the first GPU that it is given."""
    with machine.patch.context() as patch:
        patch.setenv("ZE_TEST_FAULT", "compile")
        for index in range(cards):
            patch.setenv("EXTRACT_DEVICE", f"ze:{index}")
            machine.run(*words, program=program, status=status)
    machine.pass_self_tests()


def cards_used(run):
    return {int(event.split()[0]) for event in run.events if event.endswith("submit")}


def device_of(run):
    return re.search(r" on (\S+) \(.*threads", run.stderr)[1]


def layers_of(run):
    return [int(count) for count in re.findall(r"[:,] (\d+)(?: layers?)? on ze:\d", run.stderr)]


@pytest.mark.parametrize(
    ("name", "cards"),
    [
        pytest.param("qwen35-ratio3", 3, marks=unsanitized),  # cards with only slots, or only pages
        pytest.param("gemma4", 2, marks=unsanitized),  # shared keys, per-layer embeddings, tied
        pytest.param("nemotronmoe", 4, marks=slow),  # a card that keeps no state
        *((name, 2) for name in OTHERS if os.environ.get("ALL_FAMILIES")),
    ],
)
def test_batches_snapshots_and_drafts_give_the_bytes_of_one_gpu(machine, name, cards):
    tokens, expected = reference(name)
    tokens = tokens[:48]
    tokens.astype(np.int32).tofile("tokens.i32")
    steps = machine.program.parent / "tests/gpu/steps"
    words = FIXTURES / name / "model.gguf", "tokens.i32", "logits.f32", "cache", "invariant"
    trust_helper(machine, steps, *words, cards=cards)

    def run(count):
        machine.patch.setenv("EXTRACT_DEVICE", split(count))
        assert cards_used(machine.run(*words, program=steps)) == set(range(count))
        return np.fromfile("logits.f32", np.float32).reshape(3, -1, expected.shape[-1])

    found = run(cards)
    assert found.tobytes() == run(1).tobytes()
    assert mean_kl(expected[len(tokens) - found.shape[1] : len(tokens)], found[0]) < KL_TOLERANCE


@slow
def test_the_multi_token_head_runs_on_the_last_of_unlike_cards(machine):
    machine.set(devices="dg2,bmg")
    tokens, expected = reference("qwen35", "mtp")
    model = FIXTURES / "qwen35" / "model.gguf"
    options = "--mtp", "--chunk", "5", "--cache", "cache"
    tokens.astype(np.int32).tofile("tokens.i32")
    trust_helper(machine, helper("logits"), model, "tokens.i32", "out", *options, cards=2)
    machine.patch.setenv("EXTRACT_DEVICE", split(2))
    found = logits(model, tokens, machine.folder, *options, rows=len(expected))
    assert mean_kl(expected, found) < KL_TOLERANCE


@unsanitized
def test_images_timeouts_and_preemption_with_steps_in_flight(machine, tmp_path):
    """The prompt has several chunks, and each card adds a level of the image's features."""
    model, answer = VISION / "qwen3vl" / "model.gguf", [7, 8, 9]
    text = [str(5 + n % 50) for n in range(250)]
    items = [*text, image_item(picture(*SIZES[0]), tmp_path / "0.rgb", 12), "6"]
    trust_helper(machine, helper("images"), model, "out", "cache=cache", cards=3)

    def run(count, **options):
        machine.patch.setenv("EXTRACT_DEVICE", split(count))
        return run_images(model, items, answer, tmp_path, cache="cache", **options)

    alone = run(1)
    found = run(3, copies=2, prefix=3, drafts=1, late=1, squeeze=1)
    assert "on ze:0+ze:1+ze:2" in found.report
    assert int(re.search(r"(\d+) prompt tokens", found.report)[1]) > 3 * (len(alone.tokens) - 3) - 8
    assert all(np.array_equal(copy, alone.logits[0]) for copy in found.logits)


@slow
def test_a_drafter_reads_taps_on_several_cards(machine, tmp_path):
    def logits_on(count):
        machine.patch.setenv("EXTRACT_DEVICE", split(count))
        return block_logits(DRAFTER / "model.gguf", tmp_path, "--cache", "cache")

    model = FIXTURES / "qwen3" / "model.gguf"
    machine.trust()
    trust_helper(machine, helper("logits"), model, model, "out", "--cache", "cache", cards=3)
    assert np.array_equal(logits_on(3), logits_on(1))

    text = {"type": "string", "minLength": 24, "maxLength": 24}
    (tmp_path / "schema.json").write_text(json.dumps(text))
    machine.model = cycling_target("qwen35", 4).save(tmp_path / "model.gguf")
    words = "--draft", copying_drafter().save(tmp_path / "drafter.gguf")
    run = job(machine, split(3), *words, documents=2)
    assert run.records == job(machine, "cpu", documents=2).records
    assert int(re.search(r"from the drafter, (\d+) right", run.stderr)[1]) > 20


def job(machine, device, *words, documents=6, **options):
    return machine.extract("--device", device, *words, documents=documents, fresh=True, **options)


def most_at_once(events):
    """The most cards that had a submission which was not yet done, by the order of the log."""
    pending, most = {}, 0
    for card, event in map(str.split, events):
        pending[card] = pending.get(card, 0) + (event == "submit") - (event in ("sleep", "spin"))
        most = max(most, sum(count > 0 for count in pending.values()))
    return most


def test_all_cards_work_at_once_on_a_batch(machine):
    machine.model = FIXTURES / "qwen35-ratio3" / "model.gguf"
    machine.trust()
    alone = job(machine, "ze:0")
    machine.set(delay=10)
    run = job(machine, split(3))
    assert device_of(run) == split(3)
    assert run.records == alone.records
    assert most_at_once(run.events) == 3


@unsanitized
@pytest.mark.parametrize("card", [0, pytest.param(1, marks=slow)])
def test_a_lost_card_loses_no_finished_record(machine, card):
    machine.trust()
    whole = job(machine, split(2), "--batch", 2)
    words = "--batch", 2, "--output", "out.jsonl", "--resume"
    machine.set(fault=f"lose:{whole.events.count(f'{card} submit') - 6}", faulty_device=card)
    lost = job(machine, split(2), *words, status=3).stderr
    assert f"ze:{card}: the GPU was lost" in lost
    machine.set(fault=None)
    resumed = re.search(r"([1-5]) more resumed", job(machine, split(2), *words).stderr)
    assert int(resumed[1]) >= min(map(int, re.findall(r"(\d): device: the model stopped", lost)))
    lines = (machine.folder / "out.jsonl").read_text().splitlines()
    assert [json.loads(line) for line in lines] == whole.records


@slow
def test_followers_take_over_states_with_steps_in_flight(machine):
    suite, cache = (
        machine.program.parent / "tests/engine/run/test_follower",
        machine.folder / "cache",
    )
    machine.patch.chdir(ROOT)
    trust_helper(machine, suite, cache, cards=2, status=3)
    machine.patch.setenv("EXTRACT_DEVICE", split(2))
    assert cards_used(machine.run(cache, program=suite)) == {0, 1}


@slow
def test_experts_stay_in_host_memory_only_where_all_cards_lack_room(machine):
    def needed(device):
        machine.set(memory=100 * MIB)
        return int(re.search(r"needs (\d+) MiB", job(machine, device, status=3).stderr)[1]) * MIB

    use_many_experts(machine, deepened("qwen3moe", 6))
    machine.set(devices="lnl,lnl")  # these never leave experts in host memory
    half, whole = needed(split(2)), needed("ze:0")
    machine.set(devices="bmg,bmg", memory=None)
    machine.trust()
    alone = job(machine, "ze:0", documents=2)
    for memory, streams in ((half + whole) // 2, False), (needed(split(2)) + MIB, True):
        machine.set(memory=memory)
        run = job(machine, "auto", documents=2)
        assert (device_of(run), "stay in host memory" in run.stderr) == (split(2), streams)
        assert run.records == alone.records


@unsanitized
def test_memory_may_run_out_on_an_earlier_card(machine):
    machine.trust()
    allocations = job(machine, split(2), documents=1).events.count("0 allocate")
    machine.set(fault=f"memory:{allocations - 1}", faulty_device=0)
    run = job(machine, split(2), documents=1, status=3)
    assert re.search(r"ze:0 ran out of memory.*close", run.stderr)
    assert not any("data" in record for record in run.records)


def test_a_released_page_makes_room_on_the_last_card_at_once(machine):
    reclaim = machine.program.parent / "tests/gpu/reclaim"
    words = FIXTURES / "llama" / "model.gguf", "cache"
    trust_helper(machine, reclaim, *words, cards=2)
    machine.patch.setenv("EXTRACT_DEVICE", split(2))
    machine.set(memory=48 * MIB, reported=1024 * MIB)
    assert machine.run(*words, program=reclaim).stdout == "1 freed\n"


@pytest.fixture
def heavy(machine):
    """Makes the model twelve layers of 2 MiB, and returns the MiB that one card needs for it."""
    model = Gguf("llama")
    first = {name: values for name, values in model.tensors.items() if name.startswith("blk.0.")}
    wider = 2 * MIB // (3 * first["blk.0.ffn_up.weight"].size)
    model.keys["llama.block_count"] = 12
    model.keys["llama.feed_forward_length"] *= wider
    for name, values in first.items():
        times = wider if re.search("ffn_(up|gate|down)", name) else 1
        tiled = np.repeat(values, times, axis=-1 if "down" in name else 0) / times**0.5
        for layer in range(12):
            model.tensors[name.replace(".0.", f".{layer}.")] = tiled.astype(np.float32)
    machine.model = model.save(machine.folder / "heavy.gguf")
    machine.trust()
    machine.set(memory=100 * MIB)
    return int(re.search(r"needs (\d+) MiB", job(machine, "ze:0", status=3).stderr)[1])


@unsanitized
def test_a_model_is_split_only_where_it_does_not_fit(machine, heavy):
    def start(device, *mebibytes, words=()):
        """An empty input loads the model, and runs nothing."""
        machine.set(memory=",".join(str(size * MIB) for size in mebibytes))
        return job(machine, device, *words, documents=0)

    assert device_of(start("ze:0,ze:1", heavy)) == "ze:0,ze:1"
    halves = start("ze:0,ze:1", 4096, words=("--memory", f"{heavy - 4}M"))
    assert (device_of(halves), layers_of(halves)) == (split(2), [6, 6])
    unequal = layers_of(start("ze:0,ze:1", heavy - 18, heavy - 2))
    assert sum(unequal) == 12 and unequal[0] < 5
    assert device_of(start("auto", heavy - 4, heavy - 4, heavy, 10)) == "ze:2"
    assert device_of(start("auto", heavy - 4, heavy - 4, heavy - 4, 10)) == split(3)
    limited = start("auto", 2048, 4096, 2048, 10, words=("--memory", f"{heavy - 4}M"))
    assert device_of(limited) == "ze:0+ze:2+ze:1"

    machine.set(memory=(heavy - 20) * MIB)
    message = job(machine, "ze:0,ze:1", status=3).stderr
    assert re.search(r"not fit ze:\d .* even when it is split, with \d of its 12 layers", message)


@unsanitized
def test_auto_runs_on_the_cpu_if_a_split_fails_after_its_weights_are_loaded(machine, heavy):
    machine.set(devices="bmg,bmg", memory=(heavy - 4) * MIB)
    allocations = job(machine, "auto", documents=0).events.count("0 allocate")
    machine.set(fault=f"memory:{allocations - 1}", faulty_device=0)
    run = job(machine, "auto", documents=1)
    assert "running on the CPU: ze:0 ran out of memory, of which" in run.stderr
    assert run.records == job(machine, "cpu", documents=1).records


def test_more_cards_than_layers_are_refused(machine):
    run = job(machine, split(3), status=3)
    assert "its layers can be split over at most 2; name no more" in run.stderr
    assert not run.events

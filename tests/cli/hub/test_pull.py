"""`extract pull` and the lookup of models, against a mock hub."""

import contextlib
import os
import pty
import re
import resource
import shutil
import signal
import subprocess
import threading
import time
from pathlib import Path

import huggingface_hub
import pytest
from mock_hub import MockHub, checksum

CHECKPOINT = ["config.json", "tokenizer.json", "tokenizer_config.json", "model.safetensors"]
SHARDS = [f"model.safetensors-0000{n}-of-00002.safetensors" for n in (1, 2)]
SHARDED = ["config.json", "tokenizer.json", "model.safetensors.index.json", *SHARDS]
SPLIT = [f"Q6_K/m-Q6_K-0000{n}-of-00002.gguf" for n in (1, 2)]
QUANTS = ["README.md", "imatrix.gguf", "m-BF16.gguf", "m-F16.gguf", "m-UD-Q4_K_M.gguf"]
QUANTS += ["m-Q4_K_M.gguf", "m-UD-Q4_K_XL.gguf", "m.q8_0.gguf", *SPLIT]
TOWERS = ["mmproj-BF16.gguf", "mmproj-F16.gguf", "mmproj-F32.gguf", "other/mmproj-m-F16.gguf"]
TWO_SIZES = [f"mmproj-a-{size}-{kind}.gguf" for size in ("27B", "2B") for kind in ("Q8_0", "f16")]
PROCESSOR = ["preprocessor_config.json", "processor_config.json"]
GRAPHS = {
    name: [f"openvino_{name}.xml", f"openvino_{name}.bin"]
    for name in ("model", "language_model", "text_embeddings_model", "mtp_model", "tokenizer")
}
EXPORT = [*CHECKPOINT[:3], *GRAPHS["model"]]
EXPORT_IN_PARTS = [*CHECKPOINT[:3], *GRAPHS["language_model"], *GRAPHS["text_embeddings_model"]]
DRAFTERS = [f"{kind}-m-Q4_K_M.gguf" for kind in ("mtp", "dflash", "eagle3", "dspark", "DFlash2")]
DRAFTERS += ["m-DFlash-Q4_K_M.gguf", "eagle3/m-Q4_K_M.gguf"]


@pytest.fixture
def hub():
    with contextlib.closing(MockHub()) as mock:
        yield mock


class User:
    """Someone with an empty home folder, whose hub is the mock."""

    def __init__(self, program, home, hub):
        self.program, self.home = program, home
        self.cache = home / ".cache/huggingface/hub"
        self.env = {key: value for key, value in os.environ.items() if "SAN_OPTIONS" in key}
        self.env |= {"HOME": str(home), "HF_ENDPOINT": hub.url}

    def run(self, *arguments, env=None, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "input": ""} | options
        command = [self.program, *arguments]
        return subprocess.run(
            command, env=self.env | (env or {}), cwd=self.home, text=True, **options
        )

    def pull(self, *arguments, **options):
        run = self.run("pull", *arguments, **options)
        assert run.returncode == 0, run.stderr
        return Path(run.stdout.strip())

    def fail_to_pull(self, *arguments, status=3, **options):
        run = self.run("pull", *arguments, **options)
        assert (run.returncode, run.stdout) == (status, ""), run.stderr
        return run.stderr

    def look_up(self, *arguments, **options):
        """The mock's files are noise, so even a model that is found is refused, by its path."""
        (self.home / "s.json").write_text('{"type": "boolean"}')
        run = self.run("--schema", "s.json", *arguments, input="text", **options)
        assert run.returncode == 3, run.stderr
        return run.stderr

    def leave_partial(self, path, whole, part):
        partial = self.cache / f"models--o--r/blobs/{checksum(path, whole)}.incomplete"
        partial.parent.mkdir(parents=True)
        partial.write_bytes(part)


@pytest.fixture
def user(program, tmp_path, hub):
    return User(program, tmp_path, hub)


@pytest.mark.parametrize(
    ("published", "name", "wanted"),
    [
        (QUANTS, "o/r", ["m-Q4_K_M.gguf"]),
        (QUANTS, "o/r:q4_k_m", ["m-Q4_K_M.gguf"]),
        (QUANTS, "o/r:UD-Q4_K_M", ["m-UD-Q4_K_M.gguf"]),
        (QUANTS, "o/r:Q4_K_XL", ["m-UD-Q4_K_XL.gguf"]),
        (QUANTS, "o/r:F16", ["m-F16.gguf"]),
        (QUANTS, "https://huggingface.co/o/r:Q8_0", ["m.q8_0.gguf"]),
        (QUANTS, "o/r:m-BF16.gguf", ["m-BF16.gguf"]),
        (QUANTS, "o/r:Q6_K", SPLIT),
        ([*DRAFTERS, "m-MXFP4.gguf"], "o/r", ["m-MXFP4.gguf"]),
        ([*DRAFTERS, "m-MTP-Q4_K_M.gguf"], "o/r:Q4_K_M", ["m-MTP-Q4_K_M.gguf"]),
        (["m-DFlash-Q8_0.gguf", "dflash-m-Q4_K_M.gguf"], "o/r", ["m-DFlash-Q8_0.gguf"]),
        (["m-DFlash.gguf", "m.gguf"], "o/r:m-DFlash.gguf", ["m-DFlash.gguf"]),
        (["imatrix.gguf", "the only one #1.gguf"], "o/r", ["the only one #1.gguf"]),
        ([*TOWERS, *QUANTS], "o/r:F16", ["m-F16.gguf", "mmproj-F16.gguf"]),
        ([*TWO_SIZES, "a-2B-Q4_K_M.gguf"], "o/r", ["a-2B-Q4_K_M.gguf", "mmproj-a-2B-f16.gguf"]),
        (
            [*CHECKPOINT, *PROCESSOR, "video_preprocessor_config.json"],
            "o/r",
            CHECKPOINT + PROCESSOR,
        ),
        (["../outside-Q4_K_M.gguf", "/root-Q4_K_M.gguf", "m.gguf"], "o/r", ["m.gguf"]),
        ([*CHECKPOINT, "onnx/model.safetensors", "pytorch_model.bin"], "o/r", CHECKPOINT),
        ([*SHARDED, "consolidated.safetensors"], "o/r", SHARDED),
        ([*EXPORT, *GRAPHS["tokenizer"]], "o/r", EXPORT),
        ([*EXPORT, "m.gguf"], "o/r", ["m.gguf"]),
        (
            [*EXPORT_IN_PARTS, *GRAPHS["mtp_model"], *PROCESSOR, "openvino_vision_model.bin"],
            "o/r",
            EXPORT_IN_PARTS + GRAPHS["mtp_model"],
        ),
    ],
)
def test_fetches_just_the_files_of_the_model(hub, user, published, name, wanted):
    files = hub.publish("o/r", published)
    path = user.pull(name)
    snapshot = user.cache / "models--o--r/snapshots" / hub.revisions["o/r", "main"]
    assert path == (snapshot / wanted[0] if wanted[0].endswith(".gguf") else snapshot)
    assert sorted(hub.downloads) == sorted((file, 0) for file in wanted)
    assert all((snapshot / file).read_bytes() == files[file] for file in wanted)
    assert user.pull(name, env={"HF_HUB_OFFLINE": "1"}) == path


def test_a_tower_is_put_beside_a_model_in_a_folder_and_a_missing_one_is_named(hub, user):
    hub.publish("o/r", SPLIT)
    assert "mmproj" not in user.run("pull", "o/r:Q6_K").stderr
    hub.task = "image-text-to-text"
    assert "has no mmproj file" in user.run("pull", "o/r:Q6_K").stderr
    files = hub.publish("o/r", [*SPLIT, *TOWERS])
    assert "has no" not in user.run("pull", "o/r:Q6_K").stderr
    beside = user.pull("o/r:Q6_K").with_name("mmproj-F16.gguf")
    assert beside.read_bytes() == files["mmproj-F16.gguf"]
    hub.publish("o/export", [*EXPORT_IN_PARTS, *PROCESSOR])
    assert "has no vision tower in GGUF or safetensors" in user.run("pull", "o/export").stderr


@pytest.mark.parametrize(
    ("published", "name", "words"),
    [
        (QUANTS, "o/other", ["404", "check the name"]),
        (QUANTS, "o/r@v9", ["404", "revision"]),
        (QUANTS, "o/r:Q4_K", ["no GGUF file for Q4_K", "m-Q4_K_M.gguf"]),
        (["a-1B-Q4_K_M.gguf", "a-27B-Q4_K_M.gguf"], "o/r", ["several", "a-1B", "a-27B"]),
        ([*DRAFTERS, "m-MXFP4.gguf"], "o/r:Q4_K_M", ["no GGUF file", "one of m-MXFP4.gguf\n"]),
        (SPLIT[:1], "o/r", ["lacks a part"]),
        (SHARDED[:-1], "o/r", ["lacks a shard"]),
        (["config.json", "model.safetensors"], "o/r", ["lacks tokenizer.json"]),
        (EXPORT_IN_PARTS[:-1], "o/r", ["lacks openvino_text_embeddings_model.bin"]),
        (["pytorch_model.bin"], "o/r", ["neither"]),
    ],
)
def test_says_why_there_is_no_model(hub, user, published, name, words):
    hub.publish("o/r", published)
    message = user.fail_to_pull(name)
    assert all(word in message for word in words), message
    assert not hub.downloads


@pytest.mark.parametrize("name", ["qwen", "o/r/s", "o/..", "o/r:", "o/r@../x", "o/" + "r" * 300])
def test_a_bad_name_is_a_wrong_call(user, name):
    assert "not a hub name" in user.fail_to_pull(name, status=2)


def test_without_a_name_pulls_the_recommended_model(hub, user):
    hub.publish("unsloth/Qwen3.5-4B-GGUF", ["Qwen3.5-4B-Q8_0.gguf", "Qwen3.5-4B-Q4_K_M.gguf"])
    assert user.pull().name == "Qwen3.5-4B-Q4_K_M.gguf"


def test_revisions_are_kept_apart(hub, user):
    old = hub.publish("o/r", ["m.gguf"], "refs/pr/1")
    new = hub.publish("o/r", ["m.gguf"])
    commit = hub.revisions["o/r", "refs/pr/1"]
    assert user.pull("o/r@refs/pr/1").read_bytes() == old["m.gguf"]
    assert "extract pull o/r" in user.look_up("--model", "o/r")
    assert user.pull("o/r").read_bytes() == new["m.gguf"]
    assert commit in user.look_up("--model", "o/r@refs/pr/1")
    assert commit in user.look_up("--model", f"o/r@{commit}")


def test_a_model_is_still_found_after_main_moves(hub, user):
    hub.publish("o/r", QUANTS)
    first = user.pull("o/r:Q4_K_M")
    hub.publish("o/r", QUANTS)
    user.pull("o/r:Q8_0")
    assert str(first) in user.look_up("--model", "o/r:Q4_K_M")


def test_shares_downloads_with_huggingface_hub(hub, user):
    hub.publish("o/r", QUANTS)
    where = {"cache_dir": user.cache, "endpoint": hub.url, "token": False}
    theirs = huggingface_hub.hf_hub_download("o/r", "m-F16.gguf", **where)
    assert theirs in user.look_up("--model", "o/r:F16")
    assert str(user.pull("o/r:F16")) == theirs
    ours = user.pull("o/r:Q6_K")
    assert huggingface_hub.hf_hub_download("o/r", SPLIT[0], **where) == str(ours)
    assert len(hub.downloads) == 3
    assert not huggingface_hub.scan_cache_dir(user.cache).warnings


@pytest.mark.parametrize(
    ("variable", "below"),
    [("HF_HOME", "hub"), ("HF_HUB_CACHE", ""), ("XDG_CACHE_HOME", "huggingface/hub")],
)
def test_the_cache_can_be_moved(hub, user, variable, below):
    hub.publish("o/r", ["m.gguf"])
    path = user.pull("o/r", env={variable: "~/big disk"})
    assert path.is_relative_to(user.home / "big disk" / below / "models--o--r")


def test_carries_on_through_dropped_connections(hub, user):
    files = hub.publish("o/r", ["m.gguf"])
    hub.cut_after = 20000
    assert user.pull("o/r").read_bytes() == files["m.gguf"]
    assert [start for _, start in hub.downloads] == [0, 20000, 40000, 60000, 80000]


@pytest.mark.parametrize(
    ("leftover", "knows_ranges", "starts"),
    [
        (lambda data: data[:500], True, [500]),
        (lambda data: data[:500], False, [0]),
        (lambda data: data, True, []),
        (lambda data: bytes(500), True, [500, 0]),
        (lambda data: data + b"more", True, [0]),
    ],
)
def test_resumes_an_earlier_run(hub, user, leftover, knows_ranges, starts):
    data = hub.publish("o/r", ["m.gguf"])["m.gguf"]
    hub.knows_ranges = knows_ranges
    user.leave_partial("m.gguf", data, leftover(data))
    assert user.pull("o/r").read_bytes() == data
    assert [start for _, start in hub.downloads] == starts


@pytest.mark.parametrize("path", ["config.json", "model.safetensors"])
def test_a_wrong_download_is_not_kept(hub, user, path):
    files = hub.publish("o/r", CHECKPOINT)
    hub.served_as[path] = files[path][::-1]
    assert "checksum" in user.fail_to_pull("o/r")
    assert not list(user.cache.glob(f"*/blobs/{checksum(path, files[path])}*"))
    assert "extract pull o/r" in user.look_up("--model", "o/r")


def test_pulling_again_fetches_only_what_is_damaged(hub, user):
    files = hub.publish("o/r", CHECKPOINT)
    weights = user.pull("o/r") / "model.safetensors"
    weights.write_bytes(files[weights.name][::-1])
    hub.downloads.clear()
    user.pull("o/r")
    assert weights.read_bytes() == files[weights.name]
    assert hub.downloads == [(weights.name, 0)]


def test_a_model_too_large_for_the_disk_is_refused_at_once(hub, user):
    hub.publish("o/r", ["m.gguf"])
    hub.listed_as["m.gguf"] = {"size": 2**60}
    assert "MB free" in user.fail_to_pull("o/r")
    assert not hub.downloads


def test_running_out_of_room_loses_nothing(hub, user):
    def limit_files():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (30000, 30000))

    files = hub.publish("o/r", ["m.gguf"])
    assert "make room" in user.fail_to_pull("o/r", preexec_fn=limit_files)
    assert user.pull("o/r").read_bytes() == files["m.gguf"]
    assert hub.downloads == [("m.gguf", 0), ("m.gguf", 30000)]


def test_two_pulls_at_once_download_once(hub, user):
    files = hub.publish("o/r", ["m.gguf"])
    asked, released = threading.Event(), threading.Event()
    hub.before_download = lambda: (asked.set(), released.wait(60))
    command = [user.program, "pull", "o/r"]
    options = {"env": user.env, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
    with subprocess.Popen(command, **options) as first:
        assert asked.wait(60)
        with subprocess.Popen(command, **options) as second:
            waited = any("waiting" in line for line in second.stderr)
            released.set()
            paths = [Path(pull.communicate()[0].strip()) for pull in (first, second)]
    assert waited and (first.returncode, second.returncode) == (0, 0)
    assert all(path.read_bytes() == files["m.gguf"] for path in paths)
    assert len(hub.downloads) == 1


@pytest.mark.parametrize("saved", [False, True])
def test_the_token_goes_to_the_hub_alone(hub, user, saved):
    hub.publish("o/r", CHECKPOINT)
    hub.token = "made-up"
    assert "HF_TOKEN" in user.fail_to_pull("o/r")
    assert "your token" in user.fail_to_pull("o/r", env={"HF_TOKEN": "another"})
    if saved:
        user.cache.parent.mkdir(parents=True)
        (user.cache.parent / "token").write_bytes(b"made-up\r\n")
    user.pull("o/r", env={} if saved else {"HF_TOKEN": "made-up\n"})
    assert hub.store_authorizations == [None]


def test_a_gated_model_is_named_as_such(hub, user):
    hub.publish("o/r", ["m.gguf"])
    hub.listed_as["m.gguf"] = {"lfs": {"oid": "*" * 64}}
    assert "gated" in user.fail_to_pull("o/r")


def test_a_sign_in_page_is_not_taken_for_the_hub(hub, user):
    hub.fixed_reply = (200, b"<html>Welcome to the guest network</html>")
    assert "sign in" in user.fail_to_pull("o/r")


def test_the_local_copy_serves_while_the_hub_is_down(hub, user):
    hub.publish("o/r", ["m.gguf"])
    path = user.pull("o/r")
    hub.fixed_reply = (503, b"")
    run = user.run("pull", "o/r")
    assert (run.returncode, run.stdout) == (0, f"{path}\n")
    assert "unchecked" in run.stderr and "503" in run.stderr


NOON = "Sun, 06 Nov 1994 12:00:00 GMT"


def test_waits_for_as_long_as_the_hub_asks(hub, user):
    """At each stage, and past the three tries that other failures get."""
    files = hub.publish("o/r", ["m.gguf"])
    hub.refusals = {
        "/revision/": [(429, {"RateLimit": '"api";r=0;t=1'})],
        "/tree/": [(503, {"Retry-After": "0"})],
        "/resolve/": [(429, {"Retry-After": "0"}), (500, {}), (429, {"Retry-After": "1"})],
    }
    start = time.monotonic()
    run = user.run("pull", "o/r")
    assert time.monotonic() - start >= 2
    assert Path(run.stdout.strip()).read_bytes() == files["m.gguf"]
    waits = re.findall(r"HTTP (\d+); trying again in (\d+) s", run.stderr)
    assert waits == [("429", "1"), ("503", "0"), ("429", "0"), ("429", "1")]


@pytest.mark.parametrize(
    "headers",
    [
        {"retry-after": "3600"},
        {"Date": NOON, "Retry-After": "Sun, 06 Nov 1994 13:00:00 GMT"},
        {"Retry-After": "Sunday, 06-Nov-94 13:00:00 GMT", "Date": NOON},
        {"Retry-After": "Sun Nov  6 13:00:00 1994", "Date": NOON},
        {"RateLimit": '"pages";r=5;t=9000, "api"; r=0; t=3600', "Retry-After": "5"},
    ],
)
def test_gives_up_at_once_on_a_long_wait(hub, user, headers):
    hub.refusals = {"/": [(429, headers)]}
    assert "asks for a wait of 3600 s" in user.fail_to_pull("o/r")


@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        ({"Retry-After": "soon", "RateLimit": '"api";r=7;t=3600'}, 1),
        ({"Retry-After": NOON}, 0),
    ],
)
def test_headers_that_ask_for_no_wait(hub, user, headers, seconds):
    hub.publish("o/r", ["m.gguf"])
    hub.refusals = {"/": [(429, headers)]}
    run = user.run("pull", "o/r")
    assert run.returncode == 0 and f"trying again in {seconds} s" in run.stderr


@pytest.mark.unsanitized
def test_a_hub_that_refuses_for_ever_is_given_up(hub, user):
    hub.fixed_reply = (429, b"", {"Retry-After": "0"})
    message = user.fail_to_pull("o/r")
    assert message.count("trying again") == 6 and "HF_TOKEN" in message


def test_goes_through_a_proxy(hub, user):
    hub.publish("o/r", ["m.gguf"])
    with contextlib.closing(MockHub()) as proxy:
        proxy.fixed_reply = (407, b"")
        assert "407" in user.fail_to_pull("o/r", env={"http_proxy": proxy.url})
        user.pull("o/r", env={"http_proxy": proxy.url, "no_proxy": "127.0.0.1"})


def test_progress_is_for_terminals(hub, user):
    hub.publish("o/r", QUANTS)
    assert "%" not in user.run("pull", "o/r").stderr
    screen, terminal = pty.openpty()
    user.pull("o/r:F16", stderr=terminal)
    assert b"100% of 0.1 MB" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)


def test_which_model_is_the_default(hub, user):
    hub.publish("o/r", QUANTS)
    hub.publish("o/next", ["next.gguf"])
    assert "extract pull" in user.look_up()
    first, second = user.pull("o/r:F16"), user.pull("o/r:Q8_0")
    assert str(first) in user.look_up()
    user.pull("o/r:Q8_0", "--default")
    assert str(second) in user.look_up()
    assert str(first) in user.look_up(env={"EXTRACT_MODEL": "o/r:F16"})
    assert str(second) in user.look_up("--model", "o/r:Q8_0", env={"EXTRACT_MODEL": "o/r:F16"})

    shutil.rmtree(user.cache)
    assert "extract pull o/r:Q8_0" in user.look_up()
    assert str(user.pull("o/next")) in user.look_up()


def test_a_local_model_can_be_the_default(user):
    (user.home / "mine.gguf").write_bytes(b"GGUF" + bytes(100))
    user.pull(Path(__file__).resolve().parents[2] / "fixtures/llama/checkpoint", "--default")
    with open("/dev/full", "w") as full:
        assert user.run("pull", "mine.gguf", "--default", stdout=full).returncode == 3
    user.pull("mine.gguf", "--default")
    (user.home / "d.txt").write_text("a document")
    assert "is no model" in user.fail_to_pull("./d.txt", "--default")
    user.fail_to_pull(".config", "--default")
    assert str(user.home / "mine.gguf") in user.look_up()


def test_only_pull_reaches_the_hub(hub, user):
    hub.publish("o/r", ["m.gguf"])
    assert "extract pull o/r" in user.look_up("--model", "o/r")
    assert "No such file" in user.look_up("--model", "models/m.gguf")
    assert not hub.downloads


@pytest.mark.parametrize(
    ("memory", "model"),
    [("64G", "35B-A3B-GGUF:UD-Q4_K_XL"), ("16G", "3.5-4B-"), ("3G", "3.5-2B-"), ("500M", "0.8B")],
)
def test_a_recommendation_downloads_nothing(user, memory, model):
    run = user.run("pull", "--device", "cpu", "--memory", memory)
    assert (run.returncode, run.stdout) == (0, "") and not user.cache.exists()
    assert model in run.stderr.split("extract pull --default ")[1]


@pytest.mark.parametrize("answer", ["y\n", "\n"])
def test_a_person_is_asked_before_a_download(hub, user, answer):
    hub.publish("unsloth/Qwen3.5-2B-GGUF", ["Qwen3.5-2B-Q4_K_M.gguf"])
    ours, theirs = pty.openpty()
    os.write(ours, answer.encode())
    options = {"input": None, "stdin": theirs, "stdout": theirs, "env": {"EXTRACT_DEVICE": "cpu"}}
    run = user.run("pull", "--memory", "3G", **options)
    os.close(ours)
    os.close(theirs)
    assert run.returncode == 0 and "Download it?" in run.stderr
    assert user.cache.exists() == (answer == "y\n")

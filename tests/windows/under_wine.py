"""Runs the Windows zip under Wine, beside the Linux build. `make windows-test` runs this file."""

import contextlib
import json
import os
import pty
import re
import select
import shutil
import signal
import subprocess
import sys
import time
import tty
import zipfile
from pathlib import Path

import pytest
from changed_models import model_of_experts
from drafter_models import copying_drafter, cycling_target
from openvino_models import unpack

ROOT = Path(__file__).resolve().parents[2]
sys.path.append(str(ROOT / "tests/cli/hub"))
from mock_hub import MockHub  # noqa: E402

# Debian's `wine` is a script that first looks for the 32-bit one.
WINE = shutil.which("wine64", path="/usr/lib/wine") or "wine"
WINESERVER = shutil.which("wineserver", path="/usr/lib/wine") or "wineserver"
CASES = ROOT / "tests/cases/documents"
FIXTURES = ROOT / "tests/fixtures"
TINY = FIXTURES / "llama/model.gguf"
MANUAL = (ROOT / "docs/windows.md").read_text()
SCHEMA = {
    "type": "object",
    "properties": {"kind": {"enum": ["März €", "März 請"]}},
    "required": ["kind"],
}
CTRL_C = "\x03"
CTRL_C_STATUS = 0xC000013A & 0xFF  # as Linux reports it
JOB = ["--schema", "schema.json", "--threads", "1"]


def on_z(path):
    return "Z:" + str(path).replace("/", "\\")


def examples(language, page=MANUAL):
    return re.findall(rf"```{language}\n(.*?)```", page, re.DOTALL)


def records(text):
    return [json.loads(line) for line in text.splitlines()]


def wait_until(condition):
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


class Windows:
    def __init__(self, build, folder):
        (archive,) = build.glob("extract-*-windows.zip")
        zipfile.ZipFile(archive).extractall(folder / "Programme für alle")
        self.build, self.home = build, folder / "Programme für alle" / archive.stem
        self.exe = self.home / "extract.exe"
        self.env = {
            "PATH": os.environ["PATH"],
            "HOME": str(folder),
            "LC_ALL": "C.UTF-8",
            "WINEPREFIX": str(build / "wine"),
            "WINEDEBUG": "-all",
            "WINEDLLOVERRIDES": "mshtml,winedbg.exe,winemenubuilder.exe=",
            "WINEPATH": on_z(self.home),
            "EXTRACT_CACHE": on_z(folder / "Cache ü"),
            "EXTRACT_DEVICE": "cpu",
            "EXTRACT_MODEL": on_z(TINY),
            "POWERSHELL_TELEMETRY_OPTOUT": "1",
            "POWERSHELL_UPDATECHECK": "Off",
        }

    def start(self, *words, env=None, **options):
        return subprocess.Popen([WINE, *words], env=self.env | (env or {}), **options)

    def run(self, *words, input=b"", status=0, **options):
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        process = self.start(*words, **pipes, **options)
        try:
            out, messages = process.communicate(input, timeout=120)
        finally:
            process.kill()
        self.messages = messages.decode()
        assert process.returncode == status, self.messages
        return out

    def __call__(self, *words, **options):
        return self.run(self.exe, *words, **options)

    def in_console(self, *words, dialogue=()):
        """Types each answer once its cue is shown. Gives the exit status and all that was shown."""
        ours, theirs = pty.openpty()
        tty.setraw(theirs)
        process = self.start(*words, stdin=theirs, stdout=theirs, stderr=theirs)
        os.close(theirs)
        shown, dialogue = b"", list(dialogue)
        with contextlib.suppress(OSError):  # the console has closed
            while select.select([ours], [], [], 30)[0]:
                shown += os.read(ours, 4096)
                if dialogue and dialogue[0][0].encode() in shown:
                    answer = dialogue.pop(0)[1]
                    if answer == CTRL_C:  # Wine takes it from the terminal's signal
                        process.send_signal(signal.SIGINT)
                    else:
                        os.write(ours, answer.encode())
        os.close(ours)
        return process.wait(10), re.sub(r"\x1b\[[?\d]*[A-Za-z]", "", shown.decode(errors="replace"))


@pytest.fixture(scope="session")
def windows(program, tmp_path_factory):
    system = Windows(program.parent / "windows", tmp_path_factory.mktemp("windows"))
    quiet = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.DEVNULL)
    (system.build / "wine").mkdir(exist_ok=True)
    subprocess.run([WINESERVER, "-p"], env=system.env, **quiet)
    # Without Mono, whose installation would ask a question. Wine's own processes keep these files.
    system.start(
        "winecfg", "-v", "win10", env={"WINEDLLOVERRIDES": "mscoree,mshtml="}, **quiet
    ).wait()
    yield system
    subprocess.run([WINESERVER, "-k"], env=system.env)


@pytest.fixture
def linux(program):
    def run(*words, input=b"", status=0):
        env = os.environ | {"EXTRACT_MODEL": str(TINY)}
        done = subprocess.run([program, *words], input=input, capture_output=True, env=env)
        assert done.returncode == status, done.stderr
        return done.stdout

    return run


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("schema.json").write_text(json.dumps(SCHEMA))
    Path("inbox").mkdir()


def test_a_real_model_gives_the_bytes_of_linux_for_pdfs_and_texts(windows, linux, smollm):
    texts = sorted((ROOT / "datasets/invoices/docs").iterdir())[:3]
    for file in [CASES / "two-columns.pdf", CASES / "carried-forward.pdf", *texts]:
        shutil.copy(file, "inbox")
    words = ["--schema", ROOT / "datasets/invoices/schema.json", "--model", smollm, "--evidence"]
    expected = linux(*words, "--threads", "1", "inbox")
    assert [bool(record["data"]) for record in records(expected)] == [True] * 5
    assert windows(*words, "--threads", "2", "inbox") == expected


@pytest.mark.parametrize("kernels", ["reference", "avx2", ""])
@pytest.mark.parametrize("family", ["qwen35moe", "gemma4"])
def test_other_families_and_kernels_give_the_bytes_of_linux(
    windows, linux, monkeypatch, family, kernels
):
    env = {"EXTRACT_KERNELS": kernels} if kernels else {}
    for name, value in env.items():
        monkeypatch.setenv(name, value)
    words = [*JOB, "--model", FIXTURES / family / "model.gguf", "--evidence", "--plain", "--mlock"]
    assert windows(*words, input=b"a receipt", env=env) == linux(*words, input=b"a receipt")


def test_experts_from_disk_give_the_bytes_of_linux(windows, linux):
    words = [*JOB, "--model", model_of_experts().save(Path("experts.gguf")), "--evidence"]
    windows(*words, "--memory=1M", input=b"a receipt", status=3)
    least = re.search(r"needs at least (\d+) MiB", windows.messages)[1]
    found = windows(*words, f"--memory={least}M", input=b"a receipt")
    assert "experts are read from disk" in windows.messages
    assert found == linux(*words, input=b"a receipt")


def test_an_openvino_model_gives_the_bytes_of_linux(windows, linux):
    words = [*JOB, "--model", unpack("qwen35moe", Path("für OpenVINO")), "--evidence", "--plain"]
    assert windows(*words, input=b"a receipt") == linux(*words, input=b"a receipt")


def test_a_drafter_leaves_the_bytes_as_they_are(windows, linux):
    Path("schema.json").write_text(json.dumps({"type": "string", "minLength": 24, "maxLength": 24}))
    words = [*JOB, "--model", cycling_target("qwen35", 4).save(Path("model.gguf"))]
    drafter = copying_drafter().save(Path("drafter.gguf"))
    found = windows(*words, "--draft", drafter, "--stats", input=b"a receipt")
    assert int(re.search(r"from the drafter, (\d+) right", windows.messages)[1]) > 0
    assert found == linux(*words, input=b"a receipt")


def test_no_kernel_counts_on_an_aligned_stack(windows):
    objects = (windows.build / "kernels/x86").glob("*.o")
    code = subprocess.check_output(
        ["x86_64-w64-mingw32-objdump", "-d", "--no-show-raw-insn", *objects]
    )
    assert re.search(rb"vmovu\w+ +%[yz]mm\d+,\S*\(%rsp\)", code)
    assert not re.search(rb"vmov(ap|dqa)\w* +\S*\(", code)


def test_files_are_read_as_on_linux_or_refused_by_name(windows, linux):
    shutil.copytree(CASES, "cases")
    words = ["read", "--format=json", "--no-ocr", "cases"]
    expected = {record["id"]: record for record in records(linux(*words, status=1))}
    absent = "there is no OCR on Windows; use a model that sees pages, or the Linux build in WSL"
    found = records(windows(*words, status=1).decode().replace(absent, "OCR is off; turn it on"))
    refused = {".eml": "a mail", ".html": "HTML", ".jpg": "an image", ".png": "an image"}
    assert {record["id"] for record in found} == {id for id in expected if ".eml/" not in id}
    for record in found:
        if kind := refused.get(Path(record["id"]).suffix):
            assert f"is {kind}, which is not read on Windows" in record["error"]["message"]
        else:
            assert record == expected[record["id"]]


def test_a_scan_fails_unless_the_model_sees_it(windows):
    scan = CASES / "rotated-scan.pdf"
    assert b"no OCR on Windows" in windows(*JOB, scan, status=1)
    (record,) = records(windows(*JOB, "--model", FIXTURES / "vision/qwen35/model.gguf", scan))
    assert record["data"]


def test_the_review_page_has_the_image_and_its_scripts_hash(windows, linux):
    """It shows the pages on which values stand."""
    word = linux("read", CASES / "two-columns.pdf").split()[0].decode()
    Path("schema.json").write_text(json.dumps(SCHEMA | {"properties": {"kind": {"enum": [word]}}}))
    words = [*JOB, "--format=html", CASES / "two-columns.pdf"]
    page = windows(*words)
    assert b"data:image/jpeg;base64,/9j/" in page
    assert re.search(rb"'sha256-.*?'", linux(*words))[0] in page


def test_paths_may_be_long_and_have_any_characters(windows):
    deep = Path("inbox", *["Rechnungen für 請求書 " + "x" * 40] * 6)
    deep.mkdir(parents=True)
    for name in "😀 [1].PDF", "Ünï.pdf":
        shutil.copy(CASES / "two-columns.pdf", deep / name)
    (deep / "other.txt").write_text("a receipt")
    ids = [f"{deep}/Ünï.pdf", f"{deep}/😀 [1].PDF"]
    assert len(ids[0]) > 260
    output = deep.parent / "Ergebnis ü.jsonl"
    words = [*JOB, "--output", on_z(output.resolve()), "--resume"]
    windows(*words, str(deep / "*.pdf").replace("/", "\\"))
    assert [record["id"] for record in records(output.read_bytes())] == ids
    # The same files by another spelling are not added again.
    windows(*words, on_z(deep.resolve()))
    assert len(records(output.read_bytes())) == 3


def test_pipes_carry_bytes_as_they_are(windows, linux):
    pdf = (CASES / "searchable-scan.pdf").read_bytes()
    assert b"\x1a" in pdf
    assert windows("read", input=pdf) == linux("read", "--no-ocr", input=pdf)
    rows = 'id;text\r\n1;"a ""März""\r\nreceipt"\r\n2;5" pipe\r\n'.encode()
    words = [*JOB, "--input=csv", "--format=csv"]
    assert windows(*words, input=rows) == linux(*words, input=rows)


def test_hidden_files_and_the_output_are_no_inputs(windows):
    for name in "a.txt", "Thumbs.db":
        Path("inbox", name).write_text("a receipt")
    windows.run("attrib", "+h", "inbox\\Thumbs.db")
    windows(*JOB, "--output", "inbox\\results.jsonl", "inbox")
    assert [row["id"] for row in records(Path("inbox/results.jsonl").read_bytes())] == [
        "inbox/a.txt"
    ]
    windows(*JOB, "--output", "INBOX\\A.TXT", "inbox\\a.txt", status=2)
    assert "would overwrite another file of this run" in windows.messages


ROWS = [json.dumps({"id": i, "text": f"receipt {i}"}).encode() + b"\n" for i in range(40)]
ROW_JOB = [*JOB, "--input=jsonl", "--output", "results.jsonl", "--resume", "--batch=1"]


def start_waiting_run(windows):
    """Gives a run that has done some of the rows, and waits for more."""
    process = windows.start(windows.exe, *ROW_JOB, stdin=subprocess.PIPE, stderr=subprocess.PIPE)
    process.stdin.write(b"".join(ROWS[:-1]))
    process.stdin.flush()
    journal = Path(".results.jsonl.journal")
    wait_until(lambda: journal.exists() and b'"data"' in journal.read_bytes())
    return process


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGINT])
def test_a_run_resumes_after_a_kill_or_ctrl_c(windows, linux, ending):
    process = start_waiting_run(windows)
    process.send_signal(ending)
    status = process.wait(60)
    if ending == signal.SIGINT:
        assert (status, b"--resume" in process.stderr.read()) == (CTRL_C_STATUS, True)
        assert not Path(".results.jsonl.partial").exists()
    journal = Path(".results.jsonl.journal")
    before = journal.read_bytes()
    windows(*ROW_JOB, input=b"".join(ROWS))
    assert journal.read_bytes().startswith(before)
    assert journal.read_bytes().count(b'"data"') == len(ROWS)
    assert Path("results.jsonl").read_bytes() == linux(*JOB, "--input=jsonl", input=b"".join(ROWS))


def test_pdfs_resume_after_a_kill_with_a_real_model(windows, linux, smollm):
    for file in sorted(CASES.glob("c[ae]*.pdf")) + sorted(CASES.glob("s[tu]*.pdf")):
        shutil.copy(file, "inbox")
    job = ["--fields", "total:number", "--model", smollm, "--threads", "1", "--batch", "1", "inbox"]
    words = [*job, "--output", "results.jsonl", "--resume"]
    process, journal = windows.start(windows.exe, *words), Path(".results.jsonl.journal")
    wait_until(lambda: journal.exists() and b'"data"' in journal.read_bytes())
    process.kill()
    process.wait()
    assert not Path("results.jsonl").exists()
    wait_until(lambda: not readers(windows))
    windows(*words)
    assert Path("results.jsonl").read_bytes() == linux(*job)


def readers(windows):
    return b"extract-reader" in windows.run("wmic", "process", "get", "name").replace(b"\0", b"")


def test_a_second_run_keeps_off_the_output(windows):
    process = start_waiting_run(windows)
    windows(*ROW_JOB, status=3)
    assert "another run is writing" in windows.messages
    process.communicate(timeout=60)
    assert process.returncode == 0


def test_a_reader_that_takes_too_long_is_stopped(windows):
    windows("read", "--timeout", "0.001", CASES / "two-columns.pdf", status=1)
    assert "timeout" in windows.messages
    assert not readers(windows)


def test_the_console_takes_and_shows_any_characters_and_ctrl_c(windows):
    dialogue = [("Ctrl-Z", '{"text":"receipt","id":"Grüße請"}\r'), ('"data"', CTRL_C)]
    status, shown = windows.in_console(windows.exe, *JOB, "--input=jsonl", dialogue=dialogue)
    assert (status, '{"id":"Grüße請","data"' in shown) == (CTRL_C_STATUS, True), shown


def test_a_model_is_pulled_checked_and_found_again(windows, tmp_path):
    hub = MockHub()
    files = hub.publish("owner/model", ["config.json", "model.safetensors", "tokenizer.json"])
    env = {
        "HF_ENDPOINT": hub.url,
        "HF_HOME": on_z(tmp_path / "Modelle ü"),
        "XDG_CONFIG_HOME": on_z(tmp_path),
    }
    try:
        hub.cut_after = 60000
        path = Path(windows("pull", "owner/model", env=env).decode().strip().removeprefix("Z:"))
        assert {name: (path / name).read_bytes() for name in files} == files
        hub.publish("owner/other", ["model.gguf"])
        hub.served_as["model.gguf"] = b"x" * 99991
        windows("pull", "owner/other", env=env, status=3)
        assert "does not match the hub's checksum" in windows.messages
    finally:
        hub.close()
    assert str(path).encode() in windows("pull", "owner/model", env=env | {"HF_HUB_OFFLINE": "1"})


def test_serve_is_refused_and_a_linux_server_is_used(windows, linux, program):
    windows("serve", status=3)
    assert "not built for Windows" in windows.messages
    words = [program, "serve", "--model", TINY, "--port", "0", "--threads", "1"]
    with subprocess.Popen(words, stderr=subprocess.PIPE, text=True) as server:
        try:
            url = next(line.split()[-1] for line in server.stderr if "serving" in line)
            value = windows("--schema", "schema.json", "--server", url, input=b"a receipt")
        finally:
            server.terminate()
    assert value == linux(*JOB, input=b"a receipt")


@pytest.mark.parametrize(("budget", "free"), [(6656, 6), (99999, 15)])
def test_gpus_are_found_by_their_dlls_and_keep_to_the_budget(windows, budget, free):
    shutil.copytree(windows.home, "copy", copy_function=os.link)
    for name in "ze_loader", "dxgi", "nvcuda":
        shutil.copy(windows.build / "tests/drivers.dll", f"copy/{name}.dll")
    env = {"WINEDLLOVERRIDES": "dxgi=n", "TEST_BUDGET_MIB": str(budget)}
    listing = windows.run("copy/extract.exe", "devices", env=env).decode()
    assert re.search(rf"ze:0 .*Arc \[e20b\].*\n.*\n +{free}\.0 GiB free", listing)
    assert "NVIDIA's driver lacks cu" in listing


def test_no_dll_is_taken_from_the_documents_folder(windows):
    shutil.copy(windows.build / "tests/drivers.dll", "ze_loader.dll")
    assert b"there is no Level Zero loader" in windows("devices")


def test_the_library_s_example_runs_with_the_dll(windows, linux):
    Path("example.c").write_text(examples("c", (ROOT / "docs/library.md").read_text())[0])
    compiler = ["x86_64-w64-mingw32-gcc-win32", "-Wall", "-Werror", "-I", windows.home]
    subprocess.run(
        [*compiler, "example.c", "-L", windows.home, "-lextract", "-o", "example.exe"], check=True
    )
    value = windows.run("example.exe", TINY, json.dumps(SCHEMA), "a receipt")
    assert value.strip() == linux(*JOB, input=b"a receipt").strip()


def test_the_manual_s_powershell_lines(windows, linux):
    named, piped, scheduled = examples("powershell")
    shutil.copy("schema.json", "invoice.json")
    for name in "invoice.pdf", "inbox/März 請.pdf":
        shutil.copy(CASES / "two-columns.pdf", name)
    Path("invoice.txt").write_text("Rechnung für März")
    Path("scheduled.ps1").write_text(scheduled)
    ending = """
        $null = [ScriptBlock]::Create((Get-Content -Raw scheduled.ps1))
        $record, $value, $records | ConvertTo-Json -Depth 9 | Set-Content seen.json
    """
    Path("lines.ps1").write_text(f"$ErrorActionPreference = 'Stop'\n{named}{piped}{ending}")
    pwsh = windows.build / "powershell/powershell/pwsh.exe"
    status, shown = windows.in_console(
        pwsh, "-NoProfile", "-ExecutionPolicy", "Bypass", "-File", "lines.ps1"
    )
    assert status == 0, shown
    assert Path("results.jsonl").read_bytes() == linux(*JOB, "inbox")
    record, value, listed = json.loads(Path("seen.json").read_text())
    assert record == json.loads(linux(*JOB, "invoice.pdf"))
    assert value["kind"] in SCHEMA["properties"]["kind"]["enum"]
    assert listed["id"].endswith("/inbox/März 請.pdf")
    assert listed["data"] == record["data"]


def test_the_manual_s_scheduled_script_does_only_what_is_new(windows, tmp_path):
    Path("inbox.cmd").write_text(examples("bat")[0], newline="\r\n")
    for name, content in ("a.txt", "a receipt"), ("b.txt", "an order"), ("empty.txt", ""):
        Path("inbox", name).write_text(content)
        windows.run("cmd", "/c", on_z(tmp_path / "inbox.cmd"), cwd="/")
    found = records(Path("results.jsonl").read_bytes())
    assert ["data" in record for record in found] == [True, True, False]
    assert Path(".results.jsonl.journal").read_bytes().count(b'"data"') == 2
    Path("schema.json").unlink()
    windows.run("cmd", "/c", on_z(tmp_path / "inbox.cmd"), status=2)
    assert "schema.json" in Path("extract.log").read_text()

"""Runs programs on a machine whose GPUs a test chooses."""

import json
import os
import shutil
import subprocess
from pathlib import Path

from fixture_models import FIXTURES, ROOT

TOOLS = ROOT / os.environ.get("GPU_TOOLS", "build/gpu-tools")
NO_TOOLS = 77


class Machine:
    """One with the GPUs of a test, and no others."""

    def __init__(self, program, folder, patch):
        self.program, self.folder, self.patch = program, folder, patch
        self.kernels = folder / "cache" / "kernels"
        self.model = FIXTURES / "qwen35" / "model.gguf"
        self.wrapper = []

    @property
    def has_recent_loader(self):
        first_folder = Path(os.environ.get("LD_LIBRARY_PATH", "").split(":")[0])
        return (first_folder / "libze_loader.so.1").exists()

    def set(self, **settings):
        """Sets ZE_TEST_NAME for each name, or unsets it for None."""
        for name, value in settings.items():
            self.patch.delenv(f"ZE_TEST_{name.upper()}", raising=False)
            if value is not None:
                self.patch.setenv(f"ZE_TEST_{name.upper()}", str(value))
        if str(settings.get("fault")).startswith(("lose", "hang")):
            self.skip_sleep()

    def skip_sleep(self):
        library = (self.program.parent / "tests/gpu/libskip_sleep.so").resolve()
        self.patch.setenv("LD_PRELOAD", str(library))
        options = os.environ.get("ASAN_OPTIONS", "") + ":verify_asan_link_order=0"
        self.patch.setenv("ASAN_OPTIONS", options)

    def trust(self, *words, program=None):
        """Spares the program the self-test: runs one that fails, and rewrites its status."""
        with self.patch.context() as patch:
            patch.setenv("ZE_TEST_FAULT", "compile")
            patch.delenv("ZE_TEST_FAULTY_DEVICE", raising=False)
            self.run(*(words or ["devices", "--test"]), program=program, status=1 if program else 3)
        self.pass_self_tests()

    def pass_self_tests(self):
        for status in self.kernels.glob("*.test"):
            status.write_text("passed\n")

    def run(self, *words, status=0, program=None):
        """The result has the objects on stdout as `records`, and the driver's log as `events`."""
        log = self.folder / "log"
        log.write_text("")
        self.set(log=log)
        command = [*self.wrapper, program or self.program, *map(str, words)]
        run = subprocess.run(command, capture_output=True, text=True, timeout=900)
        assert run.returncode == status, run.stdout + run.stderr
        run.records = [json.loads(line) for line in run.stdout.splitlines() if line[:1] == "{"]
        run.events = log.read_text().splitlines()
        return run

    def add_render_node(self, vendor="0x8086", may_open=True, number=128):
        folder = self.folder / f"sys/class/drm/renderD{number}/device"
        folder.mkdir(parents=True)
        (folder / "vendor").write_text(vendor + "\n")
        if may_open:  # even root cannot open one that is missing
            (self.folder / "dev/dri").mkdir(parents=True, exist_ok=True)
            (self.folder / f"dev/dri/renderD{number}").touch()

    def devices(self, *words, **options):
        records = self.run("devices", "--json", *words, **options).records
        return {record["name"]: record for record in records}

    def extract(self, *words, documents=1, fresh=False, **options):
        """With `fresh`, no snapshot of an earlier run is used."""
        if fresh:
            shutil.rmtree(self.folder / "cache" / "prefixes", ignore_errors=True)
        texts = (f"{'invoice receipt paid'[n % 9 :]} {n}" for n in range(documents))
        rows = "".join(json.dumps({"id": n, "text": text}) + "\n" for n, text in enumerate(texts))
        job = ["--model", self.model, "--schema", "schema.json", "--input", "jsonl", "--stats"]
        (self.folder / "rows.jsonl").write_text(rows)
        return self.run(*job, *words, "rows.jsonl", **options)

"""Finds a call that Windows lacks, without the build for it, which is too slow for CI."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
MINGW = Path("/usr/x86_64-w64-mingw32/lib")
# What glibc's headers and GCC turn other calls into.
GENERATED = re.compile(r"_.*|std(in|out|err)|sincos|stpcpy")
# MinGW's headers define these.
INLINE = {"gmtime_r", "localtime_r", "vasprintf", "time"}


def symbols(*arguments):
    listing = subprocess.run(["nm", "-j", *arguments], capture_output=True, text=True, check=True)
    return {name.partition("@")[0] for name in listing.stdout.split()}


def test_windows_has_every_function_of_the_c_library_that_is_called(program):
    if not MINGW.exists():
        pytest.skip("the package mingw-w64-x86-64-dev is not installed")
    rule = "--eval=list: ; @echo $(call sources,$(filter-out tests,$(ROOMS)))"
    make = ["make", "-s", "-f", "packaging/windows/build.mk", rule, "list"]
    sources = subprocess.check_output(make, cwd=ROOT, text=True, env={"PATH": "/usr/bin:/bin"})
    objects = [program.parent / f"{name[:-2]}.o" for name in sources.split() if "win32" not in name]
    libraries = [
        subprocess.check_output(["cc", f"-print-file-name={name}"], text=True).strip()
        for name in ("libc.so.6", "libm.so.6")
    ]
    called = symbols("-u", *objects) & symbols("-D", "--defined-only", *libraries)
    assert {"memmem", "flock", "fts_read"} <= called

    headers = [ROOT / "base/os/win32/posix.h", *(ROOT / "base/os/win32/include").glob("*.h")]
    code = re.sub(r"/\*.*?\*/", "", "".join(file.read_text() for file in headers), flags=re.DOTALL)
    supplied = set(re.findall(r"(\w+)\(", code) + re.findall(r"#define (\w+)", code))
    # An archive's index names what it defines, whatever its objects' format.
    for name in "ucrt", "mingwex", "ws2_32":
        archive = (MINGW / f"lib{name}.a").read_bytes()
        index = archive[68 : 68 + int(archive[56:66])]
        supplied |= set(index[4 + 4 * int.from_bytes(index[:4]) :].decode().split("\0"))
    # Threads are base/os/thread.h's, which is inline on Linux.
    threads = set(re.findall(r"(\w+)\(", (ROOT / "base/os/thread.h").read_text()))
    missing = called - supplied - INLINE - threads
    assert sorted(name for name in missing if not GENERATED.fullmatch(name)) == []

"""Compares `extract read` with other readers: what they read of the cases, and at what cost.

`cases` runs each file of a folder's cases.jsonl through extract, markitdown and pdfplumber. A case
is right if its text has all of must_read and none of must_not_read; one with neither is left out.
CPU time is user and system, with children. Each file gets a process of its own, so start-up counts.
For the Python readers the time without the interpreter's start and the imports is given too.

`pages` writes text PDFs of 100 and 1,000 pages, and times extract and pdftotext on them in turn.
"""

import argparse
import json
import random
import resource
import statistics
import subprocess
import tempfile
import time
import zlib
from dataclasses import dataclass, field
from pathlib import Path

PAGE_COUNTS = (100, 1000)
ROWS_A_PAGE = 50
WORDS = ["copper", "pipe", "valve", "seal", "bracket", "steel", "hinge", "primer", "cable", "tile"]

# Each peer's import, and an expression for the text of the file at `path`.
PEERS = {
    "markitdown": ("import markitdown; m = markitdown.MarkItDown()", "m.convert(path).markdown"),
    "pdfplumber": (
        "import pdfplumber",
        "'\\n'.join(page.extract_text() for page in pdfplumber.open(path).pages)",
    ),
}
PEER_SCRIPT = """
import json, sys, time
{}
path, start = sys.argv[1], time.process_time()
try:
    text = {}
except Exception:
    text = None
print(json.dumps(dict(text=text, seconds=time.process_time() - start)))
"""


@dataclass
class Run:
    output: str
    cpu_seconds: float
    wall_seconds: float


@dataclass
class Tally:
    cases: int = 0
    cpu_seconds: float = 0
    reading_seconds: float = 0
    wrong: list[str] = field(default_factory=list)


def children_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run(*command: str | Path) -> Run:
    cpu, wall = children_seconds(), time.perf_counter()
    process = subprocess.run(command, capture_output=True)
    if not process.stdout:
        raise SystemExit(f"{command[0]} printed nothing: {process.stderr.decode()}")
    return Run(process.stdout.decode(), children_seconds() - cpu, time.perf_counter() - wall)


def squeezed(text: str) -> str:
    return "".join(text.split())


def is_right(text: str, must_read: list[str], must_not_read: list[str]) -> bool:
    """No text at all is never right."""
    text = squeezed(text)
    return (
        bool(text)
        and all(squeezed(wanted) in text for wanted in must_read)
        and not any(squeezed(unwanted) in text for unwanted in must_not_read)
    )


def compare_cases(program: Path, python: Path, folder: Path) -> None:
    tallies: dict[tuple[str, str], Tally] = {}
    for line in (folder / "cases.jsonl").read_text().splitlines():
        case = json.loads(line)
        if not case["must_read"] and not case["must_not_read"]:
            continue
        path = folder / case["file"]
        kind = "PDF" if path.suffix == ".pdf" else "other"
        runs = {"extract": run(program, "read", "--format=json", path)}
        for name, parts in PEERS.items():
            if kind == "PDF" or name != "pdfplumber":
                runs[name] = run(python, "-c", PEER_SCRIPT.format(*parts), path)
        for name, result in runs.items():
            documents = [json.loads(each) for each in result.output.split("\n") if each]
            tally = tallies.setdefault((kind, name), Tally())
            tally.cases += 1
            tally.cpu_seconds += result.cpu_seconds
            tally.reading_seconds += documents[0].get("seconds", result.cpu_seconds)
            text = "".join(document["text"] or "" for document in documents)
            if not is_right(text, case["must_read"], case["must_not_read"]):
                tally.wrong.append(case["name"])
    print("files  reader       right  CPU s  without Python's start  wrong")
    for (kind, name), tally in sorted(tallies.items()):
        right = f"{tally.cases - len(tally.wrong)}/{tally.cases}"
        seconds = f"{tally.cpu_seconds:6.2f} {tally.reading_seconds:23.2f}"
        print(f"{kind:6} {name:11} {right:>6} {seconds}  {' '.join(tally.wrong)}")


def page_content(page: int) -> bytes:
    """A statement's page: rows of a date, a description and three figures."""
    draw = random.Random(page)
    cells = [(50, 800, f"Statement of account, page {page}")]
    for row in range(ROWS_A_PAGE):
        texts = [
            f"2025-{draw.randint(1, 12):02}-{draw.randint(1, 28):02}",
            " ".join(draw.choices(WORDS, k=5)),
            str(draw.randint(1, 99)),
            f"{draw.uniform(1, 999):.2f}",
            f"{draw.uniform(1, 99999):,.2f}",
        ]
        places = (50, 120, 370, 420, 490)
        cells += [(x, 770 - 14 * row, text) for x, text in zip(places, texts, strict=True)]
    return "".join(f"BT /F 10 Tf {x} {y} Td ({text}) Tj ET\n" for x, y, text in cells).encode()


def text_pdf(pages: int) -> bytes:
    kids = b" ".join(b"%d 0 R" % (4 + 2 * page) for page in range(pages))
    objects = [
        b"<</Type/Catalog/Pages 2 0 R>>",
        b"<</Type/Pages/Count %d/Kids[%b]/MediaBox[0 0 595 842]>>" % (pages, kids),
        b"<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
    ]
    for page in range(pages):
        stream = zlib.compress(page_content(page + 1))
        objects += [
            b"<</Type/Page/Parent 2 0 R/Resources<</Font<</F 3 0 R>>>>/Contents %d 0 R>>"
            % (len(objects) + 2),
            b"<</Filter/FlateDecode/Length %d>>\nstream\n%b\nendstream" % (len(stream), stream),
        ]
    file, table = bytearray(b"%PDF-1.7\n"), b"0000000000 65535 f \n"
    for number, body in enumerate(objects, 1):
        table += b"%010d 00000 n \n" % len(file)
        file += b"%d 0 obj\n%b\nendobj\n" % (number, body)
    size = len(objects) + 1
    trailer = b"trailer\n<</Size %d/Root 1 0 R>>\nstartxref\n%d\n%%%%EOF\n" % (size, len(file))
    return bytes(file) + b"xref\n0 %d\n" % size + table + trailer


def compare_pages(program: Path, repeats: int) -> None:
    print(f"pages  reader             wall s  CPU s  pages/s  (medians of {repeats})")
    for pages in PAGE_COUNTS:
        with tempfile.NamedTemporaryFile(suffix=".pdf") as file:
            file.write(text_pdf(pages))
            file.flush()
            commands = {
                "extract read": [str(program), "read", file.name],
                "pdftotext": ["pdftotext", file.name, "-"],
                "pdftotext -layout": ["pdftotext", "-layout", file.name, "-"],
            }
            rounds = [[run(*command) for command in commands.values()] for _ in range(repeats)]
        if len({tuple(sorted(result.output.split())) for result in rounds[0]}) != 1:
            raise SystemExit(f"the readers found different words in {pages} pages")
        for name, runs in zip(commands, zip(*rounds, strict=True), strict=True):
            wall = statistics.median(result.wall_seconds for result in runs)
            cpu = statistics.median(result.cpu_seconds for result in runs)
            print(f"{pages:5}  {name:18} {wall:6.3f} {cpu:6.3f} {pages / wall:8.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=Path("build/extract"))
    commands = parser.add_subparsers(dest="command", required=True)
    cases = commands.add_parser("cases")
    cases.add_argument("folder", type=Path)
    cases.add_argument("--python", type=Path, required=True, help="one with both peers installed")
    commands.add_parser("pages").add_argument("--repeats", type=int, default=5)
    arguments = parser.parse_args()
    if arguments.command == "cases":
        compare_cases(arguments.program, arguments.python, arguments.folder)
    else:
        compare_pages(arguments.program, arguments.repeats)


if __name__ == "__main__":
    main()

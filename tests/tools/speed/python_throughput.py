"""Times the installed Python package beside the command in its wheel, on the same documents.

    python tests/tools/speed/python_throughput.py MODEL SCHEMA FOLDER [--threads N] [--repeat N]

Each run is a fresh process with a warm cache, so start-up and loading count. The two take turns.
"""

import argparse
import json
import statistics
import subprocess
import sys
import time
from pathlib import Path

import extract

PROGRAM = """
import sys, extract
model, schema, folder, device, threads = sys.argv[1:]
extractor = extract.Extractor(model, device=device, threads=int(threads))
for result in extractor.extract_many(folder, schema=schema):
    print('{"data":%s}' % (result.json or "null"))
"""


def run(words: list[str]) -> tuple[float, list[object]]:
    start = time.perf_counter()
    done = subprocess.run(words, stdout=subprocess.PIPE)
    seconds = time.perf_counter() - start
    if done.returncode > 1 or not done.stdout:
        sys.exit(f"{words[0]} ended with status {done.returncode}")
    return seconds, [json.loads(line).get("data") for line in done.stdout.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name in ["model", "schema", "folder"]:
        parser.add_argument(name)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--threads", default="0")
    parser.add_argument("--repeat", type=int, default=3)
    asked = parser.parse_args()
    command = [str(Path(extract.__file__).with_name("native") / "extract"), "--evidence"]
    command += ["--model", asked.model, "--schema", asked.schema, "--device", asked.device]
    command += ["--threads", asked.threads] * (asked.threads != "0") + [asked.folder]
    package = [sys.executable, "-c", PROGRAM, asked.model, asked.schema, asked.folder]
    package += [asked.device, asked.threads]

    _, values = run(command)
    rates: dict[str, list[float]] = {"command": [], "package": []}
    for _ in range(asked.repeat):
        for name, words in [("command", command), ("package", package)]:
            seconds, again = run(words)
            rates[name].append(len(again) / seconds)
            print(f"{name}  {seconds:7.2f} s  {'the same' if again == values else 'OTHER'} values")
    medians = {name: statistics.median(each) for name, each in rates.items()}
    print(", ".join(f"{name} {rate:.3f} docs/s" for name, rate in medians.items()), end=": ")
    print(f"{medians['package'] / medians['command']:.1%}")


if __name__ == "__main__":
    main()

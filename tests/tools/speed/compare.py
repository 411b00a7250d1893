"""Times extract beside builds of llama.cpp or its forks, prints a table and draws a chart.

    compare.py --peer llama.cpp=DIR [--peer NAME=DIR] [--set DIR] [--model GGUF] [--random GGUF]
               [--kernels NAME]
    compare.py --chart FILE

A peer's DIR holds llama-bench, llama-server and, if it has one, llama-completion. With --kernels,
give peers that were built for the same instruction set. The set's DIR holds schema.json,
golden.jsonl and docs/*.txt. Each row is measured for all engines in turn, and then kept in
--results, in a folder for its instruction set: a second run measures only the rows that are missing
there. The chart shows all that is kept.
"""

import argparse
import json
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path

from chart import Section, draw
from engines import GENERATED_TOKENS, PROMPT_TOKENS, Extract, Peer, Record, run

OURS = "extract"
# A repacked copy of anything larger may not fit in memory beside the file.
MOST_REPACKED_BYTES = 8 << 30
# The chart's headings, in its order.
KERNELS = {
    "avx2": "AVX2",
    "avxvnni": "AVX-VNNI",
    "avx512": "AVX-512",
    "avx512vnni": "AVX-512 VNNI",
    "amx": "AMX",
    "dotprod": "NEON dot product",
    "i8mm": "NEON i8mm",
    "reference": "Plain C",
}
KINDS = ["documents", "one_document", "tokens"]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--peer", action="append", default=[], metavar="NAME=DIR")
    add("--kernels", choices=KERNELS, help="the instruction set for extract; default: its fastest")
    add("--set", type=Path, help="documents for the models that are real")
    add("--model", type=Path, action="append", default=[], help="a real model")
    add("--random", type=Path, action="append", default=[], help="timed on random tokens only")
    add("--extract", type=Path, default=Path("build/extract"))
    add("--threads", type=int, default=len(os.sched_getaffinity(0)))
    add("--limit", type=int, default=50, help="the first documents, by name")
    add("--slots", type=int, nargs="+", default=[1, 4, 8], help="to try on a sample of the set")
    add("--repeats", type=int, default=5)
    add("--results", type=Path, default=Path("build/comparison"), help="a folder")
    add("--chart", type=Path, help="the SVG file to write")
    options = parser.parse_args()
    has_models = bool(options.model or options.random)
    if has_models != bool(options.peer) or not (has_models or options.chart):
        parser.error("give --peer and a model to measure, or only --chart to draw what is kept")
    return options


class Comparison:
    """A row maps a measure to each engine's figure."""

    def __init__(self, options: argparse.Namespace) -> None:
        self.options = options
        self.ours = Extract(options.extract.absolute(), options.threads, options.repeats)
        self.peers = [
            Peer(name, Path(folder).absolute(), options.threads, options.repeats)
            for name, folder in (peer.split("=", 1) for peer in options.peer)
        ]
        if options.kernels:
            os.environ["EXTRACT_KERNELS"] = options.kernels
        smallest = min(options.model + options.random, key=lambda model: model.stat().st_size)
        self.folder = options.results / self.ours.bench(smallest, 1, 1)["kernels"]
        self.folder.mkdir(parents=True, exist_ok=True)
        if options.set:
            self.schema = options.set / "schema.json"
            self.paths = sorted(options.set.glob("docs/*.txt"))[: options.limit]

    def tokens(self, model: Path) -> Record:
        """llama-bench generates from an empty context, so extract does too."""
        ours = self.ours.bench(model, PROMPT_TOKENS, 1)
        decode = self.ours.bench(model, 1, GENERATED_TOKENS)
        repack = model.stat().st_size < MOST_REPACKED_BYTES
        theirs = {peer.name: peer.bench(model, repack) for peer in self.peers}
        return {
            "prefill": {OURS: ours["prefill_tok_s"]} | {n: t[0] for n, t in theirs.items()},
            "decode": {OURS: decode["decode_tok_s"]} | {n: t[1] for n, t in theirs.items()},
            "share of int8 peak": {OURS: ours["prefill_peak_share"]},
            "share of bandwidth": {OURS: decode["decode_bandwidth_share"]},
        }

    def one_document(self, model: Path) -> Record:
        """The document of median size."""
        document = sorted(self.paths, key=lambda path: path.stat().st_size)[len(self.paths) // 2]
        seconds = {OURS: self.ours.one_document(model, self.schema, document)} | {
            peer.name: peer.one_document(model, self.schema, document) for peer in self.peers
        }
        return {"one document, new process": {name: 1 / s for name, s in seconds.items() if s}}

    def fields_right(self, name: str, model: Path, records: str) -> int:
        path = self.folder / f"{model.stem}.{name}.jsonl"
        path.write_text(records)
        golden = self.options.set / "golden.jsonl"
        report = run(self.ours.program, "score", "--json", "--golden", golden, path)
        return json.loads(report)["values"]["right"]

    def best_slots(self, peer: Peer, model: Path) -> int:
        choices = self.options.slots
        sample = self.paths[: 2 * max(choices)]
        if len(choices) == 1:
            return choices[0]
        return min(choices, key=lambda slots: peer.documents(model, self.schema, sample, slots)[0])

    def documents(self, model: Path) -> Record:
        slots = {peer.name: self.best_slots(peer, model) for peer in self.peers}
        runs = {OURS: self.ours.documents(model, self.schema, self.paths)} | {
            peer.name: peer.documents(model, self.schema, self.paths, slots[peer.name])
            for peer in self.peers
        }
        return {
            "documents": {name: len(self.paths) / seconds for name, (seconds, _) in runs.items()},
            "fields right": {n: self.fields_right(n, model, out) for n, (_, out) in runs.items()},
            "slots": slots,
        }


def kept(path: Path, measure: Callable[[], Record]) -> Record:
    if not path.exists():
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def print_table(options: argparse.Namespace) -> None:
    comparison = Comparison(options)
    engines = [OURS, *(peer.name for peer in comparison.peers)]
    real = options.model if options.set else []
    work = [(kind, m) for kind in (comparison.documents, comparison.one_document) for m in real]
    work += [(comparison.tokens, model) for model in options.model + options.random]

    print(f"With {KERNELS[comparison.folder.name]}:\n")
    print(f"| Model | Measure (speeds per second) | {' | '.join(engines)} |")
    print("|---" * (len(engines) + 2) + "|")
    for kind, model in work:
        row = kept(comparison.folder / f"{model.stem}.{kind.__name__}.json", partial(kind, model))
        for measure, figures in row.items():
            cells = (f"{figures[name]:.4g}" if name in figures else "" for name in engines)
            print(f"| {model.stem} | {measure} | {' | '.join(cells)} |", flush=True)


def kept_section(folder: Path) -> Section:
    """The first measure of each row."""
    section = {}
    for kind in KINDS:
        for path in sorted(folder.glob(f"*.{kind}.json")):
            measure, figures = next(iter(json.loads(path.read_text()).items()))
            section[f"{path.name.removesuffix(f'.{kind}.json')}: {measure}"] = figures
    return section


def main() -> None:
    options = parse_arguments()
    if options.peer:
        print_table(options)
    if options.chart:
        sections = {title: kept_section(options.results / name) for name, title in KERNELS.items()}
        if not any(sections.values()):
            raise SystemExit(f"{options.results} holds no results to draw")
        options.chart.write_text(draw(sections))


if __name__ == "__main__":
    main()

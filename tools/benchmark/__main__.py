import argparse
import functools
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from benchmark import blocks, costs, judge, sampling, top
from benchmark.launches import BenchmarkError
from benchmark.measure import Bench
from benchmark.rows import ROWS, Row

COSTS = costs.COSTS | top.COSTS | blocks.COSTS | sampling.COSTS


def positive(text: str) -> int:
    if int(text) < 1:
        raise argparse.ArgumentTypeError("must be at least 1")
    return int(text)


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/bench",
        description="Times kprof beside the baseline, CUPTI's own kernel replay, and compares their values."
        " Exits 1 if a target is missed.",
    )
    add = parser.add_argument
    add(
        "--prefix",
        type=Path,
        default=Path(__file__).resolve().parents[2] / "build",
        metavar="DIR",
        help="the built or installed tree (default: build/)",
    )
    add(
        "--row",
        action="append",
        choices=[*(row.name for row in ROWS), *COSTS],
        help="run only this row; repeatable",
    )
    add("--kprof-only", action="store_true", help="leave the baseline out: only kprof's time, by phase")
    add(
        "--baseline-launches",
        type=positive,
        metavar="N",
        help="run the baseline on the first N launches and scale its time",
    )
    folder = parser.add_mutually_exclusive_group().add_argument
    folder("--keep", type=Path, metavar="DIR", help="keep both tools' output in DIR")
    folder("--from", dest="kept", type=Path, metavar="DIR", help="judge what --keep left there; needs no GPU")
    return parser.parse_args()


def beside_baseline(row: Row, options: argparse.Namespace, bench: Bench) -> list[str]:
    metrics = list(dict.fromkeys([*(bench.full_set() if row.full_set else []), *row.metrics]))
    bench.kprof("kprof", ["--metrics", ",".join(metrics)], row.command)
    missed = judge.judge_kprof(bench.folder)
    launches = len(bench.load("kprof", "json")["launches"])
    if options.kprof_only or not launches:
        return missed
    limit = options.baseline_launches or row.baseline_launches or launches
    bench.baseline(metrics, row.command, min(limit, launches))
    return missed + judge.judge_against_baseline(row, bench.folder)


def prepare(folder: Path, options: argparse.Namespace) -> Bench:
    if options.kept:
        return Bench(folder, None)
    prefix = options.prefix.resolve()
    if not (prefix / "bin/kprof").exists():
        raise BenchmarkError(
            f"{prefix}/bin/kprof does not exist. Build first (tools/test), or pass --prefix."
        )
    folder.mkdir(parents=True, exist_ok=True)
    # An earlier run's results must not be judged together with this one's.
    for result in (*folder.glob("*.timing"), *folder.glob("baseline.csv")):
        result.unlink()
    return Bench(folder, prefix)


def main() -> int:
    options = parse_arguments()
    rows: dict[str, tuple[str | None, Callable[[Bench], list[str]]]] = {
        row.name: (row.title, functools.partial(beside_baseline, row, options)) for row in ROWS
    }
    rows |= {name: (run.__doc__, run) for name, run in COSTS.items()}
    missed = []
    with tempfile.TemporaryDirectory(prefix="kprof-bench-") as scratch:
        root = (options.kept or options.keep or Path(scratch)).resolve()
        for name in options.row or rows:
            title, run = rows[name]
            print(title)
            try:
                missed += [f"{name}: {miss}" for miss in run(prepare(root / name, options))]
            except (BenchmarkError, OSError) as error:
                missed.append(f"{name}: {error}")
            print()
    for miss in missed:
        print(f"MISSED {miss}")
    if not missed:
        print(
            "No enforced target is missed; nothing was compared with the baseline."
            if options.kprof_only
            else "Every enforced target is met."
        )
    return 1 if missed else 0


sys.exit(main())

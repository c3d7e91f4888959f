"""Runs the twin samples under kprof and under ncu, and compares every raw counter of --set full."""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmark import counters, launches, measure, process
from benchmark.arguments import add_prefix, positive
from benchmark.launches import BenchmarkError, Launch


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="tools/compare-counters",
        description="Compares every raw counter of --set full with ncu's, on the twin samples."
        " Exits 1 if one differs for no known reason.",
    )
    add = parser.add_argument
    add("pairs", nargs="*", metavar="PAIR", help="the twins to run (default: all)")
    add_prefix(parser)
    add("--runs", type=positive, default=5, metavar="N", help="of each tool (default: 5)")
    add("--ncu-runs", type=positive, metavar="N", help="of ncu, which takes seconds for each launch")
    folder = parser.add_mutually_exclusive_group().add_argument
    folder("--keep", type=Path, metavar="DIR", help="keep both tools' output in DIR, which must be empty")
    folder(
        "--from",
        dest="kept",
        type=Path,
        action="append",
        metavar="DIR",
        help="judge what --keep left there; needs no GPU. Repeat it to pool runs.",
    )
    return parser.parse_args()


def run_tool(tool: list[str], results: Path, program: list[str], timeout: float) -> None:
    common = ["--clock-control", "none", "--cache-control", "all", "--page", "raw", "--print-units", "base"]
    command = [*tool, *common, "--log-file", str(results), *program]
    done = process.run(command, results.with_suffix(""), timeout, env={"LC_ALL": "C"})
    print(f"{results.stem}: {done.seconds:.1f} s")
    if done.status != 0:
        said = (results.read_text(errors="replace")[-600:] if results.exists() else "") + done.stderr[-1500:]
        raise BenchmarkError(f"{results.stem} failed ({done.ending()}):\n{said}")


def read_kprof(path: Path) -> list[Launch]:
    return launches.from_kprof_report(json.loads(path.read_text()), name="function")


def counter_names(path: Path) -> list[str]:
    return counters.names_in(json.loads(path.read_text()))


def measure_all(options: argparse.Namespace, folder: Path) -> None:
    kprof, twins = (options.prefix.resolve() / part for part in ("bin/kprof", "libexec/kprof/twins"))
    for path in (kprof, twins):
        if not path.exists():
            raise BenchmarkError(f"{path} does not exist. Build first (tools/test), or pass --prefix.")
    ncu = measure.find_ncu()
    folder.mkdir(parents=True, exist_ok=True)
    if any(folder.iterdir()):
        raise BenchmarkError(f"{folder} is not empty; name a new folder for --keep.")
    program = [str(twins), *options.pairs]
    ncu_runs = options.ncu_runs or options.runs
    # In turns, so that a drift of the GPU's temperature or clock reaches both alike.
    for run in range(max(options.runs, ncu_runs)):
        if run < options.runs:
            tool = [str(kprof), "--set", "full", "--json"]
            run_tool(tool, folder / f"kprof-{run}.json", program, measure.KPROF_TIMEOUT)
        if run < ncu_runs:
            tool = [ncu, "--csv", "--metrics", ",".join(counter_names(folder / "kprof-0.json"))]
            run_tool(tool, folder / f"ncu-{run}.csv", program, measure.NCU_TIMEOUT)


def judge(folders: list[Path]) -> bool:
    ours = [path for folder in folders for path in sorted(folder.glob("kprof-*.json"))]
    theirs = [path for folder in folders for path in sorted(folder.glob("ncu-*.csv"))]
    if not ours or not theirs:
        raise BenchmarkError("there is not a run of each tool to judge")
    results = counters.compare(
        counter_names(ours[0]),
        [launch for path in ours for launch in read_kprof(path)],
        [launch for path in theirs for launch in launches.from_ncu_csv(path.read_text(errors="replace"))],
    )
    print("\n".join(counters.describe(results)))
    return all(result.holds() for result in results)


def main() -> int:
    options = parse_arguments()
    try:
        with tempfile.TemporaryDirectory(prefix="kprof-counters-") as scratch:
            folders = options.kept or [(options.keep or Path(scratch)).resolve()]
            if not options.kept:
                measure_all(options, folders[0])
            return 0 if judge(folders) else 1
    except (BenchmarkError, OSError, ValueError) as error:
        print(f"compare-counters: {error}", file=sys.stderr)
        return 1


if __name__ == "__main__":
    sys.exit(main())

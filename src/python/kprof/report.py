"""A profile, a trace or the report of kprof top."""

import json
import sys
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kprof import _files, _frames, _notebook, _read
from kprof._program import Error, Word, run
from kprof.results import Advice, Launch, Message, RankedKernel, Summary

if TYPE_CHECKING:
    from pandas import DataFrame

_NO_CONFIG = "--config-file=off"


class Report:
    """The results of a block, or of load(). It prints as in a terminal, and shows as the page in a notebook.

    It holds the file's bytes, so the file may go. Each part is worked out when it is first asked for.
    """

    def __init__(self, path: Word) -> None:
        self._name = Path(path).name
        self._content = Path(path).read_bytes()

    @cached_property
    def launches(self) -> tuple[Launch, ...]:
        """Every launch, in order. A trace's have their duration, registers and shared memory."""
        page = (
            self._first_page
            if "launches" in self._first_page
            else self.json("--with-launches", "--stats=false")
        )
        return tuple(map(_read.launch, page["launches"]))

    @cached_property
    def ranking(self) -> tuple[RankedKernel, ...]:
        """Every kernel, the costliest first. If the run has a steady state, only that is ranked."""
        return _read.ranking(self._summary_page)

    @cached_property
    def summary(self) -> Summary:
        """The totals of the ranking, and of what it leaves out."""
        return _read.summary(self._summary_page)

    @cached_property
    def advice(self) -> tuple[Advice, ...]:
        """What to change, in the order in which kprof prints it. An autotuner's launches get none."""
        return _read.advice(self._first_page)

    @cached_property
    def messages(self) -> tuple[Message, ...]:
        """Notes, warnings and errors. They say why a report is empty or lacks values."""
        return _read.messages(self._first_page)

    def text(self, *options: Word) -> str:
        """What `kprof report` prints with these options, such as "--page", "details", and its messages."""
        return "".join(self._run("--as-terminal", *options)).strip("\n")

    def json(self, *options: Word) -> dict[str, Any]:
        """All that `kprof report --json` gives with these options."""
        found: dict[str, Any] = json.loads(self._run("--json", *options)[0])
        return found

    def html(self, *options: Word) -> str:
        """The page, for which options such as "-k", "gemm" select."""
        return self._run("--html=stdout", *options)[0]

    def to_pandas(self, table: str = "launches") -> "DataFrame":
        """A DataFrame of launches, ranking, advice, or a trace's table such as cuda_api_sum.

        Each metric is a column, with NaN for a missing value and its unit in attrs["units"].
        """
        kinds: dict[str, type] = {"launches": Launch, "ranking": RankedKernel, "advice": Advice}
        if table in kinds:
            return _frames.of_records(kinds[table], getattr(self, table))
        if "tables" not in self._first_page:
            raise Error(f"a profile has no table {table}.\nChoose one of: {', '.join(kinds)}.")
        tables = list(self.json(f"--stats={table}")["tables"].values())
        if len(tables) != 1:
            raise Error(f"{table} is not one table.\nName one, such as cuda_api_sum.")
        return _frames.of_rows(tables[0]["rows"])

    def save(self, path: Word, *, overwrite: bool = False) -> Path:
        """Writes the report, adding .kprof, or the page if the name ends in .html. Returns the path."""
        is_page = Path(path).suffix == ".html"
        target = Path(path) if is_page else _with_ending(Path(path))
        _files.write(target, self.html().encode() if is_page else self._content, overwrite)
        return target

    _repr_pretty_ = _notebook.as_printed

    def __str__(self) -> str:
        return self.text()

    def __repr__(self) -> str:
        return f"<kprof.Report {self._name}>"

    def _repr_html_(self) -> str:
        return _notebook.framed(self.html())

    @cached_property
    def _first_page(self) -> _read.Json:
        return self.json()

    @cached_property
    def _summary_page(self) -> _read.Json:
        page = self.json("--page=summary", f"--top={sys.maxsize}")
        return {part: page[part] for part in ("summary", "ranking")}

    def _place(self, folder: Path) -> Path:
        """Writes it out for the program to read."""
        folder.mkdir(exist_ok=True)
        (folder / self._name).write_bytes(self._content)
        return folder / self._name

    def _run(self, *options: Word) -> tuple[str, str]:
        with _files.scratch() as folder:
            try:
                done = run("report", _NO_CONFIG, self._place(Path(folder)), *options)
            except Error as error:
                raise Error(str(error).replace(f"{folder}/", "")) from None
        return done.stdout, done.stderr


def _with_ending(path: Path) -> Path:
    return path if path.suffix == ".kprof" or path.is_dir() else Path(f"{path}.kprof")


def load(path: Word) -> Report:
    """Reads a report of any release, with no GPU. Raises Error if the file is none.

    A recording (.kstream) is evaluated, which needs CUPTI; read only those that you trust.
    """
    source = Path(path).absolute()
    if not source.exists() and _with_ending(source).exists():
        source = _with_ending(source)
    if not source.is_file():
        raise Error(f"there is no file {source}.\nCheck the report's name.")
    if source.suffix == ".kcap":
        raise Error(
            f"{source} is a captured launch, which has no measurements.\n"
            "kprof inspect shows it, and kprof replay -o FILE profiles it on a GPU."
        )
    with _files.scratch() as folder:
        if source.suffix == ".kstream":
            copy = Path(folder, f"{source.stem}.kprof")
            # Errors of the recorded run give 1, and are among the report's messages.
            done = run("--from-stream", source, "--no-output", "-o", _files.as_output(copy), allowed=(0, 1))
            if not copy.exists():
                raise Error(done.stderr.strip())
        else:
            copy = Path(folder, source.name)
            run("report", _NO_CONFIG, "--no-output", source)
            _files.copy_database(source, copy)
        return Report(copy)

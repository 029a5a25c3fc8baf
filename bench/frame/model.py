"""What a workload is, and the inputs and programs that it may ask for."""

import hashlib
import os
import subprocess
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
SOURCES = ROOT / "bench"

Command = Sequence[str | Path]


class BenchError(Exception):
    """A reason why there can be no figure."""


def remove(path: Path) -> None:
    subprocess.run(["rm", "-rf", "--", path], check=True)


def call(command: Command) -> str:
    """Runs a command that is not being timed, and returns what it printed."""
    result = subprocess.run(command, capture_output=True, text=True, check=False)
    if result.returncode:
        raise BenchError(f"{command[0]} failed:\n{result.stderr[-2000:]}")
    return result.stdout


_LOCKS: dict[Path, threading.Lock] = {}


def making(path: Path) -> threading.Lock:
    """Held while a file is looked for and made, since workloads are prepared side by side."""
    return _LOCKS.setdefault(path, threading.Lock())


def fingerprint(*sources: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sources)).hexdigest()[:8]


@dataclass(frozen=True)
class Bench:
    """One run of the benchmark."""

    build: Path
    data: Path  # kept from run to run
    work: Path  # removed at the end
    size: int
    seed: int
    asked_for: set[Path] = field(default_factory=set)  # tells which inputs a command reads

    @property
    def program(self) -> Path:
        return self.build / "bin" / "mrjob"

    @property
    def out(self) -> Path:
        """Where an engine leaves its result: one file, or a folder of part files."""
        return self.work / "out"

    def cached(self, name: str, make: Callable[[Path], object]) -> Path:
        """A file or folder for this size and seed, which make(path) creates the first time."""
        return self.kept(f"{self.size}-{self.seed}-{name}", make)

    def kept(self, name: str, make: Callable[[Path], object]) -> Path:
        path = self.data / name
        with making(path):
            if not path.exists():
                partial = self.data / f"partial-{os.getpid()}-{name}"
                try:
                    make(partial)
                    if not path.exists():
                        partial.rename(path)
                finally:
                    remove(partial)
        self.asked_for.add(path)
        return path

    def input(self, kind: str, share: float = 1) -> Path:
        """Text of a kind that generate.c knows, `share` times the run's size."""
        size = round(self.size * share)

        def generate(path: Path) -> None:
            generator = self.compile(SOURCES / "generate.c", "-lm")
            with path.open("wb") as file:
                subprocess.run(
                    [generator, kind, str(size), str(self.seed)], stdout=file, check=True
                )
                os.fsync(file.fileno())

        return self.kept(f"{size}-{self.seed}-{kind}.txt", generate)

    def derived(self, name: str, script: str, *arguments: str | Path) -> Path:
        """What a shell script prints, given these arguments."""
        line = f'to=$1; shift; {{ {script}; }} > "$to"'
        return self.cached(name, lambda to: call(["bash", "-c", line, "bash", to, *arguments]))

    def converted(self, name: str, source: Path, *options: str | Path) -> Path:
        """The one part that mrjob makes of a file, with these options and no reducers."""
        whole = ["--reducers=0", "--split-size=1T"]
        folder = self.cached(name, lambda to: call([self.program, *whole, *options, source, to]))
        (part,) = folder.glob("part-*")
        return part

    def compile(self, source: Path, *flags: str | Path) -> Path:
        """Builds one C file."""
        target = self.work / (source.stem + (".so" if "-shared" in flags else ""))
        with making(target):
            if not target.exists():
                call(["cc", "-O2", "-o", target, source, *flags])
        return target

    def job(self, name: str, *flags: str | Path) -> Path:
        """Builds bench/jobs/NAME.c as a user would."""
        source = SOURCES / "jobs" / f"{name}.c"
        return self.compile(source, "-shared", "-fPIC", f"-I{ROOT / 'sdk'}", *flags)


Engine = Callable[[Bench], Command]


@dataclass(frozen=True)
class Workload:
    """The same work for several engines. Each function prepares what it needs, untimed, and
    returns the command to time. Ratios are to the first engine, which always runs."""

    name: str
    engines: Mapping[str, Engine]
    # The outputs must be the same bytes, or become so through this shell filter.
    normalise: str | None = None
    # For outputs that are not text: a command that prints bench.out, to compare instead.
    render: Callable[[Bench], Command] | None = None
    any_order: bool = False  # of the output's lines

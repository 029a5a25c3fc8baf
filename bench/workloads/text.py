"""Word count over many small files."""

from pathlib import Path

from bench.frame.cells import SORTED_WORD_COUNTS, lines
from bench.frame.engines import mrjob
from bench.frame.model import Bench, Command, Workload, call

FILE_SIZE = 1000
MAX_FILES = 100_000
FILES_PER_FOLDER = 1000


def small_files(bench: Bench) -> Path:
    """100,000 files of about 1 KB, or fewer if the run's size is below 100 MB."""

    def scatter(folder: Path) -> None:
        with bench.input("words").open("rb") as words:
            for number in range(min(MAX_FILES, bench.size // FILE_SIZE)):
                path = folder / f"{number // FILES_PER_FOLDER:03}" / f"{number:06}.txt"
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_bytes(b"".join(words.readlines(FILE_SIZE)))

    return bench.cached("small-files", scatter)


def archived(bench: Bench) -> str:
    """The same files in a Hadoop archive."""
    command: Command = [bench.program, "archive", "-archiveName", "small.har", "-p"]
    folder = bench.cached("archived", lambda to: call([*command, small_files(bench), to]))
    return f"har://{folder}/small.har"


def piped(bench: Bench, producer: str, source: Path) -> Command:
    """The same job, on what a shell command prints of $1."""
    line = f'{producer} | "$2" wordcount - "$3"'
    return ["bash", "-o", "pipefail", "-c", line, "bash", source, bench.program, bench.out]


# No peer reads an archive, so they get the loose files in both workloads.
PEERS = SORTED_WORD_COUNTS.peers(lines(lambda bench: small_files(bench) / "*" / "*.txt"))

WORKLOADS = [
    Workload(
        "small-files",
        {
            "mrjob": lambda b: mrjob(b, "wordcount", small_files(b)),
            **PEERS,
            "pipe": lambda b: piped(b, 'find "$1" -type f -print0 | xargs -0 cat', small_files(b)),
        },
    ),
    Workload(
        "archived-files",
        {
            "mrjob": lambda b: mrjob(b, "wordcount", archived(b)),
            **PEERS,
            "loose": lambda b: mrjob(b, "wordcount", small_files(b)),
        },
    ),
]

"""Reading one file, and writing text, with each codec; and compressing the shuffle."""

from pathlib import Path

from bench.frame.cells import EVERYTHING, KEYVALUE, generated, lines, sorting
from bench.frame.engines import CORES, copy, mrjob, shell
from bench.frame.model import Bench, Command, Engine, Workload
from bench.frame.peers import CODECS, Output, Source
from bench.workloads.formats import COUNT, reading

# The command for each codec that has one, at the level that we use.
TOOLS = {
    "gzip": "gzip -1",
    "zstd": f"zstd -3 -T{CORES}",
    "lz4": "lz4",
    "bzip2": "bzip2",
    "xz": f"xz -T{CORES}",
}
SHARES = {"bzip2": 0.05, "xz": 0.02, "gzip": 0.5, "deflate": 0.5}  # of the size, as these are slow
EVERY_CODEC = (*CODECS, "snappy")


def text_for(codec: str) -> Source:
    return generated("words", SHARES.get(codec, 1))


def compressing(codec: str) -> tuple[str, ...]:
    no_separator = "-Dmapreduce.output.textoutputformat.separator=${env.UNSET:-}"
    return (KEYVALUE, f"--compress={codec}", no_separator)


def having(codec: str, peers: dict[str, Engine]) -> dict[str, Engine]:
    if codec in ("gzip", "zstd"):
        return peers
    return {} if codec == "bzip2" else {"clickhouse": peers["clickhouse"]}


def read(codec: str) -> Workload:
    """The file is the command's where there is one, as it would be for most people."""
    text = text_for(codec)

    def source(bench: Bench) -> Path:
        if codec in TOOLS:
            return bench.derived(f"words{CODECS[codec][0]}", f'{TOOLS[codec]} < "$1"', text(bench))
        return bench.converted(f"words-{codec}", text(bench), *compressing(codec), "identity")

    peers = having(codec, COUNT.peers(lines(source)))
    if codec in TOOLS:
        peers[codec] = lambda b: shell(b, f'{TOOLS[codec]} -d < "$1" | wc -l', source(b))
    return reading(codec, text, source, count="records", **peers)


def write(codec: str) -> Workload:
    text, output = text_for(codec), Output(codec=codec)

    def by_command(bench: Bench) -> Command:
        script = f'mkdir "$0" && {TOOLS[codec]} < "$1" > "$0"/{output.name}'
        return ["sh", "-c", script, bench.out, text(bench)]

    engines: dict[str, Engine] = {
        "mrjob": lambda b: mrjob(b, "--reducers=0", *compressing(codec), "identity", text(b))
    }
    if codec in CODECS:
        engines |= having(codec, EVERYTHING.peers(lines(text), output=output))
    else:
        engines["copy"] = lambda b: copy(b, text(b))
    if codec == "gzip":
        del engines["duckdb"]  # it cannot be told the level
    if codec in TOOLS:
        engines[codec] = by_command
    return Workload(f"write-{codec}", engines, render=lambda b: [b.program, "cat", b.out])


WORKLOADS = [
    *map(read, EVERY_CODEC),
    *map(write, EVERY_CODEC),
    *(sorting(f"spill-{each}", "urlsort", f"--spill-compress={each}") for each in ("lz4", "zstd")),
]

"""Word counts and sorts of unusual data."""

from pathlib import Path

from bench.frame.cells import SORTED_WORD_COUNTS, WORD_COUNTS, generated, lines, race, sorting
from bench.frame.engines import CORES, mrjob
from bench.frame.model import Bench, BenchError, Command, Workload
from bench.frame.peers import Query, Source

DICTIONARY = Path("/usr/share/dictd/gcide.dict.dz")
READS_SHARE = 0.05  # of the run's size, since each base gives a line of output
NONEMPTY_WORDS = WORD_COUNTS.then(
    "HAVING word <> '' ORDER BY word", ".filter(pl.col('word') != '').sort('word')"
)
KMERS = Query(
    duckdb="",
    polars="",
    clickhouse="SELECT arrayJoin(ngrams(line, 21)) AS kmer, count() FROM {0}"
    " WHERE NOT startsWith(line, '>') GROUP BY kmer ORDER BY kmer",
)
READS = generated("reads", READS_SHARE)


def counting(name: str, source: Source, query: Query = SORTED_WORD_COUNTS) -> Workload:
    return race(name, lines(source), query, "wordcount")


def prose(bench: Bench) -> Path:
    """The Collaborative International Dictionary of English, repeated to fill the size."""
    if not DICTIONARY.exists():
        raise BenchError("the package dict-gcide is missing; start with scripts/bench")
    convert = 'gzip -dc "$1" | iconv -f latin1 -t utf-8 | tr "\\t\\f" "  "'
    once = bench.derived("gcide.txt", convert, DICTIONARY)
    repeat = 'while cat "$1"; do :; done | head -c "$2" | sed \\$d'
    return bench.derived("prose.txt", repeat, once, str(bench.size))


def kmc(bench: Bench) -> Command:
    """Counts every 21-mer of the given strand in memory, and then writes them as sorted text."""
    count = f'kmc -t{CORES} -k21 -b -ci1 -cs1000000 -r -fa -hp "$1" "$2/kmers" "$2"'
    dump = f'kmc_tools -t{CORES} -hp transform "$2/kmers" dump -s "$3"'
    paths = READS(bench), bench.work, bench.out
    return ["sh", "-c", f"{count} >/dev/null && {dump}", "sh", *paths]


WORKLOADS = [
    Workload(
        "count-kmers",
        {
            "mrjob": lambda b: mrjob(b, b.job("kmers"), READS(b)),
            "kmc": kmc,
            **KMERS.peers(lines(READS)),
        },
    ),
    counting("count-distinct", generated("distinct")),
    counting("count-hot-key", generated("hotwords")),
    counting("count-non-ascii", generated("foreign")),
    counting("count-prose", prose, NONEMPTY_WORDS),
    sorting("sort-hot-key", "hotkey", any_order=True),  # the peers' ties are in any order
    sorting("sort-sorted", "ascending"),
    sorting("sort-reversed", "descending"),
    sorting("sort-long-keys", "longkeys"),
    sorting("sort-large-values", "largevalues"),
]

"""The tables, queries and shapes that most of the matrix's workloads share."""

from bench.frame.engines import mrjob
from bench.frame.model import Bench, Workload
from bench.frame.peers import Query, Source, Table

KEYVALUE = "--input-format=keyvalue"


def generated(kind: str, share: float = 1) -> Source:
    return lambda bench: bench.input(kind, share)


def pairs(kind: str, key: str = "VARCHAR", share: float = 1) -> Table:
    return Table(generated(kind, share), {"k": key, "v": "VARCHAR"})


def lines(source: Source) -> Table:
    return Table(source, {"line": "VARCHAR"})


WORDS = lines(generated("words"))
ROWS = pairs("sort")  # of 100 bytes
SALES = Table(generated("sales"), {"id": "BIGINT", "product": "VARCHAR", "cents": "BIGINT"}, ",")
VISITS = Table(generated("visits"), {"user": "VARCHAR", "time": "BIGINT", "page": "VARCHAR"}, ",")
PURCHASES, CUSTOMERS = pairs("purchases"), pairs("customers", share=0.2)

IN_ORDER = ("parallelize_output_from_storages=0",)  # or ClickHouse mixes up the input's blocks
EVERYTHING = Query("SELECT * FROM {0}", "{0}", settings=IN_ORDER)
BY_KEY = Query("SELECT * FROM {0} ORDER BY k", "{0}.sort('k')")
SUMS = Query(
    "SELECT product, sum(cents) FROM {0} GROUP BY product ORDER BY product",
    "{0}.group_by('product').agg(pl.col('cents').sum()).sort('product')",
)
JOINED = Query("SELECT k, p.v, c.v FROM {0} p JOIN {1} c USING (k)", "{0}.join({1}, on='k')")
WORD_COUNTS = Query(
    "SELECT word, count(*) AS n FROM (SELECT unnest(string_split(line, ' ')) AS word FROM {0})"
    " GROUP BY word",
    "{0}.select(word=pl.col('line').str.split(' ').explode()).group_by('word').len('n')",
    "SELECT arrayJoin(splitByChar(' ', line)) AS word, count() AS n FROM {0} GROUP BY word",
)
SORTED_WORD_COUNTS = WORD_COUNTS.then("ORDER BY word", ".sort('word')")
# With lists, which DuckDB runs faster than the window function.
SESSIONS = Query(
    "SELECT user, 1 + len(list_filter(times, lambda t, i: i > 1 AND t - times[i - 1] > 1800))"
    " FROM (SELECT user, list_sort(list(time)) AS times FROM {0} GROUP BY user) ORDER BY user",
    "{0}.group_by('user').agg((pl.col('time').sort().diff() > 1800).sum() + 1).sort('user')",
    "SELECT user, 1 + arrayCount(gap -> gap > 1800, arrayDifference(arraySort(groupArray("
    "assumeNotNull(time))))) FROM {0} GROUP BY user ORDER BY user",
)


def with_libraries(bench: Bench, options: tuple[str, ...]) -> list[str]:
    """In an option, @NAME@ stands for the library built from bench/jobs/NAME.c."""
    cut = [option.split("@") for option in options]
    return [f"{p[0]}{bench.job(p[1])}{p[2]}" if len(p) == 3 else p[0] for p in cut]


def race(name: str, rows: Table, query: Query, *options: str, any_order: bool = False) -> Workload:
    """A job with these options against the peers' query."""
    engines = {
        "mrjob": lambda b: mrjob(b, *with_libraries(b, options), rows.source(b)),
        **query.peers(rows),
    }
    return Workload(name, engines, any_order=any_order)


def sorting(
    name: str, kind: str, *options: str, query: Query = BY_KEY, any_order: bool = False
) -> Workload:
    """Lines of a key and a value."""
    return race(name, pairs(kind), query, KEYVALUE, *options, "identity", any_order=any_order)

"""The five core workloads."""

from dataclasses import dataclass

from bench.frame import cells
from bench.frame.engines import gnu_sort, hadoop, mrjob, spark
from bench.frame.model import Workload
from bench.frame.peers import Query, Table


@dataclass(frozen=True)
class Work:
    kind: str  # of input
    job: tuple[str, ...]
    rows: Table
    query: Query
    spark: tuple[str, str]  # the query and the schema

    @property
    def is_sort(self) -> bool:
        return "identity" in self.job


def sort(kind: str) -> Work:
    in_spark = ("SELECT * FROM input ORDER BY k", "k STRING, v STRING")
    return Work(kind, (cells.KEYVALUE, "identity"), cells.pairs(kind), cells.BY_KEY, in_spark)


MONEY = Query(
    "SELECT product, sum(cents) || '.00' FROM {0} GROUP BY product ORDER BY product",
    "{0}.group_by('product').agg(pl.col('cents').sum().cast(pl.String) + '.00').sort('product')",
)
SPARK_WORDS = (
    "SELECT word, count(*) FROM (SELECT explode(split(line, ' ')) AS word FROM input)"
    " GROUP BY word ORDER BY word",
    "line STRING",
)
SPARK_SALES = (MONEY.duckdb.format("input"), "id STRING, product STRING, cents LONG")
SPARK_VISITS = (
    "SELECT u, 1 + count_if(gap > 1800) FROM"
    " (SELECT u, t - lag(t) OVER (PARTITION BY u ORDER BY t) AS gap FROM input)"
    " GROUP BY u ORDER BY u",
    "u STRING, t LONG, p STRING",
)
ORDERS = Table(cells.SALES.source, {**cells.SALES.columns, "id": "VARCHAR"}, ",")

CORE = {
    "wordcount": Work("words", ("wordcount",), cells.WORDS, cells.SORTED_WORD_COUNTS, SPARK_WORDS),
    "sales": Work("sales", ("sales",), ORDERS, MONEY, SPARK_SALES),
    "visits": Work("visits", ("visits",), cells.VISITS, cells.SESSIONS, SPARK_VISITS),
    "sort": sort("sort"),
    "urlsort": sort("urlsort"),
}


def workload(name: str, work: Work) -> Workload:
    query, schema = work.spark
    source = work.rows.source
    engines = {
        "mrjob": lambda b: mrjob(b, *work.job, source(b)),
        **work.query.peers(work.rows),
        "sort": lambda b: gnu_sort(b, source(b)),
        "hadoop": lambda b: hadoop(b, "CoreJobs", "sort" if work.is_sort else name, source(b)),
        "spark": lambda b: spark(b, query, source(b), work.rows.separator, schema),
    }
    if not work.is_sort:
        del engines["sort"]
    return Workload(name, engines)


WORKLOADS = [workload(name, work) for name, work in CORE.items()]

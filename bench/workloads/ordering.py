"""Each partitioner and comparator, and secondary sort."""

from bench.frame.cells import SESSIONS, VISITS, race, sorting
from bench.frame.model import Workload
from bench.frame.peers import Query

DOTS = "-Dmapreduce.map.output.key.field.separator=."
DESCENDING = Query("SELECT * FROM {0} ORDER BY k DESC", "{0}.sort('k', descending=True)")
BACKWARDS = Query("SELECT * FROM {0} ORDER BY reverse(k)", "{0}.sort(pl.col('k').str.reverse())")
BY_FIELDS = Query(
    "FROM {0} ORDER BY split_part(k, '.', 2), split_part(k, '.', 3)::BIGINT DESC",
    "{0}.with_columns(f=pl.col('k').str.split_exact('.', 2)).unnest('f')"
    ".sort('field_1', pl.col('field_2').cast(pl.Int64), descending=[False, True]).select('k', 'v')",
    "WITH splitByChar('.', k) AS f SELECT * FROM {0} ORDER BY f[2], toInt64(f[3]) DESC",
)


def partitioning(name: str, kind: str, *options: str) -> Workload:
    """The peers sort the same lines into one file."""
    return sorting(f"partition-{name}", kind, "--reducers=8", *options, any_order=True)


WORKLOADS = [
    race("secondary-sort", VISITS, SESSIONS, "@sessions@"),
    partitioning("hash", "sort"),
    partitioning(
        "keyfield",
        "fields",
        "--partitioner=keyfield",
        "-Dmapreduce.partition.keypartitioner.options=-k1,2",
        DOTS,
    ),
    partitioning("plugin", "fields", "--partitioner=region"),
    partitioning(
        "libffi", "sort", "--partitioner=@functions@:short partition_slowly(const char *, long)"
    ),
    sorting("partition-total-order", "urlsort", "--reducers=8", "--partitioner=total-order"),
    sorting("order-descending", "sort", "--descending", query=DESCENDING),
    sorting(
        "order-keyfield",
        "fields",
        "--comparator=keyfield",
        "-Dmapreduce.partition.keycomparator.options=-k2,2 -k3,3nr",
        DOTS,
        query=BY_FIELDS,
    ),
    sorting("order-plugin", "sort", "--comparator=@functions@#by-bytes"),
    sorting("order-unrelated", "sort", "--comparator=@functions@#from-the-end", query=BACKWARDS),
    sorting(
        "order-function", "sort", "--comparator=libc.so.6:int strcmp(const char *, const char *)"
    ),
    sorting(
        "order-libffi",
        "sort",
        "--comparator=@functions@:short compare_slowly(const char *, const char *)",
    ),
]

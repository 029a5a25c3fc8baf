"""The textbook's patterns: two joins, an inverted index and a chain."""

from bench.frame.cells import (
    CUSTOMERS,
    JOINED,
    KEYVALUE,
    PURCHASES,
    WORD_COUNTS,
    WORDS,
    pairs,
    race,
)
from bench.frame.engines import mrjob
from bench.frame.model import Bench, Command, Workload
from bench.frame.peers import Query

# Names are doc0, doc1 and so on, so sorting their numbers gives the input's order.
INDEX = Query(
    "SELECT word, 'doc' || array_to_string(list_sort(list(id)), '\tdoc') FROM"
    " (SELECT unnest(list_distinct(string_split(v, ' '))) AS word, k[4:]::INTEGER AS id FROM {0})"
    " GROUP BY word ORDER BY word",
    "{0}.select('k', word=pl.col('v').str.split(' ').list.unique()).explode('word')"
    ".group_by('word').agg('k').select('word', pl.col('k').list.join('\\t')).sort('word')",
    "SELECT word, 'doc' || arrayStringConcat(arraySort(groupArray(id)), '\tdoc') FROM"
    " (SELECT arrayJoin(arrayDistinct(splitByChar(' ', v))) AS word,"
    " toInt32(substring(k, 4)) AS id FROM {0}) GROUP BY word ORDER BY word",
)
COMMONEST = WORD_COUNTS.then(
    "ORDER BY n DESC, word LIMIT 10", ".sort('n', 'word', descending=[True, False]).head(10)"
)


def replicated_join(bench: Bench) -> Command:
    cache = f"--cache={CUSTOMERS.source(bench)}#right"
    return mrjob(bench, cache, "join-replicated", PURCHASES.source(bench))


def reduce_side_join(bench: Bench) -> Command:
    right = (CUSTOMERS.source(bench), "--mapper=join-right")
    return mrjob(bench, "join", *right, PURCHASES.source(bench), "--mapper=join-left")


WORKLOADS = [
    Workload(
        "join-replicated",
        {"mrjob": replicated_join, **JOINED.peers(PURCHASES, CUSTOMERS)},
        any_order=True,  # none promises an order
    ),
    Workload(
        "join-reduce-side",
        {
            "mrjob": reduce_side_join,
            **JOINED.then("ORDER BY k", ".sort('k')").peers(PURCHASES, CUSTOMERS),
        },
        any_order=True,  # all sort by key, but the peers' ties are in any order
    ),
    race("inverted-index", pairs("documents"), INDEX, KEYVALUE, "inverted-index"),
    race("chain", WORDS, COMMONEST, "wordcount", "--then", "topn"),
]

"""A sum per product by named columns, over CSV and JSON Lines."""

from bench.frame.cells import generated, race
from bench.frame.model import Engine, Workload
from bench.frame.peers import Query, Table

COLUMNS = {"order": "BIGINT", "product": "VARCHAR", "amount": "DECIMAL(18,2)"}
AMOUNTS = Query(
    "SELECT product, sum(amount) FROM {0} GROUP BY product ORDER BY product",
    "{0}.group_by('product').agg(pl.col('amount').sum()).sort('product')",
    settings=("output_format_decimal_trailing_zeros=1",),
)


# Polars reads a JSON number only as a float.
FLOATS = Table(generated("objects"), COLUMNS | {"amount": "DOUBLE"}, form="jsonl")
ROUNDED = Query(
    duckdb="", polars=AMOUNTS.polars.replace("sum()", "sum().round(2).cast(pl.Decimal(18, 2))")
)


def totals(name: str, rows: Table, **peers: Engine) -> Workload:
    ours = race(name, rows, AMOUNTS, f"--input-format={rows.form}", "totals")
    return Workload(name, {**ours.engines, **peers})


WORKLOADS = [
    totals("csv", Table(generated("orders"), COLUMNS, form="csv")),
    totals("csv-quoted", Table(generated("quoted"), COLUMNS | {"note": "VARCHAR"}, form="csv")),
    totals("jsonl", Table(generated("objects"), COLUMNS, form="jsonl"), **ROUNDED.peers(FLOATS)),
]

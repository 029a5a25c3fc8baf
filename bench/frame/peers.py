"""One query for DuckDB, ClickHouse and Polars, with how each of them reads and writes tables."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from bench.frame.engines import TAB_SEPARATED, duckdb, python_peer, sql_text, table
from bench.frame.model import Bench, Command, Engine

Source = Callable[[Bench], Path]

# DuckDB's types in ClickHouse and in Polars.
TYPES = {
    "VARCHAR": ("String", "pl.String"),
    "INTEGER": ("Int32", "pl.Int32"),
    "BIGINT": ("Int64", "pl.Int64"),
    "DOUBLE": ("Float64", "pl.Float64"),
    "DECIMAL(18,2)": ("Decimal(18,2)", "pl.Decimal(18, 2)"),
}
# Each form in DuckDB, ClickHouse and Polars, or nothing where one lacks it. `text` has no header
# and no quotes, and is tab-separated in an output.
FORMS = {
    "text": ("csv", "TSVRaw", "csv"),
    "csv": ("csv", "CSVWithNames", "csv"),
    "jsonl": ("json", "JSONEachRow", "ndjson"),
    "parquet": ("parquet", "Parquet", "parquet"),
    "orc": ("", "ORC", ""),
    "avro": ("", "Avro", "avro"),
    "protobuf": ("", "Protobuf", ""),
}
# The extension that tells a peer the codec of text, and the level that we use.
CODECS = {
    "gzip": (".gz", 1),
    "deflate": (".deflate", 1),
    "zstd": (".zst", 3),
    "lz4": (".lz4", 1),
    "bzip2": (".bz2", 9),
    "xz": (".xz", 6),
}
SMALL_BUFFERS = (
    "input_format_parallel_parsing=0",
    "output_format_parallel_formatting=0",
    "max_block_size=8192",
)


@dataclass(frozen=True)
class Table:
    """An input. Text has declared columns, since every peer is quicker when told them."""

    source: Source
    columns: Mapping[str, str] = field(default_factory=dict)
    separator: str = "\t"
    form: str = "text"

    def in_duckdb(self, bench: Bench) -> str:
        if self.form == "text":
            return table(self.source(bench), self.separator, **self.columns)
        options = {
            "csv": ", header=true, auto_detect=false, delim=',', quote='\"', escape='\"'",
            "jsonl": ", format='newline_delimited'",
        }.get(self.form, "")
        if self.columns:
            options += f", columns={dict(self.columns)}"
        return f"read_{FORMS[self.form][0]}({sql_text(self.source(bench))}{options})"

    def in_clickhouse(self, bench: Bench) -> str:
        form = FORMS[self.form][1] if self.separator == "\t" else "CSV"
        is_lines = list(self.columns) == ["line"]
        arguments = [sql_text(self.source(bench)), "LineAsString" if is_lines else form]
        if self.columns:
            types = (f"`{name}` {TYPES[kind][0]}" for name, kind in self.columns.items())
            arguments.append(sql_text(", ".join(types)))
        return f"file({', '.join(arguments)})"

    def in_polars(self, bench: Bench) -> str:
        path = repr(str(self.source(bench)))
        if self.form == "avro":
            return f"pl.read_avro({path}).lazy()"
        options = ""
        if self.form == "text":
            options = f", has_header=False, quote_char=None, separator={self.separator!r}"
        if self.columns:
            types = (f"{name!r}: {TYPES[kind][1]}" for name, kind in self.columns.items())
            options += f", schema={{{', '.join(types)}}}"
        return f"pl.scan_{FORMS[self.form][2]}({path}{options})"


@dataclass(frozen=True)
class Output:
    form: str = "text"
    codec: str = ""
    partition: str = ""  # the column that names the folders

    @property
    def name(self) -> str:
        """Of compressed text in the output's folder."""
        return f"part{CODECS[self.codec][0]}" if self.codec and self.form == "text" else ""

    def in_duckdb(self, bench: Bench, query: str, *settings: str) -> Command:
        form = TAB_SEPARATED if self.form == "text" else f"FORMAT {FORMS[self.form][0]}"
        if self.codec:
            form += f", COMPRESSION {self.codec}"
        if self.partition:
            form += f", PARTITION_BY {self.partition}"
        return duckdb(bench, query, *settings, form=form, name=self.name)

    def in_clickhouse(self, bench: Bench, query: str, *settings: str) -> str:
        path, parts = bench.out / self.name, ""
        if self.partition:
            path = bench.out / f"{self.partition}={{_partition_id}}" / f"data.{self.form}"
            parts = f"PARTITION BY {self.partition}"
        if self.name:
            settings += (f"output_format_compression_level={CODECS[self.codec][1]}",)
        elif self.form == "avro":
            settings += (f"output_format_avro_codec='{self.codec or 'null'}'",)
        elif self.codec:
            settings += (f"output_format_{self.form}_compression_method='{self.codec}'",)
        clause = f"SETTINGS {', '.join(settings)}" if settings else ""
        into = f"file({sql_text(path)}, {FORMS[self.form][1]})"
        return f"INSERT INTO FUNCTION {into} {parts} {clause} {query}"

    def in_polars(self, bench: Bench, rows: str) -> str:
        target = repr(str(bench.out / self.name))
        if self.form == "avro":
            return f"{rows}.collect().write_avro({target}, {self.codec or 'uncompressed'!r}, 'Row')"
        if self.partition:
            target = f"pl.PartitionBy({target}, key={self.partition!r}, include_key=False)"
        options = f", compression={self.codec!r}" if self.codec else ""
        if self.form == "text":
            options += ", separator='\\t', include_header=False, quote_style='never'"
        if self.name:
            options += f", compression_level={CODECS[self.codec][1]}"
        return f"{rows}.sink_{FORMS[self.form][2]}({target}, mkdir=True{options})"


TEXT = Output()


@dataclass(frozen=True)
class Query:
    """What each peer's users would write, where {0} and {1} stand for the tables. A peer with an
    empty query does not run."""

    duckdb: str
    polars: str
    clickhouse: str | None = None  # if it is not DuckDB's
    settings: tuple[str, ...] = ()  # ClickHouse's

    def then(self, sql: str, polars: str) -> "Query":
        """With one more clause or step."""
        in_clickhouse = self.clickhouse and f"{self.clickhouse} {sql}"
        return Query(f"{self.duckdb} {sql}", self.polars + polars, in_clickhouse, self.settings)

    def peers(
        self, *tables: Table, output: Output = TEXT, megabytes: int = 0, threads: int = 0
    ) -> dict[str, Engine]:
        """Those that have the forms. ClickHouse is first because it is most often the fastest."""
        for_clickhouse = self.duckdb if self.clickhouse is None else self.clickhouse
        duckdb_settings, settings = [], list(self.settings)
        if megabytes:
            duckdb_settings.append(f"memory_limit='{megabytes}MiB'")
            settings += clickhouse_memory(megabytes)
        if threads:
            duckdb_settings.append(f"threads={threads}")
            settings += [f"max_threads={threads}", f"max_parsing_threads={threads}"]

        def in_clickhouse(bench: Bench) -> Command:
            query = for_clickhouse.format(*(each.in_clickhouse(bench) for each in tables))
            return python_peer("clickhouse", output.in_clickhouse(bench, query, *settings))

        def in_duckdb(bench: Bench) -> Command:
            query = self.duckdb.format(*(each.in_duckdb(bench) for each in tables))
            return output.in_duckdb(bench, query, *duckdb_settings)

        def in_polars(bench: Bench) -> Command:
            rows = self.polars.format(*(each.in_polars(bench) for each in tables))
            command = python_peer("polars", output.in_polars(bench, rows))
            return ["env", f"POLARS_MAX_THREADS={threads}", *command] if threads else command

        forms = [FORMS[output.form], *(FORMS[each.form] for each in tables)]
        has_duckdb, _, has_polars = map(all, zip(*forms, strict=True))
        engines: dict[str, Engine] = {"clickhouse": in_clickhouse} if for_clickhouse else {}
        if self.duckdb and has_duckdb:
            engines["duckdb"] = in_duckdb
        if self.polars and has_polars and not megabytes:  # it has no limit of memory
            engines["polars"] = in_polars
        if output.partition:  # where it is by far the slowest
            engines["clickhouse"] = engines.pop("clickhouse")
        return engines


def clickhouse_memory(megabytes: int) -> list[str]:
    """Its manual advises spilling at half of the limit. Its buffers do not fit a small one."""
    limit = megabytes << 20
    spills = [f"max_bytes_before_external_{step}={limit // 2}" for step in ("sort", "group_by")]
    return [f"max_memory_usage={limit}", *spills, *(SMALL_BUFFERS if megabytes < 256 else ())]

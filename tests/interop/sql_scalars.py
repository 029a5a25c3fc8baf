"""A table of edge values, and the expressions over it that are compared with Hive."""

from datetime import date, datetime
from decimal import Decimal

import pyarrow as pa
import pyarrow.parquet as pq

N = None
INF = float("inf")


def parsed(parse, texts):
    return [parse(text) for text in texts.split(",")] + [N]


DAYS = "2024-02-29,1969-12-31,2023-01-31,2021-01-03,9999-11-30,1900-03-01"
TIMES = (
    "2024-03-10 02:30:00.25,1969-12-31 23:59:58.5,2023-11-05 01:30:00,"
    "2021-01-03 00:00:00,2100-12-31 12:00:00.000001,1970-01-01 00:00:00"
)
# With more than 20 digits before the point, some of Hive's functions give a needless null.
WIDE = "1.0000000005,-99999999999999999999.9999999999,0,12345678901234567890.5,-0.5,300"
COLUMNS = [
    ("y", "tinyint", pa.int8(), [3, -128, 0, 127, -7, 25, N]),
    ("i", "int", pa.int32(), [7, -(2**31), 0, 2**31 - 1, -1, 16777217, N]),
    ("l", "bigint", pa.int64(), [-2, -(2**63), 0, 2**63 - 1, 1700000000, 15, N]),
    ("f", "float", pa.float32(), [0.1, -2.5, 0, 3e38, 1.005, 16777216, N]),
    ("x", "double", pa.float64(), [2.675, -2.5, -0.0, 1e300, INF - INF, 3e9, N]),
    ("m", "decimal(9,2)", pa.decimal128(9, 2), parsed(Decimal, "1.1,-2.5,0,9999999.99,.05,300")),
    ("w", "decimal(38,10)", pa.decimal128(38, 10), parsed(Decimal, WIDE)),
    ("s", "string", pa.string(), ["7", " -2.50 ", "", "abc", "1e2", "3000000000", N]),
    ("b", "boolean", pa.bool_(), [True, False, False, True, True, False, N]),
    ("d", "date", pa.date32(), parsed(date.fromisoformat, DAYS)),
    ("t", "timestamp", pa.timestamp("us"), parsed(datetime.fromisoformat, TIMES)),
    (
        "c",
        "string",
        pa.string(),
        ["2024-02-29", "2024-1-5 1:02:03", "2023-02-30", "x", "2020-05-31 10:11:12.5", "", N],
    ),
]


def create_table(hive, folder):
    columns = {name: pa.array(values, kind) for name, _, kind, values in COLUMNS}
    pq.write_table(pa.table(columns), folder / "edges.parquet")
    declared = ", ".join(f"{name} {kind}" for name, kind, _, _ in COLUMNS)
    hive(f"CREATE EXTERNAL TABLE edges ({declared}) STORED AS PARQUET LOCATION '{folder}'")


def each(patterns, *choices):
    """Every pattern, from a list with semicolons, with each choice in place of its @."""
    found = [pattern.strip() for pattern in patterns.split(";")]
    for words in choices:
        found = [one.replace("@", word, 1) for one in found for word in words.split()]
    return found


NUMBERS = "y i l f x m w s"
TYPES = "tinyint int bigint float double decimal(5,1) boolean string"
# Hive's difference is a second too long for a time before 1970 that has a fraction.
SPAN = "(floor_second(t)-d)"
INSTANT = "timestamp with local time zone"
PARIS = f"cast('2024-03-10 00:30:00.25 Europe/Paris' AS {INSTANT})"
GROUPS = {
    "arithmetic": each("y @ y; i @ l; f @ i; f @ m; x @ f; m @ m; m @ w; m @ 3; s @ m", "+ * / %")
    + each("l - i; w - m; w * w; w / w; i / 2; l % f; i + NULL; m + NULL; m * 1.50; y + NULL")
    + each("i div 3; l div -1; -y; -m; -x; -s; ~y; i & l; y | y; i ^ 5; i * 1.0; 1 / 3")
    + each("shiftleft(@, 33); shiftright(@, y); shiftrightunsigned(@, 1)", "y i l"),
    "literals": each("1.50; 0.05; 0.0; 100.0; 1e2; 10BD; -2147483648; 9223372036854775808; 1.")
    + each("1 + 2 * 3 ^ 1; 1 | 2 & 4 + 1; -i % 3; NOT b IS NULL; i = 7 IS NULL; b = i < 3")
    + each("NOT i = 7 OR b AND false; 1 + 2 || '3'; 7 - 2 - 1; 2.50 * 2.0; 1.5 + 1; 7 % 0"),
    "comparisons": each("i @ f; m @ f; s @ i; x @ x; x @ 0; c @ d; c @ t", "= <")
    + each("d < t; f = 0.1; f = 1.005; x = 2.675; i = '7.0'; s = 7")
    + each("d = '2024-02-29 10:00:00'; t > '2021-01-03'; x <=> x")
    + each("i IN (7, NULL); s IN (7, 100); m IN (1.1, 300); f IN (0.1, 0); i IN ('7', 0); x > 1")
    + each("d IN ('2024-02-29', '1900-03-01'); i NOT BETWEEN NULL AND 0; s BETWEEN 1 AND 200")
    + each("b AND NULL; b OR NULL; b IS NOT TRUE; i IS DISTINCT FROM 7; b > false; w = l")
    + each("cast(m AS decimal(38,2)) @ 0.054; cast(m AS decimal(38,0)) @ m; w @ 1e-20BD", "= <"),
    "conditionals": each("if(b, i, @); coalesce(m, @); CASE WHEN b THEN @ ELSE f END", "l x w s")
    + each("if(b, d, t); if(b, d, c); if(b, m, 1); nvl(m, 0); nvl(y, 1.5); nullif(i, 7)")
    + each("CASE i WHEN 7 THEN 1 WHEN NULL THEN 2 END; CASE s WHEN 7 THEN 1 ELSE 0.5 END")
    + each("greatest(i, @); least(m, @)", "y x s NULL")
    + each("greatest(d, t); greatest(l, s); coalesce(t, c); assert_true(y IS NULL OR y < 200)"),
    "casts": each("cast(@ AS @)", NUMBERS + " b", TYPES)
    + each("cast(@ AS timestamp)", "c d")
    + each("cast(c AS date); cast(t AS date); cast(d AS string)")
    + each("cast(t AS string); cast(t AS decimal(14,3))"),
    "text": each("cast('@' AS int)", "+5 . 1. .5 1.9x -0 0x1F 1d")
    + each("cast('@' AS double)", "1d 1.5f .5 Infinity inf NaN nan 0x1p3 1e999")
    + each(
        "cast('@' AS decimal(5,2))", "1e-50 1. +.555 1e3 0.1234567890123456789012345678901234567890"
    )
    + each("cast('@' AS boolean)", "false FALSE no off 0 f yes")
    + each(
        "cast('@' AS @)",
        "2024-01-05T01:02:03 2024-01-05x 20240105 2024-01-055 24-1-5 2024-13-01",
        "date timestamp",
    )
    + each(
        "cast('@' AS timestamp)",
        "2024-01-05T01:02 2024-01-05T1:2:3 2024-01-05T01:02:03Z 2024-01-05T01:02:03+02:00",
    )
    + each(
        "cast('2024-01-05 @' AS timestamp)",
        "01:02 01 01:02:03. 01:02:035 24:00:00 01:02:03.1234567891 01:02:03+02:00",
    )
    + each("cast(' 2024-01-05 ' AS date); cast('2024-01-05 junk' AS date)"),
    "mathematics": each("@(@)", "abs round floor ceil sign", NUMBERS)
    + each("@(@)", "round bround", "x,2 f,2 m,1 m,4 m,-1 y,-1 i,-1 w,9 x,-1")
    + each("@(x)", "sqrt cbrt exp ln log2 log10 sin cos tan asin acos atan degrees radians bround")
    + each("pmod(@)", "i,3 y,-3 i,i l,i x,2 m,2 f,f i,0")
    + each(
        "log(2, m); log(m, 8); pow(m, 2); pow(y, -1); pow(1, x); sqrt(s); ln(m); pi(); e(); rand(3)"
    )
    + each("bin(l); bin(y); factorial(y); factorial(20); conv(s, 10, 2); conv(l, 10, -16)")
    + each("conv(i, 16, 10); conv(s, 36, -10); conv('ffffffffffffffffff', 16, 10); conv(s, 1, 2)")
    + each("width_bucket(y, 0, 30, 4); width_bucket(m, 300, 0, 7); width_bucket(f, -3, 3, 5)"),
    "dates": each(
        "@(@)", "year quarter day dayofweek weekofyear hour second to_date last_day", "d t c"
    )
    + each("date_add(@, y); add_months(@, 1); datediff(@, t); next_day(@, 'tu')", "d t c")
    + each("trunc(@, 'MM'); trunc(@, 'Q'); trunc(@, 'YEAR'); months_between(@, t)", "d c")
    + each("@ + INTERVAL 1 MONTH; @ - INTERVAL '1' DAY; @ + INTERVAL '1-2' YEAR TO MONTH", "d t")
    + each("t + INTERVAL '1.5' SECOND; t - INTERVAL '1 02:03:04' DAY TO SECOND; d + 2 days")
    + each("d + INTERVAL (y) HOUR; extract(week FROM t); trunc(d, 'x'); next_day(d, 'x')")
    + each("months_between(t, '2024-01-10', false); date_sub(d, 1); hour('10:11:12')"),
    "characters": each("cast(@ AS @)", "s i", "char(3) varchar(3)")
    + each("@(cast(s AS char(7)))", "length hash string reverse")
    + each("@(cast(s AS char(7)), '|')", "concat coalesce nullif")
    + each("concat(cast(s AS char(2)), cast(i AS varchar(3))); upper(cast(s AS varchar(2)))")
    + each(
        "if(b, cast(s AS char(2)), cast(c AS char(12))); cast(s AS char(4)) = cast(s AS char(9))"
    ),
    "intervals": each(
        "d - DATE '2000-01-01'; @; -@; @ > INTERVAL 1 DAY; t + @; cast(@ AS string)", SPAN
    )
    + each("@(@)", "day hour minute second", SPAN)
    + each("INTERVAL (y) MONTH; year(INTERVAL (y) MONTH); month(INTERVAL (y) MONTH)")
    + each("INTERVAL (y) DAY + INTERVAL 90 MINUTES; INTERVAL 1 YEAR - INTERVAL '1-1' YEAR TO MONTH")
    + each("INTERVAL '-1 2:3:4.5' DAY TO SECOND; interval_year_month('1-2')")
    + each("TIMESTAMP '2024-03-01 10:00:00.5' - d"),
    "others": each("floor(t TO @)", "year quarter month week day hour minute second")
    + each("trunc(@)", "m m,1 m,-1 m,4 i,-2 y,-1")
    + each("@(s)", "int double string quote mask mask_hash mask_first_n mask_show_last_n")
    + each(
        "mask_last_n(c, 2); mask_show_first_n(i % 1000, 1); mask(c, 'U', 'l', '#', '*'); mask(y)"
    )
    + each("date(t); sinh(y); cosh(y); tanh(y); mid(s, 2, 2); position('2', s); cast(y AS real)")
    + each("format_number(m, '@')", "#,##0.0 ##.### 000.00 0.0% $#,##0.00 #.00 #,#### # .##")
    + each("from_utc_timestamp(@, 'PST')", "i m")
    + each("add_months(t, 1, 'yyyy-MM-dd HH:mm'); date_format(d, 'W G e c L x xxx VV')")
    + each("least(c, d); greatest(d, c); least(c, t); least(s, y); y = true; NOT y")
    + each("base64(aes_encrypt(s, '1234567890123456')); aes_encrypt(s, 'short')")
    + each("aes_decrypt(unbase64('y6Ss+zCYObpCbgfWfyNWTw=='), '123456789012345@')", "6 7")
    + each(
        "sort_array_by(array(struct(y, 1), struct(0Y, 2), struct(5Y, 3)), 'col1', '@')", "asc desc"
    )
    + each("s LIKE @ ('7', NULL); s NOT LIKE @ ('7', '%c')", "ANY ALL")
    + each(f"cast(cast(t AS {INSTANT}) AS string); to_epoch_milli({PARIS})"),
    "constants": each("1.0 / 3; 2.0 / 3; 10 / 4.0; -(1.0 / 3); 1.0 / 3 / 7; 1.0 / (1 + 2)")
    + each("1.0 / 3 * 3000000; 1.0 / 3 + m; round(1.0 / 3, 10); cast(1.0 / 3 AS string)"),
    "times": each("unix_timestamp(@); to_unix_timestamp(@)", "d t c")
    + each("unix_timestamp(c, 'yyyy-MM-dd')")
    + each("unix_timestamp('05/Jan/2024:01:02:03 +0200', 'dd/MMM/yyyy:HH:mm:ss Z')")
    + each("unix_timestamp('202403', 'yyyyMM'); unix_timestamp('2024030113', 'yyyyMMddHH')")
    + each("unix_timestamp('1/5/24 3:04 PM', 'M/d/yy h:mm a')")
    + each("unix_timestamp('2024-01-05 03', 'yyyy-MM-dd hh')")
    + each("unix_timestamp('2024-01-05 10:00', 'yyyy-MM-dd')")
    + each("unix_timestamp('05 jan 2024', 'dd MMM yyyy')")
    + each("from_unixtime(i); from_unixtime(i, 'yyyyMMdd'); date_format(c, 'y-M-d H:m:s')")
    + each("date_format(@, 'yy MMM MMMM EEE EEEE D hh a SSS Q Z XXX z')", "d t")
    + each("date_format(t, \"yyyy-MM-dd'T'HH:mm:ss.SSSSSS\"); date_format(t, 'u k K YYYY w')")
    + each("@_utc_timestamp(@)", "from to", "t,'America/New_York' c,'PST' d,'GMT+5:30' t,'UTC'"),
}
# For a session in another time zone. In New York, clocks skip the first t and repeat the third.
ZONED = (
    each("unix_timestamp(@)", "d t c")
    + each("unix_timestamp(c, 'yyyy-MM-dd'); from_unixtime(i); date_format(t, 'd HH:mm XXX')")
    + each("unix_timestamp('2024-01-05 01 +0200', 'yyyy-MM-dd HH Z')")
    + each("from_unixtime(i, 'HH:mm Z X XX x xxx VV'); from_utc_timestamp(t, 'PST'); hour(t)")
    + each(f"cast(cast(@ AS {INSTANT}) AS string)", "d t")
    + each(f"to_epoch_milli(cast('2024-07-01 10:00:00' AS {INSTANT}))")
    + each(f"cast({PARIS} AS @)", "date timestamp string")
    + each(f"@({PARIS})", "unix_timestamp hour day")
    + each(f"date_format({PARIS}, 'd HH')")
    + each("unix_timestamp() - unix_timestamp(current_timestamp) BETWEEN -3700 AND 3700")
)

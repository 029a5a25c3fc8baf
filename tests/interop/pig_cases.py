"""Scripts for every operator of Pig. Each case ends by defining R.

Rows and bags are compared in any order, unless a case's name ends with "ordered".
"""

FILES = {
    "people.tsv": (
        "1\tann\t31\t1.5\tx\n2\tbob\t25\t2.25\ty\n3\tcy\t\t-0.5\tx\n4\t\t31\t\t\n"
        "5\tdée\t40\t100000000.5\ty\n\tnobody\t7\t0.125\tx\n2\tbob\t25\t2.25\ty\n6\tshort\n"
        "7\tlong\t19\t4\tz\textra\n"
    ),
    "orders.csv": "1,10,a\n1,20,b\n2,5,a\n9,1,c\n,3,d\n1,,a\n5,7,\n2,6,b\n",
    "cells.tsv": "".join(
        f"{cell}\n"
        for cell in (
            *("", "7", " 7 ", "+7", "-7", "007", "7.9", "-7.9", "7L", "7f", "1e3", "1e30", "x"),
            *("16777216", "3000000000", "9223372036854775807", "true", "TRUE", "no"),
            *("Infinity", ".5", "5.", "0.1", "1,5", "1e-5", "12345678.9", "\\N", "-0.0"),
        )
    ),
    "nested.tsv": (
        "1\t(1,a)\t{(1,x),(3,y),(2,x),(,z),(1,x)}\t[k#1,other#22,a#3]\n"
        "2\t(,b)\t{}\t[]\n3\t\t\t\n4\t(4,)\t{(5,w)}\t[k#]\n5\tnone\tnone\tnone\n"
    ),
    "times.tsv": (
        "2024-02-29T12:30:45.678Z\n2024-03-01\n1969-12-31T23:59:59.999Z\n"
        "2024-03-01T01:00:00+02:00\n2024-02-30\nsoon\n2024\n2024-03-01T10:15\n\n"
    ),
    "money.tsv": (
        "a\t1.50\t2\na\t-2.125\t3.0\na\t+.5\t-7\nb\t1e3\t0.00\nb\t2.\t3E+2\nb\t0.00000001\t1E-2\n"
        "c\t\t1\nd\t-0.00\t0.000001\nd\t123456789012345678901.25\t-99999999999.5\ne\t1E+3\t1.50\n"
    ),
    "zeros.tsv": "".join(
        f"{i // 5}\t{cell}\t{i}\n"
        for i, cell in enumerate(
            (0.0, -0.0, 0.0, -0.0, 2, "NaN", -1, "NaN", 1, "-Infinity", -0.0, 0.0)
        )
    ),
    "words.txt": 'the cat, the "dog" (and) a*b\n\n  the end\t. \ncafé the\n',
    "macros.pig": """
        DEFINE total(rows, key, amount) RETURNS sums {
            G = GROUP $rows BY $key;
            $sums = FOREACH G GENERATE group, SUM($rows.$amount) AS total;
        };""",
}

PRELUDE = """
%default LEAST 20
%declare SEPARATOR ','
IMPORT 'macros.pig';
P = LOAD 'people.tsv' AS (id:int, name:chararray, age:int, score:double, team:chararray);
O = LOAD 'orders.csv' USING PigStorage('$SEPARATOR') AS (id:long, amount:int, kind);
U = LOAD 'people.tsv';
V = LOAD 'orders.csv' USING PigStorage(',');
N = LOAD 'nested.tsv' AS (id:int, t:(n:int, s:chararray), b:{r:(n:int, s:chararray)}, m:[int]);
M = LOAD 'money.tsv' AS (k:chararray, a:bigdecimal, b:bigdecimal);
G = GROUP P BY team;
Z = LOAD 'zeros.tsv' AS (k:int, d:double, i:int);
ZG = GROUP Z BY k;
"""

VALUES = {
    "casts of text": """C = LOAD 'cells.tsv' AS (c);
        R = FOREACH C GENERATE c, (int)c AS i, (long)c AS l, (float)c AS f, (double)c AS d,
            (boolean)c AS b, (int)(chararray)c AS ci, (double)(chararray)c AS cd;""",
    "casts of numbers": """R = FOREACH P GENERATE (int)score AS a, (long)score AS b,
        (float)score AS c, (chararray)score AS d, (double)age AS e, (chararray)age AS f,
        (int)(score * 1e10) AS g, (biginteger)age * 100000000000000000000BI AS h,
        (chararray)(age > 30 ? true : false) AS i, (float)age / 3 AS j;""",
    "arithmetic": """R = FOREACH P GENERATE id + age, age - 1L, score * 2, age / id, -age / 2,
        age % 7, age / 0, score / 0, -score, 1.5f + age, age * (2 + id), null, 1e3,
        'a\\tb\\u00e9';""",
    "untyped arithmetic": "R = FOREACH U GENERATE $0 + 1, $0 + $2, $3 * 2.0, $9, $0 * 2L, -$3;",
    "bigdecimals": """R = FOREACH M GENERATE a, b, a + b, a - b, a * b, a / b, -a AS minus,
        ABS(b) AS x,
        a + 1, b + 0.1, b * 0.1f, a - 2BI, a * 1.10BD, b / 3L, b / 1E+9BD, (a == 1.5BD ? 1 : 0),
        (a < b ? a : b) AS least, (a >= 1000 ? 1 : 0), (TOTUPLE(a) == TOTUPLE(1.5BD) ? 1 : 0),
        (chararray)a AS s, (biginteger)a AS bi, (long)b AS l, (double)a AS d, (double)(float)b AS f,
        (bigdecimal)1e10 AS big, (bigdecimal)(chararray)a AS back, (b, 1) AS pair,
        SPRINTF('%.2f', b) AS printed;""",
    "flatten in a block": """X = FILTER N BY b IS NOT NULL;
        R = FOREACH X { e = FOREACH b GENERATE n, FLATTEN(TOBAG(s, 'q')) AS w,
            FLATTEN(STRSPLITTOBAG('a b')) AS u:chararray; GENERATE id, e; }""",
    "choices": """R = FOREACH P GENERATE (age > 30 ? 'old' : 'young') AS a,
        (score IS NULL ? 0 : score) AS b, (CASE team WHEN 'x' THEN 1 WHEN 'y' THEN 2 END) AS c,
        (CASE WHEN age < 20 THEN 'a' WHEN age < 35 THEN 'b' ELSE 'c' END) AS d,
        (id == 1 ? null : name) AS e;""",
    "conditions": """R = FILTER P BY (age >= $LEAST AND NOT (name MATCHES 'b.*')) OR id IN (6, 7)
        OR score < 0 OR name eq 'nobody';""",
    "untyped conditions": "R = FILTER U BY $2 > 25 OR $1 == 'cy' OR $4 IS NULL;",
    "ranges": "R = FOREACH P GENERATE .. name, score .., name .. age AS (n, a);",
    "untyped ranges": "R = FOREACH U GENERATE $3 .., 'k', *, $1 .. $2;",
    "nested values": "R = N;",
    "parts": """R = FOREACH N GENERATE t.n, t.$1, b.s, b.(s, n), m#'k' AS k, m#'none' AS none,
        (t.s IS NULL ? 1 : 0), (m#'k' IS NULL ? 1 : 0),
        (id, t.n) AS pair, {(1, 2), (7, 8)} AS two, ['x', id] AS one, TOBAG(id, 2) AS tb;""",
    "untyped parts": """X = LOAD 'nested.tsv' AS (id, t:(), b:{}, m:[]);
        R = FOREACH X GENERATE t.$0, b.$1, m#'other', (int)m#'k' + 1;""",
    "flatten": "R = FOREACH N GENERATE id, FLATTEN(t), FLATTEN(b);",
    "flatten two": "R = FOREACH N GENERATE FLATTEN(b.n) AS n:long, FLATTEN(m);",
    "functions of values": """X = FILTER N BY b IS NOT NULL;
        R = FOREACH X GENERATE COUNT(b), COUNT_STAR(b), SUM(b.n), AVG(b.n), MIN(b.n), MAX(b.s),
            SIZE(b), (IsEmpty(b) ? 1 : 0), (IsEmpty(m) ? 1 : 0);""",
    "block on values": """X = FILTER N BY b IS NOT NULL;
        R = FOREACH X { f = FILTER b BY n > 1 OR s == 'z'; d = DISTINCT b; k = id * 2;
            e = FOREACH b GENERATE n + 1 AS n, s; c = CROSS f, d; GENERATE k, f, d, e,
        COUNT(c); }""",
    "block on values ordered": """X = FILTER N BY id == 1;
        R = FOREACH X { o = ORDER b BY s DESC, n; l = LIMIT o 4; GENERATE l; }""",
    "times": """T = LOAD 'times.tsv' AS (t:datetime);
        R = FOREACH T GENERATE t, (t < t ? 1 : 0);""",
    "tokens": """L = LOAD 'words.txt' USING TextLoader() AS (line:chararray);
        R = FOREACH L GENERATE TOKENIZE(line), TOKENIZE(line, 'eé') AS other;""",
    "tags": "R = LOAD '{orders}.csv,words.txt' USING PigStorage(',', '-tagFile');",
    "split": """SPLIT P INTO X IF age < 30, Y IF team == 'x', Z OTHERWISE;
        R = UNION X, Y, Z;""",
    "union": "X = FOREACH O GENERATE id, kind; Y = FOREACH P GENERATE id, name; R = UNION X, Y;",
    "union of unlike": "R = UNION P, O, U;",
    "union on schema": "X = FOREACH O GENERATE amount AS score, id, kind; R = UNION ONSCHEMA P, X;",
    "stream": """DEFINE cut `cut -d, -f2,3` INPUT(stdin USING PigStreaming(','))
            OUTPUT(stdout USING PigStreaming(','));
        X = STREAM P THROUGH `tr a-z A-Z`; R = STREAM X THROUGH cut AS (name, age:int);""",
    "stream through files": """DEFINE both `cut -f1,2 in.txt >out.txt; echo noise`
            INPUT('in.txt') OUTPUT('out.txt');
        R = STREAM O THROUGH both;""",
    "sample and assert": """X = SAMPLE P 1.0; ASSERT X BY id IS NULL OR id > 0, 'no id'; R = X;""",
}

GROUPS = {
    "zeros and NaN compared": r"""R = FOREACH Z GENERATE i, (d == 0.0 ? 1 : 0) AS a,
        (d < 0 ? 1 : 0) AS b, (d > 1 ? 1 : 0) AS c, (d != -d ? 1 : 0) AS e,
        ((float)d <= 1.0f ? 1 : 0) AS f, '\uD83D\uDE00' AS pair;""",
    "zeros and NaN as keys": "H = GROUP Z BY d; R = FOREACH H GENERATE group, COUNT(Z) AS n;",
    "zeros and NaN in tuples": """T = FOREACH Z GENERATE (k, d) AS t, (float)d AS f;
        R = DISTINCT T;""",
    "zeros joined": "Y = FILTER Z BY k != 1; R = JOIN Z BY d, Y BY d;",
    "zeros subtracted": """R = FOREACH ZG { a = FILTER Z BY i < 1; b = FILTER Z BY i == 1;
        GENERATE COUNT(DIFF(a.d, b.d)) AS x, COUNT(SUBTRACT(a.d, b.d)) AS y; };""",
    "zeros and NaN folded": """R = FOREACH ZG { u = DISTINCT Z.d;
        GENERATE group, MIN(Z.d) AS a, MAX(Z.d) AS b, COUNT(u) AS n, u; };""",
    "zeros and NaN in a stored bag": """B = FOREACH ZG GENERATE Z.d AS b; L = LIMIT B 9;
        R = FOREACH L { u = DISTINCT b; GENERATE MIN(b) AS x, MAX(b) AS y, COUNT(u) AS n; };""",
    "zeros and NaN in a sorted bag": """R = FOREACH ZG { o = ORDER Z BY d, i;
        GENERATE BagToString(o.i) AS s; };""",
    "group": "R = G;",
    "aggregates": """R = FOREACH G GENERATE group, COUNT(P), COUNT_STAR(P), SUM(P.age), AVG(P.age),
        SUM(P.score), MIN(P.name), MAX(P.score), SIZE(P), SUM(P.age) / COUNT(P.age) AS mean;""",
    "untyped group": """X = GROUP V BY $2;
        R = FOREACH X GENERATE group, SUM(V.$1), MAX(V.$0), COUNT(V), V;""",
    "group by several": """X = GROUP P BY (team, (age > 26 ? 1 : 0));
        R = FOREACH X GENERATE FLATTEN(group), group.team AS t, P.(id, name);""",
    "group all": "X = GROUP O ALL; R = FOREACH X GENERATE group, COUNT(O), MAX(O.amount);",
    "group of none": "Y = FILTER O BY id > 99; X = GROUP Y ALL; R = FOREACH X GENERATE COUNT(Y);",
    "having": """X = FILTER G BY COUNT(P) > 1; Y = FOREACH X GENERATE group, P.age AS ages;
        R = FOREACH Y GENERATE group, MAX(ages);""",
    "block": """R = FOREACH G { old = FILTER P BY age > 26; d = DISTINCT P.age; e = DISTINCT P;
        x = FOREACH P GENERATE age * 2 AS twice;
        GENERATE group, COUNT(old), COUNT(d), COUNT_STAR(d), SUM(d), e, old.name,
        SUM(x.twice); }""",
    "top rows": """R = FOREACH G { o = ORDER P BY score DESC, id; t = LIMIT o 2;
        GENERATE group, COUNT(P) AS n, FLATTEN(t.(id, score)); }""",
    "sorted bags ordered": """X = FOREACH G { o = ORDER P BY age DESC, name;
        GENERATE group, o.name; } R = ORDER X BY group DESC;""",
    "many rows": """R = FOREACH G { o = ORDER P BY id DESC; l = LIMIT o 300;
        f = FILTER l BY age > 9;
        GENERATE group, FLATTEN(f.name), MIN(l.id); }""",
    "top": "R = FOREACH G GENERATE group, TOP(1, 0, P);",
    "cogroup": "R = COGROUP P BY id, O BY id;",
    "cogroup inner": """X = COGROUP P BY id INNER, O BY id;
        Y = FILTER X BY NOT IsEmpty(O) OR group > 5;
        R = FOREACH Y GENERATE group, FLATTEN(P.name), FLATTEN((IsEmpty(O) ? {(0)} : O.amount));""",
    "cogroup as join": """X = COGROUP P BY id, O BY id; R = FOREACH X GENERATE FLATTEN(P),
        FLATTEN(O);""",
    "word count": """L = LOAD 'words.txt' AS (line);
        W = FOREACH L GENERATE FLATTEN(TOKENIZE(line)) AS w;
        X = GROUP W BY w PARALLEL 2; R = FOREACH X GENERATE group, COUNT(W);""",
    "cube": """Y = FOREACH P GENERATE age, team, name; X = CUBE Y BY CUBE(team), ROLLUP(name);
        R = FOREACH X GENERATE FLATTEN(group), COUNT_STAR(cube), SUM(cube.age);""",
    "cube of numbers": """Y = FOREACH P GENERATE age, team, score; X = CUBE Y BY CUBE(team, age);
        R = FOREACH X GENERATE FLATTEN(group) AS (t, a), group, COUNT_STAR(cube), SUM(cube.score),
            (group.age IS NULL ? 1 : 0);""",
    "cube of known numbers": """Y = FILTER O BY id > 0; X = CUBE Y BY ROLLUP(id, kind);
        R = FOREACH X GENERATE group.id + 1, SQRT(group.id) AS x, (group.id > 1 ? 1 : 0), cube;""",
    "bigdecimal totals": """X = GROUP M BY k; R = FOREACH X { d = DISTINCT M.b; t = TOP(1, 1, M);
        GENERATE group, SUM(M.a), AVG(M.a), MIN(M.a), MAX(M.a), AVG(d), SUM(t.a), AVG(t.b),
            MAX(t.b); }""",
    "bigdecimal keys": """X = GROUP M BY ((k == 'a' ? 1.50BD : b), 1);
        R = FOREACH X GENERATE (double)group.$0, COUNT(M);""",
    "flatten in a group": """X = GROUP N BY id % 2; R = FOREACH X {
        e = FOREACH N GENERATE id, FLATTEN(b), FLATTEN(m); GENERATE group, e, COUNT(e); }""",
    "untyped top": """Y = FOREACH U GENERATE (int)$2, *; X = GROUP Y ALL;
        R = FOREACH X GENERATE TOP(3, 0, Y);""",
    "macro": "R = total(O, kind, amount);",
    "scalar": """X = GROUP P ALL; S = FOREACH X GENERATE COUNT(P) AS n, MAX(P.age) AS most;
        Y = FILTER P BY age < S.most; Z = GROUP Y BY team;
        R = FOREACH Z GENERATE group, COUNT(Y) * 100 / S.n, S.$1;""",
    "distinct": "X = FOREACH P GENERATE age, team; R = DISTINCT X;",
}

JOINS = {
    "join": "R = JOIN P BY id, O BY id;",
    "left join": "R = JOIN P BY id LEFT OUTER, O BY id USING 'replicated';",
    "right join": "X = JOIN P BY id RIGHT, O BY id; R = FOREACH X GENERATE P::id, O::id, amount;",
    "full join": "X = FOREACH P GENERATE *; R = JOIN P BY (age, team) FULL, X BY (age, team);",
    "three and untyped": "R = JOIN P BY id, V BY $0, O BY id;",
    "cross": "X = FILTER O BY amount > 6; R = CROSS P, X;",
    "order ordered": "X = ORDER P BY age DESC, name, id; R = FOREACH X GENERATE name, age;",
    "untyped order ordered": "X = ORDER V BY $1, $0 DESC; R = LIMIT X 4;",
    "bigdecimal join": """X = FOREACH M GENERATE b AS c; Y = DISTINCT X;
        R = JOIN M BY a, Y BY c;""",
    "bigdecimals ordered": "R = ORDER M BY a DESC, b;",
    "lost types first ordered": """X = JOIN P BY id, V BY $0; Y = FOREACH X GENERATE $2 ..;
        Z = ORDER Y BY $1 DESC, $4; R = FOREACH Z GENERATE $1, $4;""",
    "lost types last ordered": """X = FOREACH U GENERATE *, (int)$2; Y = FILTER X BY $2 > 0;
        Z = ORDER Y BY $5 DESC; R = FOREACH Z GENERATE $5;""",
    "lost types united": """X = FOREACH O GENERATE amount, kind; Y = FOREACH P GENERATE age;
        Z = UNION X, Y; R = RANK Z BY $0;""",
    "rank": "R = RANK P BY age DESC;",
    "dense rank": "R = RANK O BY kind, id DESC DENSE;",
    "row numbers": "R = RANK O;",
    "limit by scalar": """X = GROUP O ALL; S = FOREACH X GENERATE COUNT(O) AS n;
        Y = ORDER P BY score, id; R = LIMIT Y S.n / 2;""",
}

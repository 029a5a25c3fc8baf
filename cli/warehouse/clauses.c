#include "cli/warehouse/clauses.h"

#include "cli/warehouse/partitions.h"
#include "cli/warehouse/storage.h"
#include "query/functions/functions.h"
#include "query/sql/syntax.h"

enum { MAX_BUCKETS = 100000 };

const char *parse_identifier(parser *p)
{
    return lower_case(p->q, parse_any_name(p));
}

const char *parse_text(parser *p)
{
    list parts = {0};
    do {
        const token *read = parse_string(p);
        if (strlen(read->text) != read->size)
            query_fail(p->q, read->place, "this string cannot hold a NUL");
        list_add(p->q, &parts, read->text);
    } while (p->next->kind == TOKEN_STRING);
    return query_join(p->q, parts, "");
}

table_name parse_table_name(parser *p)
{
    const position place = p->next->place;
    const char *name = parse_any_name(p);
    if (parser_accept(p, "."))
        name = query_format(p->q, "%s.%s", name, parse_any_name(p));
    return table_name_of(p->q, place, name);
}

const char *parse_location(parser *p)
{
    const position place = p->next->place;
    return absolute_path(p->q, place, parse_text(p), false);
}

const char *parse_comment(parser *p)
{
    return parser_accept(p, "COMMENT") ? parse_text(p) : NULL;
}

void parse_properties(parser *p, list *parameters)
{
    parser_expect(p, "(");
    do {
        const char *name = parse_text(p);
        parser_expect(p, "=");
        parameter_set(p->q, parameters, name, parse_text(p));
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
}

static const char *parse_partition_value(parser *p)
{
    if (p->next->kind == TOKEN_WORD && p->next[1].kind == TOKEN_STRING && !parser_accept(p, "DATE"))
        parser_expect(p, "TIMESTAMP");
    if (p->next->kind == TOKEN_STRING)
        return parse_text(p);
    if (parser_sees(p, "TRUE") || parser_sees(p, "FALSE"))
        return parse_identifier(p);
    const char *sign = parser_accept(p, "-") ? "-" : "";
    if (p->next->kind != TOKEN_NUMBER)
        parser_fail(p, "a string or a number");
    return query_format(p->q, "%s%s", sign, p->next++->text);
}

list parse_partition_clause(parser *p)
{
    static const char *const comparisons[][2] = {{"=", "="},   {"==", "="}, {"<>", "<>"},
                                                 {"!=", "<>"}, {"<", "<"},  {"<=", "<="},
                                                 {">", ">"},   {">=", ">="}};
    list terms = {0};
    if (!parser_accept(p, "PARTITION ("))
        return terms;
    do {
        partition_term *read = NEW(p->q, partition_term, .place = p->next->place);
        read->key = parse_identifier(p);
        for (size_t i = 0; !read->comparison && i < sizeof comparisons / sizeof *comparisons; i++)
            if (parser_accept(p, comparisons[i][0]))
                read->comparison = comparisons[i][1];
        read->value = read->comparison ? parse_partition_value(p) : NULL;
        list_add(p->q, &terms, read);
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
    return terms;
}

/* A constraint that is disabled only describes the data. */
static void pass_constraint(parser *p)
{
    static const char *const starts[] = {"CONSTRAINT", "PRIMARY KEY", "FOREIGN KEY", "UNIQUE",
                                         "NOT NULL",   "DEFAULT",     "CHECK",       "REFERENCES"};
    for (size_t i = 0; i < sizeof starts / sizeof *starts; i++) {
        if (!parser_sees(p, starts[i]))
            continue;
        const position place = p->next->place;
        bool is_disabled = false;
        for (int open = 0; p->next->kind != TOKEN_END; p->next++) {
            if (!open && (parser_sees(p, ",") || parser_sees(p, ")") || parser_sees(p, "COMMENT")))
                break;
            open += parser_sees(p, "(") - parser_sees(p, ")");
            is_disabled |= parser_sees(p, "DISABLE");
        }
        if (!is_disabled)
            query_fail(p->q, place, "%s is not supported, unless DISABLE follows it", starts[i]);
    }
}

/* Hive stores a plain name without its backquotes. */
static const char *field_name_text(query *q, const char *name)
{
    return name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789_")] ? backquoted(q, name) : name;
}

catalog_column *parse_column(parser *p)
{
    query *q = p->q;
    catalog_column *read = NEW(q, catalog_column, .name = parse_identifier(p));
    const token *first = p->next;
    subtype own;
    const mr_schema *schema = parse_column_type(p, &own);
    read->type = type_name(q, schema, own);
    /* A schema spells a nested char or varchar as string, so keep the type's own text for Hive. */
    list typed = {0};
    for (const token *each = first; each < p->next; each++) {
        if (each > first && each->kind == TOKEN_WORD && each[-1].kind == TOKEN_WORD)
            list_add(q, &typed, " ");
        const char *word = lower_case(q, each->text);
        list_add(q, &typed, each->kind == TOKEN_BACKQUOTED ? field_name_text(q, word) : word);
    }
    if (schema->id >= MR_SCHEMA_ARRAY && strstr(query_join(q, typed, ""), "char("))
        read->type = query_join(q, typed, "");
    pass_constraint(p);
    read->comment = parse_comment(p);
    return read;
}

list parse_columns(parser *p)
{
    list columns = {0};
    parser_expect(p, "(");
    do {
        if (parser_sees(p, "CONSTRAINT") || parser_sees(p, "PRIMARY KEY") ||
            parser_sees(p, "FOREIGN KEY") || parser_sees(p, "UNIQUE (") ||
            parser_sees(p, "CHECK ("))
            pass_constraint(p);
        else
            list_add(p->q, &columns, parse_column(p));
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
    return columns;
}

void parse_buckets(parser *p, storage_descriptor *storage)
{
    storage->bucket_columns = storage->sort_columns = (list){0};
    parser_expect(p, "(");
    do
        list_add(p->q, &storage->bucket_columns, parse_identifier(p));
    while (parser_accept(p, ","));
    parser_expect(p, ")");
    if (parser_accept(p, "SORTED BY (")) {
        do {
            sort_column *read = NEW(p->q, sort_column, .name = parse_identifier(p));
            read->descending = !parser_accept(p, "ASC") && parser_accept(p, "DESC");
            list_add(p->q, &storage->sort_columns, read);
        } while (parser_accept(p, ","));
        parser_expect(p, ")");
    }
    parser_expect(p, "INTO");
    const position place = p->next->place;
    const int64_t count = parse_count(p);
    if (count < 1 || count > MAX_BUCKETS)
        query_fail(p->q, place, "a table may have from 1 to %d buckets", MAX_BUCKETS);
    storage->buckets = (int)count;
    parser_expect(p, "BUCKETS");
}

bool accept_skew(parser *p, list columns)
{
    if (!parser_accept(p, "SKEWED BY ("))
        return false;
    do {
        const position place = p->next->place;
        const char *name = parse_identifier(p);
        if (columns.count && column_index(columns, name) < 0)
            query_fail_unknown(p->q, place, "column", name, (list){0});
    } while (parser_accept(p, ","));
    parser_expect(p, ") ON (");
    do {
        const bool is_tuple = parser_accept(p, "(");
        do
            parse_partition_value(p);
        while (is_tuple && parser_accept(p, ","));
        if (is_tuple)
            parser_expect(p, ")");
    } while (parser_accept(p, ","));
    parser_expect(p, ")");
    parser_accept(p, "STORED AS DIRECTORIES");
    return true;
}

void parse_file_format(parser *p, storage_descriptor *storage)
{
    const position place = p->next->place;
    if (!parser_accept(p, "INPUTFORMAT")) {
        storage_stored_as(p->q, place, parse_any_name(p), storage);
        return;
    }
    storage->input_format = parse_text(p);
    parser_expect(p, "OUTPUTFORMAT");
    storage->output_format = parse_text(p);
    if (parser_accept(p, "SERDE"))
        storage->serde = parse_text(p);
}

static void parse_delimiters(parser *p, list *parameters)
{
    static const char *const clauses[][2] = {{"FIELDS TERMINATED BY", "field.delim"},
                                             {"ESCAPED BY", "escape.delim"},
                                             {"COLLECTION ITEMS TERMINATED BY", "collection.delim"},
                                             {"MAP KEYS TERMINATED BY", "mapkey.delim"},
                                             {"LINES TERMINATED BY", "line.delim"},
                                             {"NULL DEFINED AS", "serialization.null.format"}};
    for (size_t i = 0; i < sizeof clauses / sizeof *clauses; i++) {
        if (!parser_accept(p, clauses[i][0]))
            continue;
        const token *first = p->next;
        /* Hive takes a number for the byte with that code. */
        const bool is_nul = first->kind == TOKEN_STRING && first->size == 1 && !*first->text;
        p->next += is_nul;
        const char *string = is_nul ? "0" : parse_text(p);
        if (*clauses[i][0] == 'L' && strcmp(string, "\n") != 0 && strcmp(string, "10") != 0)
            query_fail(p->q, first->place, "as in Hive, lines can be terminated only by '\\n'");
        parameter_set(p->q, parameters, clauses[i][1], string);
        if (!i)
            parameter_set(p->q, parameters, "serialization.format", string);
    }
}

void parse_storage(parser *p, catalog_table *of)
{
    storage_descriptor *storage = &of->storage;
    const char *serde = NULL;
    if (parser_accept(p, "ROW FORMAT DELIMITED"))
        parse_delimiters(p, &storage->serde_parameters);
    else if (parser_accept(p, "ROW FORMAT SERDE"))
        serde = parse_text(p);
    if (serde && parser_accept(p, "WITH SERDEPROPERTIES"))
        parse_properties(p, &storage->serde_parameters);
    if (parser_accept(p, "STORED BY")) {
        parameter_set(p->q, &of->parameters, "storage_handler",
                      p->next->kind == TOKEN_STRING ? parse_text(p) : parse_any_name(p));
        if (strstr(parameter_value(of->parameters, "storage_handler"), ".HBaseStorageHandler"))
            serde = "org.apache.hadoop.hive.hbase.HBaseSerDe";
        if (parser_accept(p, "WITH SERDEPROPERTIES"))
            parse_properties(p, &storage->serde_parameters);
    }
    if (parser_accept(p, "STORED AS"))
        parse_file_format(p, storage);
    if (serde)
        storage->serde = serde;
}

void check_columns(query *q, position place, list columns)
{
    EACH(const catalog_column, each, columns)
        for (const char *at = each->name; *at || at == each->name; at++)
            if ((unsigned char)*at < ' ' || strchr(".:,", *at))
                query_fail(q, place,
                           "\"%.100s\" cannot name a column; leave out dots, colons, commas "
                           "and control characters",
                           each->name);
    schema_of_columns(q, place, columns);
}

const char *backquoted(query *q, const char *name)
{
    list parts = {0};
    for (char *rest = query_format(q, "%s", name); rest;)
        list_add(q, &parts, strsep(&rest, "`"));
    return query_format(q, "`%s`", query_join(q, parts, "``"));
}

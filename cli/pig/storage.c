/* storage.c - LOAD and STORE, with PigStorage and TextLoader. */
#include "cli/pig/storage.h"

#include "base/words.h"
#include "cli/warehouse/files.h"
#include "config/default_fs.h"
#include "context/settings.h"
#include "query/pig/scope.h"

enum { BYTES_OF_CELL = 8 };

static const char *setting_in(list settings, const char *name)
{
    EACH(const char, each, settings)
        if (mr_starts_with(mr_string(each), name) && each[strlen(name)] == '=')
            return each + strlen(name) + 1;
    return NULL;
}

pig_rows scan_files(query *q, const pig_statement *load, const char *format, list own,
                    bool may_be_missing)
{
    list settings = table_settings(q->session, q);
    list_add_all(q, &settings, own);
    const char *declared = setting_in(own, SETTING_SCHEMA);
    mr_table_info info = {.rows = -1};
    list options = {0};
    list_add_all(q, &options, settings);
    list_add(q, &options, NULL);
    if (may_be_missing && declared ? !(info.schema = mr_schema_of_columns(q->task, declared))
                                   : !mr_table_describe(q->task, load->path, format,
                                                        (const char *const *)options.items, &info))
        query_fail_with_task(q, load->place);
    size_t count = info.schema->count;
    uint64_t rows = info.rows >= 0 ? (uint64_t)info.rows : info.bytes / (BYTES_OF_CELL * count + 1);
    size_t *numbers = query_alloc(q, count * sizeof *numbers);
    relation scan = {.kind = RELATION_SCAN,
                     .place = load->place,
                     .table = NEW(q, table, load->path, load->path, info.schema, info.bytes,
                                  .rows = rows, .format = format, .settings = settings),
                     .fields = numbers};
    list fields = {0};
    for (size_t i = 0; i < count; i++) {
        const column *each = column_new(q, info.schema->names[i], info.schema->children[i]);
        numbers[i] = i;
        list_add(q, &scan.columns, each);
        list_add(
            q, &fields,
            pig_named(q, pig_field_of(q, expression_of_column(q, each, load->place)), each->name));
    }
    return (pig_rows){relation_new(q, &scan), .fields = fields};
}

/* A column for each of `types`, of that type if the format can read it, and otherwise binary. With
 * no delimiter, the only one is the whole line. */
static pig_rows scan_cells(query *q, const pig_statement *load, const char *delimiter, list types,
                           bool may_be_missing)
{
    list columns = {0};
    EACH(const pig_field, each, types)
        list_add(q, &columns,
                 query_format(q, "_pig%zu %s", columns.count,
                              is_listed(each->schema->text, "string int bigint double")
                                  ? each->schema->text
                                  : "binary"));
    list settings = LIST(q, query_format(q, SETTING_SCHEMA "=%s", query_join(q, columns, ",")));
    if (*delimiter)
        list_add(q, &settings, query_format(q, "mrjob.input.pig.delimiter=%d", *delimiter));
    pig_rows rows = scan_files(q, load, "pig-text", settings, may_be_missing);
    rows.fields.count = types.count;
    for (size_t i = 0; i < types.count; i++)
        rows.fields.items[i] = (void *)pig_named(q, pig_at(rows.fields, i), NULL);
    return rows;
}

pig_rows scan_lines(query *q, const pig_statement *load, bool may_be_missing)
{
    return scan_cells(q, load, "", LIST(q, pig_type(q, MR_SCHEMA_STRING)), may_be_missing);
}

static list as_bytearrays(query *q, position place, list fields)
{
    list untyped = {0};
    EACH(const pig_field, each, fields)
        list_add(q, &untyped,
                 pig_cast(q, place, pig_named(q, each, NULL), pig_type(q, MR_SCHEMA_BINARY)));
    return untyped;
}

static const char *class_name(const pig_statement *user)
{
    const char *name = user->function ? user->function->name : "PigStorage";
    if (!name)
        return "a command";
    /* A class of the same name in anyone else's package is another class. */
    bool is_ours = mr_starts_with(mr_string(name), "org.apache.") ||
                   mr_starts_with(mr_string(name), "parquet.pig.");
    return is_ours ? strrchr(name, '.') + 1 : name;
}

const char *from_folder(query *q, const char *folder, const char *path)
{
    bool is_whole = *path == '/' || mr_starts_with(mr_string(path + strcspn(path, ":/")), ":/");
    return !folder || is_whole || !*path ? path : path_in(q, folder, path);
}

static bool is_database(query *q, const pig_statement *user)
{
    const char *scheme = query_string(q, user->path, strcspn(user->path, ":"));
    const char *rest = user->path + strlen(scheme);
    if (*rest && strcmp(scheme, "jdbc") == 0)
        query_fail(q, user->place,
                   "give a database as a URI, such as 'mysql://USER@HOST/DATABASE#TABLE'");
    return mr_starts_with(mr_string(rest), "://") &&
           is_listed(scheme, "mysql mariadb postgres postgresql hbase");
}

const char *on_default_fs(query *q, const pig_statement *user, const char *path)
{
    bool is_table = mr_starts_with(mr_string(class_name(user)), "HCat");
    if (!*path)
        query_fail(q, user->place, "the path is empty");
    if (is_table)
        return path;
    path = from_folder(q, user->folder, path);
    return adopted(q, default_fs_path(&q->task->properties, path));
}

typedef struct text_options {
    const char *delimiter;
    bool has_schema;
    bool has_no_schema;
    bool overwrites;
    const char *tag; /* C code for the field of -tagFile or -tagPath, or NULL */
} text_options;

static text_options text_options_of(query *q, const pig_statement *user)
{
    list given = user->function ? user->function->arguments : (list){0};
    text_options options = {
        .delimiter = given.count ? pig_delimiter(q, user->function->place, given.items[0]) : "\t"};
    mr_value rest = mr_string(given.count > 1 ? given.items[1] : "");
    for (mr_value word; mr_next_token(&rest, &word);) {
        const char *option = query_string(q, word.data, word.size);
        option += strspn(option, "-");
        if (is_listed(option, "tagFile tagsource tagPath"))
            options.tag =
                is_listed(option, "tagPath") ? "!pig_input_file(true)" : "!pig_input_file(false)";
        else if (is_listed(option, "overwrite true false"))
            options.overwrites = !is_listed(option, "false");
        else if (is_listed(option, "schema noschema"))
            *(*option == 's' ? &options.has_schema : &options.has_no_schema) = true;
        else
            query_fail_unknown(q, user->function->place, "option of PigStorage", option,
                               LIST(q, "schema", "noschema", "tagFile", "tagPath", "overwrite"));
    }
    return options;
}

static pig_rows load_text(query *q, const pig_statement *load, bool is_check)
{
    position place = load->place;
    text_options options = text_options_of(q, load);
    pig_statement whole = *load;
    if (options.tag) {
        whole.path = absolute_path(q, place, load->path, true);
        load = &whole;
    }
    list stored = options.has_no_schema ? (list){0} : read_schema_file(q, load);
    if (options.has_schema && !stored.count && !is_check)
        query_fail(q, place, "there is no .pig_schema for %.300s; leave out -schema, and use AS",
                   load->path);
    list types = load->schema.count ? load->schema : stored;
    if (load->schema.count && options.tag)
        types = (list){types.items + 1, .count = types.count - 1};
    size_t count = types.count;
    if (stored.count == count)
        types = stored;
    pig_rows rows = count ? scan_cells(q, load, options.delimiter, types, is_check)
                          : scan_lines(q, load, is_check);
    list fields = {0};
    if (options.tag)
        list_add(q, &fields,
                 pig_field_of(q, pig_call(q, place, options.tag, simple_schema(q, MR_SCHEMA_STRING),
                                          (list){0})));
    fields = as_bytearrays(q, place, fields);
    if (!count) {
        rows = pig_rows_of_lines(q, rows.plan, ((const pig_field *)pig_at(rows.fields, 0))->value,
                                 options.delimiter);
        list_add_all(q, &fields, pig_row_fields(q, rows));
    } else {
        list_add_all(q, &fields, pig_declare(q, place, rows.fields, types));
    }
    pig_set_fields(q, place, &rows, fields);
    return rows;
}

/* Its only field is a bytearray, so any others that AS names are null. */
static pig_rows load_whole_lines(query *q, const pig_statement *load, bool is_check)
{
    pig_rows rows = scan_lines(q, load, is_check);
    if (load->schema.count == 1 && pig_is(load->schema.items[0], MR_SCHEMA_STRING))
        return rows;
    rows.fields = as_bytearrays(q, load->place, rows.fields);
    if (load->schema.count != 1)
        pig_set_fields(
            q, load->place, &rows,
            LIST(q, pig_as_spliced(q, pig_make_open(q, load->place, rows.fields, &(bool){false}))));
    return rows;
}

static __attribute__((noreturn)) void refuse_class(query *q, const pig_statement *user)
{
    query_fail(
        q, user->function->place,
        "%.200s is not supported for %s; use PigStorage, TextLoader, or the class for JSON, CSV, "
        "Avro, Parquet, ORC or HCatalog",
        class_name(user), user->kind == PIG_STORE ? "STORE" : "LOAD");
}

static pig_rows load_path(session *self, query *q, const pig_statement *load, bool is_check)
{
    const char *name = class_name(load);
    pig_rows rows = {0};
    if (strcmp(name, "PigStorage") == 0)
        return load_text(q, load, is_check);
    if (strcmp(name, "TextLoader") == 0)
        return load_whole_lines(q, load, is_check);
    if (!load_format(self, q, load, name, is_check, &rows))
        refuse_class(q, load);
    return rows;
}

/* Commas outside braces separate paths. */
pig_rows load_rows(session *self, query *q, const pig_statement *load, bool is_check)
{
    if (is_database(q, load))
        return load_database(q, load);
    list plans = {0};
    pig_rows first = {0};
    for (const char *at = load->path; *at || !plans.count; at += *at == ',') {
        const char *start = at;
        for (int depth = 0; *at && (*at != ',' || depth > 0); at++)
            depth += (*at == '{') - (*at == '}');
        pig_statement one = *load;
        one.path = on_default_fs(q, load, query_string(q, start, (size_t)(at - start)));
        pig_rows rows = load_path(self, q, &one, is_check);
        if (!plans.count && !*at)
            return rows;
        first = plans.count ? first : rows;
        if (strcmp(pig_describe_all(q, rows.fields), pig_describe_all(q, first.fields)) != 0)
            query_fail(q, load->place,
                       "%.300s has other fields than the first path; LOAD each, and use UNION",
                       one.path);
        list values = pig_values(q, rows.fields);
        list_add(q, &plans, pig_define_all(q, rows.plan, &values));
    }
    first.plan = pig_union_of(q, load->place, plans);
    first.fields =
        pig_with_values(q, first.fields, column_values(q, first.plan->columns, load->place));
    return first;
}

void store_lines(query *q, planned_output *out, relation *rows, const expression *line)
{
    out->query.rows = relation_project(q, rows, LIST(q, define(q, "line", line)));
    out->query.result = line->schema;
    list_add(q, &out->settings, SETTING_OUTPUT_FORMAT "=text");
}

static void add_codec(session *self, query *q, planned_output *out)
{
    static const char *const codecs[][2] = {{".gz", "gzip"}, {".bz2", "bzip2"}, {".bz", "bzip2"}};
    const char *codec = NULL;
    const char *extension = strrchr(out->path, '.');
    for (size_t i = 0; extension && i < sizeof codecs / sizeof *codecs; i++)
        codec = strcmp(extension, codecs[i][0]) == 0 ? codecs[i][1] : codec;
    const property *each;
    for (size_t i = 0; (each = properties_at(&self->settings[FOR_RESULT], i)); i++)
        if (each->origin > FROM_SITE && !properties_find(&self->settings[FOR_STEPS], each->name))
            list_add(q, &out->settings, query_format(q, "%s=%s", each->name, each->value));
    if (codec)
        list_add_all(q, &out->settings,
                     LIST(q, "mapreduce.output.fileoutputformat.compress=true",
                          query_format(q, SETTING_CODEC "=%s", codec)));
}

planned_output *store_rows_in(session *self, query *q, const pig_statement *store, pig_rows rows)
{
    if (is_database(q, store))
        query_fail(q, store->place,
                   "STORE does not write to a database; store the rows USING ParquetStorer(), and "
                   "then run sh mrjob convert FOLDER 'URI'");
    planned_output *out =
        &NEW(q, pig_output, .planned.path = on_default_fs(q, store, store->path))->planned;
    add_codec(self, q, out);
    if (strcmp(class_name(store), "PigStorage") != 0) {
        if (!store_format(self, q, store, class_name(store), rows, out))
            refuse_class(q, store);
        return out;
    }
    text_options options = text_options_of(q, store);
    if (options.overwrites)
        out->mode = OUTPUT_OVERWRITE;
    store_lines(q, out, rows.plan, pig_line_of(q, store->place, rows, options.delimiter));
    if (options.has_schema && !rows.is_open)
        write_schema_file(self, q, out, rows.fields, options.delimiter);
    return out;
}

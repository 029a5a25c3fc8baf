#include "table/discovery.h"

#include "context/settings.h"
#include "table/filter.h"
#include "table/partitions.h"
#include "table/record_scan.h"
#include "table/scan.h"

enum { MAX_PROBED_INPUTS = 64 };

typedef struct discovery {
    mr_task *task;
    table *of;
    const listing *files;
    const table_files *parts;
    size_t part_count;
    string_map folders; /* an mr_inference for each partition column */
    char *first_path;   /* of the first file that has bytes, or NULL */
    mr_split first;
} discovery;

static bool has_data(const table *of, const listed_file *file)
{
    return file->size || of->format->owns_inputs;
}

static void find_folders(discovery *self)
{
    mr_arena memory = {0};
    for (const table_files *part = self->parts; part < self->parts + self->part_count; part++) {
        for (size_t i = part->first; i < part->end && !self->of->format->owns_inputs; i++) {
            const listed_file *file = listing_at(self->files, i);
            if (!file->size || !strchr(file->path, '='))
                continue;
            const char *path = partitions_start(file->path, part->input);
            for (mr_value column, value; partitions_next(&path, &column, &value, &memory);) {
                string_entry *entry =
                    string_map_add(&self->folders, column.data, strlen(column.data));
                if (!entry->item)
                    entry->item = mr_alloc(sizeof(mr_inference));
                if (!mr_is_null(value))
                    mr_infer_add(entry->item, value);
            }
            mr_arena_clear(&memory);
        }
    }
    mr_arena_free(&memory);
}

/* Makes the first file with bytes of one INPUT the one in self->first. False if it has none. */
static bool open_first(discovery *self, const table_files *part)
{
    for (size_t i = part->first; i < part->end; i++) {
        const listed_file *file = listing_at(self->files, i);
        if (!has_data(self->of, file))
            continue;
        mr_file_close(self->first.file);
        free(self->first_path);
        self->first_path = mr_format("%s", file->path);
        self->first = table_whole_file(self->of, self->first_path, file->size);
        if (!self->of->format->owns_inputs)
            self->first.file = mr_file_open(self->task, self->first_path);
        return task_ok(self->task);
    }
    return false;
}

/* The type of the first file's values if its records are rows of some kind, and otherwise NULL. */
static const mr_type *row_type(discovery *self, const mr_input_format *format)
{
    mr_description found;
    if (!describe_types(self->task, format, &self->first, &found) ||
        found.key_type->kind != MR_NULL)
        return NULL;
    const mr_schema *columns = mr_schema_of_type(self->task, found.value_type);
    bool is_row = columns ? columns->id == MR_SCHEMA_STRUCT : format->open_scan != NULL;
    return is_row ? found.value_type : NULL;
}

static bool lacks_a_folder_column(const discovery *self, const mr_type *type)
{
    for (size_t i = 0; i < self->folders.count; i++) {
        const mr_value name = mr_string(self->folders.list[i].text);
        size_t field = 0;
        while (field < type->field_count &&
               !mr_names_match(name, mr_string(type->fields[field].name)))
            field++;
        if (field == type->field_count)
            return true;
    }
    return false;
}

/* For an input that nobody has asked to be a table, going by self->first. 0 if it is none. */
static table_form natural_form(discovery *self, table_demand demand)
{
    mr_task *task = self->task;
    const mr_input_format *format = format_of_file(task, self->of->format, &self->first);
    if (!format || is_table_format(format))
        return format ? COLUMNAR_ROWS : 0;
    if (table_setting(task, self->of, SETTING_SCHEMA))
        return format->open_scan || row_type(self, format) ? ALL_ROWS : 0;
    const mr_type *type =
        self->folders.count && demand != TAKES_OWN_TYPES ? row_type(self, format) : NULL;
    if (!type || !lacks_a_folder_column(self, type))
        return 0;
    if (type->shape == MR_SHAPE_MAP)
        return demand == PASSES_TYPES_ON ? ALL_ROWS : ADDED_ENTRIES;
    /* A row of strings would forget how its numbers are spelled. */
    return type->decimal_comma_likely || !mr_schema_of_type(task, type) ? ALL_ROWS
                                                                        : ROWS_OF_RECORDS;
}

/* Leaves the table's first file in self->first. */
static bool is_table(discovery *self, table_demand demand)
{
    mr_task *task = self->task;
    table *of = self->of;
    if (demand == TAKES_TABLE || is_table_format(of->format) ||
        table_flag(task, of, SETTING_AS_TABLE) || table_setting(task, of, SETTING_WHERE))
        of->form = ALL_ROWS;
    else if (!of->format->delegate && !self->folders.count &&
             !table_setting(task, of, SETTING_SCHEMA))
        return false;
    for (size_t i = 0, probed = 0; i < self->part_count && probed < MAX_PROBED_INPUTS; i++) {
        if (!open_first(self, &self->parts[i]))
            continue;
        if (of->form || (of->form = natural_form(self, demand)))
            return true;
        if (!task_ok(task))
            return task_name_file(task, self->first_path);
        probed++;
    }
    return of->form && task_ok(task);
}

static bool check_folders(const discovery *self)
{
    string_map checked = {0};
    bool ok = true;
    for (const table_files *part = self->parts; part < self->parts + self->part_count; part++)
        for (size_t i = part->first; ok && i < part->end && !self->of->format->owns_inputs; i++)
            ok = check_plain_table(self->task, listing_at(self->files, i)->path, part->input,
                                   &checked);
    string_map_free(&checked, NULL);
    return ok;
}

/* Sets the table's schema to `columns` and then the partition columns that are not among them. */
static bool add_folder_columns(discovery *self, const mr_schema *columns)
{
    mr_task *task = self->task;
    if (!columns)
        return false;
    size_t count = columns->count;
    size_t max_count = count + self->folders.count + 1;
    const char **names = mr_alloc(max_count * sizeof *names);
    const mr_schema **types = mr_alloc(max_count * sizeof(mr_schema *));
    char *origins = memset(mr_alloc(max_count), IN_FILES, max_count);
    for (size_t i = 0; i < count; i++) {
        names[i] = columns->names[i];
        types[i] = columns->children[i];
    }
    const char *fixed = table_setting(task, self->of, SETTING_PARTITION_COUNT);
    for (size_t i = fixed ? strtoul(fixed, NULL, 10) : 0; i && i <= count; i--)
        origins[count - i] = IN_FOLDERS;
    bool drops = self->of->is_declared && table_flag(task, self->of, SETTING_DROP_COLUMNS);
    for (size_t i = 0; i < self->folders.count; i++) {
        const string_entry *folder = &self->folders.list[i];
        int found = mr_schema_find(task, columns, folder->text);
        if (found >= 0) {
            origins[found] = self->of->is_declared ? IN_FOLDERS : IN_BOTH;
        } else if (!drops) {
            origins[count] = IN_FOLDERS;
            names[count] = folder->text;
            types[count++] = mr_infer_schema(task, folder->item);
        }
    }
    bool ok =
        table_set_schema(task, self->of, mr_schema_struct(task, names, types, count), origins);
    free((void *)names);
    free((void *)types);
    return ok;
}

/* Finds a mistake in --schema before any task starts, and the partition columns that are in the
 * files too. */
static bool check_declared(discovery *self)
{
    mr_task *task = self->task;
    table *of = self->of;
    const mr_schema *columns = scan_file_columns(task, of, &self->first);
    if (!columns)
        return task_name_file(task, self->first_path);
    char *origins = mr_copy(of->origins, of->schema->count);
    for (size_t i = 0; i < of->schema->count && !of->has_fixed_partitions; i++)
        if (origins[i] == IN_FOLDERS && mr_schema_find(task, columns, of->schema->names[i]) >= 0)
            origins[i] = IN_BOTH;
    return table_set_schema(task, of, of->schema, origins);
}

static const mr_schema *declared_schema(mr_task *task, table *of)
{
    const char *text = table_setting(task, of, SETTING_SCHEMA);
    of->is_declared = text != NULL;
    const mr_schema *schema = text ? mr_schema_of_columns(task, text) : NULL;
    if (text && !schema)
        mr_fail_context(task, "--schema");
    return schema;
}

static bool find_schema(discovery *self)
{
    mr_task *task = self->task;
    const mr_schema *declared = declared_schema(task, self->of);
    if (self->of->is_declared)
        return add_folder_columns(self, declared) && (!self->first_path || check_declared(self));
    return add_folder_columns(self,
                              files_schema(task, self->of, self->files, self->parts,
                                           self->of->form == ADDED_ENTRIES ? 0 : self->part_count));
}

/* Lets a format that reads file by file compare each file with the first. */
static void name_first_file(mr_task *task, table *self, const listing *files,
                            const table_files *parts, size_t part_count)
{
    static const char option[] = "mrjob.input.first.file";
    if (table_setting(task, self, option))
        return;
    for (const table_files *part = parts; part < parts + part_count; part++) {
        for (size_t i = part->first; i < part->end; i++) {
            const listed_file *file = listing_at(files, i);
            if (file->kind == MR_FILE_REGULAR && file->size) {
                words_printf(&self->options, "%s=%s", option, file->path);
                return;
            }
        }
    }
}

bool table_discover(mr_task *task, table *self, const listing *files, const table_files *parts,
                    size_t part_count, table_demand demand)
{
    discovery found = {task, self, files, parts, .part_count = part_count};
    if (!table_setting(task, self, SETTING_PARTITION_COUNT))
        find_folders(&found);
    if (is_table(&found, demand) && check_folders(&found) && find_schema(&found))
        table_add_where(task, self, table_setting(task, self, SETTING_WHERE));
    mr_file_close(found.first.file);
    free(found.first_path);
    string_map_free(&found.folders, free);
    if (!self->schema)
        name_first_file(task, self, files, parts, part_count);
    return task_ok(task);
}

bool table_discover_all(mr_task *task, table *self, listing *files, const char *input,
                        table_demand demand)
{
    if (!is_lone_file(files, input))
        table_keep_data(task, self, files);
    return table_discover(task, self, files, &(table_files){input, 0, files->count}, 1, demand);
}

bool table_of_file(mr_task *task, table *self, const mr_input_format *format, const mr_split *split)
{
    table_init(self, format, split->options, split->aside);
    self->form = ALL_ROWS;
    const mr_schema *schema = declared_schema(task, self);
    const mr_split whole = whole_of(split);
    if (!self->is_declared && !whole.length && !format->owns_inputs)
        schema = mr_schema_struct(task, NULL, NULL, 0);
    else if (!self->is_declared && (format = format_of_file(task, format, &whole)))
        schema = file_schema(task, self, format, &whole);
    return schema && table_set_schema(task, self, schema,
                                      memset(mr_alloc(schema->count + 1), IN_FILES, schema->count));
}

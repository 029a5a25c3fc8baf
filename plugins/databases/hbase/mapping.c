#include "mapping.h"

#include "base/scoped.h"

/* An input's own name for a setting comes first, so that a job can read one table and write
 * another. */
static const char *setting(mr_task *task, const mr_split *input, const char *name)
{
    if (!input)
        return mr_property(task, name, NULL);
    SCOPED_FREE char *own_name = mr_format("mrjob.input.%s", name);
    const char *own = mr_split_property(task, input, own_name);
    return own ? own : mr_split_property(task, input, name);
}

static bool is_prefix_of(mr_value given, const char *word)
{
    return given.size && given.size <= strlen(word) && memcmp(given.data, word, given.size) == 0;
}

/* As in Hive, any start of "binary" or "string" will do, and "-" is the default. */
static bool parse_storage(mr_task *task, mr_value word, bool *is_binary)
{
    if (mr_equals(word, "-"))
        return true;
    *is_binary = is_prefix_of(word, "binary");
    return *is_binary || is_prefix_of(word, "string") ||
           mr_fail(task, "\"%.*s\" is neither string nor binary", (int)word.size, word.data);
}

/* Reads "family:qualifier#b", or "family:#s:b" for a map. */
static bool read_entry(mr_task *task, mr_value entry, cell_address *to)
{
    mr_value storage = mr_string("-");
    const char *mark = memchr(entry.data, '#', entry.size);
    const mr_value name = mr_text(entry.data, mark ? (size_t)(mark - entry.data) : entry.size);
    if (mark)
        storage = mr_text(mark + 1, entry.size - name.size - 1);
    to->column = mr_copy(name.data, name.size);
    const char *colon = strchr(to->column, ':');
    if (mr_equals(name, ":timestamp") ||
        (name.size > 2 && strcmp(to->column + name.size - 2, ".*") == 0))
        return mr_fail(task, "%s is not supported; map single cells or whole families", to->column);
    if (!colon || (colon == to->column && !mr_equals(name, ":key")))
        return mr_fail(task, "\"%s\" is not :key, FAMILY:QUALIFIER or FAMILY:", to->column);
    to->kind = colon == to->column ? IN_KEY : colon[1] ? IN_CELL : IN_FAMILY;
    const char *between = memchr(storage.data, ':', storage.size);
    if (!between)
        return parse_storage(task, storage, &to->is_binary) &&
               parse_storage(task, storage, &to->has_binary_names);
    const size_t first = (size_t)(between - storage.data);
    return parse_storage(task, mr_text(storage.data, first), &to->has_binary_names) &&
           parse_storage(task, mr_text(between + 1, storage.size - first - 1), &to->is_binary);
}

/* Takes an item off a list with commas, which is NULL after the last. */
static mr_value take_item(const char **list)
{
    const char *start = *list;
    const size_t size = strcspn(start, ",");
    *list = start[size] ? start + size + 1 : NULL;
    return mr_trim(mr_text(start, size));
}

static bool map_by_list(column_mapping *self, const char *text)
{
    const size_t columns = self->table->count;
    size_t entries = 0;
    size_t keys = 0;
    for (const char *rest = text; rest; entries++) {
        const mr_value entry = take_item(&rest);
        keys += mr_equals(entry, ":key") || mr_starts_with(entry, ":key#");
    }
    if (keys > 1)
        return mr_fail(self->task, "it has :key twice");
    /* Hive takes the first column for the key if none is named. */
    if (entries + !keys != columns)
        return mr_fail(self->task, "it is for %zu columns, but the table has %zu", entries + !keys,
                       columns);
    self->key_count = 1;
    for (size_t i = !keys; i < columns; i++) {
        if (!read_entry(self->task, take_item(&text), &self->addresses[i]))
            return false;
        if (self->addresses[i].kind == IN_KEY)
            self->keys[0] = i;
    }
    return true;
}

static bool map_by_name(column_mapping *self, const char *keys, const char *family)
{
    const mr_schema *table = self->table;
    for (size_t i = 0; i < table->count; i++)
        self->addresses[i].kind = IN_CELL;
    do {
        const mr_value item = keys ? take_item(&keys) : mr_string(table->names[0]);
        SCOPED_FREE char *name = mr_copy(item.data, item.size);
        const int found = mr_schema_find(self->task, table, name);
        if (found < 0 || self->addresses[found].kind == IN_KEY)
            return mr_fail(self->task, ROW_KEY_PROPERTY " names %s twice, or it is no column",
                           name);
        self->addresses[found].kind = IN_KEY;
        self->keys[self->key_count++] = (size_t)found;
    } while (keys);
    for (size_t i = 0; i < table->count; i++) {
        cell_address *each = &self->addresses[i];
        const char *name = table->names[i];
        if (each->kind == IN_KEY)
            continue;
        if (!family && !strchr(name, ':') && table->children[i]->id != MR_SCHEMA_MAP)
            return mr_fail(self->task,
                           "the column %s needs a family; give -D " FAMILY_PROPERTY
                           "=NAME or -D " MAPPING_PROPERTY,
                           name);
        each->column = family ? mr_format("%s:%s", family, name)
                              : mr_format("%s%s", name, strchr(name, ':') ? "" : ":");
        each->kind = strchr(each->column, ':')[1] ? IN_CELL : IN_FAMILY;
    }
    return true;
}

static bool check_address(column_mapping *self, size_t number)
{
    const cell_address *each = &self->addresses[number];
    const mr_schema *type = self->table->children[number];
    if (each->kind == IN_FAMILY &&
        (type->id != MR_SCHEMA_MAP || type->children[1]->id >= MR_SCHEMA_ARRAY))
        return mr_fail(self->task,
                       "the column %s is a whole family, so it must be a map of scalars",
                       self->table->names[number]);
    return each->kind == IN_KEY ||
           string_map_add_number(&self->numbers, each->column, (int)number) ||
           mr_fail(self->task, "two columns are stored as %s", each->column);
}

bool mapping_make(column_mapping *self, mr_task *task, const mr_schema *table,
                  const mr_split *input)
{
    *self = (column_mapping){task, table, hive_text_settings(task, input),
                             .addresses = mr_alloc((table->count + 1) * sizeof *self->addresses),
                             .keys = mr_alloc((table->count + 1) * sizeof *self->keys)};
    const char *storage = setting(task, input, STORAGE_PROPERTY);
    bool is_binary = false;
    if (storage && !parse_storage(task, mr_string(storage), &is_binary))
        return mr_fail_context(task, STORAGE_PROPERTY);
    for (size_t i = 0; i < table->count; i++)
        self->addresses[i].is_binary = self->addresses[i].has_binary_names = is_binary;
    const char *text = setting(task, input, MAPPING_PROPERTY);
    if (text && !map_by_list(self, text))
        return mr_fail_context(task, MAPPING_PROPERTY);
    bool ok = text || !table->count ||
              map_by_name(self, input ? NULL : mr_property(task, ROW_KEY_PROPERTY, NULL),
                          input ? NULL : mr_property(task, FAMILY_PROPERTY, NULL));
    for (size_t i = 0; ok && i < table->count; i++)
        ok = check_address(self, i);
    return ok && !mr_failed(task);
}

void mapping_free(column_mapping *self)
{
    for (size_t i = 0; self->addresses && i < self->table->count; i++)
        free(self->addresses[i].column);
    free(self->addresses);
    free(self->keys);
    string_map_free(&self->numbers, NULL);
}

mr_value family_of(const cell_address *of)
{
    return mr_text(of->column, strcspn(of->column, ":"));
}

bool mapping_check(const column_mapping *self, const gateway *server, const string_map *families)
{
    for (const cell_address *each = self->addresses; each < self->addresses + self->table->count;
         each++) {
        if (each->kind == IN_KEY)
            continue;
        const mr_value name = family_of(each);
        if (!string_map_find(families, name.data, name.size))
            return mr_fail(self->task, "HBase's table %s has no column family \"%.*s\"",
                           server->table, (int)name.size, name.data);
    }
    return true;
}

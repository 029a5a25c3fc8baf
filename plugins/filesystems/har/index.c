/*
 * index.c - a line is `NAME file PART OFFSET SIZE ATTRIBUTES` or `NAME dir ATTRIBUTES 0 0
 * ENTRY...`. Version 1 has plain names, and version 2 encodes them as a URL's query. Version 3 adds
 * the attributes, `MILLISECONDS MODE OWNER GROUP`, encoded as one word.
 */
#include "index.h"

#include "base/percent.h"
#include "base/scoped.h"
#include "base/string_map.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAX_ATTRIBUTES_SIZE = 1024 };

/* Returns the end of the result. `to` may be text.data. */
static char *decode(const har_index *self, mr_value text, char *to)
{
    return self->version > 1 ? percent_decode(to, text, PERCENT_FORM)
                             : (char *)memmove(to, text.data, text.size) + text.size;
}

bool har_fail_damaged(mr_task *task, const har_index *self, const char *name)
{
    return mr_fail(task, "%s is damaged, at the entry for %.200s; restore the archive", self->path,
                   name);
}

/* The name's slot, or the empty one where it would go. */
static size_t *slot_for(const har_index *self, const char *name)
{
    size_t at = XXH3_64bits(name, strlen(name)) & self->slot_mask;
    while (self->slots[at] && strcmp(self->text.data + self->slots[at] - 1, name) != 0)
        at = (at + 1) & self->slot_mask;
    return &self->slots[at];
}

static bool add_lines(mr_task *task, har_index *self)
{
    char *const end = self->text.data + self->text.size;
    size_t count = 1;
    for (const char *at = self->text.data; (at = memchr(at, '\n', (size_t)(end - at))); at++)
        count++;
    for (self->slot_mask = 1; self->slot_mask < 2 * count;)
        self->slot_mask = 2 * self->slot_mask + 1;
    self->slots = mr_alloc((self->slot_mask + 1) * sizeof *self->slots);
    for (char *line = self->text.data, *line_end; line < end; line = line_end + 1) {
        line_end = strchrnul(line, '\n');
        char *space = memchr(line, ' ', (size_t)(line_end - line));
        if (!space || !*line_end)
            return har_fail_damaged(task, self, line);
        char *name_end = decode(self, mr_text(line, (size_t)(space - line)), line);
        if (memchr(line, '\0', (size_t)(name_end - line)))
            return har_fail_damaged(task, self, line);
        memset(name_end, ' ', (size_t)(space - name_end));
        *name_end = *line_end = '\0';
        *slot_for(self, line) = (size_t)(line - self->text.data) + 1;
    }
    return *slot_for(self, "/") || har_fail_damaged(task, self, "/");
}

/* The master index is a version, and then lines that end with offsets in the index. */
static bool read_master(mr_task *task, const char *archive, har_index *self, int64_t *index_size)
{
    SCOPED_FREE char *path = mr_format("%s/_masterindex", archive);
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    if (!mr_file_load(task, path, &text))
        return false;
    mr_value rest = mr_text(text.data, text.size);
    mr_value word;
    if (!mr_next_token(&rest, &word) || !mr_parse_long(word, &self->version) || self->version < 1 ||
        self->version > 3)
        return mr_fail(task, "%s does not begin with the version 1, 2 or 3", path);
    while (mr_next_token(&rest, &word))
        mr_parse_long(word, index_size);
    return true;
}

bool har_index_load(mr_task *task, const char *archive, har_index *self)
{
    self->path = mr_format("%s/_index", archive);
    int64_t size = -1;
    return read_master(task, archive, self, &size) && mr_path_stat(task, self->path, &self->info) &&
           mr_file_load(task, self->path, &self->text) &&
           ((uint64_t)size == self->text.size ||
            mr_fail(task, "%s does not have the size that _masterindex gives; restore the archive",
                    self->path)) &&
           add_lines(task, self);
}

/* A copy that lasts as long as the process. */
static const char *interned(const har_index *self, mr_value encoded)
{
    static string_map names;
    char plain[MAX_ATTRIBUTES_SIZE];
    return string_map_add(&names, plain, (size_t)(decode(self, encoded, plain) - plain))->text;
}

static bool next_number(mr_value *rest, int64_t *number)
{
    mr_value word;
    return mr_next_token(rest, &word) && mr_parse_long(word, number);
}

static void read_attributes(const har_index *self, mr_value encoded, mr_file_info *info)
{
    char plain[MAX_ATTRIBUTES_SIZE];
    if (self->version < 3 || encoded.size > sizeof plain)
        return;
    mr_value rest = mr_text(plain, (size_t)(decode(self, encoded, plain) - plain));
    int64_t modified_ms;
    int64_t mode;
    mr_value owner;
    mr_value group;
    if (!next_number(&rest, &modified_ms) || !next_number(&rest, &mode))
        return;
    info->modified_ns = (int64_t)((uint64_t)modified_ms * 1000000);
    info->mode = (uint32_t)mode & 01777U;
    if (mr_next_token(&rest, &owner) && mr_next_token(&rest, &group)) {
        info->owner_name = interned(self, owner);
        info->group_name = interned(self, group);
    }
}

static bool is_plain_name(mr_value name)
{
    return name.size && !memchr(name.data, '/', name.size) && !memchr(name.data, '\0', name.size) &&
           !mr_equals(name, ".") && !mr_equals(name, "..");
}

bool har_index_find(mr_task *task, const har_index *self, const char *name, har_entry *found)
{
    *found = (har_entry){0};
    const size_t line = *slot_for(self, name);
    if (!line)
        return true;
    mr_value rest = mr_string(self->text.data + line + strlen(name));
    mr_value kind;
    int64_t offset;
    int64_t size;
    if (!mr_next_token(&rest, &kind) || !mr_next_token(&rest, &found->part) ||
        !next_number(&rest, &offset) || !next_number(&rest, &size) || offset < 0 || size < 0)
        return har_fail_damaged(task, self, name);
    const bool is_folder = mr_equals(kind, "dir");
    if (!is_folder && !(mr_equals(kind, "file") && is_plain_name(found->part)))
        return har_fail_damaged(task, self, name);
    found->offset = (uint64_t)offset;
    found->children = rest;
    found->info = self->info;
    found->info.kind = is_folder ? MR_FILE_FOLDER : MR_FILE_REGULAR;
    found->info.size = is_folder ? 0 : (uint64_t)size;
    found->info.block_size = 0;
    /* Only the low half of a local file's identity is the same on all machines. */
    found->info.identity = ((uint64_t)line << 32 ^ (uint32_t)self->info.identity);
    read_attributes(self, is_folder ? found->part : mr_trim(rest), &found->info);
    return true;
}

bool har_next_child(mr_task *task, const har_index *self, har_entry *folder, mr_buffer *name)
{
    mr_value word;
    if (!mr_next_token(&folder->children, &word))
        return false;
    char *start = mr_buffer_reserve(name, word.size + 1);
    char *end = decode(self, word, start);
    *end = '\0';
    name->size += (size_t)(end - start);
    return is_plain_name(mr_text(start, (size_t)(end - start))) ||
           har_fail_damaged(task, self, name->data);
}

void har_index_free(har_index *self)
{
    free(self->path);
    free(self->slots);
    mr_buffer_free(&self->text);
    *self = (har_index){0};
}

#include "output/output_names.h"

#include "base/scoped.h"
#include "base/utf8.h"
#include "table/partitions.h"

#include <ctype.h>

/* In a flattened name it stands for a slash. A partition's folder never has one unescaped. */
#define FLAT_SLASH '^'
#define FLAT_PREFIX "_^"

/* A file system takes 255 bytes, and the last part still gets its task and an extension. */
enum { MAX_PART_SIZE = 230, MAX_STEM_SIZE = 2048, MAX_SHOWN = 80 };

static bool needs_escape(unsigned char byte)
{
    return byte < ' ' || byte == 0x7f || strchr("\"#%'*/:=?\\{[]^", byte);
}

void partition_escape(mr_buffer *out, const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++) {
        if (needs_escape((unsigned char)data[i]))
            mr_buffer_printf(out, "%%%02X", (unsigned char)data[i]);
        else
            mr_buffer_push(out, data[i]);
    }
}

static const char *fault_of(mr_value part)
{
    if (!part.size)
        return "it has an empty part";
    if (part.data[0] == '.' || part.data[0] == '_')
        return "a part of it starts with a dot or an underscore";
    if (memchr(part.data, '\0', part.size))
        return "it holds a NUL";
    return part.size > MAX_PART_SIZE ? "a part of it is over 230 bytes" : NULL;
}

static bool refuse(mr_task *task, mr_value path, const char *fault)
{
    mr_buffer shown = {0};
    for (size_t i = 0; i < path.size && i < MAX_SHOWN; i++)
        mr_buffer_push(&shown, (unsigned char)path.data[i] < ' ' ? '?' : path.data[i]);
    mr_buffer_push(&shown, '\0');
    mr_fail(task, "\"%s\" cannot name an output file, because %s; clean or shorten it in the job",
            shown.data, fault);
    mr_buffer_free(&shown);
    return false;
}

bool stem_add_path(mr_task *task, mr_buffer *stem, mr_value path)
{
    if (stem->size + path.size > MAX_STEM_SIZE)
        return refuse(task, path, "the whole path is over 2048 bytes");
    for (mr_value rest = path, part; mr_next_field(&rest, '/', &part);)
        if (fault_of(part))
            return refuse(task, path, fault_of(part));
    mr_buffer_append(stem, path.data, path.size);
    return true;
}

static bool add_column(mr_task *task, mr_buffer *stem, const mr_column *column,
                       bool (*spell)(mr_task *, mr_value, mr_buffer *))
{
    static mr_buffer text;
    text.size = 0;
    if (!mr_is_null(column->value) && !spell(task, column->value, &text))
        return false;
    if (!text.size)
        mr_buffer_printf(&text, NULL_PARTITION);
    /* Hive reads no T between a date and a time. */
    char *separator = mr_is_time(column->value) ? memchr(text.data, 'T', text.size) : NULL;
    if (separator)
        *separator = ' ';

    size_t start = stem->size;
    partition_escape(stem, column->name, strlen(column->name));
    mr_buffer_push(stem, '=');
    partition_escape(stem, text.data, text.size);
    mr_value part = mr_text(stem->data + start, stem->size - start);
    if (fault_of(part))
        return refuse(task, part, fault_of(part));
    mr_buffer_push(stem, '/');
    return true;
}

bool stem_add_column(mr_task *task, mr_buffer *stem, const mr_column *column)
{
    return add_column(task, stem, column, mr_append_text);
}

static const char *fault_of_partition(mr_value value)
{
    if (value.tag != MR_TEXT)
        return NULL;
    if (!value.size)
        return "an empty string, which Hive would read as null; make it a null or a word";
    if (mr_equals(value, NULL_PARTITION))
        return NULL_PARTITION ", which would be read as null; change it";
    return utf8_valid_size(value.data, value.size) == value.size
               ? NULL
               : "text that is not UTF-8; name the input's encoding with --encoding";
}

bool stem_add_partition(mr_task *task, mr_buffer *stem, const mr_column *column)
{
    const char *fault = fault_of_partition(column->value);
    if (fault)
        return mr_fail(task, "the partition column \"%.100s\" holds %s", column->name, fault);
    return add_column(task, stem, column, mr_append_plain);
}

char *partition_folder_as_url(const char *folder)
{
    mr_buffer url = {0};
    for (const char *at = folder; *at; at++) {
        unsigned char byte = (unsigned char)*at;
        if (byte < 0x80 && (isalnum(byte) || strchr("-_.~=/%", byte)))
            mr_buffer_push(&url, *at);
        else
            mr_buffer_printf(&url, "%%%02X", byte);
    }
    mr_buffer_push(&url, '\0');
    return url.data;
}

size_t partition_folder_size(const char *name)
{
    const char *at = name;
    for (const char *end; (end = strchr(at, '/')) && memchr(at, '=', (size_t)(end - at));)
        at = end + 1;
    return (size_t)(at - name);
}

/* Where a part of a path has its task, as -m-00003 or -00003, before any extension. Else NULL. */
static const char *find_task_number(const char *part)
{
    enum { MIN_DIGITS = 5 };
    for (const char *dash = part; *(dash += strcspn(dash, "-/")) == '-'; dash++) {
        const char *number = dash + ((dash[1] == 'm' || dash[1] == 'r') && dash[2] == '-' ? 3 : 1);
        size_t digits = strspn(number, "0123456789");
        /* A folder such as run-20240 is the job's own, but part-r-00000/ is one data set. */
        bool may_be_task =
            number > dash + 1 || !strchr(part, '/') || strncmp(part, "part-", 5) == 0;
        if (may_be_task && digits >= MIN_DIGITS && strchr("./", number[digits]))
            return dash;
    }
    return NULL;
}

void stem_flatten(mr_buffer *stem)
{
    const size_t prefix = strlen(FLAT_PREFIX);
    if (prefix + stem->size > MAX_PART_SIZE)
        return;
    mr_buffer_reserve(stem, prefix);
    memmove(stem->data + prefix, stem->data, stem->size);
    memcpy(stem->data, FLAT_PREFIX, prefix);
    stem->size += prefix;
    for (char *slash; (slash = memchr(stem->data, '/', stem->size));)
        *slash = FLAT_SLASH;
}

bool name_is_flattened(const char *name)
{
    return mr_starts_with(mr_string(name), FLAT_PREFIX);
}

char *name_in_output(const char *written, const char *tag)
{
    bool is_flat = name_is_flattened(written);
    SCOPED_FREE char *name = mr_format("%s", written + (is_flat ? strlen(FLAT_PREFIX) : 0));
    for (char *slash; is_flat && (slash = strchr(name, FLAT_SLASH));)
        *slash = '/';
    if (!tag)
        return mr_format("%s", name);
    const char *part = name + partition_folder_size(name);
    const char *place;
    while (!(place = find_task_number(part)) && strchr(part, '/'))
        part = strchr(part, '/') + 1;
    if (!place)
        place = part + 1 + strcspn(part + 1, ".");
    return mr_format("%.*s-%s%s", (int)(place - name), name, tag, place);
}

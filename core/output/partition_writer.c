/* partition_writer.c - a buffer's name is the row of its partition's values. */
#include "output/partition_writer.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "io/paths.h"
#include "output/file_buffers.h"
#include "output/output_names.h"
#include "output/part_files.h"
#include "table/partition_by.h"
#include "types/field.h"
#include "types/schema.h"
#include "types/types.h"

/* Larger buffers cost more in page faults than they save in spilling. */
enum { MAX_BUFFER_MEMORY = 64 << 20 };
enum { RECENT_FILES = 4096 };

typedef struct recent_file {
    mr_value value;
    file_buffer *file;
} recent_file;

typedef struct partition_writer {
    mr_task *task;
    const mr_output_format *format; /* the step's */
    partition_by plan;
    bool has_text; /* among the partition columns */
    size_t memory;
    file_buffers buffers;
    writer encoder; /* if the format encodes: one that is open on a scratch file */

    mr_value *columns; /* of one record */
    mr_value *picked;
    const mr_value **kept; /* the columns that stay in the files */
    mr_arena values;       /* made for the latest records */
    mr_buffer name;
    mr_buffer entries; /* those that a map keeps */
    mr_buffer map;
    mr_buffer body;
    mr_buffer stem;
    /* For one partition column of numbers or dates: a cache by the value's low bits. */
    recent_file recent[RECENT_FILES];
} partition_writer;

/* Sets self->stem to a partition's folder, the word "part" and a NUL. */
static bool find_folder(partition_writer *self, mr_value name)
{
    const mr_schema *values = self->plan.values;
    const mr_value row = mr_slice(values->type->tag, name.data, name.size);
    self->stem.size = 0;
    for (size_t i = 0; i < values->count; i++)
        if (!stem_add_partition(self->task, &self->stem,
                                &(mr_column){values->names[i], mr_row_part(values, row, i)}))
            return false;
    if (!stem_add_path(self->task, &self->stem, mr_string("part")))
        return false;
    mr_buffer_push(&self->stem, '\0');
    return true;
}

/* A new partition's values are checked at once, and not only at the task's end. */
static inline file_buffer *find_file(partition_writer *self, mr_value name)
{
    file_buffer *file = file_buffers_find(&self->buffers, name.data, name.size);
    return MR_LIKELY(file->first) || find_folder(self, name) ? file : NULL;
}

static bool spill(partition_writer *self)
{
    file_buffers_spill(&self->buffers);
    memset(self->recent, 0, sizeof self->recent);
    return task_ok(self->task);
}

static inline bool spill_if_full(partition_writer *self)
{
    return MR_LIKELY(!file_buffers_are_full(&self->buffers)) || spill(self);
}

static inline mr_value contents(const mr_buffer *buffer)
{
    return mr_bytes(buffer->size ? buffer->data : "", buffer->size);
}

/* Sets self->name from self->columns. */
static inline void name_partition(partition_writer *self)
{
    for (size_t i = 0; i < self->plan.names.count; i++)
        self->picked[i] = self->columns[self->plan.sources[i]];
    self->name.size = 0;
    mr_row_append(self->picked, self->plan.names.count, &self->name);
}

/* The key (0) or value (1) without its partition columns. It lasts until self->values is cleared.
 */
static inline mr_value rest_of(partition_writer *self, size_t number)
{
    const partitioned_side *side = &self->plan.sides[number];
    if (!side->rest)
        return mr_null();
    size_t count = 0;
    for (size_t column = side->first; column < side->first + side->count; column++) {
        self->picked[count] = self->columns[column];
        count += !self->plan.is_moved[column];
    }
    return mr_row_make(side->rest, self->picked, count, &self->values);
}

static bool take_apart(partition_writer *self, const partitioned_side *side, mr_value value)
{
    const mr_schema *schema = side->whole.schema;
    mr_value *parts = self->columns + side->first;
    const char *problem =
        value.tag == schema->type->tag ? NULL : mr_cast(self->task, schema, &value, &self->values);
    if (problem)
        return mr_fail(self->task, "writing a row: %s", problem);
    if (!side->whole.has_fields)
        *parts = value;
    else if (mr_is_null(value))
        memset(parts, 0, side->count * sizeof *parts);
    else
        mr_row_parts(schema, value, parts);
    return true;
}

static bool split_fixed(partition_writer *self, mr_value *sides[2])
{
    for (size_t i = 0; i < 2; i++) {
        if (!self->plan.sides[i].loses_columns)
            continue;
        if (!take_apart(self, &self->plan.sides[i], *sides[i]))
            return false;
        *sides[i] = rest_of(self, i);
    }
    name_partition(self);
    return true;
}

static size_t find_partition_column(const partition_writer *self, mr_value name)
{
    size_t i = 0;
    while (i < self->plan.names.count &&
           !(name.tag == MR_TEXT && mr_names_match(name, mr_string(self->plan.names.list[i]))))
        i++;
    return i;
}

/* Sets self->picked[column] to a scalar as text. */
static bool pick_as_text(partition_writer *self, size_t column, mr_value value)
{
    const char *problem = mr_is_null(self->picked[column]) ? NULL : "the record has it twice";
    self->body.size = 0;
    if (!problem && mr_kind_of(value) == MR_ENCODED &&
        mr_type_of(self->task, value)->shape != MR_SHAPE_NONE)
        problem = "a folder's name cannot hold a nested value";
    if (problem)
        return mr_fail(self->task, "the partition column \"%s\": %s", self->plan.names.list[column],
                       problem);
    if (mr_is_null(value) || !mr_append_plain(self->task, value, &self->body))
        return task_ok(self->task);
    const mr_value text = contents(&self->body);
    self->picked[column] =
        mr_text(memcpy(mr_arena_take(&self->values, text.size), text.data, text.size), text.size);
    return true;
}

/* A field that a record lacks is null. */
static bool split_loose(partition_writer *self, mr_value *record)
{
    mr_task *task = self->task;
    const size_t count = self->plan.names.count;
    mr_buffer *kept = &self->entries;
    memset(self->picked, 0, count * sizeof *self->picked);
    kept->size = 0;
    const mr_type *type = encoded_type(*record);
    mr_items items = mr_items_of(*record);
    for (mr_value entry[2]; mr_next_item(task, &items, &entry[0]);) {
        size_t column = find_partition_column(self, entry[0]);
        if (column == count && next_untouched(task, type, &items, &entry[1], &self->values))
            mr_buffer_append(kept, entry, sizeof entry);
        else if (column < count && mr_next_item(task, &items, &entry[1]) &&
                 !pick_as_text(self, column, entry[1]))
            return false;
    }
    self->name.size = 0;
    mr_row_append(self->picked, count, &self->name);
    *record = mr_make(task, self->plan.loose_type, (const void *)kept->data,
                      kept->size / sizeof(mr_value), &self->map);
    return task_ok(task);
}

/* Appends a record to self->body as it will wait in the buffers. */
static inline bool add_body(partition_writer *self, const mr_record *record)
{
    if (self->encoder.handle)
        return task_expect(
            self->task,
            self->format->encode(self->task, self->encoder.handle, record, 1, &self->body),
            self->format->name);
    record_append(&self->body, record->key, record->value);
    return true;
}

/* Fails while the record is still known, so that the report can name it. */
static inline bool check_name(partition_writer *self)
{
    const mr_value name = contents(&self->name);
    return !self->has_text || string_map_find(&self->buffers.names, name.data, name.size) ||
           find_folder(self, name);
}

/* Gives a stored pair of name and body for each record. */
static bool encode(mr_task *task, void *handle, const mr_record *records, size_t count,
                   mr_buffer *out)
{
    partition_writer *self = handle;
    for (size_t i = 0; i < count; i++) {
        mr_record rest = records[i];
        mr_value *sides[] = {&rest.key, &rest.value};
        if (!(self->plan.loose_type ? split_loose(self, sides[self->plan.loose_side])
                                    : split_fixed(self, sides)))
            return false;
        self->body.size = 0;
        if (!check_name(self) || !add_body(self, &rest))
            return false;
        const mr_value body = contents(&self->body);
        pair_append(out, &(pair){self->name.data, body.data, (uint32_t)self->name.size,
                                 .value_size = body.size});
        mr_arena_clear(&self->values);
    }
    return true;
}

static bool append(mr_task *task, void *handle, const char *data, size_t size)
{
    partition_writer *self = handle;
    for (const char *at = data; at < data + size;) {
        pair each;
        at = pair_get_whole(at, &each);
        file_buffer *file = find_file(self, mr_bytes(each.key, each.key_size));
        if (!file)
            return false;
        file_buffers_append(&self->buffers, file, each.value, each.value_size);
        if (!spill_if_full(self))
            return false;
    }
    return true;
}

static inline file_buffer *find_file_of_row(partition_writer *self, const mr_vector *vectors,
                                            size_t row)
{
    const mr_value value = vectors[self->plan.sources[0]].values[row];
    recent_file *recent = &self->recent[(uint64_t)value.integer % RECENT_FILES];
    const bool is_number = self->plan.names.count == 1 && mr_kind_of(value) < MR_TEXT;
    if (is_number && recent->file && recent->value.integer == value.integer &&
        recent->value.size == value.size && recent->value.tag == value.tag)
        return recent->file;
    for (size_t i = 0; i < self->plan.names.count; i++)
        self->columns[self->plan.sources[i]] = vectors[self->plan.sources[i]].values[row];
    name_partition(self);
    file_buffer *file = find_file(self, contents(&self->name));
    if (is_number)
        *recent = (recent_file){value, file};
    return file;
}

/* Stores a row as record_append would under a null key. */
static inline void append_row(partition_writer *self, file_buffer *file, mr_value row)
{
    const size_t header = 2 + (size_t)(31 - __builtin_clz(row.size | 1)) / 7;
    char *to = file_buffers_extend(&self->buffers, file, header + row.size);
    *to = 1;
    put_bytes(varint_put(to + 1, row.size), row.data, row.size);
}

static inline bool append_encoded(partition_writer *self, file_buffer *const *files,
                                  const mr_value *rows, size_t count)
{
    size_t ends[ROWS_AT_ONCE];
    self->body.size = 0;
    for (size_t row = 0; row < count; row++) {
        if (!add_body(self, &(mr_record){mr_null(), rows[row]}))
            return false;
        ends[row] = self->body.size;
    }
    const char *bodies = contents(&self->body).data;
    for (size_t row = 0, start = 0; row < count; start = ends[row++])
        file_buffers_append(&self->buffers, files[row], bodies + start, ends[row] - start);
    return true;
}

/* Each step is done for all the rows before the next. The copies into the buffers miss the CPU
 * cache, and would stall the other steps. */
static bool write_some_rows(partition_writer *self, const mr_vector *vectors, size_t first,
                            size_t count)
{
    mr_value rests[ROWS_AT_ONCE];
    file_buffer *files[ROWS_AT_ONCE];
    for (size_t row = 0; row < count; row++)
        if (!(files[row] = find_file_of_row(self, vectors, first + row)))
            return false;
    size_t kept = 0;
    for (size_t i = 0; i < self->plan.column_count; i++)
        if (!self->plan.is_moved[i])
            self->kept[kept++] = vectors[i].values + first;
    columns_to_rows(self->plan.sides[1].rest, self->kept, count, rests, &self->values);
    if (self->encoder.handle && !append_encoded(self, files, rests, count))
        return false;
    for (size_t row = 0; !self->encoder.handle && row < count; row++)
        append_row(self, files[row], rests[row]);
    mr_arena_clear(&self->values);
    return spill_if_full(self);
}

/* The vectors are those of rows under null keys. */
static bool write_columns(mr_task *task, void *handle, const mr_vector *vectors, size_t rows)
{
    for (size_t first = 0; first < rows; first += ROWS_AT_ONCE)
        if (!write_some_rows(handle, vectors, first, size_min(rows - first, ROWS_AT_ONCE)))
            return false;
    return true;
}

static void write_file(void *context, mr_value name, size_t memory, int cores)
{
    partition_writer *self = context;
    if (!find_folder(self, name))
        return;
    SCOPED_FREE char *folder = mr_copy(self->stem.data, partition_folder_size(self->stem.data));
    stem_flatten(&self->stem);
    SCOPED_FREE char *path = part_path(self->task, self->stem.data);
    mr_output output = self->plan.files;
    output.path = path;
    output.memory = memory;
    output.cores = cores;
    writer out;
    writer_init(&out, self->task, self->format, &output, false);
    out.sends_pairs = !self->encoder.handle;
    for (mr_value chunk; file_buffers_next_chunk(&self->buffers, &chunk);)
        writer_take(&out, chunk.data, chunk.size);
    if (!writer_close(&out))
        mr_fail_context(self->task, "%s", folder);
}

static bool close_partitions(mr_task *task, void *handle)
{
    partition_writer *self = handle;
    if (task_ok(task))
        file_buffers_write_all(&self->buffers,
                               self->memory - size_min(self->memory, MAX_BUFFER_MEMORY),
                               self->plan.files.cores);
    if (self->encoder.format)
        writer_close(&self->encoder);
    file_buffers_free(&self->buffers);
    partition_by_free(&self->plan);
    mr_arena_free(&self->values);
    mr_buffer *scratch[] = {&self->name, &self->entries, &self->map, &self->body, &self->stem};
    for (size_t i = 0; i < sizeof scratch / sizeof *scratch; i++)
        mr_buffer_free(scratch[i]);
    free(self->columns);
    free(self->picked);
    free((void *)self->kept);
    free(self);
    return task_ok(task);
}

static void open_encoder(partition_writer *self)
{
    SCOPED_FREE char *path = path_join(self->task->info.work_dir, "encoder");
    mr_output output = self->plan.files;
    output.path = path;
    output.cores = 1;
    writer_init(&self->encoder, self->task, self->format, &output, false);
}

static partition_writer *open_partitions(mr_task *task, const step *of, const mr_output *whole)
{
    partition_writer *self = mr_alloc(sizeof *self);
    self->task = task;
    self->format = of->output_format;
    self->memory = whole->memory;
    file_buffers_init(&self->buffers, task, of, FOR_PARTITIONS,
                      (file_consumer){write_file, NULL, self},
                      size_min(whole->memory, MAX_BUFFER_MEMORY));
    if (!partition_by_init(task, &self->plan, of->partition_by, self->format, whole))
        return self;
    size_t width = size_max(self->plan.column_count, self->plan.names.count) + 1;
    self->columns = mr_alloc(width * sizeof *self->columns);
    self->picked = mr_alloc(width * sizeof *self->picked);
    self->kept = mr_alloc(width * sizeof(mr_value *));
    for (size_t i = 0; i < self->plan.values->count; i++)
        self->has_text |= self->plan.values->children[i]->id == MR_SCHEMA_STRING;
    if (self->format->encode && self->format->append)
        open_encoder(self);
    return self;
}

void writer_init_partitioned(writer *self, mr_task *task, const step *of, size_t memory)
{
    static const mr_output_format wrapper = {.name = "--partition-by",
                                             .encode = encode,
                                             .append = append,
                                             .write_columns = write_columns,
                                             .close = close_partitions};
    SCOPED_FREE char *path = part_path(task, "part");
    part_files_expect_partitions(basename(path));
    mr_output whole = step_output(of, path);
    whole.cores = task->info.cores;
    whole.memory = memory;
    writer_init(self, task, &wrapper, &whole, true);
    self->tried_opening = true;
    self->handle = open_partitions(task, of, &whole);
}

file_buffers *partition_writer_buffers(const writer *self)
{
    return &((partition_writer *)self->handle)->buffers;
}

void partition_writer_spill(writer *self)
{
    writer_flush(self);
    column_writer_flush(&self->columns, self->handle);
    spill(self->handle);
}

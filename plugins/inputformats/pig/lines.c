/* lines.c - the input format `pig-text`: lines, cut at a delimiter as PigStorage cuts them. */
#include "base/bounds.h"
#include "base/words.h"
#include "common/files/format_settings.h"
#include "common/text/pig_numbers.h"

#define DELIMITER "mrjob.input.pig.delimiter"
#define SKIP_HEADER "mrjob.input.pig.skip.header"
#define TYPES "string binary int bigint double"

enum { MAX_BATCH_CELLS = 16 << 10, CHUNK = 16 };

typedef struct scanner {
    mr_lines *lines;
    char delimiter; /* 0 if a line is one cell */
    const mr_schema *table;
    size_t width;
    size_t capacity;
    mr_record records[MR_MAX_BATCH_ROWS];
    mr_value *cells; /* `capacity` for each column */
} scanner;

static void close_scan(void *opened)
{
    scanner *self = opened;
    mr_lines_close(self->lines);
    free(self->cells);
    free(self);
}

static void *open_scan(mr_task *task, const mr_split *split, const mr_scan *scan,
                       const mr_schema **columns)
{
    const char *code = mr_split_property(task, split, DELIMITER);
    *columns = scan->table;
    for (size_t i = 0; i < scan->table->count; i++)
        if (!is_listed(scan->table->children[i]->text, TYPES))
            return mr_fail(task, "a column of pig-text must have one of these types: " TYPES), NULL;
    scanner *self = mr_alloc(sizeof *self);
    self->delimiter = (char)(code ? strtol(code, NULL, 10) : 0);
    self->table = scan->table;
    self->width = scan->table->count;
    self->capacity = size_clamp(MAX_BATCH_CELLS / (self->width + 1), 8, MR_MAX_BATCH_ROWS - 1) | 1;
    self->cells = mr_alloc((self->capacity * self->width + 1) * sizeof *self->cells);
    const mr_line_options options = {
        .delimiter = mr_split_property(task, split, "textinputformat.record.delimiter")};
    self->lines = mr_lines_open(task, mr_source_open(task, split, MR_SOURCE_TEXT), &options);
    if (self->lines && format_flag(task, split, SKIP_HEADER, false) && !split->start)
        mr_lines_read(task, self->lines, &(mr_batch){self->records, &(uint64_t){0}, .capacity = 1});
    if (self->lines && !mr_failed(task))
        return self;
    close_scan(self);
    return NULL;
}

/* A bit for each of the next bytes that is the delimiter. They may lie past the line's end. */
static inline uint32_t find_delimiters(const char *at, char delimiter)
{
#ifdef __SSE2__
    return (uint32_t)_mm_movemask_epi8(
        _mm_cmpeq_epi8(_mm_loadu_si128((const void *)at), _mm_set1_epi8(delimiter)));
#else
    uint32_t bits = 0;
    for (int i = 0; i < CHUNK; i++)
        bits |= (uint32_t)(at[i] == delimiter) << i;
    return bits;
#endif
}

static inline mr_value cell_between(const char *start, const char *end)
{
    return (mr_value){{start}, (uint32_t)(end - start), end > start ? MR_TEXT : MR_NULL};
}

/* Empty and missing cells are nulls, and cells past the last column are left out. */
static void cut(const scanner *self, mr_value line, mr_value *cell)
{
    const size_t step = self->capacity;
    const mr_value *const after = cell + self->width * step;
    const char *start = line.data;
    const char *end = start + line.size;
    for (const char *at = start; at < end; at += CHUNK) {
        uint32_t bits = find_delimiters(at, self->delimiter);
        if (end - at < CHUNK)
            bits &= (1U << (end - at)) - 1;
        for (; bits; bits &= bits - 1) {
            const char *found = at + __builtin_ctz(bits);
            *cell = cell_between(start, found);
            start = found + 1;
            if ((cell += step) == after)
                return;
        }
    }
    for (; cell != after; cell += step, start = end)
        *cell = cell_between(start, end);
}

static bool next_rows(mr_task *task, void *opened, mr_rows *rows)
{
    scanner *self = opened;
    mr_batch batch = {.records = self->records,
                      .offsets = rows->offsets,
                      .capacity = size_min(rows->capacity, self->capacity)};
    if (!mr_lines_read(task, self->lines, &batch))
        return false;
    rows->count = batch.count;
    rows->consumed = batch.consumed;
    for (size_t i = 0; i < batch.count && self->width; i++) {
        if (self->delimiter)
            cut(self, self->records[i].value, self->cells + i);
        else
            self->cells[i] = self->records[i].value;
    }
    return true;
}

/* Converts in place, so it skips cells that an earlier call has converted. */
MR_INLINE void convert(mr_task *task, mr_value *cells, mr_selection rows, mr_kind kind)
{
    for (size_t i = 0; i < rows.count; i++) {
        mr_value *cell = &cells[mr_selected(rows, i)];
        if (cell->tag == MR_TEXT && kind == MR_BYTES)
            cell->tag = MR_BYTES;
        else if (cell->tag == MR_TEXT)
            *cell = pig_number(task, *cell, kind);
    }
}

static bool read_column(mr_task *task, void *opened, size_t column, mr_selection rows,
                        mr_vector *vector)
{
    scanner *self = opened;
    mr_value *cells = self->cells + column * self->capacity;
    mr_schema_id id = self->table->children[column]->id;
    if (id == MR_SCHEMA_INT)
        convert(task, cells, rows, MR_INT);
    else if (id == MR_SCHEMA_BIGINT)
        convert(task, cells, rows, MR_LONG);
    else if (id == MR_SCHEMA_DOUBLE)
        convert(task, cells, rows, MR_DOUBLE);
    else if (id == MR_SCHEMA_BINARY)
        convert(task, cells, rows, MR_BYTES);
    *vector = (mr_vector){.values = cells};
    return true;
}

static bool describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    return mr_source_describe(task, whole, MR_SOURCE_TEXT, description);
}

static const mr_schema *table_schema(mr_task *task, const mr_split *whole)
{
    return mr_schema_of_columns(task, "line string");
}

static const mr_property_doc properties[] = {
    {DELIMITER, "none",
     "The decimal code of the byte between cells. With none, a line is one cell."},
    {SKIP_HEADER, "false", "Skip each file's first line."},
    MR_SOURCE_PROPERTIES,
    {0}};

MR_INPUT_FORMAT(.name = "pig-text", .summary = "lines of cells, cut as by Pig's PigStorage",
                .properties = properties, .describe = describe, .split = mr_source_split,
                .line_at = mr_line_at, .table_schema = table_schema, .open_scan = open_scan,
                .next_rows = next_rows, .read_column = read_column, .close_scan = close_scan);

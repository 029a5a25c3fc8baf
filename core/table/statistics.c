#include "table/statistics.h"

#include "base/bounds.h"
#include "base/scoped.h"
#include "table/scan.h"

#include <math.h>

/* A part whose values repeat this often is taken to have all the values of its column. */
enum { MAX_SURVEYED_FILES = 4, MIN_REPEATS = 8, SAMPLED_PIECE_SIZE = 1 << 20 };

typedef struct column_totals {
    double rows;
    double nulls;
    double sizes;
    double counted_rows; /* of the parts that know their distinct values */
    double distinct;
    double max_distinct;
    double min;
    double max;
    bool has_range;
} column_totals;

typedef struct survey {
    mr_task *task;
    const mr_schema *schema;
    column_totals *columns;
} survey;

double mr_position(mr_value value)
{
    if (mr_is_decimal(value))
        return (double)mr_decimal_digits(value) / pow(10, mr_decimal_scale(value));
    if (mr_is_null(value) || mr_kind_of(value) >= MR_TEXT)
        return (double)NAN;
    return mr_is_real(value) ? value.real : (double)value.integer;
}

static void add_part(void *context, const mr_part_statistics *part)
{
    const survey *self = context;
    int number = mr_schema_find(self->task, self->schema, part->column);
    if (number < 0)
        return;
    column_totals *totals = &self->columns[number];
    totals->rows += (double)part->rows;
    totals->nulls += (double)part->nulls;
    totals->sizes += part->mean_size * (double)part->rows;
    totals->counted_rows += part->distinct ? (double)part->rows : 0;
    totals->distinct += (double)part->distinct;
    totals->max_distinct = fmax(totals->max_distinct, (double)part->distinct);
    double min = mr_position(part->min);
    double max = mr_position(part->max);
    if (!isfinite(min) || !isfinite(max))
        return;
    totals->min = totals->has_range ? fmin(totals->min, min) : min;
    totals->max = totals->has_range ? fmax(totals->max, max) : max;
    totals->has_range = true;
}

static mr_column_statistics summarise(const column_totals *totals, const mr_schema *schema,
                                      double rows)
{
    if (totals->rows == 0)
        return (mr_column_statistics){0};
    bool is_countable = schema->id <= MR_SCHEMA_BIGINT || schema->id == MR_SCHEMA_DECIMAL ||
                        schema->id == MR_SCHEMA_DATE;
    double distinct = totals->counted_rows > 0 ? rows * totals->distinct / totals->counted_rows : 0;
    if (is_countable && totals->has_range)
        distinct = fmin(distinct > 0 ? distinct : rows,
                        (totals->max - totals->min) * pow(10, schema->scale) + 1);
    else if (totals->distinct * MIN_REPEATS < totals->counted_rows)
        distinct = totals->max_distinct;
    return (mr_column_statistics){distinct, fmin(totals->nulls / totals->rows, 1),
                                  totals->sizes / totals->rows, totals->min, totals->max};
}

/* Gives the file's format, or NULL on failure. Close whole->file in any case. */
static const mr_input_format *open_whole(mr_task *task, const table *of, const listed_file *file,
                                         mr_split *whole)
{
    *whole = table_whole_file(of, file->path, file->size);
    whole->file = mr_file_open(task, file->path);
    return whole->file ? format_of_file(task, of->format, whole) : NULL;
}

const mr_column_statistics *files_statistics(mr_task *task, table *of, const listing *files,
                                             int64_t rows, mr_arena *memory)
{
    const mr_schema *schema = of->schema;
    SCOPED_FREE column_totals *totals = mr_alloc((schema->count + 1) * sizeof *totals);
    survey self = {task, schema, totals};
    size_t count =
        rows > 0 && !of->format->owns_inputs ? size_min(files->count, MAX_SURVEYED_FILES) : 0;
    for (size_t i = 0; i < count; i++) {
        const listed_file *file = &files->files[(files->count - 1) * i / size_max(count - 1, 1)];
        mr_split whole = {0};
        const mr_input_format *format = file->size ? open_whole(task, of, file, &whole) : NULL;
        /* Damage is left for the scan to report, which may not need that column. */
        if (format && format->statistics)
            format->statistics(task, &whole, add_part, &self);
        mr_file_close(whole.file);
        task_recover(task);
    }
    mr_column_statistics *columns =
        (mr_column_statistics *)(void *)mr_arena_take(memory, schema->count * sizeof *columns);
    for (size_t i = 0; i < schema->count; i++)
        columns[i] = summarise(&totals[i], schema->children[i], (double)rows);
    return columns;
}

typedef struct sampler {
    mr_splits splits; /* first, so that sample_piece can cast it to this struct */
    mr_task *task;
    table *of;
    mr_file *file;
    uint64_t file_start; /* among the bytes of all the files */
    uint64_t next;       /* likewise, where the next batch is due */
    uint64_t spacing;
    sample_fn *visit;
    void *context;
} sampler;

static void sample_piece(mr_splits *splits, const mr_split *piece)
{
    sampler *self = (sampler *)splits;
    uint64_t end = self->file_start + piece->start + piece->length;
    if (end <= self->next || !task_ok(self->task))
        return;
    self->next = size_max(self->next + self->spacing, end);
    mr_split opened = *piece;
    opened.file = self->file;
    scan *rows = scan_open(self->task, self->of, &opened);
    /* A format may start with small batches. */
    for (size_t seen = 0;
         rows && seen < MR_MAX_BATCH_ROWS / 4 && scan_next(rows, MR_MAX_BATCH_ROWS / 4);
         seen += rows->passed.count)
        self->visit(self->context, rows, rows->passed);
    scan_close(rows);
}

bool files_sample(mr_task *task, table *of, const listing *files, size_t batches, sample_fn *visit,
                  void *context)
{
    sampler self = {.task = task, .of = of, .visit = visit, .context = context};
    for (size_t i = 0; i < files->count; i++)
        self.splits.total_size += files->files[i].size;
    self.spacing = self.splits.total_size / size_max(batches, 1) + 1;
    self.splits.target_size = size_max(self.spacing, SAMPLED_PIECE_SIZE);
    self.splits.workers = 1;
    self.splits.add = sample_piece;
    /* No column is read unless it is asked for. */
    of->wanted = of->wanted ? of->wanted : mr_alloc(of->schema->count + 1);
    for (size_t i = 0; i < files->count && task_ok(task) && !of->format->owns_inputs; i++) {
        const listed_file *file = &files->files[i];
        if (self.file_start + file->size > self.next &&
            (self.file = mr_file_open(task, file->path))) {
            const mr_split whole = table_whole_file(of, file->path, file->size);
            if (of->format->split)
                of->format->split(task, &whole, &self.splits);
            else
                mr_split_evenly(&whole, &self.splits);
            mr_file_close(self.file);
        }
        self.file_start += file->size;
    }
    return task_ok(task);
}

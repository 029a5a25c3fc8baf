#include "column.h"

#include "base/bounds.h"

enum { SKIP_STEP = 2048, VALUE_SIZE = 8, MAX_TAGS = 256 };

static orc_column *part_of(orc_column *column, size_t index)
{
    return column + (column->type->children[index] - column->number);
}

static orc_column *end_of(orc_column *column)
{
    return column + (column->type->end - column->number);
}

static bool has_lengths(const orc_column *column)
{
    mr_schema_id id = column->type->schema->id;
    return (id == MR_SCHEMA_STRING || id == MR_SCHEMA_BINARY) && !column->has_dictionary;
}

static void use_stream(orc_column *column, int slot, orc_stream_kind kind, run_encoding encoding,
                       bool is_signed)
{
    orc_extent extent = column->stripe->columns[column->number].streams[kind];
    /* Errors about a missing stream point at its stripe. */
    extent.offset = extent.size ? extent.offset : column->stripe->entry->offset;
    runs_start(&column->streams[slot], column->stripe->file, extent, encoding, is_signed);
    column->used[slot] = slot != PRESENT || extent.size;
}

static bool find_zone(orc_column *column)
{
    mr_task *task = column->stripe->file->task;
    mr_value name = orc_text(column->stripe->footer->time_zone);
    if (column->type->kind == ORC_INSTANT)
        name = mr_string("UTC");
    else if (!name.size)
        name = mr_string(column->stripe->file->default_zone);
    column->zone = time_zone_named(task, name);
    column->epoch = column->zone ? time_zone_to_utc(column->zone, ORC_EPOCH) : 0;
    column->period = (zone_period){0};
    return column->zone != NULL;
}

static bool start_streams(orc_column *column)
{
    uint32_t encoding = column->stripe->footer->encodings[column->number]->kind;
    run_encoding integers = encoding & ENCODING_V2 ? RUNS_V2 : RUNS_V1;
    column->has_dictionary =
        encoding & ENCODING_DICTIONARY && column->type->schema->id != MR_SCHEMA_VOID;
    column->dictionary = NULL;
    column->used[DATA] = column->used[EXTRA] = false;
    if (encoding > (ENCODING_V2 | ENCODING_DICTIONARY) ||
        (column->has_dictionary && column->type->schema->id != MR_SCHEMA_STRING))
        return orc_damaged(column->stripe->file, column->stripe->entry->offset,
                           "a column's encoding does not suit its type");
    use_stream(column, PRESENT, STREAM_PRESENT, RUNS_BITS, false);
    switch (column->type->kind) {
    case ORC_STRUCT:
        return true;
    case ORC_BOOLEAN:
        use_stream(column, DATA, STREAM_DATA, RUNS_BITS, false);
        return true;
    case ORC_BYTE:
    case ORC_UNION:
        use_stream(column, DATA, STREAM_DATA, RUNS_BYTES, false);
        return true;
    case ORC_SHORT:
    case ORC_INT:
    case ORC_LONG:
    case ORC_DATE:
        use_stream(column, DATA, STREAM_DATA, integers, true);
        return true;
    case ORC_FLOAT:
    case ORC_DOUBLE:
        use_stream(column, DATA, STREAM_DATA, RUNS_NONE, false);
        return true;
    case ORC_LIST:
    case ORC_MAP:
        use_stream(column, DATA, STREAM_LENGTH, integers, false);
        return true;
    case ORC_DECIMAL:
        use_stream(column, DATA, STREAM_DATA, RUNS_NONE, false);
        use_stream(column, EXTRA, STREAM_SECONDARY, integers, true);
        return true;
    case ORC_TIMESTAMP:
    case ORC_INSTANT:
        use_stream(column, DATA, STREAM_DATA, integers, true);
        use_stream(column, EXTRA, STREAM_SECONDARY, integers, false);
        return find_zone(column);
    default:
        use_stream(column, DATA, STREAM_DATA, column->has_dictionary ? integers : RUNS_NONE, false);
        use_stream(column, EXTRA, STREAM_LENGTH, integers, false);
        /* A dictionary's lengths are read once, and are not in the index. */
        column->used[EXTRA] = !column->has_dictionary;
        return true;
    }
}

bool column_start(orc_column *column, orc_stripe *stripe, uint32_t number)
{
    for (uint32_t end = stripe->file->types[number].end; number < end; number++, column++) {
        column->stripe = stripe;
        column->number = number;
        column->type = &stripe->file->types[number];
        if (!start_streams(column))
            return false;
    }
    return true;
}

void column_free(orc_column *column)
{
    for (int i = 0; i < COLUMN_STREAMS; i++)
        runs_free(&column->streams[i]);
    stream_free(&column->dictionary_bytes);
}

/* Where a row group starts in one stream. NULL if the index does not say. */
static const uint64_t *position_of(orc_column *column, int slot, uint64_t group)
{
    const OrcRowGroup *entry = stripe_row_group(column->stripe, column->number, group);
    size_t before = 0;
    size_t all = 0;
    for (int i = 0; i < COLUMN_STREAMS; i++) {
        before = i == slot ? all : before;
        all += column->used[i] ? runs_position_size(&column->streams[i]) : 0;
    }
    return entry && entry->n_positions == all ? entry->positions + before : NULL;
}

bool column_seek(orc_column *column, uint64_t group)
{
    for (orc_column *part = column; part < end_of(column); part++)
        for (int i = 0; i < COLUMN_STREAMS; i++)
            if (part->used[i] && !position_of(part, i, group))
                return false;
    for (orc_column *part = column; part < end_of(column); part++)
        for (int i = 0; i < COLUMN_STREAMS; i++)
            if (part->used[i])
                runs_seek(&part->streams[i], position_of(part, i, group));
    return true;
}

static void expect_stream(orc_column *column, int slot, uint64_t first, uint64_t end)
{
    orc_file *file = column->stripe->file;
    const orc_stream *in = &column->streams[slot].in;
    uint64_t size = in->end - in->start;
    bool to_end = end == stripe_group_count(file, column->stripe->entry);
    const uint64_t *from = first ? position_of(column, slot, first) : NULL;
    const uint64_t *to = to_end ? NULL : position_of(column, slot, end);
    uint64_t start = from ? size_min(*from, size) : 0;
    uint64_t stop = to ? size_min(*to, size) : size;
    /* Unless the next group begins a chunk and a run, these groups end somewhere after that. */
    for (size_t i = 1; to && i < runs_position_size(&column->streams[slot]); i++)
        if (to[i])
            stop = size_min(*to + file->postscript->chunk_size + ORC_CHUNK_HEADER_SIZE, size);
    if (stop > start)
        range_reader_expect(&file->ranges, in->start + start, stop - start);
}

void column_expect(orc_column *column, uint64_t first, uint64_t end)
{
    for (orc_column *part = column; part < end_of(column); part++) {
        for (int i = 0; i < COLUMN_STREAMS; i++)
            if (part->used[i])
                expect_stream(part, i, first, end);
        const orc_extent *streams = part->stripe->columns[part->number].streams;
        for (int i = STREAM_LENGTH; part->has_dictionary && i <= STREAM_DICTIONARY; i++)
            range_reader_expect(&part->stripe->file->ranges, streams[i].offset, streams[i].size);
    }
}

/* Counts how many of a union's next values are of each member. */
static bool peek_tags(orc_column *column, size_t count, size_t counts[MAX_TAGS])
{
    const int64_t *tags = runs_peek(&column->streams[DATA], count);
    memset(counts, 0, MAX_TAGS * sizeof *counts);
    for (size_t i = 0; tags && i < count; i++) {
        if ((uint8_t)tags[i] >= column->type->count)
            return stream_damaged(&column->streams[DATA].in, "a union's tag names no member");
        counts[(uint8_t)tags[i]]++;
    }
    return tags != NULL;
}

/* For the next values of a nested column, how many values each of its parts has. */
typedef struct part_counts {
    uint64_t all;
    size_t by_tag[MAX_TAGS];
} part_counts;

static bool count_parts(orc_column *column, size_t count, part_counts *counts)
{
    counts->all = count;
    if (column->type->kind == ORC_UNION)
        return peek_tags(column, count, counts->by_tag);
    return column->type->kind == ORC_STRUCT ||
           runs_sum(&column->streams[DATA], count, &counts->all);
}

static uint64_t count_of(const orc_column *column, const part_counts *counts, size_t part)
{
    return column->type->kind == ORC_UNION ? counts->by_tag[part] : counts->all;
}

static bool skip_present(orc_column *column, uint64_t count)
{
    orc_runs *data = &column->streams[DATA];
    orc_kind kind = column->type->kind;
    uint64_t size = count * (kind == ORC_FLOAT ? sizeof(float) : sizeof(double));
    part_counts counts = {0};
    if ((column->type->count && !count_parts(column, count, &counts)) ||
        (has_lengths(column) && !runs_sum(&column->streams[EXTRA], count, &size)))
        return false;
    for (size_t i = 0; i < column->type->count; i++)
        if (!column_skip(part_of(column, i), count_of(column, &counts, i)))
            return false;
    if (kind == ORC_DECIMAL) {
        for (mr_uint128 number, left = count; left; left--)
            if (!stream_varint(&data->in, &number))
                return false;
    } else if (column->used[DATA] && data->encoding == RUNS_NONE) {
        stream_skip(&data->in, size);
    } else if (column->used[DATA]) {
        runs_skip(data, count);
    }
    if (column->used[EXTRA])
        runs_skip(&column->streams[EXTRA], count);
    return true;
}

bool column_skip(orc_column *column, uint64_t count)
{
    /* Work in steps only where numbers must be decoded to find how far to go. */
    bool decodes =
        column->used[PRESENT] || has_lengths(column) || (column->type->count && column->used[DATA]);
    for (uint64_t step; count; count -= step) {
        step = decodes ? size_min(count, SKIP_STEP) : count;
        uint64_t present = step;
        if (column->used[PRESENT]) {
            if (!runs_sum(&column->streams[PRESENT], step, &present))
                return false;
            runs_skip(&column->streams[PRESENT], step);
        }
        if (!skip_present(column, present))
            return false;
    }
    return true;
}

static bool measure(orc_column *column, uint64_t count, bool nested, uint64_t limit, uint64_t *size)
{
    *size += size_min(count, limit) * VALUE_SIZE;
    /* A dictionary's strings are copied only into a nested value. */
    bool copies = nested && column->has_dictionary;
    if (*size > limit || !(column->type->count || has_lengths(column) || copies))
        return true;
    if (column->used[PRESENT] && !runs_sum(&column->streams[PRESENT], count, &count))
        return false;
    if (copies)
        return column_measure_entries(column, count, size);
    part_counts counts = {0};
    if (has_lengths(column)) {
        bool ok = runs_sum(&column->streams[EXTRA], count, &counts.all);
        *size += counts.all;
        return ok;
    }
    if (!count_parts(column, count, &counts))
        return false;
    /* A union becomes a struct with a field for every member. */
    *size += column->type->kind == ORC_UNION ? count * column->type->count * VALUE_SIZE : 0;
    for (size_t i = 0; i < column->type->count && *size <= limit; i++)
        if (!measure(part_of(column, i), count_of(column, &counts, i), true, limit, size))
            return false;
    return true;
}

bool column_measure(orc_column *column, uint64_t count, uint64_t limit, uint64_t *size)
{
    return measure(column, count, false, limit, size);
}

static mr_value *take_values(mr_arena *memory, size_t count)
{
    return (mr_value *)mr_arena_take(memory, count * sizeof(mr_value));
}

/* `next` holds the unused values of each part, and `shape` the value's tag or length. */
static mr_value make_nested(const orc_type *type, int64_t shape, const mr_value **next,
                            mr_value *parts, mr_arena *memory)
{
    size_t count = 0;
    if (type->kind == ORC_LIST) {
        *next += shape;
        return mr_row_make(type->schema, *next - shape, (size_t)shape, memory);
    }
    if (type->kind == ORC_UNION) {
        parts[count++] = mr_number(MR_INT, (uint8_t)shape);
        for (size_t i = 0; i < type->count; i++)
            parts[count++] = i == (uint8_t)shape ? *next[i]++ : mr_null();
    } else {
        for (int64_t entry = 0; entry < shape; entry++)
            for (size_t i = 0; i < type->count; i++)
                parts[count++] = *next[i]++;
    }
    return mr_row_make(type->schema, parts, count, memory);
}

static bool read_nested(orc_column *column, size_t count, mr_arena *memory, mr_value *values)
{
    const orc_type *type = column->type;
    part_counts counts = {0};
    if (!count_parts(column, count, &counts))
        return false;
    const mr_value **next = (const mr_value **)mr_arena_take(memory, type->count * sizeof(void *));
    for (size_t i = 0; i < type->count; i++) {
        size_t part_count = count_of(column, &counts, i);
        mr_value *part = take_values(memory, part_count);
        if (!column_read(part_of(column, i), part_count, memory, part, NULL))
            return false;
        next[i] = part;
    }
    const int64_t *shapes = column->used[DATA] ? runs_take(&column->streams[DATA], count) : NULL;
    mr_value *parts = take_values(memory, type->kind == ORC_MAP ? 2 * counts.all : type->count + 1);
    for (size_t i = 0; i < count; i++)
        values[i] = make_nested(type, shapes ? shapes[i] : 1, next, parts, memory);
    return true;
}

/* Moves the values that were read to their rows, from the last, and puts nulls between them. */
static void spread(const int64_t *flags, size_t count, size_t present, mr_value *values,
                   uint32_t *codes, uint32_t null_code)
{
    const mr_value null = mr_null();
    while (present < count--) {
        bool flag = flags[count];
        present -= flag;
        values[count] = *(flag ? &values[present] : &null);
        if (codes)
            codes[count] = *(flag ? &codes[present] : &null_code);
    }
}

bool column_read(orc_column *column, size_t count, mr_arena *memory, mr_value *values,
                 uint32_t *codes)
{
    uint64_t present = count;
    if (column->used[PRESENT] && !runs_sum(&column->streams[PRESENT], count, &present))
        return false;
    codes = column->has_dictionary ? codes : NULL;
    if (!(column->type->schema->id >= MR_SCHEMA_ARRAY
              ? read_nested(column, present, memory, values)
              : column_read_scalars(column, present, memory, values, codes)))
        return false;
    if (column->used[PRESENT])
        spread(runs_take(&column->streams[PRESENT], count), count, present, values, codes,
               (uint32_t)column->dictionary_size);
    return true;
}

/* facts.c - what `mrjob inspect` shows of an ORC file. */
#include "base/scoped.h"
#include "base/utf8.h"
#include "statistics.h"
#include "stripe.h"

#include <inttypes.h>

enum { MAX_LISTED_STRIPES = 20, MAX_BOUND_SIZE = 40 };

static void add_fact(mr_description *description, const char *name, char *value)
{
    description->add_fact(description, name, value);
    free(value);
}

static void add_file_facts(const orc_file *file, mr_description *description)
{
    static const char *const writers[] = {"Java", "C++", "Presto", "Go", "Trino", "cuDF"};
    const OrcFooter *footer = file->footer;
    const OrcPostScript *script = file->postscript;
    mr_value software = orc_text(footer->software);
    const char *writer = footer->writer == WRITER_MRJOB ? "mrjob"
                         : footer->writer < sizeof writers / sizeof *writers
                             ? writers[footer->writer]
                             : "unknown";
    add_fact(description, "version",
             mr_format("0.%u", script->n_version > 1 ? script->version[1] : 11));
    add_fact(
        description, "writer",
        mr_format("%s%s%.*s", writer, software.size ? " " : "", (int)software.size, software.data));
    description->add_fact(description, "codec", orc_codecs[script->codec].name);
    add_fact(description, "rows", mr_format("%" PRIu64, footer->rows));
    add_fact(description, "stripes", mr_format("%zu", footer->n_stripes));
    for (size_t i = 0; i < footer->n_stripes && i < MAX_LISTED_STRIPES; i++) {
        const OrcStripeEntry *stripe = footer->stripes[i];
        SCOPED_FREE char *name = mr_format("stripe %zu", i);
        add_fact(description, name,
                 mr_format("%" PRIu64 " rows, %" PRIu64 " row groups, %" PRIu64
                           " bytes at offset %" PRIu64,
                           stripe->rows, stripe_group_count(file, stripe),
                           stripe->index_size + stripe->data_size + stripe->footer_size,
                           stripe->offset));
    }
}

static void append_bound(mr_task *task, const char *label, mr_value bound, mr_buffer *out)
{
    if (mr_is_null(bound))
        return;
    bool cut = bound.tag == MR_TEXT && bound.size > MAX_BOUND_SIZE;
    if (cut)
        bound.size = (uint32_t)utf8_cut_size(bound.data, bound.size, MAX_BOUND_SIZE);
    mr_buffer_printf(out, ", %s ", label);
    mr_append_plain(task, bound, out);
    mr_buffer_printf(out, "%s", cut ? "..." : "");
}

static bool add_column_fact(orc_file *file, size_t column, const uint64_t *sizes,
                            mr_description *description)
{
    uint32_t number = file->columns[column];
    const orc_type *type = &file->types[number];
    uint64_t size = 0;
    for (uint32_t part = number; part < type->end; part++)
        size += sizes[part];
    SCOPED(mr_buffer_free) mr_buffer text = {0};
    mr_buffer_printf(&text, "%" PRIu64 " bytes", size);
    if (number < file->footer->n_statistics) {
        const OrcStatistics *stored =
            orc_unpack(file, file->footer_extent.offset, file->footer->statistics[number],
                       &orc_statistics__descriptor, &file->memory);
        if (!stored)
            return false;
        if (stored->has_values && stored->values <= file->footer->rows)
            mr_buffer_printf(&text, ", %" PRIu64 " nulls", file->footer->rows - stored->values);
        column_bounds bounds = statistics_bounds(file, type, stored, &file->memory);
        append_bound(file->task, "min", bounds.min, &text);
        append_bound(file->task, "max", bounds.max, &text);
    }
    SCOPED_FREE char *name = mr_format("column %s", file->table->names[column]);
    description->add_fact(description, name, text.data);
    return true;
}

/* Only the stripes' footers hold the columns' sizes. */
static bool add_column_facts(orc_file *file, mr_description *description)
{
    uint64_t *sizes = mr_alloc(file->types->end * sizeof *sizes);
    orc_stripe stripe = {0};
    bool ok = true;
    for (size_t i = 0; ok && i < file->footer->n_stripes; i++) {
        ok = stripe_open(&stripe, file, file->footer->stripes[i]);
        for (size_t j = 0; ok && j < stripe.footer->n_streams; j++)
            sizes[stripe.footer->streams[j]->column] += stripe.footer->streams[j]->size;
    }
    for (size_t i = 0; ok && i < file->table->count; i++)
        ok = add_column_fact(file, i, sizes, description);
    mr_arena_free(&stripe.memory);
    free(sizes);
    return ok;
}

bool orc_describe(mr_task *task, const mr_split *whole, mr_description *description)
{
    if (!whole->file_size || !description->shows_facts)
        return true;
    SCOPED(orc_file_close) orc_file file = {0};
    if (!orc_file_open(task, whole, ORC_METADATA_MEMORY, &file))
        return false;
    add_file_facts(&file, description);
    return add_column_facts(&file, description);
}

/* stripe.h - writes the stripes of an ORC file, and then its tail. */
#ifndef ORC_OUTPUT_STRIPE_H
#define ORC_OUTPUT_STRIPE_H

#include "column.h"
#include "common/files/spool.h"

/* The caller opens and closes all of it. */
typedef struct orc_output {
    mr_task *task;
    mr_file *file;
    mr_heap *heap; /* for all that grows with the table */
    uint32_t codec_number;
    block_codec codec;
    bool instants_as_timestamps;
    uint32_t group_rows;
    spool streams; /* the stripe's encoded row groups */
    column *columns;

    mr_arena stripe_memory;
    mr_arena file_memory;
    uint64_t stripes_size;
    mr_buffer stripes;           /* of OrcStripeEntry * */
    mr_buffer stripe_statistics; /* of ProtobufCBinaryData */
} orc_output;

/* Writes the row groups that the columns have taken, and empties them. Appends to `notes` what the
 * tail will say of the stripe. */
bool write_stripe(orc_output *out, mr_buffer *notes);
/* Adds the stripes that `notes` describe to the tail, as the next in the file. */
void list_stripes(orc_output *out, const char *notes, size_t size);
bool write_tail(orc_output *out);

#endif

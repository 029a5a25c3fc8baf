/* file.h - an open ORC file: its postscript, its footer and its columns' types. */
#ifndef ORC_FILE_H
#define ORC_FILE_H

#include "common/files/range_reader.h"
#include "common/orc/format.h"

#include <mr/heap.h>

/* A column, or a part of a nested one. They are numbered in prefix order, from the root's 0. */
typedef struct orc_type {
    orc_kind kind;
    const mr_schema *schema;
    const uint32_t *children;
    size_t count;
    uint32_t end; /* the number after its last part's */
} orc_type;

typedef struct orc_extent {
    uint64_t offset;
    uint64_t size;
} orc_extent;

typedef struct orc_file {
    mr_task *task;
    range_reader ranges;
    block_codec codec;
    mr_heap *heap;       /* for a scan that is short of memory */
    range_window window; /* which the streams then share */
    mr_buffer chunk;     /* where a short stream's are decompressed */
    mr_arena memory;     /* for all that follows */
    const OrcPostScript *postscript;
    const OrcFooter *footer;
    orc_extent footer_extent;
    orc_type *types;
    /* The table's columns. A root that is not a struct is the only one. */
    const mr_schema *table;
    const uint32_t *columns;
    bool hybrid_calendar;
    const char *default_zone; /* for a stripe that names none */
} orc_file;

/* For a caller that reads no rows. */
enum { ORC_METADATA_MEMORY = 1 << 20 };

/* `memory` is for reading ahead. Close the file even if this fails. */
bool orc_file_open(mr_task *task, const mr_split *split, size_t memory, orc_file *file);
void orc_file_close(orc_file *file);

__attribute__((cold)) bool orc_damaged(const orc_file *file, uint64_t offset, const char *cause);

/* These give a message in `memory`, or NULL with the task failed. */
void *orc_read_message(orc_file *file, orc_extent extent, const ProtobufCMessageDescriptor *type,
                       mr_arena *memory);
/* `offset` is where the bytes came from. */
void *orc_unpack(const orc_file *file, uint64_t offset, ProtobufCBinaryData bytes,
                 const ProtobufCMessageDescriptor *type, mr_arena *memory);
/* The same, but the task does not fail. */
void *orc_try_unpack(ProtobufCBinaryData bytes, const ProtobufCMessageDescriptor *type,
                     mr_arena *memory);

/* In types.c. Sets the types, the table and the columns from the footer. */
bool orc_read_types(orc_file *file);
/* The table, with Hive's names _col0, _col1... or, if `by_position`, any names replaced by those at
 * the same places in `wanted`. */
const mr_schema *orc_name_columns(const orc_file *file, const mr_schema *wanted, bool by_position);

/* In facts.c: a format's `describe`. */
bool orc_describe(mr_task *task, const mr_split *whole, mr_description *description);

#endif

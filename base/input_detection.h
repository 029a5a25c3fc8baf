/* input_detection.h - recognises binary input formats by their first bytes. */
#ifndef BASE_INPUT_DETECTION_H
#define BASE_INPUT_DETECTION_H

#include <mr.h>

/* Whether four bytes begin a SequenceFile. */
static inline bool sequence_is_magic(const char *data)
{
    return memcmp(data, "SEQ", 3) == 0 && (unsigned char)data[3] < '\t';
}

/* "parquet", "orc" or "rcfile" if a file's first bytes are of that format; otherwise NULL. */
const char *columnar_format_of(mr_file *file, const char *head, size_t size);

#endif

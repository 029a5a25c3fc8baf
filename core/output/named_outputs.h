/*
 * named_outputs.h - the engine's side of mr/outputs.h. An attempt has one set of these.
 *
 * Records wait in file_buffers.h, and are written when the attempt ends.
 */
#ifndef CORE_NAMED_OUTPUTS_H
#define CORE_NAMED_OUTPUTS_H

#include "output/file_buffers.h"
#include "step/step.h"

/* Returns how much of `memory` the named outputs take. */
size_t named_outputs_begin(mr_task *task, const step *of, size_t memory);
/* NULL if the step has no named outputs. */
file_buffers *named_outputs_buffers(void);
/* Writes the files, unless the task has failed, and frees everything. */
void named_outputs_end(void);

/* In a range worker: gathers records into chunks for the attempt's named_outputs_take. */
void named_outputs_redirect(void (*send_chunk)(void *context, const char *chunk, size_t size),
                            void *context);
void named_outputs_flush(void);
void named_outputs_take(const char *chunk, size_t size);

#endif

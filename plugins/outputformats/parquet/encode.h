/* encode.h - the bytes of pages. These may run on any thread. */
#ifndef PARQUET_OUTPUT_ENCODE_H
#define PARQUET_OUTPUT_ENCODE_H

#include "common/compression/block_codec.h"
#include "leaf.h"

/* Encodes the levels and values at *data, and moves *data past them. The result lies in `out`, or
 * in their place. */
thrift_bytes encode_page(const page_plan *plan, char **data, mr_buffer *out);
/* Completes the header, and appends a gap, it and the compressed body. `stored` tells where. */
bool pack_page(mr_task *task, block_codec *codec, parquet_page_header header, thrift_bytes body,
               mr_buffer *out, stored_page *stored);

#endif

#include "common/sequence/sequence_marker.h"

#include "common/sequence/sequence_reader.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#ifdef __aarch64__
#include "base/byte_masks.h"
#endif

enum { COPY_STEP = 128 * 1024, BATCH = 256 };

/* Only the marker's first byte has its high bit set, and it is never 0xff. So no marker can overlap
 * a real sync mark, and it is enough to search between them. */
static void sync_from_hash(XXH128_hash_t hash, char sync[SEQUENCE_SYNC_SIZE])
{
    XXH128_canonical_t bytes;
    XXH128_canonicalFromHash(&bytes, hash);
    memset(sync, 0xff, 4);
    sync[4] = (char)(0x80 + bytes.digest[0] % 0x7f);
    for (int i = 1; i < SEQUENCE_MARKER_SIZE; i++)
        sync[4 + i] = (char)(bytes.digest[i] & 0x7f);
}

void sequence_marker_derive(const mr_buffer *header, const mr_buffer *block,
                            char sync[SEQUENCE_SYNC_SIZE])
{
    XXH64_hash_t seed = XXH3_64bits(header->data, header->size);
    sync_from_hash(XXH3_128bits_withSeed(block->data, block->size, seed), sync);
}

bool sequence_marker_occurs(const char sync[SEQUENCE_SYNC_SIZE], const mr_buffer *block)
{
    const char *marker = sync + 4;
    size_t at = 0;
#ifdef __SSE2__
    /* Every byte written passes through here. Rule out 64 positions at a time by comparing the
     * marker's first two bytes. */
    const __m128i first = _mm_set1_epi8(marker[0]);
    const __m128i second = _mm_set1_epi8(marker[1]);
    for (; at + 64 + SEQUENCE_MARKER_SIZE <= block->size; at += 64) {
        const char *data = block->data + at;
        __m128i hits = _mm_setzero_si128();
#pragma GCC unroll 4
        for (int i = 0; i < 64; i += 16) {
            __m128i here;
            __m128i next;
            memcpy(&here, data + i, sizeof here);
            memcpy(&next, data + i + 1, sizeof next);
            hits = _mm_or_si128(
                hits, _mm_and_si128(_mm_cmpeq_epi8(here, first), _mm_cmpeq_epi8(next, second)));
        }
        if (MR_UNLIKELY(_mm_movemask_epi8(hits)) &&
            memmem(data, 64 + SEQUENCE_MARKER_SIZE, marker, SEQUENCE_MARKER_SIZE))
            return true;
    }
#elif defined(__aarch64__)
    for (; at + 64 + SEQUENCE_MARKER_SIZE <= block->size; at += 64) {
        const char *data = block->data + at;
        if (MR_UNLIKELY(match_neon(data, marker[0]) & match_neon(data + 1, marker[1])) &&
            memmem(data, 64 + SEQUENCE_MARKER_SIZE, marker, SEQUENCE_MARKER_SIZE))
            return true;
    }
#endif
    return at < block->size &&
           memmem(block->data + at, block->size - at, marker, SEQUENCE_MARKER_SIZE);
}

/* Adds bytes [from, to) to `hash` or, if that is NULL, writes them to `out`. */
static bool hash_or_copy_range(file_window *in, uint64_t from, uint64_t to, XXH3_state_t *hash,
                               mr_file *out)
{
    for (size_t size; from < to; from += size) {
        size = to - from < COPY_STEP ? (size_t)(to - from) : COPY_STEP;
        const char *data = file_window_at(in, from, size);
        if (!data)
            return false;
        if (hash)
            XXH3_128bits_update(hash, data, size);
        else if (!mr_file_write(out, data, size))
            return false;
        mr_progress(in->task);
    }
    return true;
}

/* Parses the file with a reader, to tell real sync marks from the same bytes inside a record. */
static bool copy_with_sync(sequence_reader *reader, file_window *in, const char *sync, mr_file *out)
{
    uint64_t copied = reader->header.size;
    if (!hash_or_copy_range(in, 0, copied - SEQUENCE_MARKER_SIZE, NULL, out) ||
        !mr_file_write(out, sync + 4, SEQUENCE_MARKER_SIZE))
        return false;
    mr_record records[BATCH];
    uint64_t offsets[BATCH];
    for (;;) {
        mr_batch batch = {.records = records, .offsets = offsets, .capacity = BATCH};
        if (!sequence_reader_frame(reader, &batch))
            return false;
        if (!batch.count)
            return hash_or_copy_range(in, copied, in->limit, NULL, out);
        if (reader->last_sync < copied)
            continue;
        if (!hash_or_copy_range(in, copied, reader->last_sync, NULL, out) ||
            !mr_file_write(out, sync, SEQUENCE_SYNC_SIZE))
            return false;
        copied = reader->last_sync + SEQUENCE_SYNC_SIZE;
    }
}

bool sequence_marker_copy(mr_task *task, mr_file *from, mr_file *to, const mr_buffer *header)
{
    file_window in = {.task = task, .file = from, .limit = mr_file_size(from)};
    XXH3_state_t hash;
    XXH3_128bits_reset(&hash);
    sequence_reader reader;
    bool ok = sequence_reader_open(task, from, &reader) &&
              hash_or_copy_range(&in, 0, in.limit, &hash, NULL);
    if (ok) {
        char sync[SEQUENCE_SYNC_SIZE];
        sync_from_hash(XXH3_128bits_digest(&hash), sync);
        reader.record_limit = INT32_MAX; /* this task wrote these records */
        ok = copy_with_sync(&reader, &in, sync, to);
    }
    sequence_reader_close(&reader);
    mr_buffer_free(&in.bytes);
    return ok;
}

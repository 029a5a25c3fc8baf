/* lz4.c - LZ4 as raw blocks and in Hadoop's framing. The lz4 command's frames are read too. */
#include "common/compression/chunks.h"

#include "base/bounds.h"

#include <lz4.h>
#include <lz4frame.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

enum { MAGIC_SIZE = 4, HADOOP_CHUNK_SIZE = 261100, MAX_RATIO = 255 };

/* A frame starts with its magic number and a byte of flags. */
enum { FRAME_MAGIC = 0x184d2204, HEAD_SIZE = 5, HAS_CONTENT_SUM = 0x04, HAS_BLOCK_SUMS = 0x10 };

/* As distributions compile it, liblz4 takes as long over a frame's checksum as over decoding it.
 * So we check that sum ourselves. */
typedef struct frame_check {
    size_t taken;    /* of the frame's bytes */
    uint64_t latest; /* the last eight of them, as a little-endian number */
    bool is_ours;
    XXH32_state_t content;
} frame_check;

typedef struct lz4_state {
    chunk_reader chunks;
    bool recognised;   /* the format has been detected from the first bytes */
    LZ4F_dctx *frames; /* NULL for Hadoop's framing */
    bool between_frames;
    frame_check check;
} lz4_state;

static void pack(const char *data, size_t size, mr_buffer *out)
{
    int room = LZ4_compressBound((int)size);
    int packed = LZ4_compress_default(data, mr_buffer_reserve(out, (size_t)room), (int)size, room);
    out->size += (size_t)packed;
}

static size_t plain_bound(const char *data, size_t size)
{
    return size * MAX_RATIO;
}

static int64_t unpack(const char *data, size_t size, char *out, size_t room)
{
    return LZ4_decompress_safe(data, out, (int)size, (int)room);
}

static const chunk_format format = {"lz4", HADOOP_CHUNK_SIZE, pack, plain_bound, unpack};

static void *create(mr_task *task)
{
    lz4_state *self = mr_alloc(sizeof *self);
    self->chunks.format = &format;
    return self;
}

static void destroy(void *state)
{
    lz4_state *self = state;
    LZ4F_freeDecompressionContext(self->frames);
    chunks_destroy(self);
}

static void note_taken(frame_check *check, const char *data, size_t size)
{
    for (size_t i = size - size_min(size, sizeof check->latest); i < size; i++)
        check->latest = check->latest >> 8 | (uint64_t)(uint8_t)data[i] << 56;
    check->taken += size;
    if (size && check->taken == HEAD_SIZE) {
        check->is_ours =
            LZ4_VERSION_NUMBER >= 10904 && (uint32_t)(check->latest >> 24) == FRAME_MAGIC &&
            (check->latest >> 56 & (HAS_CONTENT_SUM | HAS_BLOCK_SUMS)) == HAS_CONTENT_SUM;
        XXH32_reset(&check->content, 0);
    }
}

static bool decode_frames(mr_task *task, lz4_state *self, mr_flow *flow)
{
    if (!self->between_frames || flow_input(flow)) {
        frame_check *check = &self->check;
        size_t taken = flow_input(flow);
        size_t given = flow_room(flow);
        if (check->taken < HEAD_SIZE)
            taken = size_min(taken, HEAD_SIZE - check->taken);
        LZ4F_decompressOptions_t options = {0};
#if LZ4_VERSION_NUMBER >= 10904
        options.skipChecksums = check->is_ours;
#endif
        size_t result =
            LZ4F_decompress(self->frames, flow->out, &given, flow->in, &taken, &options);
        if (LZ4F_isError(result))
            return fail_damaged(task, "lz4", LZ4F_getErrorName(result));
        note_taken(check, flow->in, taken);
        if (check->is_ours && given)
            XXH32_update(&check->content, flow->out, given);
        flow->in += taken;
        flow->out += given;
        self->between_frames = result == 0;
        if (self->between_frames) {
            if (check->is_ours && XXH32_digest(&check->content) != check->latest >> 32)
                return fail_damaged(task, "lz4", "its checksum is wrong");
            *check = (frame_check){0};
        }
    }
    flow->done = flow_exhausted(flow) && self->between_frames;
    return flow->done || !flow_exhausted(flow) || !flow_room(flow) || fail_cut_short(task, "lz4");
}

static bool decode_recognised(mr_task *task, lz4_state *self, mr_flow *flow)
{
    return self->frames ? decode_frames(task, self, flow) : chunks_decode(task, self, flow);
}

/* Read as a length in Hadoop's framing, a frame's magic number would be 69 MB, and a skippable
 * frame's 1.3 GB. So the two formats cannot be confused. */
static bool is_frame_magic(const char *magic)
{
    return memcmp(magic, "\x04\x22\x4d\x18", MAGIC_SIZE) == 0 ||
           ((magic[0] & 0xf0) == 0x50 && memcmp(magic + 1, "\x2a\x4d\x18", MAGIC_SIZE - 1) == 0);
}

static bool decode(mr_task *task, void *state, mr_flow *flow)
{
    lz4_state *self = state;
    if (!self->recognised) {
        const char *first = chunks_gather(&self->chunks, flow, MAGIC_SIZE);
        if (!first)
            return !flow->last || fail_cut_short(task, "lz4");
        char magic[MAGIC_SIZE];
        memcpy(magic, first, sizeof magic);
        self->recognised = true;
        if (is_frame_magic(magic) &&
            LZ4F_isError(LZ4F_createDecompressionContext(&self->frames, LZ4F_VERSION)))
            return mr_fail(task, "no memory for lz4");
        mr_flow head = {magic, magic + sizeof magic, flow->out, flow->out_end, false, false};
        if (!decode_recognised(task, self, &head))
            return false;
    }
    return decode_recognised(task, self, flow);
}

MR_CODEC(.name = "lz4", .aliases = ".lz4 Lz4Codec org.apache.hadoop.io.compress.Lz4Codec",
         .summary = "LZ4 in Hadoop's framing; also reads the lz4 command's frames",
         .extension = ".lz4", .java_class = "org.apache.hadoop.io.compress.Lz4Codec",
         .create = create, .destroy = destroy, .compress = chunks_compress,
         .decompress = chunks_decompress, .decode = decode,
         .block_size = (size_t)4 * HADOOP_CHUNK_SIZE);

MR_CODEC(.name = "raw-lz4", .summary = "a raw LZ4 block, inside Parquet and ORC files",
         .create = create, .destroy = destroy, .compress = raw_block_compress,
         .decompress = raw_block_decompress);

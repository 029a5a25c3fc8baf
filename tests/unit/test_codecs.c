/* Every codec: round trips in any steps, joined streams, damage, limits, and the sink above it. */
#include "../support/decoding.h"
#include "../support/settings.h"
#include "checks.h"
#include "common/files/sink.h"
#include "random.h"

/* The first six have a checksum, and only the first nine can be files of their own. */
static const char *const codec_names[] = {
    "gzip", "deflate",      "zstd",        "bzip2",      "xz",      "lzop",   "snappy", "lz4",
    "lzo",  "avro-deflate", "avro-snappy", "raw-snappy", "raw-lzo", "brotli", "raw-lz4"};
enum { CHECKED_CODECS = 6, FILE_CODECS = 9, ALL_CODECS = 15 };

static mr_task *task;
static const mr_codec *codec;
static void *state;
static mr_buffer plain;
static mr_buffer packed;
static mr_buffer result;

static void use_codec(const char *wanted)
{
    task = task_current();
    if (state)
        codec->destroy(state);
    codec = mr_plugin_load(task, MR_PLUGIN_CODEC, wanted);
    ck_assert_msg(codec, "%s", task->message);
    state = codec->create(task);
}

/* Adds to `plain`: letters from an alphabet of the given size. */
static const char *add_plain(size_t size, uint64_t alphabet)
{
    char *start = mr_buffer_reserve(&plain, size);
    for (size_t i = 0; i < size; i++)
        start[i] = (char)('\n' + next_random() % alphabet);
    plain.size += size;
    return start;
}

static void add_stream(size_t size, uint64_t alphabet)
{
    ck_assert(codec->compress(task, state, add_plain(size, alphabet), size, &packed));
}

static bool decompress(size_t size, size_t limit)
{
    result.size = 0;
    return codec->decompress(task, state, packed.data, size, limit, &result);
}

static bool decode(size_t size, size_t in_step, size_t out_step)
{
    result.size = 0;
    return decode_in_steps(codec, mr_bytes(packed.data, size), in_step, out_step, 1 << 24, &result);
}

static void assert_plain(bool succeeded)
{
    ck_assert_msg(succeeded, "%s: %s", codec->name, task->message);
    ck_assert_msg(same_bytes(&result, &plain), "%s gives other bytes", codec->name);
}

START_TEST(streams_of_any_size_come_back)
{
    static const size_t sizes[] = {0, 1, 7, 100, 255, 256, 70000, 270000};
    use_codec(codec_names[_i]);
    for (size_t i = 0; i < 3 * sizeof sizes / sizeof *sizes; i++) {
        plain.size = packed.size = 0;
        add_stream(sizes[i / 3], (uint64_t[]){1, 20, 256}[i % 3]);
        mr_buffer_free(&result);
        assert_plain(decompress(packed.size, plain.size));
        /* A buffer that has grown already takes a shorter path. */
        assert_plain(decompress(packed.size, plain.size));
        if (plain.size) {
            ck_assert(!decompress(packed.size, plain.size - 1));
            assert_failed("beyond the limit");
        }
    }
}
END_TEST

START_TEST(joined_streams_decode_in_any_steps)
{
    static const size_t steps[] = {1, 2, 3, 5, 13, 300, 100000};
    enum { STEPS = sizeof steps / sizeof *steps };
    use_codec(codec_names[_i]);
    for (int i = 0; i < 24; i++)
        add_stream(i % 3 ? next_random() % 900 : 0, 1 + next_random() % 256);
    assert_plain(decompress(packed.size, SIZE_MAX));
    for (size_t i = 0; i < (size_t)STEPS * STEPS; i++)
        assert_plain(decode(packed.size, steps[i / STEPS], steps[i % STEPS]));
}
END_TEST

/* Snappy's decoder is ours. Its library makes every kind of element from these, but the last. */
START_TEST(repeats_of_any_distance_and_length_come_back)
{
    use_codec("raw-snappy");
    add_plain(80, 256);
    while (plain.size < 300000) {
        size_t distance = 1 + next_random() % (next_random() % 2 ? 20 : plain.size);
        for (size_t left = next_random() % (next_random() % 8 ? 90 : 900); left; left--)
            mr_buffer_push(&plain, plain.data[plain.size - distance]);
        add_plain(next_random() % (next_random() % 8 ? 5 : 400), 256);
    }
    ck_assert(codec->compress(task, state, plain.data, plain.size, &packed));
    assert_plain(decompress(packed.size, plain.size));

    packed.size = plain.size = 0;
    mr_buffer_append(&packed, "\7\4ab\x13\2\0\0\0", 9);
    mr_buffer_append(&plain, "abababa", 7);
    assert_plain(decompress(packed.size, plain.size));
    packed.data[5] = 3;
    ck_assert(!decompress(packed.size, plain.size));
    assert_failed("damaged");
}
END_TEST

/* Numbers make a short literal and a copy each: from the last number, a near one or a far one. */
START_TEST(columns_of_numbers_come_back)
{
    use_codec("raw-snappy");
    for (uint64_t i = 0; i < 40000; i++) {
        uint64_t number = i < 10000 ? i : next_random() % (i < 20000 ? 3000 : 2000000);
        mr_buffer_append(&plain, &number, i > 35000 ? 4 : 8);
        if (i % 997 == 0)
            add_plain(next_random() % 100, 256);
    }
    ck_assert(codec->compress(task, state, plain.data, plain.size, &packed));
    assert_plain(decompress(packed.size, plain.size));
}
END_TEST

START_TEST(every_cut_is_refused)
{
    use_codec(codec_names[_i]);
    add_stream(700, 9);
    for (size_t size = 1; size < packed.size; size++) {
        ck_assert_msg(!decompress(size, 1 << 20), "%s cut at %zu", codec->name, size);
        task_recover(task);
    }
    for (size_t size = 0; codec->decode && size < packed.size; size++) {
        ck_assert_msg(!decode(size, 50, 1000), "%s cut at %zu", codec->name, size);
        assert_failed("cut short");
    }
    assert_plain(decompress(packed.size, 1 << 20));
}
END_TEST

static uint32_t adler_of(const mr_buffer *bytes)
{
    uint32_t low = 1;
    uint32_t high = 0;
    for (size_t i = 0; i < bytes->size; i++) {
        low = (low + (uint8_t)bytes->data[i]) % 65521;
        high = (high + low) % 65521;
    }
    return high << 16 | low;
}

/* Adler-32 is weak on short data, and some flips do get past it. */
static void assert_plain_or_same_adler(void)
{
    if (strcmp(codec->name, "deflate") == 0 || strcmp(codec->name, "lzop") == 0)
        ck_assert_uint_eq(adler_of(&result), adler_of(&plain));
    else
        assert_plain(true);
}

START_TEST(no_flipped_bit_changes_the_data_quietly)
{
    use_codec(codec_names[_i]);
    add_stream(600, 3);
    for (size_t bit = 0; bit < 8 * packed.size; bit++) {
        ((uint8_t *)packed.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        for (int whole = 0; whole < 2; whole++) {
            if (whole ? decompress(packed.size, 1 << 24) : decode(packed.size, 100, 4096))
                assert_plain_or_same_adler();
            task_recover(task);
        }
        ((uint8_t *)packed.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
}
END_TEST

START_TEST(gzip_headers_may_hold_every_field)
{
    static const char header[] = "\x1f\x8b\x08\x1e\0\0\0\0\0\3\3\0a\0cname\0comment\0\xaa\xbb";
    static mr_buffer member;
    use_codec("gzip");
    for (int i = 0; i < 2; i++) {
        member.size = 0;
        ck_assert(codec->compress(task, state, add_plain(50, 9), 50, &member));
        mr_buffer_append(&packed, header, sizeof header - 1);
        mr_buffer_append(&packed, member.data + 10, member.size - 10);
    }
    mr_buffer_append(&packed, "\0\0\0", 3);
    for (size_t step = 1; step < 40; step++)
        assert_plain(decode(packed.size, step, 1000));
    mr_buffer_append(&packed, "tail", 4);
    ck_assert(!decode(packed.size, 1000, 1000));
    assert_failed("other bytes follow");
}
END_TEST

static bool decode_blocks(size_t size)
{
    result.size = 0;
    return decode_by_blocks(codec, mr_bytes(packed.data, size), 1 << 24, &result);
}

START_TEST(bzip2_blocks_are_cut_at_any_bit_and_checked)
{
    use_codec("bzip2");
    add_stream(40, 5);
    size_t first_size = packed.size;
    add_stream(30, 200);
    for (size_t size = 0; size < packed.size; size++) {
        ck_assert_int_eq(decode_blocks(size), size == first_size);
        task_recover(task);
    }
    for (size_t bit = 0; bit < 8 * packed.size; bit++) {
        ((uint8_t *)packed.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
        if (decode_blocks(packed.size))
            assert_plain(true);
        task_recover(task);
        ((uint8_t *)packed.data)[bit / 8] ^= (uint8_t)(1 << bit % 8);
    }
    for (size_t size = 0; size < 60; size++)
        add_stream(size % 7 * size, 30);
    assert_plain(decode_blocks(packed.size));
}
END_TEST

static void write_through_sink(int cores, size_t step, mr_buffer *file)
{
    char folder[] = "/tmp/mrjob-sink-XXXXXX";
    ck_assert(mkdtemp(folder));
    char *stem = mr_format("%s/part", folder);
    char *path = mr_format("%s.txt%s", stem, codec->extension);
    mr_output output = {.path = stem, .codec = codec, .cores = cores, .memory = 1 << 30};
    sink *out = sink_open(task, &output, ".txt");
    bool ok = out != NULL;
    for (size_t at = 0; ok && at < plain.size; at += step)
        ok = sink_write(out, plain.data + at, plain.size - at < step ? plain.size - at : step);
    file->size = 0;
    ck_assert_msg(sink_close(out) && ok && mr_file_load(task, path, file), "%s", task->message);
    ck_assert(mr_path_remove(task, folder));
    free(stem);
    free(path);
}

START_TEST(a_sinks_file_depends_on_the_bytes_alone)
{
    static mr_buffer again;
    use_codec(codec_names[_i]);
    write_through_sink(2, 1, &packed);
    assert_plain(decode(packed.size, 100, 100));
    bool slow = codec->next_block || !codec->java_class;
    for (int i = 0; i < (slow ? 2 : 9); i++)
        add_plain(1 << 20, slow || i % 2 ? 1 : 20);
    add_plain(30000, 20);
    write_through_sink(1, 999, &packed);
    write_through_sink(3, 1500000, &again);
    ck_assert(same_bytes(&packed, &again));
    assert_plain(decode(packed.size, 65536, 131072));
}
END_TEST

START_TEST(every_deflate_level_writes_streams_and_files)
{
    static const char *const levels[] = {"NO_COMPRESSION", "1", "DEFAULT_COMPRESSION", "9"};
    set_property("zlib.compress.level", levels[_i]);
    use_codec("deflate");
    add_stream(20000, 4);
    assert_plain(decompress(packed.size, plain.size));
    ck_assert_int_eq(packed.size > plain.size, _i == 0);
    write_through_sink(2, 5000, &packed);
    assert_plain(decompress(packed.size, plain.size));
    ck_assert_int_eq(packed.size > plain.size, _i == 0);
}
END_TEST

START_TEST(deflate_bytes_do_not_depend_on_where_the_state_is)
{
    enum { STATES = 8192 };
    static mr_buffer again;
    static void *spacers[STATES];
    size_t size = _i ? 256 : 255;
    use_codec("gzip");
    add_plain(size, 20);
    /* Repeats of the first bytes, which are found or missed by the first entries of a hash table.
     */
    for (size_t i = 0; i < 3; i++)
        memcpy(plain.data + 40 * (i + 1), plain.data + i, 4);
    ck_assert(codec->compress(task, state, plain.data, size, &packed));
    for (size_t i = 0; i < STATES; i++) {
        void *moved = codec->create(task);
        spacers[i] = malloc(1 << 16);
        again.size = 0;
        ck_assert(codec->compress(task, moved, plain.data, size, &again));
        ck_assert(same_bytes(&packed, &again));
        codec->destroy(moved);
    }
    for (size_t i = 0; i < STATES; i++)
        free(spacers[i]);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, streams_of_any_size_come_back, 0, ALL_CODECS);
    tcase_add_loop_test(tests, joined_streams_decode_in_any_steps, 0, FILE_CODECS);
    tcase_add_test(tests, repeats_of_any_distance_and_length_come_back);
    tcase_add_test(tests, columns_of_numbers_come_back);
    /* Raw LZ4 has no end mark, so only its file knows that it is short. */
    tcase_add_loop_test(tests, every_cut_is_refused, 0, ALL_CODECS - 1);
    tcase_add_loop_test(tests, no_flipped_bit_changes_the_data_quietly, 0, CHECKED_CODECS);
    tcase_add_test(tests, gzip_headers_may_hold_every_field);
    tcase_add_test(tests, bzip2_blocks_are_cut_at_any_bit_and_checked);
    tcase_add_loop_test(tests, a_sinks_file_depends_on_the_bytes_alone, 0, FILE_CODECS);
    tcase_add_loop_test(tests, every_deflate_level_writes_streams_and_files, 0, 4);
    tcase_add_loop_test(tests, deflate_bytes_do_not_depend_on_where_the_state_is, 0, 2);
}

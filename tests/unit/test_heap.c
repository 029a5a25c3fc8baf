/* Heaps, whose blocks lie in memory and then in a scratch file. */
#include "checks.h"
#include "random.h"

#include "context/heap.h"

enum { BUFFERS = 40, ROUNDS = 3000 };

static mr_heap *open_heap(size_t memory)
{
    mr_task *task = task_current();
    task->info.work_dir = "/tmp/mrjob-test"; /* only a file with no name is made beside it */
    return mr_heap_open(task, memory, 1 << 30);
}

START_TEST(buffers_keep_their_bytes_as_they_grow_and_are_reused)
{
    static const size_t shares[] = {0, 100, 300000, 64 << 20};
    mr_heap *heap = open_heap(shares[_i]);
    mr_buffer buffers[BUFFERS];
    for (size_t i = 0; i < BUFFERS; i++)
        buffers[i] = mr_heap_buffer(heap);
    for (int round = 0; round < ROUNDS; round++) {
        const size_t i = next_random() % BUFFERS;
        const size_t size = next_random() % ((size_t)2 << i % 15);
        if (next_random() % 20 == 0) {
            mr_heap_buffer_free(&buffers[i]);
            buffers[i] = mr_heap_buffer(heap);
        }
        mr_buffer_reserve(&buffers[i], size);
        memset(buffers[i].data + buffers[i].size, (int)i, buffers[i].capacity - buffers[i].size);
        buffers[i].size += size;
    }
    for (size_t i = 0; i < BUFFERS; i++) {
        size_t same = 0;
        while (same < buffers[i].size && buffers[i].data[same] == (char)i)
            same++;
        ck_assert_uint_eq(same, buffers[i].size);
        ck_assert(heap_of(buffers[i].data) == heap && (uintptr_t)buffers[i].data % 16 == 0);
        mr_heap_buffer_free(&buffers[i]);
    }
    mr_heap_close(heap);
}
END_TEST

START_TEST(an_arena_stays_in_its_heap_and_other_memory_stays_out)
{
    mr_heap *heap = open_heap(1 << 16);
    mr_arena arena = mr_heap_arena(heap);
    ck_assert(heap_of(mr_arena_take(&arena, 1 << 20)) == heap);
    mr_arena_clear(&arena);
    ck_assert(heap_of(mr_arena_take(&arena, 8)) == heap);
    mr_arena_free(&arena);

    ck_assert(!open_heap(1 << 30));
    void *ordinary = mr_resize(mr_heap_alloc(NULL, 8), 1, 1 << 20);
    ck_assert(!heap_of(ordinary));
    mr_heap_free(ordinary);
    mr_heap_close(heap);
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, buffers_keep_their_bytes_as_they_grow_and_are_reused, 0, 4);
    tcase_add_test(tests, an_arena_stays_in_its_heap_and_other_memory_stays_out);
}

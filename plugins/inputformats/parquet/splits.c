#include "splits.h"

#include "base/bounds.h"

/* Both sides of a cut inside a row group decompress its dictionaries and one page of each column.
 * So a row group is left whole if a split holds this many. */
enum { GROUPS_FOR_EVEN_SPLITS = 8 };
/* If skipped row groups weighed nothing, all the splits might decompress the same few pages. */
enum { SKIPPED_PER_READ = 32 };

typedef struct marking_splits {
    mr_splits splits; /* first, so that add_marked can cast it to this struct */
    mr_splits *real;
} marking_splits;

/* Each split's detail is the size that all were cut to. */
static void add_marked(mr_splits *splits, const mr_split *split)
{
    mr_splits *real = ((marking_splits *)splits)->real;
    mr_split marked = *split;
    marked.detail = &real->target_size;
    marked.detail_size = sizeof real->target_size;
    real->add(real, &marked);
}

bool parquet_split(mr_task *task, const mr_split *whole, mr_splits *splits)
{
    marking_splits marking = {*splits, splits};
    marking.splits.add = add_marked;
    mr_split_evenly(whole, &marking.splits);
    return true;
}

/* Any weights give each row to one split. True sizes make the splits even. */
static uint64_t weight_of(const parquet_file *file, const bool *is_skipped, size_t number)
{
    const parquet_row_group *group = &file->metadata.row_groups.items[number];
    int64_t size = group->total_compressed_size.set ? group->total_compressed_size.value
                                                    : group->total_byte_size;
    uint64_t share = is_skipped[number] ? SKIPPED_PER_READ : 1;
    return size_clamp((uint64_t)size / share, 1, (uint64_t)1 << 38);
}

row_position position_of_offset(const parquet_file *file, const mr_split *split,
                                const bool *is_skipped, uint64_t offset)
{
    const parquet_row_group *groups = file->metadata.row_groups.items;
    size_t count = file->metadata.row_groups.count;
    uint64_t file_size = mr_file_size(split->file);
    if (offset >= file_size || !count)
        return (row_position){count, 0};
    uint64_t total = 0;
    for (size_t i = 0; i < count; i++)
        total += weight_of(file, is_skipped, i);
    uint64_t rest = (uint64_t)((mr_uint128)offset * total / file_size);
    size_t group = 0;
    for (; rest >= weight_of(file, is_skipped, group); group++)
        rest -= weight_of(file, is_skipped, group);
    uint64_t weight = weight_of(file, is_skipped, group);
    uint64_t target = split->detail_size == sizeof target ? load_64(split->detail) : 0;
    if ((mr_uint128)weight * file_size / total <= target / GROUPS_FOR_EVEN_SPLITS)
        return (row_position){group + (rest > weight / 2), 0};
    return (row_position){group, (int64_t)((mr_uint128)groups[group].num_rows * rest / weight)};
}

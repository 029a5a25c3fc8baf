/*
 * A document is split where a line ends with } or ] and the next starts with { or [. No string
 * holds a line end, and inside an array or object a comma would come between, so that is always
 * between two values at the top. Such a boundary belongs to the split that holds its first
 * bracket.
 */
#include "reader.h"

#include "base/bounds.h"
#include "common/files/input_format.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

enum {
    LOOK_BEHIND = 3, /* a bracket and a CRLF */
    LOOK_AHEAD = 16  /* a problem this near the window's end may only be a token cut in two */
};

_Static_assert((int)JSON_PADDING <= (int)MR_SOURCE_PADDING, "text is scanned where it lies");

static uint64_t offset_of(const json_reader *self, const char *at)
{
    return self->input->offset + (uint64_t)(at - self->input->data);
}

static bool is_opening(char byte)
{
    return byte == '{' || byte == '[';
}

/* The first bracket of the boundary that ends at `at`, or NULL if there is none. */
static const char *value_boundary(const json_reader *self, const char *at)
{
    const size_t before = (size_t)(at - self->input->data);
    if (before < 2 || at[-1] != '\n' || !is_opening(*at))
        return NULL;
    const char *closing = at - 2 - (before > 2 && at[-2] == '\r');
    return *closing == '}' || *closing == ']' ? closing : NULL;
}

/* The next { or [ that starts a line, or NULL. */
static const char *next_opening_line(const char *at, const char *end)
{
    while ((at = memchr(at, '\n', (size_t)(end - at))))
        if (is_opening(*++at))
            return at;
    return NULL;
}

/* Drops the text before `at`, and at least doubles the rest, so that parsing it again and again
 * takes linear time. */
static bool read_more(json_reader *self)
{
    mr_source *input = self->input;
    const size_t pending = (size_t)(self->end - self->at);
    const size_t behind = size_min((size_t)(self->at - input->data), LOOK_BEHIND);
    if (!mr_check_record_size(self->task, pending))
        return mr_fail_context(self->task, "the value at offset %" PRIu64, self->offset);
    bool ok = mr_source_refill(input, input->size - pending - behind);
    while (ok && !input->ended && input->size < 2 * pending + behind)
        ok = mr_source_refill(input, 0);
    self->at = input->data + behind;
    self->end = input->data + input->size;
    self->needs_input = false;
    return ok;
}

static bool seek_split_start(json_reader *self)
{
    for (;;) {
        const char *found = next_opening_line(self->at, self->end);
        if (found) {
            self->at = found;
            if (value_boundary(self, found))
                return true;
            continue;
        }
        self->at = self->end - (self->end > self->at);
        self->ended =
            self->input->ended || (offset_of(self, self->at) > self->input->end &&
                                   offset_of(self, self->at) - self->input->end > LOOK_BEHIND);
        if (self->ended || !read_more(self))
            return self->ended;
    }
}

json_reader *json_reader_open(mr_task *task, const mr_split *split, mr_source *input,
                              json_layout layout)
{
    if (!input)
        return NULL;
    json_reader *self = mr_alloc(sizeof *self);
    self->task = task;
    self->split = split;
    self->input = input;
    if (layout == JSON_LINES) {
        self->lines = mr_lines_open(task, input, NULL);
        return self;
    }
    self->at = input->data;
    self->end = input->data + input->size;
    if (input->first || seek_split_start(self))
        return self;
    json_reader_close(self);
    return NULL;
}

void json_reader_close(json_reader *self)
{
    if (self && self->lines)
        mr_lines_close(self->lines);
    else if (self)
        mr_source_close(self->input);
    free(self);
}

bool json_reader_fill(json_reader *self)
{
    if (self->ended || mr_failed(self->task))
        return false;
    if (!self->lines)
        return !self->needs_input || read_more(self);
    if (self->next_line < self->line_count)
        return true;
    mr_batch batch = {
        .records = self->records, .offsets = self->offsets, .capacity = LINES_AT_ONCE};
    self->ended = !mr_lines_read(self->task, self->lines, &batch) || !batch.count;
    self->next_line = 0;
    self->line_count = batch.count;
    self->at = self->end = NULL;
    return !self->ended;
}

/* Files that were joined may have a byte-order mark at the start of any value. */
static bool skip_mark(json_reader *self)
{
    const bool has_mark =
        mr_starts_with(mr_text(self->at, (size_t)(self->end - self->at)), BYTE_ORDER_MARK);
    self->at += has_mark ? strlen(BYTE_ORDER_MARK) : 0;
    return has_mark;
}

static bool find_line(json_reader *self)
{
    for (;;) {
        if (self->at < self->end) {
            skip_mark(self);
            if (mr_trim(mr_text(self->at, (size_t)(self->end - self->at))).size)
                return true;
            self->at = self->end;
        }
        if (self->next_line == self->line_count)
            return false;
        const mr_value line = self->records[self->next_line].value;
        self->offset = self->offsets[self->next_line++];
        self->at = line.data;
        self->end = line.data + line.size;
    }
}

/* Nothing tells where an array's next item starts, so the reader cannot go on. */
static bool fail_in_array(json_reader *self, const char *at, const char *problem)
{
    self->ended = true;
    if (self->is_quiet)
        return false;
    const uint64_t offset = offset_of(self, at);
    return mr_fail(self->task, "%s: not JSON at offset %" PRIu64 ": %s",
                   describe_location(self->task, self->split, offset).text, offset, problem);
}

/* Steps over the brackets and commas of an array at the top. False if `at` is at none of them. */
static bool step_in_array(json_reader *self)
{
    const json_expected now = self->expected;
    if (*self->at == '[' && now == EXPECT_TOP)
        self->expected = EXPECT_FIRST_ITEM;
    else if (*self->at == ',' && now == EXPECT_COMMA)
        self->expected = EXPECT_ITEM;
    else if (*self->at == ']' && (now == EXPECT_COMMA || now == EXPECT_FIRST_ITEM))
        self->expected = EXPECT_TOP;
    self->at += self->expected != now;
    return self->expected != now;
}

static bool find_in_document(json_reader *self)
{
    while (!self->ended && !self->needs_input) {
        self->at = json_skip_blanks(self->at, self->end);
        self->offset = offset_of(self, self->at);
        if (self->end - self->at < LOOK_AHEAD && !self->input->ended) {
            self->needs_input = true;
        } else if (self->at == self->end) {
            self->ended = true;
            if (self->expected != EXPECT_TOP)
                fail_in_array(self, self->at, "the array has no ]; the file is cut short");
        } else if (self->expected == EXPECT_TOP) {
            const char *boundary = value_boundary(self, self->at);
            self->ended = boundary && offset_of(self, boundary) >= self->input->end;
            if (!self->ended && !skip_mark(self) && !step_in_array(self))
                return true;
        } else if (!step_in_array(self)) {
            if (self->expected == EXPECT_COMMA)
                return fail_in_array(self, self->at, "expected a comma or ]");
            self->expected = EXPECT_COMMA;
            return true;
        }
    }
    return false;
}

bool json_reader_find_slowly(json_reader *self)
{
    return self->lines ? find_line(self) : find_in_document(self);
}

static bool pack_line(json_reader *self, mr_buffer *out)
{
    const mr_value line = mr_text(self->at, (size_t)(self->end - self->at));
    const json_problem problem = json_pack_padded(line.data, line.size, out);
    self->at = self->end;
    if (MR_UNLIKELY(problem.what) && !self->is_quiet)
        mr_bad_record(self->task, self->split, self->offset, line, "byte %zu: not JSON Lines: %s%s",
                      problem.at + 1, problem.what,
                      problem.at == line.size
                          ? "; if values go on over several lines, give --input-format=json"
                          : "");
    return !problem.what;
}

static bool wait_for_text(json_reader *self)
{
    self->needs_input = true;
    if (self->expected == EXPECT_COMMA)
        self->expected = EXPECT_ITEM;
    return false;
}

/* The next record is taken to start with the next line that starts with a bracket. */
static bool drop_bad_value(json_reader *self, json_problem problem)
{
    if (self->expected != EXPECT_TOP)
        return fail_in_array(self, self->at + problem.at, problem.what);
    const char *next = next_opening_line(self->at, self->end);
    const bool skips = self->is_quiet || mr_skips_bad_records(self->task, self->split);
    if (!next && !self->input->ended && skips)
        return wait_for_text(self);
    const mr_value text =
        mr_trim(mr_text(self->at, (size_t)((next ? next : self->end) - self->at)));
    if (!self->is_quiet)
        mr_bad_record(self->task, self->split, self->offset, text,
                      "byte %zu of the value that starts here: not JSON: %s", problem.at + 1,
                      problem.what);
    self->at = next ? next : self->end;
    return false;
}

static bool pack_in_document(json_reader *self, mr_buffer *out)
{
    const size_t start = out->size;
    const size_t size = (size_t)(self->end - self->at);
    json_problem problem = json_pack_first(self->at, size, out);
    const char *stop = self->at + problem.at;
    if (!problem.what && self->expected == EXPECT_TOP && out->data[start] < JSON_STRING &&
        stop < self->end && !mr_is_blank(*stop))
        problem.what = "more text follows the value; remove it";
    const bool is_cut = size - problem.at < LOOK_AHEAD && !self->input->ended;
    if (problem.what || is_cut) {
        out->size = start;
        return is_cut ? wait_for_text(self) : drop_bad_value(self, problem);
    }
    self->at = stop;
    return true;
}

bool json_reader_pack(json_reader *self, mr_buffer *out)
{
    const bool packed = self->lines ? pack_line(self, out) : pack_in_document(self, out);
    if (MR_UNLIKELY(!packed) && mr_failed(self->task)) {
        self->ended = true;
        self->next_line = self->line_count;
    }
    return packed;
}

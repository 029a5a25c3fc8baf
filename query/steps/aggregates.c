/* aggregates.c - the code of GROUP BY: partial groups in each stream, which reducers merge. */
#include "query/runtime/blocks.h"
#include "query/steps/stream.h"

#include <inttypes.h>
#include <math.h>

enum { PARTITIONS = 256, MIN_ROWS_TO_GROUP_FIRST = 200000 };
enum { MIN_EXPECTED_GROUPS = 10000, MIN_REPEATS = 4 };

/* One function's table of groups. */
typedef struct group_table {
    code *c;
    const relation *aggregate;
    list like; /* of expression: the keys, and the mark */
    const char *name;
    const char *states; /* their C type; NULL if there are none */
    bool grows;
    text *last_merge; /* in a map's cleanup hook */
} group_table;

static const expression *call_at(const group_table *self, size_t index)
{
    return ((const definition *)self->aggregate->definitions.items[index])->value;
}

static void declare_states(group_table *self)
{
    code *c = self->c;
    size_t count = self->aggregate->definitions.count;
    self->states = query_format(c->q, "%s_%s", c->job, code_name(c, "states"));
    line_in(c, &c->statics, "typedef struct {");
    text *members = code_gap(c, &c->statics);
    line_in(c, &c->statics, "} %s;", self->states);
    const char *offsets = "";
    size_t growing = 0;
    for (size_t i = 0; i < count; i++) {
        aggregate_state state = state_of_aggregate(c, call_at(self, i));
        line_in(c, members, "%s a%zu;", state.type, i);
        if (state.grows)
            offsets = query_format(c->q, "%s%soffsetof(%s, a%zu)", offsets, growing++ ? ", " : "",
                                   self->states, i);
    }
    line_in(c, &c->setup, "%s.states_size = sizeof(%s);", self->name, self->states);
    self->grows = growing > 0;
    if (!self->grows)
        return;
    line_in(c, &c->statics, "static const size_t %s_growing[] = {%s};", self->states, offsets);
    line_in(c, &c->setup, "%s.growing = %s_growing;", self->name, self->states);
    line_in(c, &c->setup, "%s.growing_count = %zu;", self->name, growing);
}

static group_table open_groups(code *c, const relation *aggregate, bool is_partial)
{
    group_table self = {c, aggregate, .name = code_static(c, "sql_groups", "groups")};
    self.like = expressions_for(c->q, defined_columns(c->q, aggregate->keys));
    if (aggregate->mark)
        list_add(c->q, &self.like, expression_of_column(c->q, aggregate->mark, aggregate->place));
    if (aggregate->definitions.count)
        declare_states(&self);
    const char *out = "NULL";
    if (is_partial) {
        self.last_merge = code_gap(c, &c->cleanup);
        line_in(c, &c->cleanup, "sql_groups_close(&%s);", self.name);
        out = query_format(c->q, "&%s", open_writer(c, PARTITIONS, "0"));
    }
    line_in(c, &c->setup, "sql_groups_open(&%s, %s);", self.name, out);
    return self;
}

static const char *keys_start(const group_table *self, const char *group)
{
    return query_format(self->c->q,
                        self->states ? "%s + SQL_STATES + sizeof(%s)" : "%s + SQL_STATES", group,
                        self->states);
}

static const char *state_in(const group_table *self, const char *group, size_t index)
{
    return query_format(self->c->q, "(&((%s *)(%s + SQL_STATES))->a%zu)", self->states, group,
                        index);
}

static list take_keys(const group_table *self, const char *group)
{
    code *c = self->c;
    const char *at = code_name(c, "at");
    list keys = declare_values(c, self->like);
    if (keys.count)
        line(c, "const char *%s = %s;", at, keys_start(self, group));
    take_record(c, at, self->like, keys);
    return keys;
}

/* Sets a C variable to the group with these keys, or to NULL. Gives one for the slot after it. */
static const char *find_group(const group_table *self, const char *group, const char *hash,
                              list keys)
{
    code *c = self->c;
    const char *slot = code_name(c, "slot");
    line(c, "size_t %s = sql_first_slot(&%s, %s);", slot, self->name, hash);
    line(c, "while ((%s = sql_next_group(&%s, &%s, %s))) {", group, self->name, slot, hash);
    line(c, "if (%s) break;", same_values(c, self->like, keys, take_keys(self, group)));
    line(c, "}");
    return slot;
}

static const char *states_size(const group_table *self)
{
    return self->states ? query_format(self->c->q, "sizeof(%s)", self->states) : "0";
}

static void find_or_add_group(const group_table *self, const char *group, const char *hash,
                              list keys)
{
    code *c = self->c;
    const char *slot = find_group(self, group, hash, keys);
    const char *at = code_name(c, "at");
    line(c, "if (!%s) {", group);
    line(c, "%s = sql_add_group(&%s, %s, %s, %s, %s);", group, self->name, slot, hash,
         states_size(self), packed_size(c, self->like, keys));
    line(c, "char *%s = %s;", at, keys_start(self, group));
    put_record(c, at, self->like, keys);
    line(c, "sql_end_group(&%s, %s, %s);", self->name, group, at);
    line(c, "}");
}

/* A grouping set's keys and mark. `mark` is a C expression. */
static list keys_of_set(code *c, list keys, const char *mark)
{
    list own = {0};
    EACH(const char, key, keys)
        list_add(
            c->q, &own,
            code_value(c, "%s >> %zu & 1 ? mr_null() : %s", mark, keys.count - 1 - own.count, key));
    list_add(c->q, &own, code_value(c, "mr_long(%s)", mark));
    return own;
}

/* Repeats the row for each grouping set, and gives that set's keys and mark. */
static list open_sets(code *c, const relation *aggregate, list keys)
{
    const char *sets = query_format(c->q, "%s_%s", c->job, code_name(c, "sets"));
    const char *set = code_name(c, "set");
    line_in(c, &c->statics, "static const int64_t %s[] = {", sets);
    for (size_t i = 0; i < aggregate->set_count; i++)
        line_in(c, &c->statics, "%" PRIu64 ",", aggregate->sets[i]);
    line_in(c, &c->statics, "};");
    open_loop(c, "for (const int64_t *%s = %s; %s < %s + %zu; %s++) {", set, sets, set, sets,
              aggregate->set_count, set);
    return keys_of_set(c, keys, query_format(c->q, "*%s", set));
}

/* `records` is a C expression for an sql_records. */
static void merge_records(const group_table *self, const char *records)
{
    code *c = self->c;
    line(c, "sql_records records = %s;", records);
    line(c, "for (const char *record; (record = sql_next_record(&records));) {");
    const char *group = code_name(c, "group");
    line(c, "char *%s;", group);
    const char *slot =
        find_group(self, group, "sql_record_hash(record)", take_keys(self, "record"));
    line(c, "if (!%s && !(%s = sql_merge_new_group(&%s, %s, record))) continue;", group, group,
         self->name, slot);
    if (self->states) {
        line(c, "%s other;", self->states);
        if (self->grows)
            line(c, "sql_load_states(&%s, record, &other);", self->name);
        else
            line(c, "memcpy(&other, record + SQL_STATES, sizeof other);");
    }
    for (size_t i = 0; i < self->aggregate->definitions.count; i++)
        emit_aggregate_merge(c, call_at(self, i), state_in(self, group, i),
                             query_format(c->q, "(&other.a%zu)", i));
    line(c, "}");
}

/* If a table function's columns are the keys, hashes all its rows and starts to load their groups.
 * That saves packing each into a pending record. Gives a C expression for the row's hash, or NULL.
 */
static const char *hash_generated(stream *rows, const group_table *self, list keys)
{
    code *c = rows->c;
    const char *row = rows->generated_row;
    const char *start = query_format(c->q, "%s[", row);
    EACH(const expression, key, keys)
        if (!key->column || !mr_starts_with(mr_string(code_column(c, key->column)), start))
            return NULL;
    const char *room = code_static(c, "mr_buffer", "hashes");
    const char *name = code_name(c, "ahead");
    text *out = c->out;
    c->out = rows->before_generated;
    line(c, "const sql_generated %s = %s.rest;", name, rows->generator);
    line(c, "uint64_t *%s_hashes = (uint64_t *)mr_buffer_reserve(&%s, 8 * %s.count);", name, room,
         name);
    line(c, "for (size_t at = 0; at < %s.count; at += %zu) {", name, rows->generated_width);
    line(c, "const mr_value *%s = %s.values + at;", row, name);
    line(c, "%s_hashes[at / %zu] = %s;", name, rows->generated_width,
         emit_spread_hash(c, keys, emit_values(c, keys), self->aggregate->spread));
    line(c, "}");
    line(c, "sql_expect_hashes(&%s, %s_hashes, %s.count / %zu);", self->name, name, name,
         rows->generated_width);
    c->out = out;
    return query_format(c->q, "%s_hashes[(%s - %s.values) / %zu]", name, row, name,
                        rows->generated_width);
}

/* Gives the name of a function that merges the pending records. */
static const char *declare_merge(const group_table *self)
{
    code *c = self->c;
    const char *name = query_format(c->q, "%s_%s", c->job, code_name(c, "merge"));
    text *out = c->out;
    text *lines = c->out = query_alloc(c->q, sizeof *lines);
    line(c, "static void %s(void) {", name);
    merge_records(self, query_format(c->q, "sql_take_pending(&%s)", self->name));
    line(c, "}");
    list_add(c->q, &c->statics.parts, lines);
    c->out = out;
    line_in(c, self->last_merge, "%s();", name);
    return name;
}

/* Rows of one group often come together, and then share a record. */
static void defer_group(const group_table *self, const char *group, const char *hash, list keys)
{
    code *c = self->c;
    const char *at = code_name(c, "at");
    line(c, "if ((%s = sql_last_deferred(&%s, %s))) {", group, self->name, hash);
    line(c, "if (!%s) %s = NULL;", same_values(c, self->like, keys, take_keys(self, group)), group);
    line(c, "}");
    line(c, "if (!%s) {", group);
    line(c, "%s = sql_defer_group(&%s, %s, %s, %s, %s);", group, self->name, hash,
         states_size(self), packed_size(c, self->like, keys), declare_merge(self));
    line(c, "char *%s = %s;", at, keys_start(self, group));
    put_record(c, at, self->like, keys);
    line(c, "sql_end_deferred(&%s, %s, %s);", self->name, group, at);
    line(c, "}");
}

/* Sets a C variable to a map's group with these keys, or to a record that is merged into it later.
 * `entry` is NULL, or remembers the group's place. `hash` is NULL, unless the group is being
 * loaded. */
static void place_row(const group_table *self, const char *group, list keys, const char *entry,
                      const char *hash)
{
    code *c = self->c;
    bool may_defer = self->aggregate->keys.count && !self->grows && !hash;
    hash = hash ? hash : emit_spread_hash(c, self->like, keys, self->aggregate->spread);
    if (may_defer) {
        line(c, "sql_count_row(&%s, %s);", self->name, hash);
        line(c, "if (%s.defers) {", self->name);
        defer_group(self, group, hash, keys);
        line(c, "} else {");
    }
    find_or_add_group(self, group, hash, keys);
    if (entry)
        line(c, "*%s = sql_place_of(&%s, %s);", entry, self->name, group);
    if (may_defer)
        line(c, "}");
}

/* `repeated_groups` is 0, or how many groups are likely to come many times each. */
static void add_rows(stream *rows, const relation *aggregate, int64_t repeated_groups)
{
    code *c = rows->c;
    group_table self = open_groups(c, aggregate, true);
    if (repeated_groups)
        line_in(c, &c->setup, "sql_expect_groups(&%s, %s.integer);", self.name,
                bigint_parameter(c, repeated_groups));
    list like = {0};
    EACH(const definition, key, aggregate->keys)
        list_add(c->q, &like, key->value);
    list keys = aggregate->set_count ? open_sets(c, aggregate, emit_values(c, like)) : (list){0};
    if (self.grows) {
        line(c, "sql_growing_groups = &%s;", self.name);
        line(c, "sql_limit_groups(&%s);", self.name);
    }
    const char *entry =
        aggregate->set_count
            ? NULL
            : memo_entry(rows, rows->loads, query_format(c->q, "%s.places", self.name), like);
    const char *hash = like.count && !aggregate->set_count && rows->generator
                           ? hash_generated(rows, &self, like)
                           : NULL;
    const char *group = code_name(c, "group");
    line(c, "char *%s;", group);
    if (entry || !self.like.count) {
        line(c, "if (%s) {",
             entry ? query_format(c->q, "*%s", entry) : query_format(c->q, "%s.count", self.name));
        line(c, "%s = sql_group_in(&%s, %s%s);", group, self.name, entry ? "*" : "1",
             entry ? entry : "");
        if (entry)
            line(c, "%s.rows++;", self.name);
        line(c, "} else {");
    }
    place_row(&self, group, aggregate->set_count ? keys : emit_values(c, like), entry, hash);
    if (entry || !self.like.count)
        line(c, "}");
    c->known = NEW(c->q, known_values, .depth = c->depth);
    for (size_t i = 0; i < aggregate->definitions.count; i++)
        emit_aggregate_add(c, call_at(&self, i), state_in(&self, group, i));
    c->known = NULL;
}

/* A group with no keys must exist even if no row comes. NULL if there is no such group. */
static stream *empty_group_stream(step_maker *maker, const relation *aggregate)
{
    uint64_t no_keys = aggregate->set_count ? (1ULL << aggregate->keys.count) - 1 : 0;
    bool is_needed = !aggregate->set_count && !aggregate->keys.count;
    for (size_t i = 0; i < aggregate->set_count; i++)
        is_needed |= aggregate->sets[i] == no_keys;
    if (!is_needed)
        return NULL;
    stream *once = map_stream(maker, NULL, NULL);
    group_table self = open_groups(once->c, aggregate, true);
    list keys = declare_values(once->c, self.like);
    if (aggregate->mark)
        line(once->c, "%s = mr_long(%" PRIu64 ");", (char *)keys.items[keys.count - 1], no_keys);
    line(once->c, "char *group;");
    find_or_add_group(&self, "group", emit_hash(once->c, self.like, keys), keys);
    return once;
}

/* Gives the stream of the reducers, in a loop that sets `group` to each of the table's. */
static stream *merge_streams(step_maker *maker, const relation *aggregate, list inputs,
                             group_table *merged_table)
{
    query *q = maker->q;
    stream *empty = empty_group_stream(maker, aggregate);
    if (empty)
        list_add(q, &inputs, empty);
    query_step *step = new_step(maker, aggregate->keys.count ? MANY_REDUCERS : ONE_REDUCER,
                                "aggregate", aggregate->place);
    EACH(stream, each, inputs)
        end_in_shuffle(q, each, step, SQL_BLOCK_KEY);

    stream *merged = reduce_stream(maker, step);
    code *c = merged->c;
    const char *name = (*merged_table = open_groups(c, aggregate, false)).name;
    line(c, "sql_merge_start(&%s, values);", name);
    open_loop(c, "for (bool has_pass = true; has_pass; has_pass = sql_merge_again(&%s)) {", name);
    line(c, "for (mr_value block; sql_merge_block(&%s, &block);) {", name);
    merge_records(merged_table, "sql_records_of(block)");
    line(c, "}");
    line(c, "char *group;");
    open_loop(c, "for (size_t offset = 0; (group = sql_take_group(&%s, &offset));) {", name);
    line(c, "sql_next_row();");
    return merged;
}

static bool groups_before_sets(code *c, const relation *aggregate)
{
    EACH(const definition, each, aggregate->definitions)
        if (state_of_aggregate(c, each->value).grows)
            return false;
    return aggregate->set_count > 2 && aggregate->keys.count &&
           relation_input(aggregate, 0)->estimated_rows >= MIN_ROWS_TO_GROUP_FIRST;
}

/* Declares a tree of sql_set. Its root has all the keys, and any other set's parent is the one with
 * the fewest keys that has all of its own. */
static const char *declare_sets(code *c, const relation *aggregate)
{
    uint64_t *marks = query_alloc(c->q, (aggregate->set_count + 1) * sizeof *marks);
    size_t count = 1;
    for (size_t i = 0; i < aggregate->set_count; i++)
        if (aggregate->sets[i])
            marks[count++] = aggregate->sets[i];
    size_t *first_children = query_alloc(c->q, count * sizeof *first_children);
    size_t *next_siblings = query_alloc(c->q, count * sizeof *next_siblings);
    for (size_t set = 1; set < count; set++) {
        size_t parent = 0;
        for (size_t i = 1; i < count; i++)
            if (i != set && !(marks[i] & ~marks[set]) &&
                __builtin_popcountll(marks[i]) > __builtin_popcountll(marks[parent]))
                parent = i;
        next_siblings[set] = first_children[parent];
        first_children[parent] = set;
    }
    const char *sets = query_format(c->q, "%s_%s", c->job, code_name(c, "sets"));
    line_in(c, &c->statics, "static const sql_set %s[] = {", sets);
    for (size_t i = 0; i < count; i++)
        line_in(c, &c->statics, "{%" PRIu64 ", %zu, %zu},", marks[i], first_children[i],
                next_siblings[i]);
    line_in(c, &c->statics, "};");
    return sets;
}

/* Groups by all the keys first. A reducer then merges each group into those of its set's children,
 * which it adds to the same table and so comes to later. */
static stream *add_groups_to_sets(step_maker *maker, const relation *aggregate, list inputs,
                                  uint64_t spread)
{
    query *q = maker->q;
    relation *finest = query_copy(q, aggregate, sizeof *finest);
    finest->set_count = 0;
    finest->mark = NULL;
    finest->spread = spread;
    finest->keys = (list){0};
    list_add_all(q, &finest->keys, aggregate->keys);
    list_add(
        q, &finest->keys,
        NEW(q, definition, aggregate->mark, expression_of_value(q, mr_long(0), (position){0})));
    EACH(stream, each, inputs)
        add_rows(each, finest, 0);

    group_table self;
    stream *merged = merge_streams(maker, finest, inputs, &self);
    code *c = merged->c;
    const char *sets = declare_sets(c, aggregate);
    bool gives_finest = false;
    for (size_t i = 0; i < aggregate->set_count; i++)
        gives_finest |= !aggregate->sets[i];
    line_in(c, &c->setup, "sql_leave_room_for_sets(&%s, %zu);", self.name, aggregate->set_count);
    line(c, "uint32_t set = sql_set_of(group);");
    line(c, "if (%s) sql_send_group(&%s, group);", gives_finest ? "true" : "set",
         open_writer(c, PARTITIONS, "0"));
    line(c, "group = sql_hold_group(&%s, group);", self.name);
    list keys = take_keys(&self, "group");
    keys.count--;
    open_loop(c, "for (set = %s[set].first_child; set; set = %s[set].next_sibling) {", sets, sets);
    keys = keys_of_set(c, keys, query_format(q, "%s[set].mark", sets));
    line(c, "char *wider;");
    find_or_add_group(&self, "wider", emit_hash(c, self.like, keys), keys);
    line(c, "sql_put_set(wider, set);");
    for (size_t i = 0; i < aggregate->definitions.count; i++)
        emit_aggregate_merge(c, call_at(&self, i), state_in(&self, "wider", i),
                             state_in(&self, "group", i));
    return merged;
}

static int64_t count_repeated_groups(const step_maker *maker, const relation *aggregate)
{
    const double groups = aggregate->estimated_rows;
    const double rows_per_map =
        relation_input(aggregate, 0)->estimated_rows / fmax(maker->limits->reducers, 2);
    return groups >= MIN_EXPECTED_GROUPS && groups <= INT32_MAX &&
                   groups * MIN_REPEATS < rows_per_map
               ? (int64_t)groups
               : 0;
}

list aggregate_streams(step_maker *maker, relation *aggregate, column_set needed)
{
    query *q = maker->q;
    list inputs = streams_of(maker, relation_input(aggregate, 0),
                             needed_below(q, aggregate, (column_set){0}));
    /* The sets that lack those keys would all go to one reducer. */
    const uint64_t spread = aggregate->spread;
    aggregate = query_copy(q, aggregate, sizeof *aggregate);
    aggregate->spread = aggregate->set_count ? 0 : spread;
    if (groups_before_sets(((stream *)inputs.items[0])->c, aggregate))
        inputs = LIST(q, add_groups_to_sets(maker, aggregate, inputs, spread));
    else
        EACH(stream, each, inputs)
            add_rows(each, aggregate, count_repeated_groups(maker, aggregate));
    group_table self;
    stream *merged = merge_streams(maker, aggregate, inputs, &self);
    merged->spread = spread_items(q, aggregate->columns, aggregate->spread);
    code *c = merged->c;
    bind_values(c, self.like, take_keys(&self, "group"));
    if (self.grows)
        line(c, "sql_growing_groups = &%s;", self.name);
    for (size_t i = 0; i < aggregate->definitions.count; i++) {
        const definition *each = aggregate->definitions.items[i];
        code_bind(c, each->column,
                  emit_aggregate_result(c, each->value, state_in(&self, "group", i)));
    }
    return LIST(q, merged);
}

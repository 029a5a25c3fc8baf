/* terms.c - names, positions, ranges and projections, and the way to the other kinds of term. */
#include "query/pig/scope.h"

pig_scope pig_scope_of(pig_binder *binder, pig_rows *rows)
{
    return (pig_scope){binder->q, binder, rows, .fields = pig_row_fields(binder->q, *rows)};
}

/* A name may leave out prefixes. */
static bool is_short_for(const char *name, const char *whole)
{
    size_t size = strlen(name);
    size_t before = strlen(whole) - size;
    return strlen(whole) > size + 2 && strcmp(whole + before, name) == 0 &&
           whole[before - 1] == ':';
}

long pig_find_field(query *q, list fields, const pig_term *reference)
{
    if (reference->kind == PIG_TERM_POSITION)
        return (long)reference->number;
    if (reference->kind != PIG_TERM_NAME)
        query_fail(q, reference->place, "expected a field's name or position");
    for (int is_exact = 1; is_exact >= 0; is_exact--) {
        long found = -1;
        for (size_t i = 0; i < fields.count; i++) {
            const char *name = ((const pig_field *)fields.items[i])->name;
            if (!name || !(is_exact ? strcmp(name, reference->name) == 0
                                    : is_short_for(reference->name, name)))
                continue;
            if (found >= 0)
                query_fail(q, reference->place, "%.100s may be %.100s ($%ld) or %.100s ($%zu)",
                           reference->name, ((const pig_field *)fields.items[found])->name, found,
                           name, i);
            found = (long)i;
        }
        if (found >= 0)
            return found;
    }
    return -1;
}

static __attribute__((noreturn)) void refuse_field(query *q, list fields, const pig_term *name)
{
    if (pig_has_spliced(fields))
        query_fail(q, name->place,
                   "there is no field named %.100s, since there is no schema; use $0, $1 and so "
                   "on, or name the fields with AS",
                   name->name);
    list known = {0};
    EACH(const pig_field, each, fields)
        if (each->name)
            list_add(q, &known,
                     strrchr(each->name, ':') ? strrchr(each->name, ':') + 1 : each->name);
    query_fail_unknown(q, name->place, "field", name->name, known);
}

static size_t index_of(query *q, list fields, const pig_term *reference)
{
    long index = pig_find_field(q, fields, reference);
    if (index < 0)
        refuse_field(q, fields, reference);
    return (size_t)index;
}

static const pig_field *find_name(const pig_scope *scope, const pig_term *name)
{
    for (; scope; scope = scope->outer) {
        for (size_t i = scope->locals.count; i--;)
            if (strcmp(((const pig_local *)scope->locals.items[i])->name, name->name) == 0)
                return ((const pig_local *)scope->locals.items[i])->field;
        long index = pig_find_field(scope->q, scope->fields, name);
        if (index >= 0)
            return scope->fields.items[index];
    }
    return NULL;
}

static list bind_range(query *q, list fields, const pig_term *range)
{
    const pig_term *from = range->arguments.items[0];
    const pig_term *to = range->arguments.items[1];
    size_t first = from ? index_of(q, fields, from) : 0;
    if (!to && pig_has_spliced(fields)) {
        const pig_field *all = pig_tuple_of(q, range->place, fields);
        const expression *skipped = expression_of_value(q, mr_long((int64_t)first), range->place);
        if (first)
            all = pig_with_value(q, pig_type_from(q, all, first),
                                 pig_call(q, range->place, "pig_slice($r, $0, $1)", all->schema,
                                          LIST(q, all->value, skipped)));
        return LIST(q, pig_as_spliced(q, all));
    }
    size_t last = to ? index_of(q, fields, to) : fields.count - 1;
    if (first > last)
        query_fail(q, range->place, "this range ends before it starts");
    list chosen = {0};
    for (size_t i = first; i <= last; i++)
        list_add(q, &chosen, pig_nth(q, range->place, fields, i));
    return chosen;
}

/* The fields that a projection lists after its dot. */
static list choose(query *q, list fields, const pig_term *projection)
{
    list chosen = {0};
    for (size_t i = 1; i < projection->arguments.count; i++) {
        const pig_term *each = projection->arguments.items[i];
        if (each->kind == PIG_TERM_RANGE)
            list_add_all(q, &chosen, bind_range(q, fields, each));
        else
            list_add(q, &chosen, pig_nth(q, each->place, fields, index_of(q, fields, each)));
    }
    if (!chosen.count)
        query_fail(q, projection->place, "expected fields after the dot");
    return chosen;
}

/* The only row of another relation, or nulls if it has none. */
static list join_scalar(const pig_scope *scope, const pig_term *name)
{
    query *q = scope->q;
    pig_rows scalar = pig_bind_values(scope->binder, name->statement);
    list values = pig_values(q, scalar.fields);
    relation *plan = pig_define_all(q, scalar.plan, &values);
    plan->place = name->place;
    if (scope->rows->group)
        values = pig_join_to_groups(scope->rows->group, plan);
    else
        scope->rows->plan = relation_join(q, JOIN_SINGLE, scope->rows->plan, plan, NULL);
    scope->rows->is_sorted = false;
    scalar.fields = pig_with_values(q, scalar.fields, values);
    return pig_row_fields(q, scalar);
}

static const pig_field *bind_projection(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    const pig_term *base = term->arguments.items[0];
    list fields;
    if (base->kind == PIG_TERM_NAME && base->statement && !find_name(scope, base)) {
        fields = join_scalar(scope, base);
    } else {
        const pig_field *whole = pig_bind_term(scope, base);
        if (pig_is_bag(whole)) {
            pig_cursor at = pig_open_bag(q, term->place, whole);
            return pig_named(q, pig_map_bag(at, choose(q, at.fields, term), NULL), NULL);
        }
        if (pig_is(whole, MR_SCHEMA_BINARY))
            whole = pig_cast(q, term->place, whole, pig_tuple_type(q, (list){0}));
        if (!pig_is_tuple(whole))
            query_fail(q, term->place, "only a tuple or a bag has fields, but this is a %.100s",
                       pig_type_text(q, whole));
        fields = pig_spread(q, term->place, whole);
    }
    list chosen = choose(q, fields, term);
    return chosen.count == 1 && !pig_has_spliced(chosen) ? chosen.items[0]
                                                         : pig_tuple_of(q, term->place, chosen);
}

static const pig_field *bind_name(const pig_scope *scope, const pig_term *name)
{
    const pig_field *found = find_name(scope, name);
    if (!found && name->statement)
        query_fail(scope->q, name->place,
                   "%s is a relation and no field here; if it has one row, write %s.field",
                   name->name, name->name);
    if (!found)
        refuse_field(scope->q, scope->fields, name);
    return found;
}

const pig_field *pig_bind_term(const pig_scope *scope, const pig_term *term)
{
    query *q = scope->q;
    switch (term->kind) {
    case PIG_TERM_LITERAL:
        return term->field;
    case PIG_TERM_NAME:
        return bind_name(scope, term);
    case PIG_TERM_POSITION:
        return pig_nth(q, term->place, scope->fields, term->number);
    case PIG_TERM_RANGE:
        return pig_tuple_of(q, term->place, bind_range(q, scope->fields, term));
    case PIG_TERM_OPERATOR:
        return pig_bind_operator(scope, term);
    case PIG_TERM_CALL:
        return pig_bind_call(scope, term);
    case PIG_TERM_CAST:
        return pig_cast(
            q, term->place,
            pig_materialize(q, term->place, pig_bind_term(scope, term->arguments.items[0])),
            term->field);
    case PIG_TERM_PROJECT:
        return bind_projection(scope, term);
    default:
        return pig_map_of(q, term->place, pig_bind_columns(scope, term->arguments));
    }
}

list pig_bind_column(const pig_scope *scope, const pig_term *term)
{
    return term->kind == PIG_TERM_RANGE ? bind_range(scope->q, scope->fields, term)
                                        : LIST(scope->q, pig_bind_term(scope, term));
}

list pig_bind_columns(const pig_scope *scope, list terms)
{
    query *q = scope->q;
    list all = {0};
    EACH(const pig_term, term, terms) {
        list fields = pig_bind_column(scope, term);
        EACH(const pig_field, each, fields)
            list_add(q, &all, each->view ? pig_materialize(q, term->place, each) : each);
    }
    return all;
}

const expression *pig_bind_as(const pig_scope *scope, const pig_term *term, mr_schema_id id)
{
    query *q = scope->q;
    const pig_field *type = pig_type(q, id);
    const pig_field *found = pig_bind_term(scope, term);
    const pig_field *common = pig_common_type(q, found, type);
    if (!common || common->schema != type->schema)
        query_fail(q, term->place, "expected a value of type %s, but this is of type %.100s",
                   pig_type_text(q, type), pig_type_text(q, found));
    return pig_convert(q, term->place, found->value, type->schema);
}

list pig_bind_order(const pig_scope *scope, list items)
{
    query *q = scope->q;
    list order = {0};
    EACH(const pig_item, item, items) {
        list keys = pig_bind_columns(scope, LIST(q, item->term));
        EACH(const pig_field, key, keys) {
            if (strstr(key->schema->text, "map<"))
                query_fail(q, item->term->place, "maps have no order");
            const expression *value =
                pig_sort_value(q, item->term->place, pig_materialize(q, item->term->place, key));
            if (!value)
                query_fail(q, item->term->place,
                           "with no schema, this key may be a number or text, which sort "
                           "differently; say which, as in BY (long)$1 or BY (chararray)$1");
            list_add(q, &order, NEW(q, sort_key, value, item->descending, !item->descending));
        }
    }
    return order;
}

/* scope.h - what the binder's files share. */
#ifndef QUERY_PIG_SCOPE_H
#define QUERY_PIG_SCOPE_H

#include "query/pig/binder.h"

typedef struct pig_local {
    const char *name;
    const pig_field *field;
} pig_local;

/* What names and positions refer to: a relation's row, or within a nested block a bag's tuple. */
typedef struct pig_scope {
    query *q;
    pig_binder *binder;
    pig_rows *rows; /* of the statement; a scalar is joined to them */
    list fields;    /* of pig_field; for no schema, one that is spliced */
    list locals;    /* of pig_local: what the nested block has named so far */
    const struct pig_scope *outer;
} pig_scope;

/* terms.c */

pig_scope pig_scope_of(pig_binder *binder, pig_rows *rows);
/* The result may be a view. */
const pig_field *pig_bind_term(const pig_scope *scope, const pig_term *term);
/* The fields of a term, a range or a star. */
list pig_bind_column(const pig_scope *scope, const pig_term *term);
/* The same for a list of them, each with a value. */
list pig_bind_columns(const pig_scope *scope, list terms);
/* A term's value, as a bytearray, a null or a narrower number is cast to this type. */
const expression *pig_bind_as(const pig_scope *scope, const pig_term *term, mr_schema_id id);
/* Gives a list of sort_key for a list of pig_item. */
list pig_bind_order(const pig_scope *scope, list items);
/* The index of the field that a name or a position refers to, or -1 for an unknown name. */
long pig_find_field(query *q, list fields, const pig_term *reference);

/* tuples.c: these take lists of pig_field, any of which may be spliced. */

/* The field with a value. A view is collected, and a bare null becomes a bytearray. */
const pig_field *pig_materialize(query *q, position place, const pig_field *field);
bool pig_has_spliced(list fields);
const pig_field *pig_as_spliced(query *q, const pig_field *open);
/* The type of a tuple of them, and such a tuple. */
const pig_field *pig_type_of_all(query *q, list fields);
const pig_field *pig_tuple_of(query *q, position place, list fields);
/* The way back. */
list pig_spread(query *q, position place, const pig_field *tuple);
const pig_field *pig_nth(query *q, position place, list fields, size_t index);
/* The fields of rows, and the way back. */
list pig_row_fields(query *q, pig_rows rows);
void pig_set_fields(query *q, position place, pig_rows *rows, list fields);
/* Puts PREFIX:: before each name, or null:: as Pig does if there is no prefix. */
list pig_prefixed(query *q, const char *prefix, list fields);
/* Gives the fields the names and types of an AS. */
list pig_declare(query *q, position place, list fields, list schema);
/* TOBAG and TOMAP. */
const pig_field *pig_bag_of(query *q, position place, list fields);
const pig_field *pig_map_of(query *q, position place, list fields);
/* The type that all have, or else a bytearray. */
const pig_field *pig_type_for_all(query *q, list fields);

/* untyped.c: what is known of the values that lost their types. */

/* A bytearray or open tuple, into which these fields have gone. */
const pig_field *pig_untyped(query *q, const pig_field *type, list sources);
/* The type of an open tuple of these fields, any of which may be spliced. */
const pig_field *pig_open_type(query *q, list fields);
/* The same for the rows of a UNION, of which `a` and `b` are two such types. */
const pig_field *pig_either_open_type(query *q, const pig_field *a, const pig_field *b);
/* The type of an open tuple's fields from `first` on, and that of one of them. */
const pig_field *pig_type_from(query *q, const pig_field *open, size_t first);
const pig_field *pig_type_at(query *q, const pig_field *open, size_t index);
/* What sorts as the field does in Pig. NULL if it may hold numbers and there is no telling. */
const expression *pig_sort_value(query *q, position place, const pig_field *field);

/* operators.c */

const pig_field *pig_bind_operator(const pig_scope *scope, const pig_term *term);

/* invocations.c */

const pig_field *pig_bind_call(const pig_scope *scope, const pig_term *term);

/* groups.c */

/* A bag that is some of its group's rows, and need not be held. */
typedef struct pig_view {
    struct pig_group *group;
    list fields;                 /* of pig_field, with values for each row */
    const expression *condition; /* or NULL */
    list order;                  /* of sort_key */
    bool is_distinct;
} pig_view;

typedef struct pig_grouped {
    pig_rows rows;
    const char *name;
    list keys; /* of pig_field, with the same types for every input */
    bool is_inner;
} pig_grouped;

/* Takes a list of pig_grouped. Gives the key and a view of each. */
pig_rows pig_group_rows(query *q, position place, list inputs);
/* A value of the group as one of each of its rows. */
const expression *pig_for_rows(struct pig_group *group, const expression *value);
/* The group's value of a call of an aggregate function, over the rows of a view. */
const expression *pig_aggregate(const pig_view *view, const expression *call);
/* The same rows, with no `is_distinct`. */
const pig_view *pig_plain_view(const pig_view *view, position place);
const pig_view *pig_limit_view(const pig_view *view, position place, const expression *count);
/* Keeps only the groups for which a condition holds. */
void pig_filter_groups(struct pig_group *group, const expression *condition);
/* Makes the one row of `scalar` known to each group, and gives its columns' values. */
list pig_join_to_groups(struct pig_group *group, relation *scalar);
/* Ends the group, whose fields must all have values. There is a row for each group or, with a view,
 * for each of its rows. The fields may then be the view's too. */
void pig_end_group(pig_rows *rows, const pig_view *flattened);
/* Adds a column: a call of a window function, or of an aggregate over whole partitions. */
const expression *pig_add_window(query *q, relation **plan, const expression *call, list partition,
                                 list order);

/* bags.c: each of these works on a view or on a value. */

/* A bag, and the fields of any one of its tuples. */
typedef struct pig_cursor {
    query *q;
    position place;
    const pig_field *bag;
    list fields;
    const column *each; /* unless the bag is a view */
} pig_cursor;

pig_cursor pig_open_bag(query *q, position place, const pig_field *bag);
const pig_field *pig_filter_bag(pig_cursor at, const expression *condition);
const pig_field *pig_map_bag(pig_cursor at, list fields, const char *tuple_name);
const pig_field *pig_order_bag(pig_cursor at, list order);
const pig_field *pig_limit_bag(pig_cursor at, const expression *count);
const pig_field *pig_distinct_bag(query *q, position place, const pig_field *bag);
/* A view's tuples as a value. */
const expression *pig_collect(query *q, position place, const pig_field *bag);
/* COUNT, COUNT_STAR, SUM, AVG, MIN or MAX. */
const pig_field *pig_fold_bag(query *q, position place, const char *name, const pig_field *bag);

/* totals.c */

/* The aggregate call for SUM or AVG of a bigdecimal. */
const expression *pig_total_call(query *q, position place, const expression *item, bool averages);

/* foreach.c */

pig_rows pig_bind_foreach(pig_binder *binder, const pig_statement *foreach, pig_rows rows);

/* combinations.c: JOIN, CROSS, UNION, GROUP and CUBE. */

pig_rows pig_bind_join(pig_binder *binder, const pig_statement *join);
pig_rows pig_bind_union(pig_binder *binder, const pig_statement *all);
pig_rows pig_bind_group(pig_binder *binder, const pig_statement *group);
pig_rows pig_bind_cube(pig_binder *binder, const pig_statement *cube, pig_rows rows);

/* plans.c */

/* Projects the values into new columns, and replaces each by its column. */
relation *pig_define_all(query *q, relation *plan, list *values);
/* The same types and names, with these values. */
list pig_with_values(query *q, list fields, list values);
/* Adds the rows of a table function, and gives the values of their columns. */
list pig_generate(query *q, relation **plan, const expression *call);
/* Ascending sort keys for those of the values that have an order. */
list pig_ascending(query *q, list values);
relation *pig_union_of(query *q, position place, list plans);

#endif

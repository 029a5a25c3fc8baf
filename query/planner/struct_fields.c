/* struct_fields.c - makes a field of a table's struct a column of the scan, so that the struct need
 * be neither built nor carried along. */
#include "query/planner/passes.h"
#include "query/runtime/task.h"

static const column *scan_field(query *q, relation *scan, const column *whole, size_t field)
{
    size_t count = scan->columns.count;
    size_t place = (size_t)list_index(scan->columns, whole);
    if (scan->fields[place] >> SQL_FIELD_SHIFT)
        return NULL;
    size_t number = scan->fields[place] | (field + 1) << SQL_FIELD_SHIFT;
    size_t *fields = query_alloc(q, (count + 1) * sizeof *fields);
    for (size_t i = 0; i < count; i++)
        if ((fields[i] = scan->fields[i]) == number)
            return scan->columns.items[i];
    fields[count] = number;
    scan->fields = fields;
    const column *added =
        column_new(q, whole->schema->names[field], whole->schema->children[field]);
    scan->columns = list_from(q, (const void *const *)scan->columns.items, count);
    list_add(q, &scan->columns, added);
    return added;
}

static const column *field_from(query *q, relation *rows, const column *whole, size_t field);

static const column *field_below(query *q, const relation *rows, const column *whole, size_t field)
{
    EACH(relation, input, rows->inputs)
        if (list_holds(input->columns, whole))
            return field_from(q, input, whole, field);
    return NULL;
}

/* Has `rows` give a field of one of its columns too. NULL unless that comes straight from a scan.
 */
static const column *field_from(query *q, relation *rows, const column *whole, size_t field)
{
    const column *found = NULL;
    switch (rows->kind) {
    case RELATION_SCAN:
        return scan_field(q, rows, whole, field);
    case RELATION_PROJECT:
        EACH(const definition, each, rows->definitions)
            if (each->column == whole && each->value->column)
                found = field_below(q, rows, each->value->column, field);
        if (found && !list_holds(rows->columns, found))
            list_add(q, &rows->definitions, pass_on(q, found));
        break;
    case RELATION_FILTER:
    case RELATION_JOIN:
    case RELATION_WINDOW:
    case RELATION_GENERATE:
    case RELATION_SORT:
    case RELATION_LIMIT:
        found = field_below(q, rows, whole, field);
        break;
    default:
        break;
    }
    if (found)
        relation_refresh(q, rows);
    return found;
}

static const expression *replace_field(query *q, void *rows, const expression *part)
{
    const expression *whole = is_call_of(part, ".") ? part->arguments.items[0] : NULL;
    if (!whole || !whole->column || whole->schema->id != MR_SCHEMA_STRUCT)
        return NULL;
    const expression *field = part->arguments.items[1];
    const column *found = field_below(q, rows, whole->column, (size_t)field->literal.integer);
    return found ? expression_of_column(q, found, part->place) : NULL;
}

relation *scan_struct_fields(query *q, relation *root)
{
    EACH(relation, input, root->inputs)
        scan_struct_fields(q, input);
    relation_rewrite(q, root, replace_field, root);
    return root;
}

/* hive_cells.h - how Hive's tables read a scalar from text, and which lines of a file they skip. */
#ifndef COMMON_HIVE_CELLS_H
#define COMMON_HIVE_CELLS_H

#include <mr.h>

#define HIVE_RULES_PROPERTY "mrjob.input.as.hive"
#define HIVE_LENIENT_PROPERTY "mrjob.input.lenient"
#define HIVE_HEADER_PROPERTY "mrjob.input.csv.skip.lines"
#define HIVE_FOOTER_PROPERTY "mrjob.input.csv.skip.footer.lines"

/* clang-format off */
#define HIVE_RULES_PROPERTIES                                                                      \
    {HIVE_RULES_PROPERTY, "false", "Read rows and cells as a Hive table does."},              \
    {HIVE_LENIENT_PROPERTY, "false", "With as.hive, a cell that does not parse is null."}
/* clang-format on */

typedef enum hive_rules {
    HIVE_EXACT,  /* not Hive's: no value is changed or dropped */
    HIVE_STRICT, /* Hive's, but what it would quietly make null is a problem */
    HIVE_LENIENT
} hive_rules;

hive_rules hive_rules_of(mr_task *task, const mr_split *split);
/* Gives `problem`. If the rules are lenient it gives NULL instead, and makes the value null. */
const char *hive_null_if_lenient(mr_task *task, hive_rules rules, const char *problem,
                                 mr_value *value);

/* Replaces text by a scalar. Unlike mr_cast, it rounds a decimal and drops an integer's fraction.
 * Returns NULL, or a problem that lasts until the next cast. */
const char *hive_cell_parse(mr_task *task, const mr_schema *schema, mr_value *value,
                            mr_arena *memory);

/* The plain bytes of a text file that lie between its header lines and its footer lines. */
bool hive_body_of(mr_task *task, const mr_split *split, mr_source_range *body);

#endif

#include "settings.h"

#include "common/csv/hive_cells.h"
#include "common/files/format_settings.h"

#include <fnmatch.h>

enum { DEFAULT_MULTILINE_LIMIT = 4 << 20 };

const mr_property_doc csv_properties[] = {
    {SETTING("delimiter"), "from the first rows",
     "What separates cells: one character, tab, or an octal code such as \\001."},
    {SETTING("header"), "true, unless columns are given", "Whether a row names the columns."},
    {SETTING("columns"), "from the header", "The names of the columns, separated by commas."},
    {SETTING("usual.schema"), "none", "The columns of a file that may or may not have a header."},
    {SETTING("skip.lines"), "any titles", "The number of lines to skip above the table."},
    {HIVE_FOOTER_PROPERTY, "0", "With as.hive, the number of lines to skip at a file's end."},
    {SETTING("trim"), "if the header is padded", "Drop the blanks around unquoted cells."},
    {SETTING("quotes"), "true; false in Hive's text", "Whether cells may be quoted."},
    {SETTING("escape"), "none",
     "The character that escapes a quote or, without quotes, a delimiter."},
    {SETTING("null"), "empty; \\N in Hive's text", "The unquoted cell that stands for a null."},
    {SETTING("collection.delimiter"), "\\002", "In Hive's text, what separates items."},
    {SETTING("map.key.delimiter"), "\\003", "In Hive's text, what follows a map's key."},
    {SETTING("short.rows"), "false", "Accept short rows; the missing cells are empty."},
    {SETTING("formula.guard"), "only before a formula",
     "Drop the apostrophe in '=1+1. If true, also before any +, - or @."},
    {SETTING("multiline.limit"), "4M", "The longest quoted cell that may hold a line break."},
    HIVE_RULES_PROPERTIES,
    MR_SOURCE_PROPERTIES,
    {0}};

static choice read_choice(mr_task *task, const mr_split *split, const char *name)
{
    if (!mr_split_property(task, split, name))
        return NOT_SET;
    return format_flag(task, split, name, false) ? SET_TRUE : SET_FALSE;
}

bool settings_read(mr_task *task, const mr_split *split, variant asked, settings *out)
{
    static const char delimiters[] = {[TAB_DELIMITED] = '\t', [HIVE_TEXT] = '\1'};
    const char *schema = mr_split_property(task, split, "mrjob.input.schema");
    const char *lines = mr_split_property(task, split, SETTING("skip.lines"));
    *out = (settings){.variant = asked,
                      .delimiter =
                          csv_byte_property(task, split, SETTING("delimiter"), delimiters[asked]),
                      .columns = mr_split_property(task, split, SETTING("columns")),
                      .schema = schema ? mr_schema_of_columns(task, schema) : NULL,
                      .header = read_choice(task, split, SETTING("header")),
                      .trim = read_choice(task, split, SETTING("trim")),
                      .skip_lines = -1,
                      .short_rows = read_choice(task, split, SETTING("short.rows")) == SET_TRUE};
    const char *usual = mr_split_property(task, split, SETTING("usual.schema"));
    out->usual = usual && !out->columns && !schema ? mr_schema_of_columns(task, usual) : NULL;
    if (lines && !mr_parse_long(mr_string(lines), &out->skip_lines))
        mr_fail(task, SETTING("skip.lines") " is \"%.40s\"; give a whole number", lines);
    return !mr_failed(task);
}

/* Spark puts a job's UUID in each name, as in part-00000-UUID-c000.csv. */
static bool is_from_spark(const mr_split *split)
{
    return fnmatch("*part-[0-9]*-*-*-*-*-*[-.]c[0-9][0-9][0-9].csv*", split->path, 0) == 0;
}

dialect settings_dialect(mr_task *task, const mr_split *split, char delimiter, bool is_hive)
{
    choice guard = read_choice(task, split, SETTING("formula.guard"));
    choice quoting = read_choice(task, split, SETTING("quotes"));
    bool quotes = quoting == NOT_SET ? !is_hive : quoting == SET_TRUE;
    const char *null = mr_split_property(task, split, SETTING("null"));
    return (dialect){.delimiter = delimiter,
                     .quotes = quotes,
                     .escape = csv_escape_property(task, split, SETTING("escape")),
                     .may_be_escaped = quotes &&
                                       !mr_split_property(task, split, SETTING("escape")) &&
                                       is_from_spark(split),
                     .trim = read_choice(task, split, SETTING("trim")) == SET_TRUE,
                     .guard = guard == SET_TRUE              ? DROP_ANY_GUARD
                              : guard == NOT_SET && !is_hive ? DROP_FORMULA_GUARD
                                                             : KEEP_APOSTROPHES,
                     .null = mr_string(null      ? null
                                       : is_hive ? "\\N"
                                                 : ""),
                     .multiline_limit = mr_property_size(task, SETTING("multiline.limit"),
                                                         DEFAULT_MULTILINE_LIMIT),
                     .record_limit = mr_record_limit(task)};
}

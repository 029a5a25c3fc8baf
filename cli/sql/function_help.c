/* function_help.c - SHOW FUNCTIONS, DESCRIBE FUNCTION and the manual's page, from the one table. */
#include "cli/sql/printer.h"
#include "cli/sql/session.h"

#include <fnmatch.h>
#include <stdio.h>

/* A function with no help serves only the parser or the planner. */
static bool is_shown(const function *each)
{
    return each->details->usage && each->details->help;
}

static int by_text(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

static list function_names(query *q)
{
    list names = {0};
    for (const function_group *group = function_groups; group->title; group++)
        for (const function *each = group->functions; each->name; each++)
            if (is_shown(each))
                list_add(q, &names, each->name);
    if (names.count)
        qsort((void *)names.items, names.count, sizeof *names.items, by_text);
    return names;
}

/* Takes LIKE's % and _, and the * and | of older versions of Hive. */
static bool matches(query *q, const char *patterns, const char *name)
{
    char *rest = query_format(q, "%s", patterns);
    for (char *at = rest; *at; at++)
        *at = (char)(*at == '%' ? '*' : *at == '_' ? '?' : *at);
    for (const char *pattern; (pattern = strsep(&rest, "|"));)
        if (fnmatch(pattern, name, FNM_CASEFOLD) == 0)
            return true;
    return false;
}

int run_show_functions(session *self, parser *p)
{
    query *q = p->q;
    const char *pattern =
        parser_accept(p, "LIKE") || p->next->kind == TOKEN_STRING ? parse_string(p)->text : "*";
    expect_end(p);
    list names = function_names(q);
    list shown = {0};
    EACH(const char, name, names)
        if (matches(q, pattern, name))
            list_add(q, &shown, name);
    return print_cells(q, "function string", shown);
}

int run_describe_function(session *self, parser *p)
{
    query *q = p->q;
    parser_accept(p, "EXTENDED");
    if (p->next->kind == TOKEN_END)
        parser_fail(p, "a function's name");
    const token *wanted = p->next++;
    expect_end(p);
    char *name = lower_case(q, wanted->text);
    const function *found = function_named(name);
    if (!found && q->find_user_function)
        found = q->find_user_function(q, name);
    if (!found || !is_shown(found))
        query_fail_unknown(q, wanted->place, "function", name, function_names(q));
    return print_lines(
        q, LIST(q, query_format(q, "%s - %s", found->details->usage, found->details->help)));
}

static void print_cell(const char *cell, const char *special)
{
    for (; *cell; cell++)
        printf("%s%c", strchr(special, *cell) ? "\\" : "", *cell);
}

int print_function_reference(void)
{
    printf(
        "# Functions of HiveQL\n\n`mrjob sql --reference` writes this page. `SHOW FUNCTIONS` and "
        "`DESCRIBE FUNCTION name` give the same.\nSee [Queries](sql.md) for the rest of the "
        "language.\n");
    for (const function_group *group = function_groups; group->title; group++) {
        printf("\n## %s\n\n| Function | Result |\n|---|---|\n", group->title);
        for (const function *each = group->functions; each->name; each++) {
            if (!is_shown(each))
                continue;
            printf("| `");
            print_cell(each->details->usage, "|");
            printf("` | ");
            print_cell(each->details->help, "|*<");
            printf(" |\n");
        }
    }
    return fflush(stdout) == 0 ? EXIT_DONE : EXIT_FAILED;
}

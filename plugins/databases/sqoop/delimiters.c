#include "delimiters.h"

#include "base/delimiter_text.h"
#include "common/files/format_settings.h"

#include <time.h>

static int character(mr_task *task, const mr_split *input, const char *name, int fallback)
{
    const char *text = format_setting(task, input, name);
    int found = text ? delimiter_from_text(text) : fallback;
    if (text && found < 0)
        mr_fail(task, "%s is \"%s\"; give one ASCII character, or an escape such as \\t or \\001",
                name, text);
    /* To Sqoop, \0 turns off escaping or enclosing. */
    return !found && fallback == NO_CHARACTER ? NO_CHARACTER : found;
}

bool delimiters_read(mr_task *task, const mr_split *input, delimiters *self)
{
    const char *null_string = format_setting(task, input, "sqoop.null.string");
    const char *null_other = format_setting(task, input, "sqoop.null.non.string");
    const int always = character(task, input, "sqoop.enclosed.by", NO_CHARACTER);
    const int optional = character(task, input, "sqoop.optionally.enclosed.by", NO_CHARACTER);
    *self = (delimiters){character(task, input, "sqoop.fields.terminated.by", ','),
                         character(task, input, "sqoop.lines.terminated.by", '\n'),
                         character(task, input, "sqoop.escaped.by", NO_CHARACTER),
                         always == NO_CHARACTER ? optional : always,
                         always != NO_CHARACTER,
                         mr_string(null_string ? null_string : "null"),
                         mr_string(null_other ? null_other : "null"),
                         null_string != NULL};
    const int all[] = {self->field, self->line, self->escape, self->enclose};
    for (size_t i = 0; i < sizeof all / sizeof *all; i++)
        for (size_t earlier = 0; earlier < i; earlier++)
            if (all[i] != NO_CHARACTER && all[i] == all[earlier])
                return mr_fail(task, "the characters that end fields and lines, escape and enclose "
                                     "must all differ");
    tzset();
    return self->line ? !mr_failed(task) : mr_fail(task, "a line cannot end with \\0");
}

static int64_t offset_at(int64_t utc)
{
    struct tm parts;
    return localtime_r(&(time_t){utc}, &parts) ? parts.tm_gmtoff : 0;
}

int64_t utc_to_local(int64_t seconds)
{
    return seconds + offset_at(seconds);
}

int64_t local_to_utc(int64_t seconds)
{
    return seconds - offset_at(seconds - offset_at(seconds));
}

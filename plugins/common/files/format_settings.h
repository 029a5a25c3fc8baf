/* format_settings.h - the properties of an input, which may have its own, or of the output. */
#ifndef COMMON_FORMAT_SETTINGS_H
#define COMMON_FORMAT_SETTINGS_H

#include <mr.h>

/* `input` is NULL for the output. Gives NULL if it is not set. */
static inline const char *format_setting(mr_task *task, const mr_split *input, const char *name)
{
    return input ? mr_split_property(task, input, name) : mr_property(task, name, NULL);
}

/* As mr_property_bool. */
static inline bool format_flag(mr_task *task, const mr_split *input, const char *name,
                               bool fallback)
{
    const char *text = format_setting(task, input, name);
    if (!text)
        return fallback;
    const mr_value word = mr_trim(mr_string(text));
    if (mr_names_match(word, mr_string("true")))
        return true;
    if (!mr_names_match(word, mr_string("false")))
        mr_fail(task, "%s is \"%.40s\"; give true or false", name, text);
    return false;
}

#endif

/* strings.h - see functions/strings.c. No argument is null, unless that file says so. */
#ifndef SQL_STRINGS_H
#define SQL_STRINGS_H

#include "query/runtime/task.h"

/* Fails the task if a result of this size is over the limit for a record. */
bool sql_text_fits(uint64_t size);
/* Room for a result, or NULL if it does not fit. */
char *sql_text_room(uint64_t size);
/* These make copies that last as long as the row. */
mr_value sql_keep_text(const mr_buffer *built);
char *sql_c_string(mr_value text);
/* Whether a text that is not empty starts with a letter that ASCII lacks. */
bool sql_starts_with_foreign_letter(mr_value text);
/* 0 for a capital, 1 for a small letter, 2 for a digit, and otherwise 3. */
int sql_character_class(uint32_t code);
/* Whether the text is this word, in any case of ASCII letters. */
bool sql_is_word(mr_value text, const char *word);
bool sql_has_part(mr_value bytes, mr_value part);

mr_value sql_length(mr_value text);
mr_value sql_upper(mr_value text);
mr_value sql_lower(mr_value text);
mr_value sql_initcap(mr_value text);
mr_value sql_concat(const mr_value *parts, size_t count);
/* The separator comes first. */
mr_value sql_concat_ws(const mr_value *parts, size_t count);
mr_value sql_substr(mr_value text, mr_value start, mr_value length);
mr_value sql_substring_index(mr_value text, mr_value delimiter, mr_value number);
mr_value sql_ltrim(mr_value text, mr_value characters);
mr_value sql_rtrim(mr_value text, mr_value characters);
mr_value sql_pad(mr_value text, mr_value length, mr_value padding, bool at_start);
mr_value sql_repeat(mr_value text, mr_value times);
mr_value sql_reverse(mr_value text);
mr_value sql_locate(mr_value part, mr_value text, mr_value start);
mr_value sql_replace(mr_value text, mr_value old, mr_value replacement);
mr_value sql_translate(mr_value text, mr_value from, mr_value to);
mr_value sql_find_in_set(mr_value text, mr_value list);
mr_value sql_like(mr_value text, mr_value pattern);
mr_value sql_like_with(mr_value text, mr_value pattern, mr_value escape);

#define sql_octet_length(text) mr_int((text).size)
#define sql_substr_from(text, start) sql_substr(text, start, mr_long(INT64_MAX))
#define sql_varchar(text, length) sql_substr(text, mr_long(1), length)
#define sql_trim(text, characters) sql_ltrim(sql_rtrim(text, characters), characters)
#define sql_trim_spaces(text) sql_trim(text, mr_text(" ", 1))
#define sql_ltrim_spaces(text) sql_ltrim(text, mr_text(" ", 1))
#define sql_rtrim_spaces(text) sql_rtrim(text, mr_text(" ", 1))
#define sql_lpad(text, length, padding) sql_pad(text, length, padding, true)
#define sql_rpad(text, length, padding) sql_pad(text, length, padding, false)
#define sql_space(times) sql_repeat(mr_text(" ", 1), times)
#define sql_instr(text, part) sql_locate(part, text, mr_int(1))
#define sql_locate_first(part, text) sql_locate(part, text, mr_int(1))
#define sql_ascii(text) mr_int((text).size ? (signed char)*(text).data : 0)

#endif

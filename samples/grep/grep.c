/*
 * grep - counts each match of a regular expression, as Hadoop's example does, or keeps the lines
 * that match. The syntax is PCRE2's, which is close to Java's.
 *
 *     mrjob -D 'grep.pattern=dfs[a-z.]+' grep --then topn logs/ commonest/
 *     mrjob -D grep.pattern=ERROR -D grep.lines=true grep logs/ errors/
 *
 * The .configure hook picks the functions from the properties, and rejects a bad pattern at once.
 */
/* mrjob links: -lpcre2-8 */
#include <mr.h>

#define PCRE2_CODE_UNIT_WIDTH 8
#include <pcre2.h>

static pcre2_code *pattern;
static pcre2_match_data *match;
static size_t jit_size; /* 0 if the pattern is interpreted */
static int64_t group;

static bool find(mr_task *task, mr_value line, size_t from)
{
    PCRE2_SPTR text = (PCRE2_SPTR)line.data;
    int result = jit_size ? pcre2_jit_match(pattern, text, line.size, from, 0, match, NULL) : 0;
    if (!jit_size || result == PCRE2_ERROR_JIT_STACKLIMIT) /* the interpreter's stack can grow */
        result = pcre2_match(pattern, text, line.size, from, PCRE2_NO_JIT, match, NULL);
    if (result < PCRE2_ERROR_NOMATCH)
        mr_fail(task, "grep.pattern backtracks too much on this line; simplify it");
    return result >= 0;
}

static void count_matches(mr_task *task, mr_value offset, mr_value line)
{
    const PCRE2_SIZE *whole = pcre2_get_ovector_pointer(match);
    const PCRE2_SIZE *part = whole + 2 * group;
    for (size_t from = 0; from <= line.size && find(task, line, from);) {
        if (part[0] != PCRE2_UNSET)
            mr_emit(task, mr_text(line.data + part[0], part[1] - part[0]), mr_long(1));
        from = whole[1] + (whole[0] == whole[1]);
        while (whole[0] == whole[1] && from < line.size && (line.data[from] & 0xc0) == 0x80)
            from++; /* after an empty match, step over a whole character */
    }
}

static void keep_line(mr_task *task, mr_value offset, mr_value line)
{
    if (find(task, line, 0))
        mr_emit(task, line, mr_null());
}

static void sum(mr_task *task, mr_value text, mr_values *counts)
{
    int64_t total = 0;
    for (mr_value count; mr_next(counts, &count);)
        total += mr_as_long(count);
    mr_emit(task, text, mr_long(total));
}

static bool compile(mr_task *task, const char *source)
{
    int error;
    PCRE2_SIZE offset;
    pcre2_code_free(pattern);
    pattern = pcre2_compile((PCRE2_SPTR)source, PCRE2_ZERO_TERMINATED,
                            PCRE2_UTF | PCRE2_MATCH_INVALID_UTF, &error, &offset, NULL);
    if (!pattern) {
        PCRE2_UCHAR why[200];
        pcre2_get_error_message(error, why, sizeof why);
        return mr_fail(task, "grep.pattern: %s at offset %zu; correct it", (char *)why, offset);
    }
    /* With PCRE2_MATCH_INVALID_UTF, the JIT of PCRE2 10.42 lets these match only ASCII. And
     * pcre2_jit_match ignores some options at the start of a pattern, such as (*NOTEMPTY). */
    if (!strstr(source, "\\D") && !strstr(source, "\\S") && !strstr(source, "\\W") &&
        !strstr(source, "(*"))
        pcre2_jit_compile(pattern, PCRE2_JIT_COMPLETE);
    pcre2_pattern_info(pattern, PCRE2_INFO_JITSIZE, &jit_size);
    pcre2_match_data_free(match);
    match = pcre2_match_data_create_from_pattern(pattern, NULL);
    return match || mr_fail(task, "there is no memory for grep.pattern");
}

static void configure(mr_task *task, mr_job *job)
{
    const char *source = mr_property(task, "grep.pattern", NULL);
    if (!source) {
        mr_fail(task, "grep has no pattern; give one with -D grep.pattern=REGEX");
    } else if (mr_property_bool(task, "grep.lines", false)) {
        job->map = keep_line;
        job->combine = job->reduce = NULL;
        job->value_type = "NullWritable";
        job->reducers = MR_MAP_ONLY;
    } else {
        group = mr_property_long(task, "grep.group", 0);
    }
    if (source && compile(task, source) && (group < 0 || group >= pcre2_get_ovector_count(match)))
        mr_fail(task, "grep.pattern has no group %lld; correct grep.group", (long long)group);
}

static const mr_property_doc properties[] = {
    {"grep.pattern", "none", "The regular expression."},
    {"grep.group", "0", "The group to count; 0 is the whole match."},
    {"grep.lines", "false", "Keep the matching lines instead of counting matches."},
    {0}};

MR_JOB(.name = "grep", .summary = "finds a regular expression", .properties = properties,
       .configure = configure, .map = count_matches, .combine = sum, .reduce = sum,
       .input_value_type = "Text", .key_type = "Text", .value_type = "LongWritable",
       .independent_keys = true);

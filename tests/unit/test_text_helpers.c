/* The SDK's text helpers against plain loops, on text that touches unreadable pages. */
#include "suite.h"

#include <mr.h>

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

enum { AT_PAGE_START, AT_PAGE_END, SIDES, MAX_SIZE = 70, ROUNDS = 300 };

static mr_value guarded(int side, const char *text, size_t size)
{
    static char *page;
    size_t page_size = (size_t)sysconf(_SC_PAGESIZE);
    if (!page) {
        char *three = mmap(NULL, 3 * page_size, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        ck_assert(three != MAP_FAILED);
        page = three + page_size;
        ck_assert_int_eq(mprotect(page, page_size, PROT_READ | PROT_WRITE), 0);
    }
    return mr_text(memcpy(side == AT_PAGE_END ? page + page_size - size : page, text, size), size);
}

/* Mostly the alphabet's first byte, in some rounds, so that pieces of every length occur. */
static mr_value random_text(int side, size_t size, const char *alphabet, size_t letters)
{
    static unsigned seed = 1;
    char text[MAX_SIZE];
    int rarity = 1 + rand_r(&seed) % 12;
    for (size_t i = 0; i < size; i++)
        text[i] = alphabet[rand_r(&seed) % rarity ? 0 : (size_t)rand_r(&seed) % letters];
    return guarded(side, text, size);
}

/* ck_assert records every success, which is too slow for these loops. */
static void expect(bool truth, mr_value text)
{
    if (!truth)
        ck_abort_msg("wrong for the %u bytes \"%.*s\"", text.size, (int)text.size, text.data);
}

static void check_tokens(mr_value text)
{
    mr_value rest = text;
    mr_value token;
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end < text.size && !memchr(" \t\r\n\f", text.data[end], 5))
            continue;
        if (end > start)
            expect(mr_next_token(&rest, &token) && token.data == text.data + start &&
                       token.size == end - start,
                   text);
        start = end + 1;
    }
    expect(!mr_next_token(&rest, &token), text);
}

static void check_fields(mr_value text, char separator)
{
    mr_value rest = text;
    mr_value field;
    for (size_t start = 0, end = 0; end <= text.size; end++) {
        if (end < text.size && text.data[end] != separator)
            continue;
        expect(mr_next_field(&rest, separator, &field) && field.data == text.data + start &&
                   field.size == end - start,
               text);
        start = end + 1;
    }
    expect(!mr_next_field(&rest, separator, &field), text);
}

START_TEST(tokens_and_fields_match_a_plain_loop)
{
    static const char alphabet[] = "x \t\r\n\f\v\b\x0e,\0\x89\xa0\xff";
    for (size_t size = 0; size <= MAX_SIZE; size++) {
        for (int round = 0; round < ROUNDS; round++) {
            mr_value text = random_text(_i, size, alphabet, sizeof alphabet - 1);
            check_tokens(text);
            check_fields(text, ',');
            check_fields(text, '\0');
            check_fields(text, '\xff');
            check_tokens(random_text(_i, size, " x\t", 3));
        }
    }
}
END_TEST

static void check_long(mr_value text)
{
    char *copy = mr_copy(text.data, text.size);
    char *end;
    errno = 0;
    int64_t expected = strtoll(copy, &end, 10);
    bool valid = end != copy && !errno && end + strspn(end, " \t") == copy + text.size;
    free(copy);
    int64_t number = 77;
    expect(mr_parse_long(text, &number) == valid && number == (valid ? expected : 77), text);
}

START_TEST(whole_numbers_match_strtoll)
{
    static const char *const edges[] = {"9223372036854775807",  "9223372036854775808",
                                        "-9223372036854775808", "-9223372036854775809",
                                        "18446744073709551617", "000000000000000000000000012"};
    for (size_t i = 0; i < sizeof edges / sizeof *edges; i++)
        check_long(guarded(_i, edges[i], strlen(edges[i])));
    static const char alphabet[] = "9012345678 \t+-/:.\xb9";
    for (size_t size = 0; size <= 22; size++)
        for (int round = 0; round < 5 * ROUNDS; round++)
            check_long(random_text(_i, size, alphabet, sizeof alphabet - 1));
}
END_TEST

START_TEST(fractions)
{
    static const struct {
        const char *text;
        double number;
    } good[] = {{"0.1", 0.1}, {" -2.5e3\t", -2500}, {"+7", 7}, {"-Infinity", -INFINITY}};
    static const char *const bad[] = {"", " ", "1,5", "1.5x", "1 5", "--1", "+-1", "e5", "0x10"};
    double number = 0;
    for (size_t i = 0; i < sizeof good / sizeof *good; i++) {
        mr_value text = guarded(_i, good[i].text, strlen(good[i].text));
        expect(mr_parse_double(text, &number) && number == good[i].number, text);
    }
    for (size_t i = 0; i < sizeof bad / sizeof *bad; i++) {
        mr_value text = guarded(_i, bad[i], strlen(bad[i]));
        expect(!mr_parse_double(text, &number), text);
    }
    ck_assert(mr_parse_double(guarded(_i, "NaN", 3), &number) && isnan(number));
}
END_TEST

START_TEST(trimming_and_matching)
{
    ck_assert(mr_equals(mr_trim(guarded(_i, " \ta b\r\n", 7)), "a b"));
    ck_assert(mr_equals(mr_trim(guarded(_i, "  ", 2)), ""));
    ck_assert(mr_starts_with(guarded(_i, "abc", 3), "ab"));
    ck_assert(!mr_starts_with(guarded(_i, "ab", 2), "abc"));
    ck_assert(!mr_equals(guarded(_i, "abc", 3), "ab"));
}
END_TEST

void add_tests(TCase *tests)
{
    tcase_add_loop_test(tests, tokens_and_fields_match_a_plain_loop, AT_PAGE_START, SIDES);
    tcase_add_loop_test(tests, whole_numbers_match_strtoll, AT_PAGE_START, SIDES);
    tcase_add_loop_test(tests, fractions, AT_PAGE_START, SIDES);
    tcase_add_loop_test(tests, trimming_and_matching, AT_PAGE_START, SIDES);
}

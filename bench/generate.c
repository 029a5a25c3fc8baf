/*
 * generate.c - the benchmark's inputs. `generate KIND BYTES SEED` writes whole lines to standard
 * output until there are at least BYTES; the same arguments always give the same bytes.
 */
#include <math.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    VOCABULARY = 1000000,
    PRODUCTS = 100000,
    BYTES_PER_USER = 500,     /* two million users in a gigabyte of clicks */
    BYTES_PER_CUSTOMER = 250, /* four million customers for a gigabyte of purchases */
    LONG_KEY = 1000,
    READ_SIZE = 150,
    LARGE_VALUE = 1000000,
    MAX_LINE_SIZE = 1 << 20,
    CHUNK = 1 << 20
};

static uint64_t state;
static uint64_t total_bytes;
static uint64_t line_number;
static char chunk[CHUNK + MAX_LINE_SIZE];
static char *cursor = chunk;

static uint64_t scramble(uint64_t x)
{
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* SplitMix64. */
static uint64_t next_random(void)
{
    return scramble(state += 0x9e3779b97f4a7c15U);
}

static uint64_t below(uint64_t limit)
{
    return (next_random() >> 32) * limit >> 32;
}

/* From 0 to limit - 1, where n is about 1 / (n + 1) times as likely as 0. */
static uint64_t zipf(uint64_t limit)
{
    return (uint64_t)exp((double)(next_random() >> 11) * 0x1p-53 * log((double)limit + 1)) - 1;
}

static void put(const char *text)
{
    size_t size = strlen(text);
    memcpy(cursor, text, size);
    cursor += size;
}

static void put_number(uint64_t number)
{
    char digits[20];
    int count = 0;
    do
        digits[count++] = (char)('0' + number % 10);
    while (number /= 10);
    while (count)
        *cursor++ = digits[--count];
}

static void put_random(uint64_t count)
{
    static const char alphabet[] =
        "0123456789ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz-_";
    for (uint64_t i = 0, bits = 0; i < count; i++, bits >>= 6) {
        if (i % 10 == 0)
            bits = next_random();
        *cursor++ = alphabet[bits & 63];
    }
}

static struct word {
    char letters[15];
    uint8_t size;
} vocabulary[VOCABULARY];

/* Distinct words, the common ones shorter, as in prose. */
static void invent_words(void)
{
    static uint8_t taken[1 << 24];
    for (size_t rank = 0; rank < VOCABULARY;) {
        struct word *word = &vocabulary[rank];
        uint64_t digits = (uint64_t)fmin(log10((double)rank + 1), 5); /* so that its letters fit */
        word->size = (uint8_t)(2 + digits + below(3 + digits));
        uint64_t hash = 0;
        for (int i = 0; i < word->size; i++) {
            word->letters[i] = (char)('a' + below(26));
            hash = scramble(hash + (uint64_t)word->letters[i]);
        }
        rank += !taken[hash % sizeof taken];
        taken[hash % sizeof taken] = 1;
    }
}

static void put_words(uint64_t count)
{
    if (!vocabulary[0].size)
        invent_words();
    for (uint64_t i = 0; i < count; i++) {
        const struct word *word = &vocabulary[zipf(VOCABULARY)];
        if (i)
            put(" ");
        memcpy(cursor, word->letters, sizeof word->letters);
        cursor += word->size;
    }
}

static void words(void)
{
    put_words(5 + below(15));
}

static void documents(void)
{
    put("doc");
    put_number(line_number);
    put("\t");
    put_words(50 + below(300));
}

static void sales(void)
{
    put_number(line_number);
    put(",product_");
    put_number(below(PRODUCTS));
    put(",");
    put_number(1 + below(99999));
}

/* An order, a product and an amount of money, with these texts around them. */
static void put_order(const char *start, const char *second, const char *third, const char *end)
{
    put(start);
    put_number(line_number);
    put(second);
    put("product_");
    put_number(below(PRODUCTS));
    put(third);
    put_number(below(1000));
    put(".");
    put_number(below(10));
    put_number(below(10));
    put(end);
}

static void orders(void)
{
    put_order(line_number ? "" : "order,product,amount\n", ",", ",", "");
}

static void quoted(void)
{
    put_order(line_number ? "\"" : "order,product,amount,note\r\n\"", "\",\"", "\",\"", "\",\"");
    put(line_number % 4 ? "paid, no remarks\"\r" : "ring twice,\nask for \"\"Sam\"\"\"\r");
}

static void objects(void)
{
    put_order("{\"order\":", ",\"product\":\"", "\",\"amount\":", "}");
}

/* As a Streaming mapper prints them for the aggregate reducer. */
static void tallies(void)
{
    put("LongValueSum:product_");
    put_number(below(PRODUCTS));
    put("\t");
    put_number(1 + below(99999));
}

/* Each user's clicks fall within one day, so some gaps are short and some long. */
static void visits(void)
{
    uint64_t user = below(total_bytes / BYTES_PER_USER + 1);
    put("user");
    put_number(user);
    put(",");
    put_number(1700000000 + scramble(user) % 2000000 + below(86400));
    put(",/page/");
    put_number(zipf(10000));
}

static void sort(void)
{
    put_random(10);
    put("\t");
    put_random(88);
}

/* The line's number keeps keys distinct, so that every engine must give the same order. */
static void urlsort(void)
{
    static const char *const sections[] = {"/catalogue/products/", "/catalogue/reviews/",
                                           "/news/archive/articles/", "/community/forum/threads/"};
    put("https://www.site");
    put_number(zipf(200));
    put(".example.com");
    put(sections[below(4)]);
    put_words(1);
    put("/");
    put_random(4);
    put_number(line_number);
    put(".html\t");
    put_random(10 + below(30));
}

static void onekey(void)
{
    put("k\t");
    put_random(2);
}

/* Lines of 50 bytes on average, so a fifth of the purchases' size holds nearly all customers. */
static void customers(void)
{
    put("c");
    put_number(line_number);
    put("\t");
    put_random(30 + below(21));
}

static void purchases(void)
{
    put("c");
    put_number(below(total_bytes / BYTES_PER_CUSTOMER + 1));
    put("\t");
    put_number(100000000000 + line_number);
    put(",product_");
    put_number(below(PRODUCTS));
    put(",");
    put_random(20 + below(40));
}

static void distinct(void)
{
    for (int i = 0; i < 5; i++) {
        put(i ? " " : "");
        put_random(19);
    }
}

static void hotwords(void)
{
    for (int i = 0; i < 10; i++)
        put("the ");
    put_words(1);
}

/* Greek, Cyrillic and Chinese letters stand for the Latin ones of ordinary words. */
static void foreign(void)
{
    char *start = cursor;
    words();
    char latin[512];
    size_t size = (size_t)(cursor - start);
    memcpy(latin, start, size);
    cursor = start;
    for (size_t i = 0, script = 0; i < size; i++) {
        if (!i || latin[i - 1] == ' ')
            script = (size_t)latin[i] % 3;
        if (latin[i] != ' ')
            put(script == 0 ? "\xce" : script == 1 ? "\xd0" : "\xe4\xb8");
        *cursor++ = (char)(latin[i] == ' ' ? ' ' : 0xa3 + latin[i] - 'a');
    }
}

static void hotkey(void)
{
    if (below(10))
        put("Hot-key-01");
    else
        put_random(10);
    put("\t");
    put_random(88);
}

static void put_keyed(uint64_t number)
{
    put_number(1000000000 + number);
    put("\t");
    put_random(88);
}

static void ascending(void)
{
    put_keyed(line_number);
}

static void descending(void)
{
    put_keyed(8000000000 - line_number);
}

static void longkeys(void)
{
    for (int i = 0; i < LONG_KEY / 10 - 1; i++)
        put("/sixtyfour");
    put_random(10);
    put("\t");
    put_random(20);
}

static void largevalues(void)
{
    put_random(10);
    put("\t");
    put_random(LARGE_VALUE);
}

/* Each key has one value, so that every engine must give the same lines whatever it does with
 * ties. */
static void put_value_of(uint64_t key)
{
    put("\tnote-");
    put_number(scramble(key));
}

static void integers(void)
{
    uint64_t key = below(1U << 31);
    put(key % 2 ? "-" : "");
    put_number(key);
    put_value_of(key);
}

/* With a last digit that is not 0, and below ten million, every engine prints these alike. */
static void doubles(void)
{
    uint64_t whole = 1 + below(1000000);
    uint64_t fraction = 101 + 2 * below(450);
    put(whole % 2 ? "-" : "");
    put_number(whole);
    put(".");
    put_number(fraction);
    put_value_of(whole * 1000 + fraction);
}

/* The key has a region, two letters and a number, between dots. */
static void fields(void)
{
    static const char *const regions[] = {"NORTH_.", "SOUTH_.", "EAST_.", "WEST_."};
    put(regions[below(4)]);
    put_random(2);
    put(".");
    put_number(scramble(line_number) >> 14);
    put("\t");
    put_random(70);
}

static void accesses(void)
{
    uint64_t address = scramble(zipf(VOCABULARY));
    for (int i = 0; i < 4; i++) {
        put(i ? "." : "");
        put_number(address >> 8 * i & 255);
    }
    put(" GET /");
    put_words(1);
    put(".html 200");
}

static void elements(void)
{
    put("<doc>");
    put_words(20 + below(30));
    put("</doc>");
}

/* FASTA reads from a random genome, of which they cover a fifth. */
static void reads(void)
{
    put(">read");
    put_number(line_number);
    put("\n");
    for (uint64_t at = next_random() % (5 * total_bytes), end = at + READ_SIZE; at < end; at++)
        *cursor++ = "ACGT"[scramble(at / 32) >> at % 32 * 2 & 3];
}

#define KIND(name)                                                                                 \
    {                                                                                              \
#name, name                                                                                \
    }

static const struct kind {
    const char *name;
    void (*put_line)(void);
} kinds[] = {KIND(words),    KIND(documents),   KIND(sales),     KIND(visits),    KIND(sort),
             KIND(urlsort),  KIND(onekey),      KIND(customers), KIND(purchases), KIND(distinct),
             KIND(hotwords), KIND(foreign),     KIND(hotkey),    KIND(ascending), KIND(descending),
             KIND(longkeys), KIND(largevalues), KIND(integers),  KIND(doubles),   KIND(fields),
             KIND(accesses), KIND(elements),    KIND(tallies),   KIND(reads),     KIND(orders),
             KIND(quoted),   KIND(objects)};

static int generate(const struct kind *kind)
{
    for (uint64_t written = 0; written < total_bytes; cursor = chunk) {
        size_t size = 0;
        for (; size < CHUNK && written + size < total_bytes; line_number++) {
            kind->put_line();
            put("\n");
            size = (size_t)(cursor - chunk);
        }
        if (fwrite(chunk, 1, size, stdout) != size || fflush(stdout) != 0) {
            perror("generate");
            return 1;
        }
        written += size;
    }
    return 0;
}

int main(int argc, char **argv)
{
    for (size_t i = 0; argc == 4 && i < sizeof kinds / sizeof *kinds; i++) {
        if (strcmp(argv[1], kinds[i].name) == 0) {
            total_bytes = strtoull(argv[2], NULL, 10);
            state = scramble(strtoull(argv[3], NULL, 10));
            return generate(&kinds[i]);
        }
    }
    fputs("usage: generate KIND BYTES SEED\n", stderr);
    return 2;
}

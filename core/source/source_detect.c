/* source_detect.c - a file's codec and encoding, and whether it can be text at all. */
#include "base/input_detection.h"
#include "base/scoped.h"
#include "context/settings.h"
#include "source/source_stream.h"

#include <ctype.h>
#include <strings.h>

#define CODEC_SETTING "mrjob.input.codec"

typedef struct magic {
    const char *bytes;
    size_t size;
    const char *name;
} magic;

static const char *find_magic(const magic *magics, const char *head, size_t size)
{
    for (; magics->name; magics++)
        if (size >= magics->size && head[0] == magics->bytes[0] &&
            memcmp(head, magics->bytes, magics->size) == 0)
            return magics->name;
    return NULL;
}

/* Numbered names such as log.1 are left out, as each would cost a search of the plugins. */
static const char *extension_of(const char *path)
{
    const char *dot = strrchr(path, '.');
    return dot && isalpha((unsigned char)dot[1]) && !strchr(dot, '/') ? dot : NULL;
}

bool find_input_codec(mr_task *task, const mr_split *split, const mr_codec **codec)
{
    const char *name = mr_split_property(task, split, CODEC_SETTING);
    const char *extension = split->path ? extension_of(split->path) : NULL;
    *codec = NULL;
    if (name && strcasecmp(name, "none") != 0)
        *codec = mr_plugin_load(task, MR_PLUGIN_CODEC, name);
    else if (!name && extension)
        *codec = mr_plugin_find(task, MR_PLUGIN_CODEC, extension);
    if (*codec && !(*codec)->decode)
        return mr_fail(task, "the codec %s cannot read a file of its own", (*codec)->name);
    return !mr_failed(task);
}

static const char *compression_of(const char *head, size_t size)
{
    static const magic magics[] = {{"\x1f\x8b\x08", 3, "gzip"}, {"\x28\xb5\x2f\xfd", 4, "zstd"},
                                   {"\xfd\x37zXZ\0", 6, "xz"},  {"\x04\x22\x4d\x18", 4, "lz4"},
                                   {"\x89LZO\0", 5, "lzop"},    {NULL, 0, NULL}};
    if (size >= 10 && memcmp(head, "BZh", 3) == 0 && memcmp(head + 4, "1AY&SY", 6) == 0)
        return "bzip2";
    return find_magic(magics, head, size);
}

/* The oldest tar format has no magic number, so a header is known by its checksum: the sum of its
 * bytes, with the checksum's own field taken as spaces. */
static bool is_tar(const char *head, size_t size)
{
    enum { HEADER_SIZE = 512, SUM_AT = 148, SUM_SIZE = 8 };
    if (size < HEADER_SIZE || head[HEADER_SIZE - 1] != '\0')
        return false;
    unsigned long sum = 0;
    for (size_t at = 0; at < HEADER_SIZE; at++)
        sum += at >= SUM_AT && at < SUM_AT + SUM_SIZE ? ' ' : (unsigned char)head[at];
    char field[SUM_SIZE + 1] = {0};
    memcpy(field, head + SUM_AT, SUM_SIZE);
    return strtoul(field, NULL, 8) == sum;
}

/* Before Arrow 0.15 a stream had no mark. It starts with a length and a FlatBuffers table, whose
 * first fields are the format's version and the kind of message, 1 for a schema. */
static bool is_old_arrow_stream(const unsigned char *head, size_t size)
{
    if (size < 64 || head[0] % 8 != 4 || head[3] || head[4] > 32 || head[5] || head[6] || head[7])
        return false;
    const unsigned char *table = head + 4 + head[4];
    if (*table < 10 || *table > head[4] - 4)
        return false;
    const unsigned char *offsets = table - *table + 4;
    return offsets[0] < 24 && offsets[2] < 24 && table[offsets[0]] <= 4 && table[offsets[2]] == 1;
}

#define UNPACK "; unpack it, and name the files that it holds"
#define EXPORT "; export it as Parquet, Avro, CSV or JSON Lines"
#define OWN_FORMAT "; read it with --input-format=auto, and not from inside a compressed file"

/* A binary format that one of our input formats reads. */
typedef struct own_format {
    const char *title;
    const char *side_format; /* the one to name for a side input */
} own_format;

static own_format own_format_of(const mr_split *split, const char *head, size_t size)
{
    const char *columnar = columnar_format_of(split->file, head, size);
    if (columnar)
        return (own_format){strcmp(columnar, "parquet") == 0 ? "Parquet"
                            : strcmp(columnar, "orc") == 0   ? "an ORC file"
                                                             : "an RCFile",
                            "table"};
    /* Hive's text has \1 between its fields, so these magic numbers alone prove nothing. */
    bool has_nul = size >= 4 && memchr(head, '\0', size);
    if (has_nul && sequence_is_magic(head))
        return (own_format){"a SequenceFile", "sequence"};
    if (size >= 4 && memcmp(head, "Obj\1", 4) == 0 && (has_nul || memmem(head, size, "avro.", 5)))
        return (own_format){"an Avro file", "table"};
    return (own_format){0};
}

/* What a file is and what to do with it, if it starts as a binary format that we do not read. */
static const char *foreign_format_of(const char *head, size_t size)
{
    static const magic magics[] = {
        {"PK\3\4", 4, "a zip archive or a workbook; unzip it, or save its sheet as CSV"},
        {"PK\5\6", 4, "an empty zip archive; leave it out"},
        {"7z\xbc\xaf\x27\x1c", 6, "a 7z archive" UNPACK},
        {"Rar!\x1a\x07", 6, "a RAR archive" UNPACK},
        {"\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1", 8, "an old Office file; save it as CSV or text"},
        {"ARROW1\0\0", 8, "an Arrow file" EXPORT},
        {"FEA1\0\0\0\0", 8, "an Arrow (Feather) file" EXPORT},
        {"\x89HDF\r\n\x1a\n", 8, "an HDF5 file" EXPORT},
        {"SQLite format 3\0", 16, "an SQLite database" EXPORT},
        {"\x1f\x9d\x90", 3, "the output of compress; decompress it with gzip -d"},
        {"\xff\x06\0\0sNaPpY", 10, "Snappy's own framing, not Hadoop's; decompress it first"},
        {NULL, 0, NULL}};
    /* A continuation mark, then the schema's length, which is a multiple of 8. */
    if ((size >= 8 && memcmp(head, "\xff\xff\xff\xff", 4) == 0 && head[4] % 8 == 0 && !head[7]) ||
        is_old_arrow_stream((const unsigned char *)head, size))
        return "an Arrow stream" EXPORT;
    return is_tar(head, size) ? "a tar archive" UNPACK : find_magic(magics, head, size);
}

/* The byte order of text whose first characters are mostly ASCII in UTF-16 without a mark. */
static const char *unmarked_utf16_order(const char *head, size_t size)
{
    if (size < 8 || (head[0] && head[1]))
        return NULL;
    const size_t low = head[0] == '\0';
    size_t ascii = 0;
    for (size_t at = 0; at + 1 < size; at += 2) {
        unsigned char byte = (unsigned char)head[at + low];
        ascii += !head[at + 1 - low] && byte < 0x7f && (byte >= ' ' || isspace(byte));
    }
    return ascii < size / 2 * 3 / 4 ? NULL : low ? "BE" : "LE";
}

bool check_is_text(mr_task *task, const mr_split *split, const mr_codec *codec, const char *head,
                   size_t size)
{
    const char *order = unmarked_utf16_order(head, size);
    if (order && !mr_split_property(task, split, SETTING_ENCODING))
        return mr_fail(task,
                       "offset 0: this looks like UTF-16 without a byte-order mark; pass "
                       "--encoding=UTF-16%s, or --encoding=UTF-8 to read it as it is",
                       order);
    const char *name = compression_of(head, size);
    const char *binary = foreign_format_of(head, size);
    const own_format own = binary ? (own_format){0} : own_format_of(split, head, size);
    SCOPED_FREE char *own_text = own.title ? mr_format("%s" OWN_FORMAT, own.title) : NULL;
    binary = binary ? binary : own_text;
    if (!(name || binary) || (!codec && mr_split_property(task, split, CODEC_SETTING)))
        return !mr_failed(task);
    if (codec && binary)
        return mr_fail(task, "offset 0: inside the %s data is %s", codec->name, binary);
    if (codec)
        return mr_fail(task, "offset 0: inside the %s data is %s data; decompress the file once",
                       codec->name, name);
    if (own.title && split->aside)
        return mr_fail(task,
                       "offset 0: this is %s; give \"%s\" as the format, which is the third "
                       "argument of mr_cache_lookup and mr_reader_open",
                       own.title, own.side_format);
    if (binary)
        return mr_fail(
            task, "offset 0: this is %s (or pass -D " CODEC_SETTING "=none to read it as text)",
            binary);
    return mr_fail(task,
                   "offset 0: this is %s data, but its name does not say so; give it the codec's "
                   "extension, or pass -D " CODEC_SETTING "=%s (or =none to read it as it is)",
                   name, name);
}

const char *find_input_encoding(mr_task *task, const mr_split *split, const char *head, size_t size)
{
    static const magic magics[] = {{"\xef\xbb\xbf", 3, "UTF-8"},  {"\xff\xfe\0\0", 4, "UTF-32"},
                                   {"\0\0\xfe\xff", 4, "UTF-32"}, {"\xff\xfe", 2, "UTF-16"},
                                   {"\xfe\xff", 2, "UTF-16"},     {NULL, 0, NULL}};
    const char *given = mr_split_property(task, split, SETTING_ENCODING);
    if (given && (strcasecmp(given, "UTF-8") == 0 || strcasecmp(given, "UTF8") == 0))
        return NULL;
    const char *marked = find_magic(magics, head, size);
    if (marked)
        return marked == magics[0].name ? NULL : marked;
    return given && *given ? given : NULL;
}

bool mr_source_describe(mr_task *task, const mr_split *whole, mr_source_kind kind,
                        mr_description *description)
{
    const mr_codec *codec;
    if (!find_input_codec(task, whole, &codec))
        return false;
    if (codec)
        description->add_fact(description, "codec", codec->name);
    if (kind == MR_SOURCE_BINARY)
        return true;
    char head[4];
    int64_t size = whole->file && !codec ? mr_file_read(whole->file, 0, head, sizeof head) : 0;
    if (size < 0)
        return false;
    const char *encoding = find_input_encoding(task, whole, head, (size_t)size);
    if (encoding)
        description->add_fact(description, "encoding", encoding);
    return !encoding || converter_check(task, encoding);
}

/* server.c - from a JDBC address to one of our URIs, and statements that run outside a job. */
#include "base/percent.h"
#include "base/scoped.h"
#include "cli/sqoop/sqoop.h"
#include "config/default_fs.h"
#include "context/secrets.h"

#include <unistd.h>

enum { BATCH_ROWS = 256 };

typedef struct address {
    const char *user;
    const char *password;
    const char *tls;    /* MySQL's */
    mr_buffer settings; /* libpq's, each after an ampersand */
} address;

/* These only tune a JDBC driver. We always speak UTF-8. */
static const char IGNORED_PARAMETERS[] =
    "useUnicode characterEncoding autoReconnect useCursorFetch defaultFetchSize "
    "defaultRowFetchSize "
    "rewriteBatchedStatements reWriteBatchedInserts tinyInt1isBit yearIsDateType serverTimezone "
    "allowPublicKeyRetrieval useServerPrepStmts cachePrepStmts dontTrackOpenResources stringtype "
    "connectTimeout socketTimeout loginTimeout tcpKeepAlive ApplicationName useLegacyDatetimeCode "
    "useJDBCCompliantTimezoneShift allowMultiQueries failOverReadOnly maxReconnects "
    "autoReconnectForPools characterSetResults transformedBitIsBoolean useCompression "
    "prepStmtCacheSize prepStmtCacheSqlLimit nullCatalogMeansCurrent "
    "netTimeoutForStreamingResults prepareThreshold";

static void take_parameter(sqoop *self, address *to, const char *name, char *value)
{
    const bool is_mysql = self->dialect == DIALECT_MYSQL;
    *percent_decode(value, mr_string(value), PERCENT_PATH) = '\0';
    const bool is_on = strcmp(value, "false") != 0 && strncasecmp(value, "disable", 7) != 0 &&
                       strcasecmp(value, "preferred") != 0;
    if (strcmp(name, "user") == 0) {
        to->user = value;
    } else if (strcmp(name, "password") == 0) {
        to->password = value;
    } else if (is_mysql && strcmp(name, "zeroDateTimeBehavior") == 0) {
        if (strcasestr(value, "null"))
            config_add(&self->line.given, "mysql.zero.dates.null", "true", BY_OPTION, 0);
    } else if (is_mysql &&
               is_listed(name, "useSSL useSsl requireSSL sslMode verifyServerCertificate")) {
        if (is_on && (*name == 'v' || strcasestr(value, "verify")))
            to->tls = "verify";
        else if (is_on && !to->tls)
            to->tls = "require";
    } else if (!is_mysql && strcmp(name, "currentSchema") == 0) {
        mr_buffer_printf(&to->settings, "&options=-csearch_path%%3D");
        percent_encode(&to->settings, value, "", PERCENT_PATH);
    } else if (!is_mysql && is_listed(name, "sslmode sslcert sslkey sslrootcert options")) {
        mr_buffer_printf(&to->settings, "&%s=", name);
        percent_encode(&to->settings, value, "", PERCENT_PATH);
    } else if (!is_mysql && strcmp(name, "ssl") == 0) {
        if (is_on && !strstr(GIVEN(self, CONNECT), "sslmode="))
            mr_buffer_printf(&to->settings, "&sslmode=verify-full");
    } else if (!is_listed(name, IGNORED_PARAMETERS)) {
        /* After a password, hide the name: it may be the rest of a password with an ampersand. */
        mr_fail(self->task, "--connect has a parameter that is not supported%s%s",
                to->password ? "" : ": ", to->password ? "" : name);
    }
}

/* Attempts inherit the environment, on a cluster too, and nothing stores it. */
static bool set_password(sqoop *self, const char *password)
{
    SCOPED(mr_buffer_free) mr_buffer file = {0};
    if (GIVEN(self, PASSWORD_FILE)) {
        SCOPED_FREE char *path =
            default_fs_path(&self->task->properties, GIVEN(self, PASSWORD_FILE));
        if (!mr_file_load(self->task, path, &file))
            return false;
        file.data[strcspn(file.data, "\r\n")] = '\0';
        password = file.data;
    } else if (GIVEN(self, PROMPT)) {
        password = getpass("Enter password: ");
    } else if (GIVEN(self, PASSWORD)) {
        password = GIVEN(self, PASSWORD);
    }
    if (password) {
        secrets_learn("password", password);
        setenv(self->dialect == DIALECT_MYSQL ? "MYSQL_PWD" : "PGPASSWORD", password, 1);
    }
    return true;
}

bool sqoop_connect(sqoop *self)
{
    const mr_value given = mr_string(GIVEN(self, CONNECT) ? GIVEN(self, CONNECT) : "");
    if (mr_starts_with(given, "jdbc:mysql://") || mr_starts_with(given, "jdbc:mariadb://"))
        self->dialect = DIALECT_MYSQL;
    else if (!mr_starts_with(given, "jdbc:postgresql:"))
        return mr_fail(self->task,
                       "give --connect jdbc:postgresql://HOST/DATABASE, or the same with "
                       "mysql or mariadb; no other server is supported");
    SCOPED_FREE char *copy = mr_format("%s", strchr(given.data + strlen("jdbc:"), ':') + 1);
    char *parameters = copy;
    const char *server = strsep(&parameters, "?");
    address to = {0};
    for (char *value; (value = strsep(&parameters, "&"));) {
        const char *name = strsep(&value, "=");
        if (*name)
            take_parameter(self, &to, name, value ? value : (char[]){""});
    }
    if (strpbrk(server, "@#"))
        mr_fail(self->task, "give the user with --username and the password with --password-file");
    mr_buffer uri = {0};
    mr_buffer_printf(&uri, "%s://", self->dialect == DIALECT_MYSQL ? "mysql" : "postgresql");
    const char *user = GIVEN(self, USERNAME) ? GIVEN(self, USERNAME) : to.user;
    if (user) {
        percent_encode(&uri, user, "", PERCENT_PATH);
        mr_buffer_push(&uri, '@');
    }
    const bool has_host = strncmp(server, "//", 2) == 0;
    mr_buffer_printf(&uri, "%s%s", has_host ? "" : "localhost/", server + (has_host ? 2 : 0));
    if (to.tls || to.settings.size)
        mr_buffer_printf(&uri, "?%s%s", to.tls ? "tls=" : "",
                         to.tls ? to.tls : to.settings.data + 1);
    mr_buffer_free(&to.settings);
    self->uri = uri.data;
    return task_ok(self->task) && set_password(self, to.password);
}

/* As in Sqoop, a dot is part of a table's name. An empty schema before it keeps the plugin from
 * reading it as SCHEMA.TABLE. */
char *sqoop_path(const sqoop *self, const char *table)
{
    if (!table)
        return mr_format("%s", self->uri);
    if (GIVEN(self, SCHEMA))
        return mr_format("%s#%s.%s", self->uri, GIVEN(self, SCHEMA), table);
    return mr_format("%s#%s%s", self->uri, strchr(table, '.') ? "." : "", table);
}

void sqoop_append_table(const sqoop *self, const char *table, mr_buffer *sql)
{
    if (GIVEN(self, SCHEMA)) {
        sql_append_name(self->dialect, mr_string(GIVEN(self, SCHEMA)), sql);
        mr_buffer_push(sql, '.');
    }
    sql_append_name(self->dialect, mr_string(table), sql);
}

bool sqoop_run_statement(const sqoop *self, const char *sql, row_fn *visit, void *context)
{
    mr_task *task = self->task;
    const char *name = dialect_name(self->dialect);
    const mr_input_format *format = mr_plugin_load(task, MR_PLUGIN_INPUT_FORMAT, name);
    if (format && !format->open_scan)
        return mr_fail(task, "an older %s.so hides the shipped one; take it off MRJOB_PLUGIN_PATH",
                       name);
    SCOPED_FREE char *option = mr_format("%s.statement=%s", name, sql);
    const mr_split input = {self->uri, .aside = true, .options = (const char *[]){option, NULL}};
    const mr_schema *columns;
    void *scanner = format ? format->open_scan(task, &input, &(mr_scan){0}, &columns) : NULL;
    if (!scanner)
        return false;
    mr_vector *vectors = mr_alloc(columns->count * sizeof *vectors);
    mr_value *cells = mr_alloc(columns->count * sizeof *cells);
    uint64_t offsets[BATCH_ROWS];
    for (mr_rows rows = {BATCH_ROWS, .offsets = offsets};
         format->next_rows(task, scanner, &rows) && rows.count; rows.count = 0) {
        for (size_t i = 0; i < columns->count; i++)
            format->read_column(task, scanner, i, (mr_selection){NULL, rows.count}, &vectors[i]);
        for (size_t row = 0; row < rows.count; row++) {
            for (size_t i = 0; i < columns->count; i++)
                cells[i] = vectors[i].values[row];
            visit(context, cells, columns->count);
        }
    }
    format->close_scan(scanner);
    free(vectors);
    free(cells);
    return task_ok(task);
}

typedef struct first_cells {
    words *found;
    size_t rows;
} first_cells;

static void take_first(void *context, const mr_value *cells, size_t count)
{
    first_cells *self = context;
    if (self->rows++ && !mr_is_null(*cells))
        words_append(self->found, mr_copy(cells->data, cells->size));
}

bool sqoop_first_column(const sqoop *self, const char *sql, words *found)
{
    return sqoop_run_statement(self, sql, take_first, &(first_cells){found, 0});
}

static void append_schema(const sqoop *self, mr_buffer *sql)
{
    if (GIVEN(self, SCHEMA))
        sql_append_string(self->dialect, mr_string(GIVEN(self, SCHEMA)), sql);
    else
        mr_buffer_printf(sql, self->dialect == DIALECT_MYSQL ? "DATABASE()" : "current_schema()");
}

/* A partition's rows come with its table, and a staging table is another job's. */
bool sqoop_list_tables(const sqoop *self, words *found)
{
    SCOPED(mr_buffer_free) mr_buffer sql = {0};
    mr_buffer_printf(&sql, "SELECT name FROM (%s",
                     self->dialect == DIALECT_MYSQL
                         ? "SELECT table_name AS name FROM information_schema.tables WHERE"
                           " table_type IN ('BASE TABLE', 'SYSTEM VERSIONED') AND table_schema = "
                         : "SELECT relname AS name FROM pg_class JOIN pg_namespace AS n ON n.oid ="
                           " relnamespace WHERE relkind IN ('r', 'p') AND NOT relispartition"
                           " AND nspname = ");
    append_schema(self, &sql);
    mr_buffer_printf(&sql, ") AS t WHERE name NOT LIKE 'mrjob_staging_job%%' ORDER BY 1");
    return sqoop_first_column(self, sql.data, found);
}

char *sqoop_primary_key(const sqoop *self, const char *table)
{
    SCOPED(mr_buffer_free) mr_buffer sql = {0};
    if (self->dialect == DIALECT_MYSQL) {
        mr_buffer_printf(&sql, "SELECT GROUP_CONCAT(column_name ORDER BY seq_in_index) FROM"
                               " information_schema.statistics WHERE index_name = 'PRIMARY'"
                               " AND table_schema = ");
        append_schema(self, &sql);
        mr_buffer_printf(&sql, " AND table_name = ");
        sql_append_string(self->dialect, mr_string(table), &sql);
    } else {
        SCOPED(mr_buffer_free) mr_buffer quoted = {0};
        sqoop_append_table(self, table, &quoted);
        mr_buffer_printf(&sql,
                         "SELECT string_agg(attname, ',' ORDER BY array_position(conkey, attnum))"
                         " FROM pg_constraint JOIN pg_attribute ON attrelid = conrelid AND"
                         " attnum = ANY (conkey) WHERE contype = 'p' AND conrelid = to_regclass(");
        sql_append_string(self->dialect, mr_string(quoted.data), &sql);
        mr_buffer_printf(&sql, ")");
    }
    SCOPED(words_free) words found = {0};
    sqoop_first_column(self, sql.data, &found);
    return found.count ? mr_format("%s", *found.list) : NULL;
}

#include "database.h"

#include "base/percent.h"
#include "base/scoped.h"

#include <mysqld_error.h>
#include <stdarg.h>
#include <stdio.h>

enum { BINARY_CHARSET = 63, MAX_PORT = 65535, CONNECT_SECONDS = 60 };

/* A job's code may pause between rows, and its session must last until the commit. */
static const char SETTINGS[] =
    "SET sql_mode = REPLACE(@@sql_mode, 'NO_BACKSLASH_ESCAPES', ''), net_write_timeout = 31536000,"
    " wait_timeout = 31536000, lock_wait_timeout = 60, autocommit = 1, sql_select_limit = "
    "18446744073709551615";

/* The parts of a URI. Those that it lacks are NULL, and come from the option files. */
typedef struct address {
    char *user;
    char *host;
    char *name;
    int64_t port;
    my_bool needs_tls;
    my_bool verifies;
} address;

/* Decodes in place. NULL for a part that is missing or empty. */
static char *decoded(char *text)
{
    if (text)
        *percent_decode(text, mr_string(text), PERCENT_PATH) = '\0';
    return text && *text ? text : NULL;
}

/* Cuts up `uri`. A path is shown by `ps` and stored in the job's plan, so it may hold no password.
 */
static bool parse_uri(mr_task *task, const char *path, char *uri, address *found)
{
    char *rest = strstr(uri, "://");
    const bool is_ours =
        mr_starts_with(mr_string(uri), "mysql://") || mr_starts_with(mr_string(uri), "mariadb://");
    rest = is_ours ? rest + strlen("://") : uri;
    char *options = rest;
    strsep(&options, "?");
    char *host = strsep(&rest, "/");
    char *mark = strrchr(host, '@');
    if (mark) {
        *mark = '\0';
        found->user = host;
        host = mark + 1;
    }
    char *port = strchr(host + (*host == '[' ? strcspn(host, "]") : 0), ':');
    if (port)
        *port++ = '\0';
    const bool has_port = !port || (mr_parse_long(mr_string(port), &found->port) &&
                                    found->port > 0 && found->port <= MAX_PORT);
    if ((found->user && strchr(found->user, ':')) || (!has_port && strchr(path, '@')) ||
        (options && strstr(options, "password")))
        return mr_fail(task, "take the password out of the URI, where others can see it, and give "
                             "it in ~/.my.cnf or MYSQL_PWD");
    host += *host == '[';
    host[strcspn(host, "]")] = '\0';
    found->user = decoded(found->user);
    found->host = decoded(host);
    found->name = decoded(rest);
    found->verifies = (my_bool)(options && strcmp(options, "tls=verify") == 0);
    found->needs_tls = (my_bool)(found->verifies || (options && !strcmp(options, "tls=require")));
    return (is_ours && has_port && (!options || found->needs_tls)) ||
           mr_fail(task,
                   "expected mysql://[USER@][HOST][:PORT]/DATABASE[?tls=require|verify]#TABLE");
}

bool database_open(mr_task *task, database *self, const char *path)
{
    *self = (database){.task = task};
    SCOPED_FREE char *uri = mr_copy(path, strcspn(path, "#"));
    address to = {0};
    if (mr_failed(task) || !parse_uri(task, path, uri, &to))
        return false;
    MYSQL *connection = self->connection = mysql_init(NULL);
    mysql_options(connection, MYSQL_READ_DEFAULT_GROUP, "mrjob");
    mysql_options(connection, MYSQL_OPT_LOCAL_INFILE, &(unsigned){0});
    mysql_options(connection, MYSQL_OPT_CONNECT_TIMEOUT, &(unsigned){CONNECT_SECONDS});
    if (to.host) /* or localhost would mean the default socket, whatever the port */
        mysql_options(connection, MYSQL_OPT_PROTOCOL, &(unsigned){MYSQL_PROTOCOL_TCP});
    if (to.needs_tls)
        mysql_options(connection, MYSQL_OPT_SSL_ENFORCE, &to.needs_tls);
    if (to.verifies)
        mysql_options(connection, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &to.verifies);
    /* The character set comes last, since an option file may name another. */
    if (!mysql_real_connect(connection, to.host, to.user, getenv("MYSQL_PWD"), to.name,
                            (unsigned)to.port, NULL, 0) ||
        mysql_set_character_set(connection, "utf8mb4"))
        return database_fail(self);
    if (to.needs_tls && !mysql_get_ssl_cipher(connection))
        return mr_fail(task, "the server offers no TLS, which the URI asks for");
    /* A new session would have none of this one's settings, locks and transaction. */
    mysql_options(connection, MYSQL_OPT_RECONNECT, &(my_bool){0});
    return database_send(self, SETTINGS, strlen(SETTINGS));
}

bool database_open_for_writing(mr_task *task, database *self, const char *path)
{
    database_open(task, self, path);
    database_run(self, "SET sql_notes = 1, sql_mode = "
                       "'STRICT_ALL_TABLES,NO_AUTO_VALUE_ON_ZERO,NO_ENGINE_SUBSTITUTION'");
    return !mr_failed(task);
}

void database_close(database *self)
{
    mysql_close(self->connection);
    self->connection = NULL;
}

bool database_fail(database *self)
{
    return mr_fail(self->task, "MySQL: %s", mysql_error(self->connection));
}

bool database_send(database *self, const char *sql, size_t size)
{
    return !mr_failed(self->task) &&
           (!mysql_real_query(self->connection, sql, size) || database_fail(self));
}

MYSQL_RES *database_query(database *self, const char *format, ...)
{
    if (mr_failed(self->task))
        return NULL;
    va_list arguments;
    va_start(arguments, format);
    char *sql;
    int size = vasprintf(&sql, format, arguments);
    va_end(arguments);
    if (size < 0) {
        mr_fail(self->task, "out of memory");
        return NULL;
    }
    bool has_result = database_send(self, sql, (size_t)size) && mysql_field_count(self->connection);
    free(sql);
    MYSQL_RES *result = has_result ? mysql_store_result(self->connection) : NULL;
    if (has_result && !result)
        database_fail(self);
    return result;
}

char *first_cell(MYSQL_RES *result)
{
    MYSQL_ROW row = result ? mysql_fetch_row(result) : NULL;
    char *cell = row && *row ? mr_format("%s", *row) : NULL;
    mysql_free_result(result);
    return cell;
}

bool database_check_warnings(database *self)
{
    MYSQL_RES *warnings =
        mysql_warning_count(self->connection) ? database_query(self, "SHOW WARNINGS") : NULL;
    for (MYSQL_ROW row; warnings && (row = mysql_fetch_row(warnings));)
        if (strtol(row[1], NULL, 10) != ER_BINLOG_UNSAFE_STATEMENT)
            mr_fail(self->task, "MySQL: %s; change the column's type or the data", row[2]);
    mysql_free_result(warnings);
    return !mr_failed(self->task);
}

static mr_schema_id id_of_field(const MYSQL_FIELD *field)
{
    const bool is_unsigned = field->flags & UNSIGNED_FLAG;
    switch (field->type) {
    case MYSQL_TYPE_TINY:
        return is_unsigned ? MR_SCHEMA_SMALLINT : MR_SCHEMA_TINYINT;
    case MYSQL_TYPE_YEAR:
        return MR_SCHEMA_SMALLINT;
    case MYSQL_TYPE_SHORT:
        return is_unsigned ? MR_SCHEMA_INT : MR_SCHEMA_SMALLINT;
    case MYSQL_TYPE_INT24:
        return MR_SCHEMA_INT;
    case MYSQL_TYPE_LONG:
        return is_unsigned ? MR_SCHEMA_BIGINT : MR_SCHEMA_INT;
    case MYSQL_TYPE_LONGLONG:
        return MR_SCHEMA_BIGINT;
    case MYSQL_TYPE_FLOAT:
        return MR_SCHEMA_FLOAT;
    case MYSQL_TYPE_DOUBLE:
        return MR_SCHEMA_DOUBLE;
    case MYSQL_TYPE_DATE:
        return MR_SCHEMA_DATE;
    case MYSQL_TYPE_DATETIME:
        return MR_SCHEMA_TIMESTAMP;
    case MYSQL_TYPE_TIMESTAMP:
        return MR_SCHEMA_INSTANT;
    case MYSQL_TYPE_BIT:
        return field->length == 1 ? MR_SCHEMA_BOOLEAN : MR_SCHEMA_BINARY;
    case MYSQL_TYPE_NULL:
    case MYSQL_TYPE_NEWDECIMAL:
    case MYSQL_TYPE_TIME:
    case MYSQL_TYPE_JSON:
        return MR_SCHEMA_STRING;
    default:
        return field->charsetnr == BINARY_CHARSET ? MR_SCHEMA_BINARY : MR_SCHEMA_STRING;
    }
}

const mr_schema *schema_of_field(mr_task *task, const MYSQL_FIELD *field)
{
    const bool is_unsigned = field->flags & UNSIGNED_FLAG;
    if (field->type == MYSQL_TYPE_LONGLONG && is_unsigned)
        return mr_schema_decimal(task, sizeof "18446744073709551615" - 1, 0);
    /* The length counts the point and the sign. */
    const unsigned long precision = field->length - (field->decimals > 0) - !is_unsigned;
    if (field->type == MYSQL_TYPE_NEWDECIMAL && precision && precision <= MR_MAX_PRECISION &&
        field->decimals <= precision)
        return mr_schema_decimal(task, (int)precision, (int)field->decimals);
    return mr_schema_simple(task, id_of_field(field));
}

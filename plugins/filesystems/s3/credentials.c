#include "credentials.h"

#include "base/child_process.h"
#include "base/environment.h"
#include "base/hex.h"
#include "base/scoped.h"
#include "base/words.h"
#include "common/files/delegation.h"

#include <errno.h>
#include <fcntl.h>
#include <jansson.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <poll.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/mman.h>
#include <unistd.h>

#define SECRET_VARIABLE "MRJOB_S3_RENEWAL_SECRET"
#define EXPIRY_VARIABLE "MRJOB_S3_EXPIRY"

enum {
    MAX_EARLY_SECONDS = 15 * 60,
    MAX_COMMAND_SECONDS = 120,
    MAX_OUTPUT_SIZE = 1 << 20,
    SECRET_SIZE = 32
};

/* Forks share it, so that the command runs once for all of them. A node agent's heartbeats keep it
 * fresh for an attempt that makes no request for a long time. */
static struct {
    pthread_mutex_t lock;
    credentials keys;
    time_t renew_at; /* 0 before the first keys */
} * shared;

__attribute__((constructor)) static void share_with_forks(void)
{
    shared = mmap(NULL, sizeof *shared, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (shared == MAP_FAILED)
        shared = mr_alloc(sizeof *shared);
    pthread_mutexattr_t kind;
    pthread_mutexattr_init(&kind);
    pthread_mutexattr_setpshared(&kind, PTHREAD_PROCESS_SHARED);
    pthread_mutexattr_setrobust(&kind, PTHREAD_MUTEX_ROBUST);
    pthread_mutex_init(&shared->lock, &kind);
}

static void lock(void)
{
    if (pthread_mutex_lock(&shared->lock) == EOWNERDEAD) {
        shared->renew_at = 0;
        pthread_mutex_consistent(&shared->lock);
    }
}

/* If a renewal gives the same keys again, the next one comes sooner, but still before they end. */
static void keep(const credentials *keys)
{
    const time_t now = time(NULL);
    const time_t half = (keys->expiry - now) / 2;
    const time_t due = keys->expiry - (half < MAX_EARLY_SECONDS ? half : MAX_EARLY_SECONDS);
    shared->keys = *keys;
    shared->renew_at = !keys->expiry ? INT64_MAX : half > 0 ? due : now + 1;
}

static bool copy_word(char *to, size_t room, const char *text)
{
    for (const char *at = text; *at; at++)
        if (*at <= ' ' || *at == '\x7f')
            return false;
    return (size_t)snprintf(to, room, "%s", text) < room;
}

static bool set_keys(credentials *out, const char *access, const char *secret, const char *token)
{
    return *access && *secret && copy_word(out->access_key, sizeof out->access_key, access) &&
           copy_word(out->secret_key, sizeof out->secret_key, secret) &&
           copy_word(out->token, sizeof out->token, token);
}

/* ISO 8601, as in 2024-03-01T12:00:00.5+01:00. */
static bool parse_time(const char *text, time_t *out)
{
    struct tm fields = {0};
    const char *rest = strptime(text, "%Y-%m-%dT%H:%M:%S", &fields);
    if (rest && *rest == '.')
        rest += 1 + strspn(rest + 1, "0123456789");
    if (rest && *rest)
        rest = strptime(rest, "%z", &fields);
    const long offset = fields.tm_gmtoff;
    *out = timegm(&fields) - offset;
    return rest && !*rest;
}

static const char *text_or_empty(const json_t *object, const char *name)
{
    const char *text = json_string_value(json_object_get(object, name));
    return text ? text : "";
}

static bool parse_output(const mr_buffer *output, credentials *out)
{
    json_t *found = output->size ? json_loadb(output->data, output->size, 0, NULL) : NULL;
    const char *expiry = text_or_empty(found, "Expiration");
    bool ok =
        json_integer_value(json_object_get(found, "Version")) == 1 &&
        set_keys(out, text_or_empty(found, "AccessKeyId"), text_or_empty(found, "SecretAccessKey"),
                 text_or_empty(found, "SessionToken")) &&
        (!*expiry || parse_time(expiry, &out->expiry));
    json_decref(found);
    return ok;
}

static bool read_to_end(mr_task *task, int fd, mr_buffer *output)
{
    for (const time_t deadline = time(NULL) + MAX_COMMAND_SECONDS;
         time(NULL) < deadline && output->size < MAX_OUTPUT_SIZE;) {
        mr_progress(task);
        if (poll(&(struct pollfd){fd, POLLIN, 0}, 1, 1000) <= 0) {
            if (mr_interrupted(task))
                break;
            continue;
        }
        ssize_t got = read(fd, mr_buffer_reserve(output, 4096), 4096);
        if (got == 0)
            return true;
        output->size += got > 0 ? (size_t)got : 0;
    }
    return false;
}

/* Returns what went wrong, or NULL. The output holds secrets, so it is never shown. */
static const char *run_command(mr_task *task, const char *command, credentials *out)
{
    SCOPED(words_free) words argv = words_split(command);
    SCOPED(mr_buffer_free) mr_buffer output = {0};
    int ends[2];
    if (!argv.count || pipe2(ends, O_CLOEXEC) != 0)
        return "cannot be started";
    const int nothing = open("/dev/null", O_RDONLY | O_CLOEXEC);
    const pid_t child = child_spawn(argv.list, (int[]){nothing, ends[1], -1}, CHILD_SEARCH_PATH);
    close(nothing);
    close(ends[1]);
    const bool ended = child > 0 && read_to_end(task, ends[0], &output);
    close(ends[0]);
    const int status = ended ? child_wait(child) : child_kill(child);
    if (child < 0)
        return "cannot be started; check its path";
    if (!ended || status != 0)
        return ended ? "failed; run it to see why" : "did not end";
    if (!parse_output(&output, out))
        return "must print JSON with Version 1, AccessKeyId and SecretAccessKey";
    return out->expiry && out->expiry <= time(NULL) ? "gave keys that have expired" : NULL;
}

typedef struct encrypted_keys {
    unsigned char nonce[12];
    unsigned char tag[16];
    credentials keys;
} encrypted_keys;

/* AES-256-GCM, in place. */
static bool apply_cipher(encrypted_keys *box, const unsigned char secret[SECRET_SIZE],
                         bool encrypts)
{
    EVP_CIPHER_CTX *cipher = EVP_CIPHER_CTX_new();
    unsigned char *bytes = (unsigned char *)&box->keys;
    int size;
    bool ok =
        cipher && (!encrypts || RAND_bytes(box->nonce, sizeof box->nonce) == 1) &&
        EVP_CipherInit_ex(cipher, EVP_aes_256_gcm(), NULL, secret, box->nonce, encrypts) &&
        EVP_CipherUpdate(cipher, bytes, &size, bytes, sizeof box->keys) &&
        (encrypts ||
         EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_SET_TAG, sizeof box->tag, box->tag)) &&
        EVP_CipherFinal_ex(cipher, bytes, &size) &&
        (!encrypts || EVP_CIPHER_CTX_ctrl(cipher, EVP_CTRL_GCM_GET_TAG, sizeof box->tag, box->tag));
    EVP_CIPHER_CTX_free(cipher);
    return ok;
}

/* A file that is being rewritten fails to decrypt, and is tried again later. */
static bool load_from_driver(mr_task *task, credentials *out)
{
    const char *digits = environment_or(SECRET_VARIABLE, "");
    unsigned char secret[SECRET_SIZE] = {0};
    for (size_t i = 0; strlen(digits) == 2 * sizeof secret && i < sizeof secret; i++)
        secret[i] = (unsigned char)(hex_digit(digits[2 * i]) * 16 + hex_digit(digits[2 * i + 1]));
    /* Call the file system directly: this may run on any thread, and the file is not an input. */
    const char *path = environment_or(RENEWAL_FILE_VARIABLE, "");
    SCOPED_FREE char *scheme = mr_copy(path, strcspn(path, ":/"));
    const mr_filesystem *store =
        mr_plugin_load(task, MR_PLUGIN_FILESYSTEM, *scheme ? scheme : "file");
    void *file = store ? store->open(task, path, &(mr_file_info){0}) : NULL;
    encrypted_keys box;
    bool ok = file && store->read(task, file, 0, &box, sizeof box) == sizeof box;
    ok = file && store->close(task, file) && ok && apply_cipher(&box, secret, false);
    if (ok)
        *out = box.keys;
    return ok;
}

static void renew_on_node(mr_task *task, credentials *out)
{
    lock();
    if (!shared->renew_at) {
        credentials first = {.expiry = strtoll(environment_or(EXPIRY_VARIABLE, ""), NULL, 10)};
        set_keys(&first, environment_or("AWS_ACCESS_KEY_ID", ""),
                 environment_or("AWS_SECRET_ACCESS_KEY", ""),
                 environment_or("AWS_SESSION_TOKEN", ""));
        keep(&first);
    }
    *out = shared->keys;
    const bool is_due = time(NULL) >= shared->renew_at;
    /* This puts off the next renewal, so the load's own requests go with the old keys. */
    if (is_due)
        keep(out);
    pthread_mutex_unlock(&shared->lock);
    if (is_due && load_from_driver(task, out)) {
        lock();
        keep(out);
        pthread_mutex_unlock(&shared->lock);
    }
}

bool credentials_get(mr_task *task, const char *renewer, credentials *out)
{
    if (!*renewer) {
        renew_on_node(task, out);
        return true;
    }
    lock();
    const char *problem = NULL;
    if (time(NULL) >= shared->renew_at) {
        *out = (credentials){0};
        problem = run_command(task, renewer, out);
        if (problem && shared->keys.expiry > time(NULL)) {
            (void)fprintf(stderr, "mrjob: warning: the profile's credential_process %s\n", problem);
            *out = shared->keys;
            problem = NULL;
        }
        if (!problem)
            keep(out);
    }
    *out = shared->keys;
    pthread_mutex_unlock(&shared->lock);
    return !problem || mr_fail(task,
                               "there are no credentials for S3: the profile's "
                               "credential_process %s",
                               problem);
}

static bool offer_renewals(mr_task *task, const credentials *keys, mr_buffer *environment)
{
    static unsigned char secret[SECRET_SIZE];
    static bool has_secret;
    has_secret = has_secret || RAND_bytes(secret, sizeof secret) == 1;
    encrypted_keys box = {.keys = *keys};
    if (!has_secret || !apply_cipher(&box, secret, true))
        return mr_fail(task, "OpenSSL cannot encrypt S3's keys for the nodes");
    SCOPED_FREE char *path = mr_format("%s/s3-keys", mr_job_scratch(task));
    add_variable(environment, RENEWAL_FILE_VARIABLE, path);
    mr_buffer_printf(environment, SECRET_VARIABLE "=");
    append_hex(environment, secret, sizeof secret);
    mr_buffer_printf(environment, "%c" EXPIRY_VARIABLE "=%lld%c" MR_RENEW_AT "=%lld%c", 0,
                     (long long)keys->expiry, 0, (long long)shared->renew_at, 0);
    return mr_file_save(task, path, MR_SCRATCH | MR_REPLACE, &box, sizeof box);
}

bool s3_delegate(mr_task *task, const char *root, mr_buffer *environment)
{
    SCOPED_FREE char *process = NULL;
    credentials keys;
    if (!s3_account_export(task, environment, &process) || !process)
        return !mr_failed(task);
    if (!credentials_get(task, process, &keys))
        return false;
    add_variable(environment, "AWS_ACCESS_KEY_ID", keys.access_key);
    add_variable(environment, "AWS_SECRET_ACCESS_KEY", keys.secret_key);
    add_variable(environment, "AWS_SESSION_TOKEN", keys.token);
    return !keys.expiry || offer_renewals(task, &keys, environment);
}

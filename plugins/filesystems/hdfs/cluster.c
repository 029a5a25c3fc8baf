#include "cluster.h"
#include "base/scoped.h"

#include <ctype.h>
#include <netdb.h>
#include <stdatomic.h>
#include <strings.h>

#define RPC_ADDRESS "dfs.namenode.rpc-address"

static _Atomic(cluster *) known;

/* Returns the colon before the port, or the string's end if there is no port. */
static const char *port_of(const char *address)
{
    const char *bracket = strrchr(address, ']');
    return strchrnul(bracket ? bracket : address, ':');
}

char *host_of(const char *address)
{
    size_t size = (size_t)(port_of(address) - address);
    return *address == '[' && size > 2 ? mr_copy(address + 1, size - 2) : mr_copy(address, size);
}

bool numeric_address(const char *host, char address[INET6_ADDRSTRLEN])
{
    struct addrinfo *found;
    if (getaddrinfo(host, NULL, &(struct addrinfo){.ai_socktype = SOCK_STREAM}, &found) != 0)
        return false;
    int failure = getnameinfo(found->ai_addr, found->ai_addrlen, address, INET6_ADDRSTRLEN, NULL, 0,
                              NI_NUMERICHOST);
    freeaddrinfo(found);
    return !failure;
}

static bool is_address(const char *text)
{
    static const char allowed[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789._-:[]";
    return *text && *text != ':' && !text[strspn(text, allowed)];
}

/* A new string, without the blanks that XML files put around values; "" if it is not set. */
static char *setting(mr_task *task, const char *family, const char *suffix)
{
    SCOPED_FREE char *name = mr_format("%s%s", family, suffix);
    mr_value value = mr_trim(mr_string(mr_property(task, name, "")));
    return mr_copy(value.data, value.size);
}

static const char *web_family(const cluster *self)
{
    return self->tls ? "dfs.namenode.https-address" : "dfs.namenode.http-address";
}

static void add_namenode(cluster *self, const char *host_from, const char *port_from)
{
    const char *port = port_of(port_from);
    if (!*port)
        port = self->tls ? ":9871" : ":9870";
    int host_size = (int)(port_of(host_from) - host_from);
    if (self->namenode_count < MAX_NAMENODES)
        self->namenodes[self->namenode_count++] = mr_format("%.*s%s", host_size, host_from, port);
}

/* Adds the NameNode whose properties end in `suffix`, if there are any. */
static void add_configured(mr_task *task, cluster *self, const char *suffix)
{
    SCOPED_FREE char *web = setting(task, web_family(self), suffix);
    SCOPED_FREE char *rpc = setting(task, RPC_ADDRESS, suffix);
    const char *host = !*web || strncmp(web, "0.0.0.0:", 8) == 0 ? rpc : web;
    if (*host)
        add_namenode(self, host, web);
}

static void add_name_service(mr_task *task, cluster *self)
{
    SCOPED_FREE char *name = mr_format("dfs.ha.namenodes.%s", self->authority);
    const char *members = mr_property(task, name, "");
    mr_value rest = mr_string(members);
    for (mr_value id; *members && mr_next_field(&rest, ',', &id);) {
        id = mr_trim(id);
        SCOPED_FREE char *suffix = mr_format(".%s.%.*s", self->authority, (int)id.size, id.data);
        add_configured(task, self, suffix);
    }
    SCOPED_FREE char *suffix = mr_format(".%s", self->authority);
    if (!self->namenode_count)
        add_configured(task, self, suffix);
}

static bool have_same_host(const char *a, const char *b)
{
    return port_of(a) - a == port_of(b) - b && strncasecmp(a, b, (size_t)(port_of(a) - a)) == 0;
}

static bool is_same_rpc_address(const char *a, const char *b)
{
    const char *a_port = port_of(a);
    const char *b_port = port_of(b);
    return have_same_host(a, b) &&
           strcmp(*a_port ? a_port : ":8020", *b_port ? b_port : ":8020") == 0;
}

/* For a NameNode that no name service lists. If the site's NameNode has the same host but another
 * RPC port, this is a second cluster, and the configured web port would reach the wrong one. */
static bool add_single_namenode(mr_task *task, cluster *self)
{
    SCOPED_FREE char *site = setting(task, "fs.defaultFS", "");
    char *own = strncmp(site, "hdfs://", 7) == 0 ? site + 7 : strchr(site, '\0');
    *strchrnul(own, '/') = '\0';
    self->assumed = !is_same_rpc_address(own, self->authority);
    bool ok = !self->assumed || !have_same_host(own, self->authority) ||
              mr_fail(task,
                      "%s: the site's NameNode on that host has another port, as in %s; "
                      "for a second one write webhdfs://HOST:PORT with its web port",
                      self->root, site);
    SCOPED_FREE char *web = setting(task, web_family(self), "");
    add_namenode(self, self->authority, web);
    return ok;
}

/* An hdfs:// URI names the RPC port, and the web port must be looked up. */
static bool add_by_rpc_address(mr_task *task, cluster *self)
{
    const char *name;
    const char *value;
    for (size_t i = 0; !self->namenode_count && mr_property_at(task, i, &name, &value); i++) {
        if (!mr_starts_with(mr_string(name), RPC_ADDRESS "."))
            continue;
        SCOPED_FREE char *rpc = setting(task, name, "");
        if (is_same_rpc_address(rpc, self->authority))
            add_configured(task, self, name + strlen(RPC_ADDRESS));
    }
    return self->namenode_count || add_single_namenode(task, self);
}

/* Returns the SCHEME://AUTHORITY that hdfs:///PATH refers to, as a new string. */
static char *default_root(mr_task *task, const char *uri)
{
    char *root = setting(task, "fs.defaultFS", "");
    char *mark = strstr(root, "://");
    if (!mark && *port_of(root) && is_address(root)) { /* the old form, HOST:PORT */
        char *spelt_out = mr_format("hdfs://%s", root);
        free(root);
        return spelt_out;
    }
    if (mark)
        *strchrnul(mark + 3, '/') = '\0';
    if (mark && mark[3] && mark - root >= 4 && strncasecmp(mark - 4, "hdfs", 4) == 0)
        return root;
    mr_fail(
        task,
        "%s names no cluster, and fs.defaultFS is not HDFS; set HADOOP_CONF_DIR to the folder of "
        "the site's XML files, or write webhdfs://HOST:PORT/PATH",
        uri);
    free(root);
    return NULL;
}

static bool resolve(mr_task *task, cluster *self, const char *root)
{
    bool native = strncasecmp(root, "hdfs:", 5) == 0;
    SCOPED_FREE char *policy = setting(task, "dfs.http.policy", "");
    self->tls = native ? strcasestr(policy, "HTTPS") != NULL : strncasecmp(root, "s", 1) == 0;
    self->authority = mr_format("%s", strstr(root, "://") + 3);
    if (!is_address(self->authority))
        return mr_fail(task, "an HDFS URI must begin with a host, HOST:PORT or a name service; "
                             "a user is named by HADOOP_USER_NAME");
    add_name_service(task, self);
    if (!self->namenode_count && native && !add_by_rpc_address(task, self))
        return false;
    if (!self->namenode_count)
        add_namenode(self, self->authority, self->authority);
    for (size_t i = 0; i < self->namenode_count; i++)
        if (!is_address(self->namenodes[i]))
            return mr_fail(task, "%s: the site's files give %s as a NameNode's address; check %s",
                           root, self->namenodes[i], web_family(self));
    return true;
}

char *cluster_variable(const cluster *self, const char *what)
{
    mr_buffer name = {0};
    mr_buffer_printf(&name, "MRJOB_HDFS_%s_", what);
    for (const char *at = self->authority; *at; at++)
        mr_buffer_printf(&name, isalnum((unsigned char)*at) ? "%c" : "_%02X", *at);
    return name.data;
}

/* Start with the NameNode that the driver found active, or every attempt would wait for one that is
 * down. */
static void use_drivers_namenode(cluster *self)
{
    SCOPED_FREE char *variable = cluster_variable(self, "NAMENODE");
    const char *active = getenv(variable);
    for (size_t i = 0; active && i < self->namenode_count; i++)
        if (strcmp(self->namenodes[i], active) == 0)
            self->active = i;
}

static void cluster_free(cluster *self)
{
    for (size_t i = 0; i < self->namenode_count; i++)
        free(self->namenodes[i]);
    free(self->authority);
    free(self->root);
    free(self);
}

cluster *cluster_of(mr_task *task, const char *uri, size_t root_size)
{
    for (cluster *each = known; each; each = each->next)
        if (strncmp(each->root, uri, root_size) == 0 && !each->root[root_size])
            return each;
    cluster *self = mr_alloc(sizeof *self);
    self->root = mr_copy(uri, root_size);
    bool lacks_authority = uri[root_size - 1] == '/';
    char *root = lacks_authority ? default_root(task, uri) : mr_copy(uri, root_size);
    if (root && lacks_authority && strncasecmp(uri, "hdfs:", 5) != 0) {
        char *with_own_scheme = mr_format("%s%s", self->root, strstr(root, "://") + 3);
        free(root);
        root = with_own_scheme;
    }
    bool found = root && resolve(task, self, root);
    free(root);
    if (!found) {
        cluster_free(self);
        return NULL;
    }
    use_drivers_namenode(self);
    self->next = known;
    while (!atomic_compare_exchange_weak(&known, &self->next, self))
        continue;
    return self;
}

#include "k8s/exec_plugin.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <pthread.h>
#include <signal.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "common/base64.h"
#include "common/clock.h"

#define API_GROUP "client.authentication.k8s.io/"
/* Between looks at what poll(2) cannot wait for: a lock, or a process's exit. */
constexpr int POLL_MS = 5;

struct ExecPlugin {
    const json_t *exec, *cluster;
    pthread_mutex_t lock;
    json_t *status; /* of the last ExecCredential, or null */
    int64_t expires_wall_ms;
};

static bool has_only_strings(const json_t *exec) {
    json_foreach (argument, json_at(exec, "args"))
        if (!json_is_string(argument))
            return false;
    json_foreach (entry, json_at(exec, "env"))
        if (!json_text_at(entry, "name") || !json_text_at(entry, "value"))
            return false;
    return true;
}

ExecPlugin *exec_plugin_new(const json_t *exec, const json_t *cluster, Error *error) {
    const char *version = json_text_at(exec, "apiVersion");
    if (!json_string_length(json_at(exec, "command")) ||
        !(text_equal(version, API_GROUP "v1") || text_equal(version, API_GROUP "v1beta1"))) {
        error_store(error, ERROR_INVALID,
                    "the kubeconfig's exec plugin needs a command, and the apiVersion " API_GROUP
                    "v1 or v1beta1");
        return nullptr;
    }
    if (!has_only_strings(exec)) {
        error_store(error, ERROR_INVALID,
                    "the args and env of the kubeconfig's exec plugin must be strings: quote them");
        return nullptr;
    }
    ExecPlugin *plugin = NEW(ExecPlugin);
    plugin->exec = exec;
    plugin->cluster = cluster;
    pthread_mutex_init(&plugin->lock, nullptr);
    return plugin;
}

void exec_plugin_free(ExecPlugin *plugin) {
    if (!plugin)
        return;
    json_decref(plugin->status);
    pthread_mutex_destroy(&plugin->lock);
    free(plugin);
}

static json_t *describe_cluster(const json_t *cluster, const char *authority) {
    static const char *const keys[] = {"server", "tls-server-name", "insecure-skip-tls-verify",
                                       "proxy-url"};
    json_t *described = json_object();
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        json_object_set_new(described, keys[i], json_deep_copy(json_at(cluster, keys[i])));
    AUTO_FREE char *encoded = authority ? base64_encode(authority, strlen(authority)) : nullptr;
    json_object_set_new(described, "certificate-authority-data", json_text(encoded));
    json_foreach (entry, json_at(cluster, "extensions"))
        if (text_equal(json_text_at(entry, "name"), API_GROUP "exec"))
            json_object_set_new(described, "config", json_deep_copy(json_at(entry, "extension")));
    return described;
}

static void set_variable(Strings *variables, const char *name, const char *value) {
    AUTO_FREE char *prefix = text_format("%s=", name);
    char *variable = text_format("%s%s", prefix, value);
    vec_foreach (existing, variables) {
        if (text_starts_with(*existing, prefix)) {
            text_replace(existing, variable);
            return;
        }
    }
    vec_push(variables, variable);
}

static void build_environment(const ExecPlugin *plugin, const char *authority, bool interactive,
                              Strings *variables) {
    for (char **variable = environ; *variable; variable++)
        strings_add(variables, *variable);
    json_foreach (entry, json_at(plugin->exec, "env"))
        set_variable(variables, json_text_at(entry, "name"), json_text_at(entry, "value"));
    AUTO_JSON *info =
        json_pack("{s:s,s:s,s:{s:b}}", "apiVersion", json_text_at(plugin->exec, "apiVersion"),
                  "kind", "ExecCredential", "spec", "interactive", interactive);
    if (json_is_true(json_at(plugin->exec, "provideClusterInfo")))
        json_object_set_new(json_at(info, "spec"), "cluster",
                            describe_cluster(plugin->cluster, authority));
    AUTO_FREE char *printed = json_print(info);
    set_variable(variables, "KUBERNETES_EXEC_INFO", printed);
    strings_add(variables, nullptr);
}

static bool spawn(const ExecPlugin *plugin, const char *authority, int output_fd, pid_t *child,
                  Error *error) {
    const char *mode = json_text_at(plugin->exec, "interactiveMode");
    bool interactive = !text_equal(mode, "Never") && isatty(STDIN_FILENO);
    if (!interactive && text_equal(mode, "Always"))
        return error_set(error, ERROR_DENIED, "it needs a terminal on standard input");
    SCOPED(strings_clear) Strings arguments = {0};
    strings_add(&arguments, json_text_at(plugin->exec, "command"));
    json_foreach (argument, json_at(plugin->exec, "args"))
        strings_add(&arguments, json_string_value(argument));
    strings_add(&arguments, nullptr);
    SCOPED(strings_clear) Strings variables = {0};
    build_environment(plugin, authority, interactive, &variables);

    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, output_fd, STDOUT_FILENO);
    if (!interactive)
        posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
    /* This process ignores SIGPIPE, and a shell pipeline needs it. */
    sigset_t restored;
    sigemptyset(&restored);
    sigaddset(&restored, SIGPIPE);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigdefault(&attributes, &restored);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGDEF);
    errno = posix_spawnp(child, arguments.items[0], &actions, &attributes, arguments.items,
                         variables.items);
    const char *hint = errno == ENOENT ? json_text_at(plugin->exec, "installHint") : nullptr;
    bool started =
        !errno || error_set(error, ERROR_DENIED, "%m%s%s", hint ? ". " : "", hint ? hint : "");
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    return started;
}

static bool read_output(int fd, Deadline deadline, Buffer *output, Error *error) {
    while (deadline_check(deadline, error)) {
        struct pollfd waits[] = {{.fd = fd, .events = POLLIN},
                                 {.fd = flag_fd(deadline.cancel), .events = POLLIN}};
        if (poll(waits, COUNT_OF(waits), deadline_left_ms(deadline)) <= 0 || !waits[0].revents)
            continue;
        char chunk[4096];
        /* NOLINTNEXTLINE(clang-analyzer-unix.BlockInCriticalSection): others only try the lock */
        ssize_t length = read(fd, chunk, sizeof(chunk));
        if (length <= 0)
            return length == 0 || error_set(error, ERROR_FAILED, "%m");
        buffer_append(output, chunk, (size_t)length);
        if (output->length > K8S_CREDENTIAL_LIMIT_BYTES)
            return error_set(error, ERROR_DENIED, "it printed more than the limit of %zu bytes",
                             K8S_CREDENTIAL_LIMIT_BYTES);
    }
    return false;
}

static bool run(const ExecPlugin *plugin, const char *authority, Deadline deadline, Buffer *output,
                Error *error) {
    int ends[2];
    if (pipe2(ends, O_CLOEXEC))
        return error_set(error, ERROR_FAILED, "%m");
    pid_t child = 0;
    bool started = spawn(plugin, authority, ends[1], &child, error);
    close(ends[1]);
    bool finished = started && read_output(ends[0], deadline, output, error);
    close(ends[0]);
    if (!started)
        return false;
    int status = 0;
    while (finished && waitpid(child, &status, WNOHANG) == 0)
        finished = deadline_sleep(deadline, POLL_MS) || deadline_check(deadline, error);
    if (!finished) {
        kill(child, SIGKILL);
        waitpid(child, nullptr, 0);
        return false;
    }
    if (WIFSIGNALED(status))
        return error_set(error, ERROR_DENIED, "it was ended by signal %d", WTERMSIG(status));
    return !status ||
           error_set(error, ERROR_DENIED, "it failed with exit code %d", WEXITSTATUS(status));
}

static bool refresh(ExecPlugin *plugin, const char *authority, Deadline deadline, Error *error) {
    SCOPED(buffer_clear) Buffer output = {0};
    if (!run(plugin, authority, deadline, &output, error))
        return false;
    /* The parser's message could quote a secret. */
    AUTO_JSON *answer = json_parse(output.data, output.length, nullptr);
    json_t *status = json_at(answer, "status");
    bool has_pair = json_string_length(json_at(status, "clientCertificateData")) &&
                    json_string_length(json_at(status, "clientKeyData"));
    if (!json_equal(json_at(answer, "apiVersion"), json_at(plugin->exec, "apiVersion")) ||
        !(has_pair || json_string_length(json_at(status, "token"))))
        return error_set(
            error, ERROR_DENIED,
            "it printed no ExecCredential of %s with a token, or a certificate and key",
            json_text_at(plugin->exec, "apiVersion"));
    json_decref(plugin->status);
    plugin->status = json_incref(status);
    if (!clock_parse(json_text_at(status, "expirationTimestamp"), &plugin->expires_wall_ms))
        plugin->expires_wall_ms = INT64_MAX;
    return true;
}

static const char *status_text(const ExecPlugin *plugin, const char *key) {
    const char *text = json_text_at(plugin->status, key);
    return text && *text ? text : nullptr;
}

bool exec_plugin_credentials(ExecPlugin *plugin, Deadline deadline, K8sCredentials *credentials,
                             Error *error) {
    deadline = deadline_within(deadline, EXEC_PLUGIN_LIMIT_MS);
    while (pthread_mutex_trylock(&plugin->lock))
        if (!deadline_sleep(deadline, POLL_MS))
            return deadline_check(deadline, error);
    bool valid = (plugin->status && clock_wall_ms() < plugin->expires_wall_ms) ||
                 refresh(plugin, credentials->authority, deadline, error);
    if (valid) {
        text_replace(&credentials->token, text_copy(status_text(plugin, "token")));
        text_replace(&credentials->certificate,
                     text_copy(status_text(plugin, "clientCertificateData")));
        text_replace(&credentials->key, text_copy(status_text(plugin, "clientKeyData")));
    }
    pthread_mutex_unlock(&plugin->lock);
    return valid ||
           error_prefix(error, "credential plugin %s", json_text_at(plugin->exec, "command"));
}

void exec_plugin_forget(ExecPlugin *plugin, const K8sCredentials *refused) {
    /* Whoever has the lock is renewing them, or is about to be refused as well. */
    if (pthread_mutex_trylock(&plugin->lock))
        return;
    if (text_equal(status_text(plugin, "token"), refused->token) &&
        text_equal(status_text(plugin, "clientCertificateData"), refused->certificate))
        plugin->expires_wall_ms = 0;
    pthread_mutex_unlock(&plugin->lock);
}

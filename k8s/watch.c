#include "k8s/watch.h"

#include <inttypes.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/thread.h"
#include "k8s/cache.h"
#include "k8s/response.h"
#include "k8s/splitter.h"

constexpr int64_t DEFAULT_SILENCE_MS = 150 * SECOND_MS;
constexpr int64_t LIST_LIMIT_MS = 5 * MINUTE_MS;
/* The server is asked to end each watch after one to two of these, so that clients spread out. */
constexpr int64_t SHORTEST_WATCH_MS = 5 * MINUTE_MS;
constexpr int FIRST_PAUSE_MS = 250;
constexpr int64_t LONGEST_PAUSE_MS = 15 * SECOND_MS;
/* A watch that lasted this long has worked, however it ended. */
constexpr int64_t HEALTHY_MS = 10 * SECOND_MS;

struct K8sWatch {
    K8sWatchOptions options;
    Cache *cache;
    _Atomic bool listed;
    Flag *stop;
    pthread_t thread;
    /* The thread's own: */
    K8sClient *client;
    char *version; /* where to go on from; null while a list is needed */
    Buffer pending;
};

static void remember_version(K8sWatch *watch, const json_t *object) {
    text_replace(&watch->version, text_copy(json_text_at(object, "metadata", "resourceVersion")));
}

static K8sRef collection(const K8sWatch *watch) {
    return K8S_REF(watch->options.resource, watch->options.ns, nullptr);
}

static bool list(K8sWatch *watch, Error *error) {
    AUTO_JSON *found = k8s_list(watch->client, collection(watch), watch->options.filter,
                                deadline_after(LIST_LIMIT_MS, watch->stop), error);
    if (!found)
        return false;
    cache_replace(watch->cache, json_at(found, "items"));
    remember_version(watch, found);
    log_at(watch->listed ? LOG_LEVEL_DEBUG : LOG_LEVEL_INFO, "watching",
           LOG_TEXT("namespace", watch->options.ns),
           LOG_NUMBER("found", json_array_size(json_at(found, "items"))));
    bool first = !watch->listed;
    watch->listed = true;
    if (first && watch->options.listed)
        watch->options.listed(watch->options.context);
    return true;
}

static bool on_event(void *context, const char *type, json_t *object, Error *error) {
    K8sWatch *watch = context;
    if (text_equal(type, "ERROR"))
        return response_refusal(json_integer_or(json_at(object, "code"), 500),
                                json_text_at(object, "message"), error);
    response_trim(object);
    if (text_equal(type, "DELETED"))
        cache_remove(watch->cache, object);
    else if (!text_equal(type, "BOOKMARK"))
        cache_put(watch->cache, object);
    remember_version(watch, object);
    return true;
}

static bool on_bytes(void *context, const char *bytes, size_t length, Error *error) {
    K8sWatch *watch = context;
    return splitter_feed(&watch->pending, bytes, length, on_event, watch, error);
}

static bool follow(K8sWatch *watch, Error *error) {
    int64_t length_ms = SHORTEST_WATCH_MS + jitter_ms(SHORTEST_WATCH_MS);
    AUTO_FREE char *seconds = text_format("%" PRId64, length_ms / SECOND_MS);
    SCOPED(buffer_clear) Buffer path = {0};
    if (!k8s_path(collection(watch), &path, error))
        return false;
    k8s_path_add_query(&path, "watch", "true");
    k8s_path_add_query(&path, "allowWatchBookmarks", "true");
    k8s_path_add_query(&path, "resourceVersion", watch->version);
    k8s_path_add_query(&path, "timeoutSeconds", seconds);
    k8s_path_add_query(&path, "labelSelector", watch->options.filter.labels);
    k8s_path_add_query(&path, "fieldSelector", watch->options.filter.fields);
    buffer_clear(&watch->pending);
    return k8s_stream(watch->client, path.data, watch->options.silence_ms, on_bytes, watch,
                      deadline_after(length_ms + MINUTE_MS, watch->stop), error);
}

static void report(const K8sWatch *watch, const Error *error, int64_t pause_ms) {
    const char *fix = nullptr;
    if (error->kind == ERROR_NOT_FOUND)
        fix = "install the CustomResourceDefinition";
    else if (error->kind == ERROR_DENIED)
        fix = "check the credentials, and grant the verbs list and watch";
    LogLevel level = fix || error->kind == ERROR_INVALID ? LOG_LEVEL_ERROR : LOG_LEVEL_WARN;
    /* An expired version is routine. */
    log_at(error->kind == ERROR_CONFLICT ? LOG_LEVEL_INFO : level, "cannot watch; will list again",
           LOG_TEXT("namespace", watch->options.ns), LOG_CAUSE(error), LOG_TEXT("fix", fix),
           LOG_NUMBER("retry_ms", pause_ms));
}

static void *run(void *argument) {
    K8sWatch *watch = argument;
    log_set_context("resource", watch->options.resource->plural);
    int short_rounds = 0;
    for (int64_t pause_ms = 0; deadline_sleep(deadline_never(watch->stop), pause_ms);) {
        AUTO_ERROR(error);
        bool current = watch->version || list(watch, &error);
        int64_t started_ms = clock_steady_ms();
        bool ended_well = current && follow(watch, &error);
        short_rounds = clock_steady_ms() - started_ms >= HEALTHY_MS ? 0 : short_rounds + 1;
        pause_ms = short_rounds ? backoff_ms(short_rounds, FIRST_PAUSE_MS, LONGEST_PAUSE_MS) : 0;
        if (ended_well || error.kind == ERROR_CANCELLED)
            continue;
        /* After any failure only a list is sure to be right: etcd may have been restored. */
        text_replace(&watch->version, nullptr);
        report(watch, &error, pause_ms);
    }
    return nullptr;
}

K8sWatch *k8s_watch_start(K8sConfig *config, const K8sWatchOptions *options) {
    K8sWatch *watch = NEW(K8sWatch);
    watch->options = *options;
    if (!watch->options.silence_ms)
        watch->options.silence_ms = DEFAULT_SILENCE_MS;
    watch->cache = cache_new(options->changed, options->context);
    watch->client = k8s_client_new(config);
    watch->stop = flag_new();
    watch->thread = thread_start("watch", run, watch);
    return watch;
}

void k8s_watch_stop(K8sWatch *watch) {
    if (!watch)
        return;
    flag_raise(watch->stop);
    pthread_join(watch->thread, nullptr);
    flag_free(watch->stop);
    k8s_client_free(watch->client);
    cache_free(watch->cache);
    buffer_clear(&watch->pending);
    free(watch->version);
    free(watch);
}

bool k8s_watch_listed(K8sWatch *watch) {
    return watch->listed;
}

json_t *k8s_watch_get(K8sWatch *watch, const char *ns, const char *name) {
    return cache_get(watch->cache, ns, name);
}

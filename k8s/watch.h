/* Keeps a cache of objects up to date: list, then watch, and list again whenever the watch cannot
 * go on. Each watch has a thread of its own, which logs failures and retries them for ever. */
#pragma once

#include "k8s/objects.h"

/* Called on the watch's thread, after the cache has changed. `before` is null for a new object and
 * `after` for a deleted one. A re-created object is a deletion and then an addition. Both are
 * borrowed and must not be changed. */
typedef void K8sChanged(void *context, const json_t *before, const json_t *after);

typedef struct {
    const K8sResource *resource;
    const char *ns; /* null for all */
    K8sFilter filter;
    /* A connection with no byte for this long is given up. 0 is 150 s, which is more than two of
     * the server's bookmarks. */
    int64_t silence_ms;
    K8sChanged *changed;
    void (*listed)(void *context); /* once, after the first list; may be null */
    void *context;
} K8sWatchOptions;

typedef struct K8sWatch K8sWatch;

/* Borrows the config and the options' strings. */
K8sWatch *k8s_watch_start(K8sConfig *config, const K8sWatchOptions *options);
/* Ends the thread, and frees the watch. */
void k8s_watch_stop(K8sWatch *watch);
DEFINE_AUTO(K8sWatch, k8s_watch_stop)

/* Any thread may call these. The first is true once a whole list has been read. */
bool k8s_watch_listed(K8sWatch *watch);
/* A copy that the caller owns, or null. */
json_t *k8s_watch_get(K8sWatch *watch, const char *ns, const char *name);

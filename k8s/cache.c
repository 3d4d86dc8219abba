#include "k8s/cache.h"

#include "common/text.h"
#include "common/thread.h"

struct Cache {
    CacheChanged *changed;
    void *context;
    pthread_mutex_t lock;
    json_t *objects; /* by key; an object is replaced, never changed */
};

Cache *cache_new(CacheChanged *changed, void *context) {
    Cache *cache = NEW(Cache);
    cache->changed = changed;
    cache->context = context;
    cache->objects = json_object();
    pthread_mutex_init(&cache->lock, nullptr);
    return cache;
}

void cache_free(Cache *cache) {
    if (!cache)
        return;
    json_decref(cache->objects);
    pthread_mutex_destroy(&cache->lock);
    free(cache);
}

static char *key_for(const char *ns, const char *name) {
    return text_format("%s/%s", ns ? ns : "", name ? name : "");
}

static char *key_of(const json_t *object) {
    return key_for(json_text_at(object, "metadata", "namespace"),
                   json_text_at(object, "metadata", "name"));
}

static bool same(const json_t *a, const json_t *b, const char *field) {
    return text_equal(json_text_at(a, "metadata", field), json_text_at(b, "metadata", field));
}

static void announce(const Cache *cache, const json_t *before, const json_t *after) {
    if (before && after && !same(before, after, "uid")) {
        cache->changed(cache->context, before, nullptr);
        cache->changed(cache->context, nullptr, after);
    } else if (before != after && !json_equal(before, after)) {
        cache->changed(cache->context, before, after);
    }
}

static void store(Cache *cache, const json_t *named, json_t *after) {
    AUTO_FREE char *key = key_of(named);
    AUTO_JSON *before = json_incref(json_object_get(cache->objects, key));
    pthread_mutex_lock(&cache->lock);
    if (after)
        json_object_set(cache->objects, key, after);
    else
        json_object_del(cache->objects, key);
    pthread_mutex_unlock(&cache->lock);
    announce(cache, before, after);
}

void cache_put(Cache *cache, json_t *object) {
    store(cache, object, object);
}

void cache_remove(Cache *cache, const json_t *object) {
    store(cache, object, nullptr);
}

void cache_replace(Cache *cache, const json_t *items) {
    json_t *objects = json_object();
    json_foreach (item, items) {
        AUTO_FREE char *key = key_of(item);
        json_object_set(objects, key, item);
    }
    AUTO_JSON *previous = cache->objects;
    pthread_mutex_lock(&cache->lock);
    cache->objects = objects;
    pthread_mutex_unlock(&cache->lock);
    json_foreach_member (key, before, previous)
        if (!json_object_get(objects, key))
            announce(cache, before, nullptr);
    json_foreach_member (key, after, objects)
        announce(cache, json_object_get(previous, key), after);
}

json_t *cache_get(Cache *cache, const char *ns, const char *name) {
    AUTO_FREE char *key = key_for(ns, name);
    LOCKED(&cache->lock);
    return json_deep_copy(json_object_get(cache->objects, key));
}

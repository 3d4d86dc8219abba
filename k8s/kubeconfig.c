#include "k8s/kubeconfig.h"

#include <libgen.h>
#include <unistd.h>

#include "common/file.h"
#include "common/yaml.h"

static const char *const SECTIONS[][2] = {
    {"clusters", "cluster"}, {"users", "user"}, {"contexts", "context"}};

static const char *nonempty(const char *text) {
    return text && *text ? text : nullptr;
}

static void resolve_path(json_t *entry, const char *key, const char *folder) {
    const char *path = nonempty(json_text_at(entry, key));
    if (path && path[0] != '/')
        json_object_set_new(entry, key, json_textf("%s/%s", folder, path));
}

static void resolve_paths(json_t *entry, const char *folder) {
    static const char *const keys[] = {"certificate-authority", "client-certificate", "client-key",
                                       "tokenFile"};
    for (size_t i = 0; i < COUNT_OF(keys); i++)
        resolve_path(entry, keys[i], folder);
    /* A bare command is looked up in PATH. */
    const char *command = json_text_at(entry, "exec", "command");
    if (command && strchr(command, '/'))
        resolve_path(json_at(entry, "exec"), "command", folder);
}

/* Links are not followed, since those of a mounted Secret change at each rotation. */
static char *folder_of(const char *path) {
    AUTO_FREE char *working = getcwd(nullptr, 0);
    AUTO_FREE char *absolute =
        path[0] == '/' || !working ? text_copy(path) : text_format("%s/%s", working, path);
    return text_copy(dirname(absolute));
}

static bool merge_document(json_t *merged, const json_t *document, const char *path, Error *error) {
    if (!json_is_object(document))
        return error_set(error, ERROR_INVALID, "%s: not a kubeconfig", path);
    AUTO_FREE char *folder = folder_of(path);
    const char *current = nonempty(json_text_at(document, "current-context"));
    if (current && !json_at(merged, "current-context"))
        json_object_set_new(merged, "current-context", json_text(current));
    for (size_t i = 0; i < COUNT_OF(SECTIONS); i++) {
        json_foreach (item, json_at(document, SECTIONS[i][0])) {
            const char *name = json_text_at(item, "name");
            if (!name)
                return error_set(error, ERROR_INVALID, "%s: an entry of %s has no name", path,
                                 SECTIONS[i][0]);
            json_t *section = json_ensure_object(merged, SECTIONS[i][0]);
            if (json_at(section, name))
                continue;
            json_t *entry = json_deep_copy(json_ensure_object(item, SECTIONS[i][1]));
            resolve_paths(entry, folder);
            json_object_set_new(section, name, entry);
        }
    }
    return true;
}

static bool merge_file(json_t *merged, const char *path, Error *error) {
    AUTO_ERROR(failure);
    SCOPED(buffer_clear) Buffer text = {0};
    if (!file_read(path, KUBECONFIG_LIMIT_BYTES, &text, &failure))
        return failure.kind == ERROR_NOT_FOUND || error_copy(error, &failure);
    AUTO_JSON *documents = yaml_parse_all(text.data, text.length, nullptr, error);
    if (!documents)
        return error_prefix(error, "%s", path);
    json_foreach (document, documents)
        if (!merge_document(merged, document, path, error))
            return false;
    return true;
}

static json_t *find_entry(const json_t *merged, const char *section, const char *name,
                          Error *error) {
    json_t *entry = name ? json_at(merged, section, name) : nullptr;
    if (!entry)
        error_store(error, ERROR_INVALID, "the kubeconfig has no \"%s\" among its %s",
                    name ? name : "", section);
    return entry;
}

/* YAML makes a number of `as: 1000`. Skipping it would act as someone else, or somewhere else. */
static bool check_strings(const json_t *entry, Error *error) {
    static const char *const keys[] = {"namespace", "user", "token", "username",
                                       "password",  "as",   "as-uid"};
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        const json_t *value = json_at(entry, keys[i]);
        if (value && !json_is_null(value) && !json_is_string(value))
            return error_set(error, ERROR_INVALID,
                             "the kubeconfig's \"%s\" must be a string: quote it", keys[i]);
    }
    return true;
}

static json_t *select_context(const json_t *merged, const char *name, Error *error) {
    const json_t *context = find_entry(merged, "contexts", name, error);
    if (!context)
        return nullptr;
    json_t *cluster = find_entry(merged, "clusters", json_text_at(context, "cluster"), error);
    if (!cluster)
        return nullptr;
    AUTO_JSON *nobody = json_object();
    const char *user_name = nonempty(json_text_at(context, "user"));
    json_t *user = user_name ? find_entry(merged, "users", user_name, error) : nobody;
    if (!user || !check_strings(context, error) || !check_strings(user, error))
        return nullptr;
    const char *ns = nonempty(json_text_at(context, "namespace"));
    return json_pack("{s:s,s:s*,s:O,s:O}", "context", name, "namespace", ns, "cluster", cluster,
                     "user", user);
}

json_t *kubeconfig_load(const Strings *paths, const char *context, Error *error) {
    AUTO_JSON *merged = json_object();
    vec_foreach (path, paths)
        if (!merge_file(merged, *path, error))
            return nullptr;
    if (!nonempty(context))
        context = json_text_at(merged, "current-context");
    if (context)
        return select_context(merged, context, error);
    if (json_object_size(merged))
        error_store(error, ERROR_INVALID, "the kubeconfig has no current-context: pass --context");
    else
        error_store(error, ERROR_NOT_FOUND, "no kubeconfig");
    return nullptr;
}

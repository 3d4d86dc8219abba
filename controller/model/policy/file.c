#include "controller/model/policy/file.h"

#include "common/file.h"
#include "common/yaml.h"
#include "controller/model/policy/schema.h"

typedef struct {
    const char *name;
    json_t *lines;
    json_t *seen; /* "namespace/name" to its line */
    Policies policies;
    PolicyCheck *check; /* may be null */
    Error *error;
} Loader;

static void loader_clear(Loader *loader) {
    json_decref(loader->lines);
    json_decref(loader->seen);
    policies_clear(&loader->policies);
}

void policies_clear(Policies *policies) {
    vec_foreach (policy, policies)
        policy_free(*policy);
    vec_clear(policies);
}

/* `message` starts with a field's path inside the object at `path`. */
static bool refuse(const Loader *loader, const char *path, const char *message) {
    AUTO_FREE char *field = text_format("%s.%s", path, message);
    return error_set(loader->error, ERROR_INVALID, "%s:%d: %s", loader->name,
                     yaml_line(loader->lines, field), message);
}

/* One with a mistyped kind counts, since to skip it would hide the mistake. */
static bool is_meant_as_policy(const json_t *object) {
    const char *kind = json_text_at(object, "kind") ?: "";
    if (!text_starts_with(json_text_at(object, "apiVersion") ?: "", POLICY_GROUP "/"))
        return text_equal(kind, POLICY_KIND);
    return !text_equal(kind, "KafkaOffsetLedger");
}

static bool add_policy(Loader *loader, json_t *object, const char *path) {
    AUTO_ERROR(cause);
    if (!schema_check(object, &cause))
        return refuse(loader, path, cause.message);
    if (text_equal(json_text_at(object, "metadata", "namespace"), ""))
        json_object_del(json_at(object, "metadata"), "namespace");
    Policy *policy = policy_parse(object, &cause);
    if (!policy)
        return refuse(loader, path, cause.message);
    vec_push(&loader->policies, policy);
    if (loader->check && !loader->check(policy, &cause))
        return refuse(loader, path, cause.message);

    AUTO_FREE char *identity = text_format("%s/%s", policy->namespace ?: "", policy->name);
    int first_line = (int)json_integer_or(json_at(loader->seen, identity), 0);
    json_object_set_new(loader->seen, identity, json_integer(yaml_line(loader->lines, path)));
    if (!first_line)
        return true;
    AUTO_FREE char *message = text_format(
        "metadata.name: the policy on line %d is also named %s: rename or remove one of them",
        first_line, policy->name);
    return refuse(loader, path, message);
}

static bool add_object(Loader *loader, json_t *object, const char *path) {
    const char *kind = json_text_at(object, "kind");
    const json_t *items = json_at(object, "items");
    if (kind && text_ends_with(kind, "List") && json_is_array(items)) {
        json_foreach (item, items) {
            AUTO_FREE char *item_path = text_format("%s.items[%zu]", path, item_index);
            if (!add_object(loader, item, item_path))
                return false;
        }
        return true;
    }
    if (is_meant_as_policy(object))
        return add_policy(loader, object, path);
    /* It may be the half of a policy below a stray "---". */
    return kind || refuse(loader, path,
                          "not a Kubernetes object: start it with \"apiVersion: " POLICY_API_VERSION
                          "\" and \"kind: " POLICY_KIND "\"");
}

bool policy_file_parse(const char *name, const char *text, size_t length, PolicyCheck *check,
                       Policies *policies, Error *error) {
    SCOPED(loader_clear)
    Loader loader = {.name = name, .seen = json_object(), .check = check, .error = error};
    AUTO_ERROR(cause);
    AUTO_JSON *documents = yaml_parse_all(text, length, &loader.lines, &cause);
    if (!documents && text_starts_with(cause.message, "line "))
        return error_set(error, ERROR_INVALID, "%s:%s", name, cause.message + strlen("line "));
    if (!documents)
        return error_set(error, ERROR_INVALID, "%s: %s", name, cause.message);
    json_foreach (document, documents) {
        AUTO_FREE char *path = text_format("[%zu]", document_index);
        if (!add_object(&loader, document, path))
            return false;
    }
    if (!loader.policies.count)
        return error_set(error, ERROR_INVALID, "%s: there is no " POLICY_KIND " in it", name);
    *policies = loader.policies;
    loader.policies = (Policies){0};
    return true;
}

bool policy_file_load(const char *path, PolicyCheck *check, Policies *policies, Error *error) {
    SCOPED(buffer_clear) Buffer content = {0};
    AUTO_ERROR(cause);
    if (!file_read(path, YAML_LIMIT_BYTES, &content, &cause))
        return error_set(error, ERROR_INVALID, "%s", cause.message);
    return policy_file_parse(text_equal(path, "-") ? "standard input" : path, content.data,
                             content.length, check, policies, error);
}

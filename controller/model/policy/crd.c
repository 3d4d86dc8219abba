#include "controller/model/policy/crd.h"

#include <pthread.h>

#include "common/text.h"
#include "common/yaml.h"

/* Embedded, so that files are checked by the API server's own schema. */
static const unsigned char policy_crd_text[] = {
#embed "../../../crds/kafkaretentionpolicies.yaml"
};

/* ObjectMeta, which no CRD spells out. */
static const char metadata_text[] =
    "type: object\n"
    "required: [name]\n"
    "properties:\n"
    "  name:\n"
    "    type: string\n"
    "    maxLength: 253\n"
    "    pattern: ^[a-z0-9]([-a-z0-9]*[a-z0-9])?([.][a-z0-9]([-a-z0-9]*[a-z0-9])?)*$\n"
    "    description: A name has lower-case letters and digits, with hyphens or dots between "
    "them.\n"
    "  namespace:\n"
    "    type: string\n"
    "    maxLength: 63\n"
    "    pattern: ^([a-z0-9]([-a-z0-9]*[a-z0-9])?)?$\n"
    "    description: A namespace has lower-case letters and digits, with hyphens between them.\n"
    "  labels:\n"
    "    type: object\n"
    "    additionalProperties:\n"
    "      type: string\n"
    "      maxLength: 63\n"
    "      pattern: ^([A-Za-z0-9]([-A-Za-z0-9_.]*[A-Za-z0-9])?)?$\n"
    "      description: A label has letters and digits, with any of ._- between them.\n"
    "  annotations: {type: object, additionalProperties: {type: string}}\n"
    "  creationTimestamp: {type: string}\n"
    "  deletionGracePeriodSeconds: {type: integer}\n"
    "  deletionTimestamp: {type: string}\n"
    "  finalizers: {type: array}\n"
    "  generateName: {type: string}\n"
    "  generation: {type: integer}\n"
    "  managedFields: {type: array}\n"
    "  ownerReferences: {type: array}\n"
    "  resourceVersion: {type: string}\n"
    "  selfLink: {type: string}\n"
    "  uid: {type: string}\n";

static json_t *schema;

static json_t *only(json_t *text) {
    return json_pack("{s:s, s:[o]}", "type", "string", "enum", text);
}

static void load(void) {
    AUTO_JSON *crd = yaml_parse((const char *)policy_crd_text, sizeof(policy_crd_text), nullptr);
    const json_t *version = json_array_get(json_at(crd, "spec", "versions"), 0);
    schema = json_incref(json_at(version, "schema", "openAPIV3Schema"));
    json_t *fields = json_at(schema, "properties");
    json_object_set_new(fields, "apiVersion",
                        only(json_textf("%s/%s", json_text_at(crd, "spec", "group"),
                                        json_text_at(version, "name"))));
    json_object_set_new(fields, "kind", only(json_incref(json_at(crd, "spec", "names", "kind"))));

    json_t *metadata = yaml_parse(metadata_text, strlen(metadata_text), nullptr);
    json_object_update_recursive(metadata, json_at(fields, "metadata"));
    json_object_set_new(fields, "metadata", metadata);
    /* The API server drops the status that comes with a policy. */
    json_object_set_new(fields, "status", json_object());

    json_t *required = json_pack("[sss]", "apiVersion", "kind", "metadata");
    json_array_extend(required, json_at(schema, "required"));
    json_object_set_new(schema, "required", required);
}

const json_t *crd_policy_schema(void) {
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    return schema;
}

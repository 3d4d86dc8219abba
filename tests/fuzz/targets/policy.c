/* A policy file: YAML, the schema and the typed spec. What is accepted is then planned with. */
#include "common/yaml.h"
#include "controller/model/policy/file.h"
#include "controller/model/snapshot/read.h"
#include "k8s/selector.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/whole_json.h"

static void use(const Policy *policy) {
    static json_t *cluster;
    cluster = cluster ?: json_load_file("tests/data/stored/snapshot-minimal.json", 0, nullptr);
    SNAPSHOT_FROM(snapshot, cluster);
    fuzz_plan(policy, snapshot.history);
    vec_foreach (claim, &policy->storage.claims)
        free(k8s_selector_text(claim->selector, nullptr));

    AUTO_FREE char *printed = yaml_print(policy->object);
    AUTO_JSON *again = yaml_parse(printed, strlen(printed), nullptr);
    require(json_equal(again, policy->object));
}

bool fuzz_one(const char *input, size_t length) {
    SCOPED(policies_clear) Policies policies = {0};
    AUTO_ERROR(error);
    if (!policy_file_parse("policy.yaml", input, length, nullptr, &policies, &error))
        return fuzz_refused(&error);
    vec_foreach (policy, &policies)
        use(*policy);
    return true;
}

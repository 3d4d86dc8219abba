/* What we store and read back: a ledger file, the offsets CSV, or the data of a ConfigMap of the
 * controller's state.
 */
#include "controller/state/ledger/ledger.h"

#include "controller/model/snapshot/read.h"
#include "controller/plan/history/update.h"
#include "controller/plan/planner.h"
#include "controller/report/losses.h"
#include "controller/state/extensions.h"
#include "controller/state/ledger/csv.h"
#include "controller/state/originals.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/policy.h"
#include "tests/support/whole_json.h"

static const char *state_text;

/* The linker sends state.c's requests here. The state has the same text in two ConfigMaps. */
// NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)
json_t *__wrap_k8s_get(K8sClient *client, K8sRef ref, Deadline deadline, Error *error);
json_t *__wrap_k8s_get(K8sClient *client, K8sRef ref, Deadline deadline, Error *error) {
    (void)client, (void)deadline;
    if (!text_ends_with(ref.name, "-2"))
        return json_pack("{s:{s:o}}", "data", "state.json", json_text(state_text));
    error_store(error, ERROR_NOT_FOUND, "not found");
    return nullptr;
}
// NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp,readability-identifier-naming)

static bool fuzz_state(const char *input) {
    AUTO_ERROR(error);
    state_text = input;
    AUTO(State) *state = state_load(nullptr, "kafka", "main", deadline_never(nullptr), &error);
    if (!state)
        return fuzz_refused(&error);
    static json_t *cluster;
    static Policy *policy;
    cluster = cluster ?: json_load_file("tests/data/stored/snapshot-minimal.json", 0, nullptr);
    policy = policy ?: policy_from_spec("topics: [{match: ['*'], retention: 30d}]");
    SNAPSHOT_FROM(snapshot, cluster);
    originals_recall(state, snapshot.facts);
    extensions_recall(state, snapshot.facts);
    history_free(snapshot.history);
    snapshot.history = history_update(policy, nullptr, snapshot.facts);
    AUTO(Plan) *plan = plan_make(policy, snapshot.history);
    originals_update(state, plan);
    originals_note_policy(state, policy);
    extensions_update(state, snapshot.history);
    SCOPED(status_clear) Status status = {};
    losses_add_latest(state, &status);
    return true;
}

static bool fuzz_ledgers(const json_t *json) {
    SCOPED(ledgers_clear) Ledgers ledgers = {0};
    SCOPED(ledgers_clear) Ledgers again = {0};
    AUTO_ERROR(error);
    if (!ledgers_from_json(json, &ledgers, &error))
        return fuzz_refused(&error);
    AUTO_JSON *written = ledgers_to_json(&ledgers);
    require(ledgers_from_json(written, &again, nullptr) && again.count == ledgers.count);
    for (size_t i = 0; i < again.count; i++)
        require(ledger_same_positions(ledgers.items[i], again.items[i]) &&
                text_equal(ledgers.items[i]->key.group, again.items[i]->key.group));
    return true;
}

static bool fuzz_csv(const char *input, size_t length) {
    SCOPED(ledgers_clear) Ledgers ledgers = {0};
    AUTO_ERROR(error);
    if (!ledgers_read_csv(input, length, "billing", "abc", &ledgers, &error))
        return fuzz_refused(&error);
    vec_foreach (ledger, &ledgers) {
        SCOPED(buffer_clear) Buffer csv = {0};
        SCOPED(ledgers_clear) Ledgers again = {0};
        ledger_write_csv(*ledger, true, &csv);
        require(ledgers_read_csv(csv.data, csv.length, nullptr, "abc", &again, nullptr));
        require(again.count == 1 && ledger_same_positions(*ledger, again.items[0]) &&
                text_equal((*ledger)->key.group, again.items[0]->key.group));
    }
    return true;
}

bool fuzz_one(const char *input, size_t length) {
    AUTO_JSON *json = json_parse(input, length, nullptr);
    if (!json)
        return fuzz_csv(input, length);
    return json_at(json, "version") ? fuzz_state(input) : fuzz_ledgers(json);
}

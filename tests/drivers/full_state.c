/* Puts so many values of the largest size in the state of policy "main", and saves it. Then it
 * loads the state, and prints how many values are whole. */
#include <stdio.h>

#include "common/number.h"
#include "controller/state/state.h"

constexpr int VALUE_BYTES = 99000;
#define SECTION "values"

static bool run(int64_t count, Error *error) {
    AUTO(K8sConfig) *config = k8s_config_load(nullptr, nullptr, error);
    if (!config)
        return false;
    AUTO(K8sClient) *client = k8s_client_new(config);
    const char *ns = k8s_config_namespace(config);
    AUTO_JSON *value = json_textf("%*s", VALUE_BYTES, "");
    AUTO(State) *state = state_load(client, ns, "main", deadline_never(nullptr), error);
    if (!state)
        return false;
    for (int i = 0; i < count; i++) {
        AUTO_FREE char *key = text_format("%d", i);
        state_put(state, SECTION, key, json_incref(value));
    }
    if (count) {
        if (!state_save(state, client, deadline_never(nullptr), error))
            return false;
        state_free(state);
        state = state_load(client, ns, "main", deadline_never(nullptr), error);
        if (!state)
            return false;
    }
    size_t whole = 0;
    SCOPED(strings_clear) Strings keys = state_keys(state, SECTION);
    vec_foreach (key, &keys) {
        AUTO_JSON *stored = state_read(state, SECTION, *key);
        whole += json_equal(stored, value);
    }
    return printf("%zu\n", whole) > 0;
}

int main(int argc, char **argv) {
    AUTO_ERROR(error);
    int64_t count = 0;
    if (argc == 2 && number_parse(argv[1], &count) && run(count, &error))
        return 0;
    (void)fprintf(stderr, "%s\n", error.message);
    return 1;
}

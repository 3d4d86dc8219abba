/* Stores all that a pass would for the policy "main", on a made-up cluster whose names are as long
 * as Kafka allows. Then prints what a new controller reads back. */
#include <stdio.h>

#include "controller/plan/planner.h"
#include "controller/report/losses.h"
#include "controller/report/report_store.h"
#include "controller/report/status.h"
#include "controller/state/originals.h"
#include "k8s/objects.h"
#include "tests/support/scene.h"

enum {
    TOPICS = 20000,
    VOLUMES = 600,
    GROUPS = 300,
    PAST_LOSSES = 20000, /* as many as the state holds */
    TOPIC_NAME_BYTES = 249,
    GROUP_NAME_BYTES = 32767,
};

static char *long_name(char filler, int length, int number) {
    char *name = text_format("%*s%05d", length - 5, "", number);
    return memset(name, filler, (size_t)length - 5);
}

/* Every group has lost records, and each byte of its name takes six in JSON. */
static void populate(Scene *scene) {
    scene->facts->cluster_id = text_copy("large");
    vec_foreach (volume, &scene->facts->volumes) {
        volume->log_dir = long_name('d', 255, volume->broker);
        volume->claim = long_name('c', 253, volume->broker);
    }
    for (int i = 0; i < TOPICS; i++) {
        AUTO_FREE char *name = long_name('t', TOPIC_NAME_BYTES, i);
        Topic *topic = scene_add_topic(
            scene, name, (TopicShape){.first_volume = (size_t)i % VOLUMES, .bytes = GIB});
        topic->id = long_name('i', 22, i);
        topic->partitions.items->start = 10;
    }
    for (int i = 0; i < GROUPS; i++) {
        AUTO_FREE char *name = long_name('\1', GROUP_NAME_BYTES, i);
        scene_add_group(scene, name, scene->facts->topics.items[i / 2].name, 0);
    }
}

static bool store(Reporter *reporter, Plan *plan, Error *error) {
    const char *ns = plan->policy->namespace;
    for (int i = 0; i < PAST_LOSSES; i++) {
        AUTO_FREE char *key = text_format("%d", i);
        state_put(reporter->state, "losses", key, json_object());
    }
    losses_record(reporter, plan);
    originals_update(reporter->state, plan);
    if (!state_save(reporter->state, reporter->k8s, reporter->deadline, error) ||
        !status_report_plan(reporter, plan, error))
        return false;
    report_store(reporter, plan, false);
    AUTO(State) *stored = state_load(reporter->k8s, ns, "main", reporter->deadline, error);
    return stored && printf("%zu originals, %zu losses\n",
                            json_object_size(state_section(stored, "originals/large")),
                            json_object_size(state_section(stored, "losses"))) > 0;
}

static bool run(Error *error) {
    AUTO(K8sConfig) *config = k8s_config_load(nullptr, nullptr, error);
    if (!config)
        return false;
    AUTO(K8sClient) *k8s = k8s_client_new(config);
    Deadline deadline = deadline_after(10 * MINUTE_MS, nullptr);
    AUTO_JSON *object =
        k8s_get(k8s, K8S_REF(&POLICIES, k8s_config_namespace(config), "main"), deadline, error);
    SCENE(scene, VOLUMES, 100 * GIB);
    scene.policy = object ? policy_parse(object, error) : nullptr;
    if (!scene.policy)
        return false;
    populate(&scene);
    history_grow(scene.history);
    scene.plan = plan_make(scene.policy, scene.history);
    AUTO(State) *state = state_load(k8s, scene.policy->namespace, "main", deadline, error);
    SCOPED(reporter_clear)
    Reporter reporter = {k8s, state, k8s_recorder_new(k8s, "test"), json_incref(object),
                         .deadline = deadline};
    reporter_see(&reporter, object);
    return state && store(&reporter, scene.plan, error);
}

int main(void) {
    AUTO_ERROR(error);
    if (run(&error))
        return 0;
    (void)fprintf(stderr, "%s\n", error.message);
    return 1;
}

/* Stores all that a pass would for the policy "main", on a made-up cluster whose names are as long
 * as Kafka allows. Then prints what a new controller reads back. */
#include <stdio.h>

#include "controller/apply/pass.h"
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
    scene->snapshot->cluster_id = text_copy("large");
    vec_foreach (volume, &scene->snapshot->volumes) {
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
        scene_add_group(scene, name, scene->snapshot->topics.items[i / 2].name, 0);
    }
}

static bool store(Pass *pass, Error *error) {
    Session *session = pass->session;
    const char *ns = pass->policy->namespace;
    session->state = state_load(session->k8s, ns, "main", pass->deadline, error);
    if (!session->state)
        return false;
    for (int i = 0; i < PAST_LOSSES; i++) {
        AUTO_FREE char *key = text_format("%d", i);
        state_put(session->state, "losses", key, json_object());
    }
    losses_record(pass);
    originals_update(session->state, pass->plan);
    if (!pass_save_state(pass, error) || !status_report_plan(pass, error))
        return false;
    report_store(pass);
    AUTO(State) *stored = state_load(session->k8s, ns, "main", pass->deadline, error);
    return stored && printf("%zu originals, %zu losses\n",
                            json_object_size(state_section(stored, "originals/large")),
                            json_object_size(state_section(stored, "losses"))) > 0;
}

static bool run(Error *error) {
    AUTO(K8sConfig) *config = k8s_config_load(nullptr, nullptr, error);
    if (!config)
        return false;
    SCOPED(session_clear) Session session = session_open(config);
    Deadline deadline = deadline_after(10 * MINUTE_MS, nullptr);
    AUTO_JSON *object = k8s_get(
        session.k8s, K8S_REF(&POLICIES, k8s_config_namespace(config), "main"), deadline, error);
    SCENE(scene, VOLUMES, 100 * GIB);
    scene.policy = object ? policy_parse(object, error) : nullptr;
    if (!scene.policy)
        return false;
    populate(&scene);
    scene.plan = plan_make(scene.policy, scene.snapshot);
    AUTO_FREE TopicResult *results = NEW_ARRAY(TopicResult, TOPICS);
    Pass pass = {&session,
                 object,
                 scene.policy,
                 deadline,
                 .snapshot = scene.snapshot,
                 .plan = scene.plan,
                 .results = results};
    return store(&pass, error);
}

int main(void) {
    AUTO_ERROR(error);
    if (run(&error))
        return 0;
    (void)fprintf(stderr, "%s\n", error.message);
    return 1;
}

#include "tests/fuzz/fuzz.h"

#include "controller/cli/screens/explain.h"
#include "controller/cli/screens/plan.h"
#include "controller/plan/history/update.h"
#include "controller/plan/planner.h"
#include "controller/plan/questions.h"
#include "controller/report/report.h"
#include "tests/support/whole_json.h"

bool fuzz_refused(const Error *error) {
    require(error->kind && error->message && *error->message);
    return false;
}

static void check_trim(const TopicPlan *topic, const Trim *trim) {
    const Partition *partition = topic_partition(topic->topic, trim->partition);
    require(partition && !partition->unreadable && !topic->topic->traits.tiered);
    require(trim->before > partition->start && trim->before <= partition->end);
    const PartitionPlan *readers = &topic->partitions[partition - topic->topic->partitions.items];
    require(trim->before <= readers->slowest);
}

static void check_topic(const TopicPlan *topic) {
    for (int key = 0; key < WRITTEN_KEY_COUNT; key++) {
        const Change *change = &topic->changes[key];
        const Original *original = &topic->topic->originals[key];
        /* Only an upgrade makes a topic internal, and it then gets its own settings back. */
        require(!topic->topic->internal || !change->kind || original->saved);
        if (change->kind != CHANGE_SET ||
            (original->saved && original->setting.value == change->value))
            continue;
        require(change->value > 0 || change->value == UNLIMITED);
    }
    if (topic->topic->error || topic->topic->block.code)
        require(!topic_plan_sets(topic) && !topic->trims.count);
    require(!topic->topic->internal || !topic->trims.count);
    vec_foreach (trim, &topic->trims)
        check_trim(topic, trim);
}

static void print_plan(const Plan *plan) {
    AUTO_JSON *json = plan_to_json(plan);
    SCOPED(figures_clear) Figures report = report_figures(plan, nullptr, false);
    require(json);
    AUTO_FREE char *screen = nullptr;
    size_t length = 0;
    Terminal terminal = {open_memstream(&screen, &length), .columns = 80, .fit_tables = true};
    plan_screen_print(&terminal, plan);
    const TopicFigures *topic = report.topics.items;
    if (topic)
        explain_screen_print(&terminal, "x", json_at(plan->policy->object, "spec"), &report, topic);
    require(fclose(terminal.stream) == 0);
    require(strcspn(screen, "\x1b\r\a\b") == length);
}

void fuzz_plan(const Policy *policy, History *history) {
    AUTO(Plan) *plan = plan_begin(policy, history);
    SCOPED(questions_clear) Questions questions = questions_for_times(plan);
    plan_finish(plan);
    vec_foreach (topic, &plan->topics)
        check_topic(topic);
    print_plan(plan);
    history_learn(history, plan, &(Results){});
}

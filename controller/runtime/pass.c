#include "controller/runtime/pass.h"

#include "controller/observe/answers.h"
#include "controller/observe/observe.h"
#include "controller/plan/actions.h"
#include "controller/plan/history/update.h"
#include "controller/plan/planner.h"

/* Plans again after each round of answers: first those about time, and then those about sizes. */
static Plan *plan_with_answers(Pass *pass, Error *error) {
    for (int time_rounds = 0, size_rounds = 0;;) {
        AUTO(Plan) *plan = plan_begin(pass->observer.policy, pass->snapshot.history);
        SCOPED(questions_clear) Questions questions = {};
        if (!size_rounds && time_rounds++ < MOST_QUESTION_ROUNDS)
            questions = questions_for_times(plan);
        if (!questions.count) {
            plan_finish(plan);
            if (size_rounds++ < MOST_QUESTION_ROUNDS)
                questions = questions_for_sizes(plan);
        }
        if (!questions.count)
            return TAKE(plan);
        if (!pass->servers->answer(pass, &questions, error))
            return nullptr;
        history_take_answers(pass->snapshot.history, &questions);
    }
}

bool pass_run(Pass *pass, Error *error) {
    pass_drop_plan(pass);
    const History *last = pass->from ?: pass->snapshot.history;
    Facts *facts = pass->servers->observe(pass, last, error);
    if (!facts)
        return false;
    History *history = history_update(pass->observer.policy, last, facts);
    snapshot_clear(&pass->snapshot);
    pass->snapshot = (Snapshot){facts, history};
    /* One look gives no rates, and a former leader's writes may still be under way. */
    pass->measuring |= history->previous_ms == UNKNOWN;
    if (pass->measuring)
        return true;

    pass->plan = plan_with_answers(pass, error);
    if (!pass->plan || !pass->servers->apply)
        return pass->plan != nullptr;

    pass->applied = pass->servers->apply(pass, error);
    if (!pass->applied)
        return false;
    actions_take_results(pass->plan, &pass->results);
    history_learn(history, pass->plan, &pass->results);
    if (pass->plan->actions.count)
        plan_assess(pass->plan);
    return true;
}

void pass_drop_plan(Pass *pass) {
    plan_free(TAKE(pass->plan));
    results_clear(&pass->results);
    pass->measuring = pass->applied = false;
}

void pass_clear(Pass *pass) {
    pass_drop_plan(pass);
    snapshot_clear(&pass->snapshot);
}

bool pass_ask_brokers(Pass *pass, Questions *questions, Error *error) {
    if (answers_ask(&pass->observer, questions, error))
        return true;
    pass->failure = observe_failure(error);
    return false;
}

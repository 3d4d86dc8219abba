#include "controller/apply/offsets_retry.h"

#include "common/log.h"
#include "common/number.h"

constexpr int PASSES_BETWEEN_ATTEMPTS = 5;

void offsets_put_off(const Pass *pass, const OffsetRules *rules, Group *group) {
    group->watch.retry_ms =
        pass->snapshot->now_ms +
        min64(PASSES_BETWEEN_ATTEMPTS * pass->policy->interval_ms, rules->shortest_ms / 16);
}

void offsets_note_failure(Pass *pass, const OffsetRules *rules, Group *group, const Error *error) {
    if (error->kind == ERROR_CANCELLED)
        return;
    pass->session->counters.offset_failures++;
    offsets_put_off(pass, rules, group);
    if (text_equal(group->watch.error, error->message))
        return;
    text_replace(&group->watch.error, text_copy(error->message));
    log_warn("could not keep offsets", LOG_TEXT("group", group->name), LOG_CAUSE(error));
    pass_event(pass, true, "OffsetsNotKept", "%s: group \"%s\"", error->message, group->name);
}

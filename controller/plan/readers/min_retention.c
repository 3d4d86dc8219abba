#include "controller/plan/readers/min_retention.h"

#include "controller/model/timeline.h"

void min_retention_add_reader(Plan *plan) {
    Reader *reader = vec_push(&plan->readers, {MIN_RETENTION_READER, UNKNOWN,
                                               .owns_positions = true, .follows_clock = true});
    vec_foreach (topic, &plan->topics) {
        if (!topic->rule || !topic->rule->min_retention_ms)
            continue;
        int64_t young_ms = plan->facts->now_ms - topic->rule->min_retention_ms;
        vec_foreach (history, &topic->history->partitions)
            vec_push(&reader->positions,
                     {(size_t)(topic - plan->topics.items), history->partition->index,
                      .offset = timeline_offset_at_most(history, young_ms)});
    }
}

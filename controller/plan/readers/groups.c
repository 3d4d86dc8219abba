#include "controller/plan/readers/groups.h"

#include <string.h>

#include "controller/model/policy/units.h"

constexpr int64_t ABANDONED_AFTER_MS = 7 * DAY_MS;
constexpr size_t MOST_WARNINGS = 20;

static Reader *add(Plan *plan, const Group *group) {
    if (!policy_protects_group(plan->policy, group->name))
        return nullptr;
    return vec_push(&plan->readers,
                    {group->name, group->members, group->positions, .restarts = group->restarts,
                     .offsets_expire = !text_equal(group->type, "share") && !group_is_mirror(group),
                     .error = group->error, .omitted = group->omitted,
                     .known_topics = group->known_topics});
}

static void abandon(Plan *plan, Reader *reader, const Group *group, size_t index) {
    if (!reader->owns_positions) {
        size_t count = group->positions.count;
        reader->positions.items =
            memcpy(NEW_ARRAY(Position, count), group->positions.items, count * sizeof(Position));
        reader->owns_positions = true;
        const Position *first = &group->positions.items[index];
        if (plan->reader_warnings.count < MOST_WARNINGS)
            vec_push(&plan->reader_warnings,
                     text_format("group \"%s\" is taken to have abandoned topic %s, and holds "
                                 "nothing there: its position on partition %d was already deleted "
                                 "when it was first seen, and has not moved for %s",
                                 group->name, plan->facts->topics.items[first->topic].name,
                                 first->partition, DURATION_TEXT(ABANDONED_AFTER_MS)));
    }
    reader->positions.items[index].offset = ABANDONED;
}

void groups_add_reader(Plan *plan, const Group *group) {
    Reader *reader = add(plan, group);
    const PositionHistory *known = history_of_group(plan->history, group)->positions;
    for (size_t i = 0; reader && i < group->positions.count; i++)
        if (known[i].kept.stray_ms &&
            plan->facts->now_ms - known[i].kept.stray_ms >= ABANDONED_AFTER_MS)
            abandon(plan, reader, group, i);
}

void groups_add_readers(Plan *plan) {
    vec_foreach (group, &plan->facts->groups)
        if (!group_is_mirror(group))
            groups_add_reader(plan, group);
    vec_foreach (group, &plan->history->expired_groups)
        add(plan, group);
}

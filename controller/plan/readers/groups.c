#include "controller/plan/readers/groups.h"

static void add_groups(Plan *plan, const Groups *groups) {
    vec_foreach (group, groups)
        if (policy_protects_group(plan->policy, group->name))
            vec_push(&plan->readers,
                     {group->name, group->members, group->positions,
                      .offsets_expire = !text_equal(group->type, "share"), .error = group->error,
                      .omitted = group->omitted, .known_topics = group->known_topics});
}

void groups_add_readers(Plan *plan) {
    add_groups(plan, &plan->facts->groups);
    add_groups(plan, &plan->history->expired_groups);
}

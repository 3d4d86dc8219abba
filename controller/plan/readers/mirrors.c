#include "controller/plan/readers/mirrors.h"

#include <string.h>

#include "controller/plan/readers/groups.h"

constexpr size_t MOST_WARNINGS = 10;

/* MirrorMaker keeps its workers' topics in both clusters. A target has topics named for its source.
 */
static bool may_hide_its_syncs(const Facts *facts, const char *alias, const char *name) {
    vec_foreach (group, &facts->groups)
        if (text_equal(group->name, name))
            return false;
    vec_foreach (topic, &facts->topics)
        if (text_starts_with(topic->name, alias) && topic->name[strlen(alias)] == '.')
            return false;
    return true;
}

void mirrors_warn(const Policy *policy, const Facts *facts, Strings *warnings) {
    size_t most = warnings->count + MOST_WARNINGS;
    vec_foreach (topic, &facts->topics) {
        AUTO_FREE char *alias = mirror_topic_alias(topic->name, "mm2-configs");
        AUTO_FREE char *name = alias ? text_format(MIRROR_PREFIX "%s", alias) : nullptr;
        if (name && warnings->count < most && policy_protects_group(policy, name) &&
            may_hide_its_syncs(facts, alias, name))
            vec_push(warnings,
                     text_format("%s has no offset syncs here, and so is not protected; if it "
                                 "copies from this cluster, give MirrorMaker "
                                 "offset-syncs.topic.location=source",
                                 name));
    }
    vec_foreach (group, &facts->groups)
        if (group_is_mirror(group) && group->positions.count && policy->storage.managed &&
            warnings->count < most)
            vec_push(warnings,
                     text_format("%s copies this cluster's size limits to its target, unless "
                                 "MirrorMaker's config.properties.exclude also has "
                                 "retention.bytes,segment.bytes",
                                 group->name));
}

void mirrors_add_readers(Plan *plan) {
    vec_foreach (group, &plan->facts->groups)
        if (group_is_mirror(group))
            groups_add_reader(plan, group);
    mirrors_warn(plan->policy, plan->facts, &plan->reader_warnings);
}

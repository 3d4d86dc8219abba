#include "controller/plan/warnings.h"

#include "common/suggest.h"

/* Enough to act on, and few enough for a status. */
constexpr int MOST_SENTENCES = 20;

typedef struct {
    const Plan *plan;
    Strings names; /* of the topics, borrowed; filled when first needed */
    Strings sentences;
    size_t count;
} Search;

/* A topic that the pattern matches, and if it can, one that gets the rule. */
static const Topic *find_match(const Plan *plan, const char *pattern, const Rule *rule) {
    if (!strpbrk(pattern, "*?"))
        return facts_topic(plan->facts, pattern);
    const Topic *found = nullptr;
    vec_foreach (topic, &plan->facts->topics) {
        if (!glob_matches(pattern, topic->name))
            continue;
        found = topic;
        if (!rule || policy_rule_for(plan->policy, topic->name) == rule)
            break;
    }
    return found;
}

static const char *nearest_topic(Search *search, const char *pattern) {
    if (!search->names.count)
        vec_foreach (topic, &search->plan->facts->topics)
            vec_push(&search->names, topic->name);
    return suggest_nearest(pattern, &search->names);
}

static void check(Search *search, const char *pattern, const Rule *rule) {
    const Policy *policy = search->plan->policy;
    const Topic *topic = find_match(search->plan, pattern, rule);
    const Rule *winner = topic && rule ? policy_rule_for(policy, topic->name) : rule;
    /* A catch-all is there for the topics to come. */
    if (text_equal(pattern, "*") || (topic && winner == rule) || search->count++ >= MOST_SENTENCES)
        return;
    AUTO_FREE char *field = rule ? text_format("spec.topics[%td]", rule - policy->rules.items)
                                 : text_copy("spec.excludeTopics");
    const char *nearest = topic ? nullptr : nearest_topic(search, pattern);
    vec_push(&search->sentences,
             topic ? text_format("%s: \"%s\" has no effect, since spec.topics[%td] takes %s first",
                                 field, pattern, winner - policy->rules.items, topic->name)
                   : text_format("%s: \"%s\" matches no topic%s%s%s", field, pattern,
                                 nearest ? "; did you mean " : "", nearest ?: "",
                                 nearest ? "?" : ""));
}

Strings plan_warnings(const Plan *plan) {
    Search search = {plan, .count = 0};
    vec_foreach (rule, &plan->policy->rules)
        vec_foreach (pattern, &rule->match)
            check(&search, *pattern, rule);
    vec_foreach (pattern, &plan->policy->exclude_topics)
        check(&search, *pattern, nullptr);
    if (search.count > MOST_SENTENCES)
        vec_push(&search.sentences,
                 text_format("%zu more patterns have no effect", search.count - MOST_SENTENCES));
    vec_foreach (warning, &plan->reader_warnings)
        strings_add(&search.sentences, *warning);
    vec_clear(&search.names);
    return search.sentences;
}

#include "common/yaml.h"
#include "controller/cli/commands/target.h"
#include "controller/cli/screens/output.h"
#include "controller/model/snapshot/write.h"

/* Each part's own frame makes the measure a little too high, so parts hold many items. */
constexpr int ITEMS_IN_PART = 64;

/* How large a file is, or may be. */
typedef struct {
    size_t bytes, values;
} Extent;

/* As the readers count: YAML's takes a key for a value, and JSON's counts [] and {} twice. */
static size_t count_values(const json_t *value, bool yaml) {
    size_t count = 1;
    json_foreach (item, value)
        count += count_values(item, yaml);
    json_foreach_member (key, member, value)
        count += yaml + count_values(member, yaml);
    return count + (!yaml && count == 1 && (json_is_array(value) || json_is_object(value)));
}

static bool add_part(Extent *extent, const json_t *part, bool yaml, Error *error) {
    Extent limit = yaml ? (Extent){YAML_LIMIT_BYTES, YAML_LIMIT_VALUES}
                        : (Extent){SNAPSHOT_LIMIT_BYTES, JSON_LIMIT_VALUES};
    AUTO_FREE char *text = yaml ? yaml_print(part) : json_print_indented(part);
    extent->bytes += strlen(text) + 1;
    extent->values += count_values(part, yaml);
    if (extent->bytes <= limit.bytes && extent->values <= limit.values)
        return true;
    return error_set(error, ERROR_INVALID,
                     "the snapshot would pass the limit of %zu bytes or %zu values that plan "
                     "--snapshot reads: %s",
                     limit.bytes, limit.values,
                     yaml ? "use -o json, which holds more" : "run plan against the live cluster");
}

/* Measures in parts, since the whole text would take more memory than the snapshot does. */
static bool check_readable(const History *history, const json_t *outline, const LongList *lists,
                           bool yaml, Error *error) {
    Extent extent = {0};
    if (!add_part(&extent, outline, yaml, error))
        return false;
    for (const LongList *list = lists; list->key; list++) {
        for (size_t next = 0; next < list->count;) {
            json_t *items = json_array();
            AUTO_JSON *part = json_pack("{s:o}", list->key, items);
            while (next < list->count && json_array_size(items) < ITEMS_IN_PART)
                json_array_append_new(items, list->item(history, next++));
            if (!add_part(&extent, part, yaml, error))
                return false;
        }
    }
    return true;
}

static bool run(Call *call, Error *error) {
    SCOPED(target_clear) Target target = {0};
    if (!target_snapshot(&target, call, error))
        return false;
    pass_drop_plan(&target.pass);
    const History *history = target.pass.snapshot.history;
    AUTO_JSON *json = snapshot_outline_to_json(history);
    const LongList lists[] = {{"topics", history->topics.count, snapshot_topic_to_json},
                              {"groups", history->groups.count, snapshot_group_to_json},
                              {0}};
    if (!check_readable(history, json, lists, text_equal(call_text(call, "output"), "yaml"), error))
        return false;
    output_print_long(call, json, lists, history);
    return true;
}

const Command snapshot_command = {
    .name = "snapshot",
    .summary = "Print all that plan reads from a cluster",
    .description =
        "A snapshot holds names, settings, sizes and offsets, and no secrets or records. "
        "With one, plan needs no cluster. It changes nothing.",
    .examples = EXAMPLES({"Save the cluster's state, to plan against later",
                          "snapshot -f policy.yaml > cluster.json"}),
    .options = OPTIONS(TARGET_OPTIONS, TARGET_SAMPLE_OPTION,
                       {"output", 'o', OPTION_CHOICE, "FORMAT", "The format", .fallback = "json",
                        .choices = CHOICES("json", "yaml")}),
    .shared = {&kubernetes_options, &kafka_options},
    .run = run,
};

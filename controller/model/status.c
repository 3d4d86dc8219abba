#include "controller/model/status.h"

const char *topic_state_name(TopicState state) {
    static const char *const names[] = {"Failed", "Held", "Pending", "LeftAlone", "Applied"};
    return state < COUNT_OF(names) ? names[state] : nullptr;
}

static const char *originals_name(OriginalsStanding standing) {
    static const char *const names[] = {nullptr, "Kept", "Lost"};
    return standing < COUNT_OF(names) ? names[standing] : nullptr;
}

static const Field ENTRY_FIELDS[] = {
    FIELD(StatusEntry, name, "name", .always = true),
    FIELD(StatusEntry, state, "state", .name = topic_state_name),
    FIELD(StatusEntry, reason, "reason", .name = reason_name),
    FIELD(StatusEntry, message, "message", .always = true),
    {},
};

static const Field VOLUME_ENTRY_FIELDS[] = {
    FIELD(StatusVolume, id, "id"),
    FIELD(StatusVolume, broker, "broker", .always = true),
    FIELD(StatusVolume, log_dir, "logDir"),
    FIELD(StatusVolume, claim, "claim"),
    FIELD(StatusVolume, capacity, "capacity"),
    FIELD(StatusVolume, budget, "budget"),
    FIELD(StatusVolume, replicas, "replicas", .always = true),
    FIELD(StatusVolume, message, "message"),
    {},
};

const Field STATUS_LOSS_FIELDS[] = {
    FIELD(StatusLoss, group, "group", .always = true),
    FIELD(StatusLoss, topic, "topic", .always = true),
    FIELD(StatusLoss, partition, "partition", .always = true),
    FIELD(StatusLoss, first_offset, "firstOffset", .always = true),
    FIELD(StatusLoss, last_offset, "lastOffset", .always = true),
    FIELD(StatusLoss, time, "time", .always = true),
    FIELD(StatusLoss, possible, "possible"),
    {},
};

static const Field COUNT_FIELDS[] = {
    FIELD(StatusCounts, by_state[TOPIC_APPLIED], "applied", .unknown = true),
    FIELD(StatusCounts, by_state[TOPIC_HELD], "held", .unknown = true),
    FIELD(StatusCounts, by_state[TOPIC_PENDING], "pending", .unknown = true),
    FIELD(StatusCounts, by_state[TOPIC_FAILED], "failed", .unknown = true),
    FIELD(StatusCounts, by_state[TOPIC_LEFT_ALONE], "leftAlone", .unknown = true),
    {},
};

const Field STATUS_FIELDS[] = {
    FIELD(Status, generation, "observedGeneration"),
    FIELD(Status, cluster_id, "clusterId"),
    FIELD(Status, requested_at, "lastHandledReconcileAt"),
    FIELD(Status, originals, "originals", .name = originals_name),
    LIST_FIELD(Status, conditions, "conditions", CONDITION_FIELDS),
    FIELD(Status, counts, "counts", .fields = COUNT_FIELDS),
    LIST_FIELD(Status, volumes, "volumes", VOLUME_ENTRY_FIELDS, .always = true),
    LIST_FIELD(Status, topics, "topics", ENTRY_FIELDS, .always = true),
    LIST_FIELD(Status, defaults, "brokerDefaults", ENTRY_FIELDS),
    LIST_FIELD(Status, losses, "losses", STATUS_LOSS_FIELDS, .always = true),
    FIELD(Status, warnings, "warnings"),
    {},
};

Status status_of(const json_t *policy) {
    Status status = {};
    AUTO_ERROR(damage);
    fields_read(STATUS_FIELDS, json_at(policy, "status"), &status, &damage);
    return status;
}

json_t *status_to_json(const Status *status) {
    return fields_write(STATUS_FIELDS, status, json_object());
}

void status_clear(Status *status) {
    fields_clear(STATUS_FIELDS, status);
}

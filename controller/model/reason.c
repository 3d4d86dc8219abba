#include "controller/model/reason.h"

static const struct {
    const char *name, *remedy;
} REASONS[] = {
    [REASON_ACCESS_DENIED] = {.name = "AccessDenied"},
    [REASON_AT_RISK] = {.name = "AtRisk"},
    [REASON_AWAITING_STRIMZI] = {.name = "AwaitingStrimzi"},
    [REASON_AWAITING_TOPICS] = {.name = "AwaitingTopics"},
    [REASON_BROKER_KEEPS_THEM] = {.name = "BrokerKeepsThem"},
    [REASON_CAPACITY_UNKNOWN] = {.name = "CapacityUnknown",
                                 .remedy =
                                     "select that broker's claim, or set spec.storage.capacity"},
    [REASON_CLAIMS_UNREADABLE] = {.name = "ClaimsUnreadable"},
    [REASON_COMPACTED] = {.name = "Compacted"},
    [REASON_CONFIG_UNREADABLE] = {.name = "ConfigUnreadable"},
    [REASON_CONFLICTS] = {.name = "Conflicts", .remedy = ""},
    [REASON_CRUISE_CONTROL] = {.name = "CruiseControl"},
    [REASON_DEFAULTS_FAILED] = {.name = "DefaultsFailed"},
    [REASON_DISK_FULL] = {.name = "DiskFull"},
    [REASON_DRY_RUN] = {.name = "DryRun"},
    [REASON_EXCLUDED] = {.name = "Excluded"},
    [REASON_EXTENDED] = {.name = "Extended"},
    [REASON_FALLBACK_UNKNOWN] = {.name = "FallbackUnknown"},
    [REASON_FILLING] = {.name = "Filling"},
    [REASON_FITS] = {.name = "Fits"},
    [REASON_GROUP_UNREADABLE] = {.name = "GroupUnreadable"},
    [REASON_GROUPS_UNKNOWN] = {.name = "GroupsUnknown"},
    [REASON_HIDDEN_TOPICS] = {.name = "HiddenTopics"},
    [REASON_IN_SYNC] = {.name = "InSync"},
    [REASON_INTERNAL] = {.name = "Internal"},
    [REASON_INTERVAL_TOO_LONG] = {.name = "IntervalTooLong"},
    [REASON_INVALID_SPEC] = {.name = "InvalidSpec"},
    [REASON_KEPT_IN_LEDGERS] = {.name = "KeptInLedgers"},
    [REASON_KEPT_ON_PURPOSE] = {.name = "KeptOnPurpose"},
    [REASON_MEASURING] = {.name = "Measuring", .remedy = ""},
    [REASON_NEEDS_CONTROLLER] = {.name = "NeedsController"},
    [REASON_NEEDS_RESTART] = {.name = "NeedsRestart"},
    [REASON_NO_READERS] = {.name = "NoReaders"},
    [REASON_NO_RULE] = {.name = "NoRule"},
    [REASON_NOT_ENFORCED] = {.name = "NotEnforced"},
    [REASON_NOT_KEPT] = {.name = "NotKept"},
    [REASON_NOT_KEPT_YET] = {.name = "NotKeptYet"},
    [REASON_NOT_MANAGED] = {.name = "NotManaged"},
    [REASON_NOT_READ_BACK] = {.name = "NotReadBack"},
    [REASON_NOT_RESTORED] = {.name = "NotRestored"},
    [REASON_NOTHING_FITS] = {.name = "NothingFits",
                             .remedy =
                                 "enlarge the volume, or raise spec.storage.thresholdPercent"},
    [REASON_OFFSET_RETENTION_UNKNOWN] = {.name = "OffsetRetentionUnknown"},
    [REASON_OFFSETS_EXPIRE_FIRST] = {.name = "OffsetsExpireFirst"},
    [REASON_OVER_CEILING] = {.name = "OverCeiling"},
    [REASON_OWNED] = {.name = "Owned", .remedy = ""},
    [REASON_OWNER_UNKNOWN] = {.name = "OwnerUnknown", .remedy = ""},
    [REASON_PARTITION_UNREADABLE] = {.name = "PartitionUnreadable",
                                     .remedy = "bring back the broker that has the partition"},
    [REASON_PAUSED] = {.name = "Paused"},
    [REASON_POLICY_CHANGED] = {.name = "PolicyChanged"},
    [REASON_POLICY_UNREADABLE] = {.name = "PolicyUnreadable"},
    [REASON_PROTECTED] = {.name = "Protected"},
    [REASON_RECONCILED] = {.name = "Reconciled"},
    [REASON_RECORDS_LOST] = {.name = "RecordsLost"},
    [REASON_RECORDS_POSSIBLY_LOST] = {.name = "RecordsPossiblyLost"},
    [REASON_RELEASED] = {.name = "Released"},
    [REASON_REVERTED] = {.name = "Reverted", .remedy = ""},
    [REASON_SECRET_UNREADABLE] = {.name = "SecretUnreadable"},
    [REASON_SHADOWED] = {.name = "Shadowed"},
    [REASON_SIZES_UNKNOWN] =
        {.name = "SizesUnknown",
         .remedy = "grant Describe on the Cluster, or set spec.storage.strategy to Even"},
    [REASON_STATE_UNREADABLE] = {.name = "StateUnreadable"},
    [REASON_STATE_UNWRITABLE] = {.name = "StateUnwritable"},
    [REASON_STREAMS] = {.name = "Streams"},
    [REASON_SUPERSEDED] = {.name = "Superseded"},
    [REASON_SUSPENDED] = {.name = "Suspended"},
    [REASON_SWEEP_UNKNOWN] = {.name = "SweepUnknown"},
    [REASON_TIERING_INCOMPLETE] = {.name = "TieringIncomplete", .remedy = ""},
    [REASON_TIMED_OUT] = {.name = "TimedOut"},
    [REASON_TIMESTAMPS_UNKNOWN] =
        {.name = "TimestampsUnknown",
         .remedy = "let the group catch up, or add it to spec.consumers.exclude"},
    [REASON_TOPICS_FAILED] = {.name = "TopicsFailed"},
    [REASON_TOPICS_UNKNOWN] = {.name = "TopicsUnknown"},
    [REASON_TRIM_DENIED] = {.name = "TrimDenied", .remedy = "grant Delete on the topic"},
    [REASON_UNDERSCORE] = {.name = "Underscore"},
    [REASON_UNREACHABLE] = {.name = "Unreachable"},
    [REASON_UNREAD] = {.name = "Unread"},
    [REASON_UNREADABLE] = {.name = "Unreadable"},
    [REASON_UNSUPPORTED] = {.name = "Unsupported"},
    [REASON_VERIFYING] = {.name = "Verifying"},
    [REASON_VOLUME_OFFLINE] = {.name = "VolumeOffline"},
    [REASON_WOULD_CUT] = {.name = "WouldCut"},
    [REASON_WOULD_EXPIRE] = {.name = "WouldExpire"},
    [REASON_WOULD_REFUSE_BATCHES] = {.name = "WouldRefuseBatches"},
    [REASON_WOULD_STOP_REPLICATION] = {.name = "WouldStopReplication"},
    [REASON_WRITE_FAILED] = {.name = "WriteFailed"},
};

void reason_give(Reason *reason, ReasonCode code, const char *format, ...) {
    if (reason->code)
        return;
    va_list arguments;
    va_start(arguments, format);
    *reason = (Reason){code, text_vformat(format, arguments)};
    va_end(arguments);
}

void reason_clear(Reason *reason) {
    free(reason->text);
    *reason = (Reason){0};
}

const char *reason_name(ReasonCode code) {
    return REASONS[code].name;
}

ReasonCode reason_named(const char *name) {
    for (size_t code = REASON_NONE + 1; code < COUNT_OF(REASONS); code++)
        if (text_equal(name, REASONS[code].name))
            return (ReasonCode)code;
    return REASON_NONE;
}

const char *reason_remedy(ReasonCode code) {
    return REASONS[code].remedy;
}

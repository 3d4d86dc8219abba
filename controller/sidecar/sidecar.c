#include "controller/sidecar/sidecar.h"

#include <malloc.h>

#include "common/clock.h"
#include "common/log.h"
#include "common/number.h"
#include "controller/sidecar/gate.h"
#include "controller/sidecar/keeper.h"
#include "controller/sidecar/stand_in.h"
#include "k8s/events.h"

constexpr int64_t STEP_LIMIT_MS = 20 * SECOND_MS;
/* The sidecar stops last, with what is left of a grace period of 30 s. */
constexpr int64_t LAST_SAVE_LIMIT_MS = 10 * SECOND_MS;
constexpr int LAST_SAVE_RETRIES = 3;
/* A signal does not cut events short, or a brief Job would never report its restore. */
constexpr int64_t EVENTS_LIMIT_MS = 5 * SECOND_MS;
constexpr int FIRST_RETRY_MS = 100;
/* A pod is waiting. */
constexpr int64_t LONGEST_GATE_RETRY_MS = 2 * SECOND_MS;

typedef struct {
    const SidecarOptions *options;
    const Flag *stop;
    StartGate *gate;
    K8sRecorder *recorder; /* null with a ledger file */
    Kafka *kafka;
    char *cluster_id;
    VEC(Keeper) keepers;
    StandIn stand_in; /* if it has a group, that is the only keeper's */
} Sidecar;

static void sidecar_clear(Sidecar *sidecar) {
    gate_stop(sidecar->gate);
    k8s_recorder_free(sidecar->recorder);
    kafka_free(sidecar->kafka);
    free(sidecar->cluster_id);
    vec_foreach (keeper, &sidecar->keepers)
        keeper_clear(keeper);
    vec_clear(&sidecar->keepers);
    stand_in_clear(&sidecar->stand_in);
}

static bool refresh_client(Sidecar *sidecar, Error *error) {
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    if (!sidecar->options->read_settings(sidecar->options->context, &settings, error))
        return false;
    if (sidecar->kafka && kafka_settings_equal(&settings, kafka_settings(sidecar->kafka)))
        return true;
    Kafka *kafka = kafka_new(&settings, error);
    if (!kafka)
        return false;
    kafka_free(sidecar->kafka);
    sidecar->kafka = kafka;
    return true;
}

static bool reach_cluster(Sidecar *sidecar, Deadline deadline, Error *error) {
    AUTO_ERROR(unread);
    if (!refresh_client(sidecar, &unread))
        log_warn("going on with the earlier connection settings", LOG_CAUSE(&unread));
    char *cluster_id = cluster_id_read(sidecar->kafka, deadline, error);
    if (cluster_id)
        text_replace(&sidecar->cluster_id, cluster_id);
    return cluster_id != nullptr;
}

static Round round_until(const Sidecar *sidecar, Deadline deadline) {
    return (Round){sidecar->kafka, &sidecar->options->store, sidecar->cluster_id,
                   sidecar->options->save_interval_ms, deadline};
}

static Deadline step_deadline(const Sidecar *sidecar) {
    return deadline_after(STEP_LIMIT_MS, sidecar->stop);
}

/* A failure that goes on is reported once. Returns whether the attempt succeeded. */
static bool note_attempt(Keeper *keeper, bool saving, const Error *error) {
    Error *last = saving ? &keeper->save_error : &keeper->restore_error;
    const char *message = saving ? "cannot save positions" : "cannot check or restore positions";
    if (error->kind == ERROR_CANCELLED)
        return false;
    if (!error->kind) {
        if (last->kind)
            log_info(saving ? "saving works again" : "checking works again",
                     LOG_TEXT("group", keeper->group));
        error_clear(last);
        return true;
    }
    keeper->failures++;
    if (!text_equal(last->message, error->message)) {
        log_warn(message, LOG_TEXT("group", keeper->group), LOG_CAUSE(error));
        keeper_notify(keeper, true, saving ? "OffsetsNotSaved" : "OffsetsNotChecked",
                      "%s: %s: group \"%s\"", message, error->message, keeper->group);
    }
    return error_copy(last, error);
}

static void publish(const Sidecar *sidecar) {
    Metrics *metrics = metrics_new();
    vec_foreach (keeper, &sidecar->keepers)
        keeper_export(keeper, metrics);
    gate_publish(sidecar->gate, metrics);
}

static bool restore_all(Sidecar *sidecar) {
    AUTO_ERROR(unreachable);
    bool reached = reach_cluster(sidecar, step_deadline(sidecar), &unreachable);
    bool fine = true, cleared = true;
    vec_foreach (keeper, &sidecar->keepers) {
        AUTO_ERROR(error);
        Round round = round_until(sidecar, step_deadline(sidecar));
        bool at_gate = !keeper->cleared && !gate_is_open(sidecar->gate);
        if (reached && keeper_restore(keeper, &round, at_gate, &error) && at_gate)
            keeper->cleared = stand_in_restore_files(&sidecar->stand_in, keeper, &round, &error);
        fine &= note_attempt(keeper, false, reached ? &error : &unreachable);
        if (cleared && !keeper->cleared && keeper->restore_error.kind) {
            AUTO_FREE char *why =
                text_format("group \"%s\": %s", keeper->group, keeper->restore_error.message);
            gate_explain(sidecar->gate, why);
        }
        cleared &= keeper->cleared;
    }
    publish(sidecar);
    if (cleared)
        gate_open(sidecar->gate);
    return fine;
}

static bool save_all(Sidecar *sidecar) {
    bool fine = true;
    vec_foreach (keeper, &sidecar->keepers) {
        Round round = round_until(sidecar, step_deadline(sidecar));
        AUTO_ERROR(unread);
        if (sidecar->stand_in.group && sidecar->cluster_id)
            (void)stand_in_commit(&sidecar->stand_in, &round, &unread);
        keeper_learn_topics(keeper, &round);
        /* One partition that cannot be restored must not keep the others from being saved. */
        if (keeper->restore_error.kind && !keeper->ledger)
            continue;
        AUTO_ERROR(error);
        round.deadline = step_deadline(sidecar);
        fine &= note_attempt(keeper, true, keeper_save(keeper, &round, &error) ? &unread : &error);
    }
    return fine;
}

static json_t *subject_of_events(const Sidecar *sidecar, const Keeper *keeper) {
    const SidecarOptions *options = sidecar->options;
    const K8sResource *kind = options->pod_name ? &K8S_PODS : &LEDGERS;
    AUTO_FREE char *ledger =
        ledger_name((LedgerKey){keeper->group, sidecar->cluster_id ?: "", nullptr});
    const char *ledger_uid = keeper->ledger ? keeper->ledger->uid : nullptr;
    return json_pack("{s:s,s:s,s:{s:o,s:o,s:o*}}", "apiVersion", kind->api_version, "kind",
                     kind->kind, "metadata", "namespace", json_text(options->store.ns), "name",
                     json_text(options->pod_name ?: ledger), "uid",
                     json_text(options->pod_name ? options->pod_uid : ledger_uid));
}

static void send_notices(Sidecar *sidecar, Deadline deadline) {
    AUTO_FREE char *overrun = gate_take_overrun(sidecar->gate);
    if (overrun)
        keeper_notify(sidecar->keepers.items, true, "GateTimedOut",
                      "the consumer starts after --max-wait, with positions unchecked: %s",
                      overrun);
    vec_foreach (keeper, &sidecar->keepers) {
        if (sidecar->recorder && keeper->notices.count) {
            AUTO_JSON *subject = subject_of_events(sidecar, keeper);
            vec_foreach (notice, &keeper->notices)
                k8s_record(sidecar->recorder, subject,
                           (K8sEvent){notice->warning, notice->reason, nullptr, notice->text},
                           deadline);
        }
        keeper_clear_notices(keeper);
    }
}

static int64_t pause_ms(const Sidecar *sidecar, int failures) {
    const SidecarOptions *options = sidecar->options;
    if (failures && !gate_is_open(sidecar->gate))
        return backoff_ms(failures, FIRST_RETRY_MS, LONGEST_GATE_RETRY_MS);
    /* The positions of a group with members do not expire, so only saves are due. */
    bool all_live = !failures;
    vec_foreach (keeper, &sidecar->keepers)
        all_live &= keeper->view.members > 0;
    return all_live ? options->save_interval_ms
                    : min64(options->check_interval_ms, options->save_interval_ms);
}

/* A coordinator or an API server may be restarting, as in the drain that stops this pod. */
static bool pause_for_retry(int *failures, Deadline deadline, Error *error) {
    bool may_pass = error->kind == ERROR_FAILED || error->kind == ERROR_TIMEOUT;
    ++*failures;
    if (!may_pass || *failures > LAST_SAVE_RETRIES ||
        !deadline_sleep(deadline, backoff_ms(*failures, 4 * FIRST_RETRY_MS, SECOND_MS)))
        return false;
    error_clear(error);
    return true;
}

static void save_at_exit(Sidecar *sidecar) {
    Deadline deadline = deadline_after(LAST_SAVE_LIMIT_MS, nullptr);
    AUTO_ERROR(unreachable);
    for (int failures = 0; !reach_cluster(sidecar, deadline, &unreachable);)
        if (!pause_for_retry(&failures, deadline, &unreachable))
            break;
    bool reached = !unreachable.kind;
    Round round = round_until(sidecar, deadline);
    AUTO_ERROR(unread);
    if (reached && sidecar->stand_in.group && !stand_in_commit(&sidecar->stand_in, &round, &unread))
        note_attempt(sidecar->keepers.items, true, &unread);
    vec_foreach (keeper, &sidecar->keepers) {
        AUTO_ERROR(error);
        for (int failures = 0; reached && !keeper_save_now(keeper, &round, &error);)
            if (!pause_for_retry(&failures, deadline, &error))
                break;
        note_attempt(keeper, true, reached ? &error : &unreachable);
    }
    send_notices(sidecar, deadline);
}

static bool add_keepers(Sidecar *sidecar, Error *error) {
    const Strings *groups = sidecar->options->groups;
    if (groups->count > SIDECAR_LIMIT_GROUPS)
        return error_set(error, ERROR_INVALID, "a sidecar takes at most %d groups",
                         SIDECAR_LIMIT_GROUPS);
    SCOPED(map_clear) Map seen = {0};
    vec_foreach (group, groups) {
        AUTO_FREE char *valid = text_valid_utf8(*group, SIDECAR_LIMIT_GROUP_BYTES);
        if (!*valid || !text_equal(valid, *group))
            return error_set(error, ERROR_INVALID, "a group's name must be 1 to %d bytes of UTF-8",
                             SIDECAR_LIMIT_GROUP_BYTES);
        if (!map_put(&seen, *group, *group))
            vec_push(&sidecar->keepers, {.group = *group});
    }
    return sidecar->keepers.count || error_set(error, ERROR_INVALID, "name a group with --group");
}

static bool add_stand_in(Sidecar *sidecar, Error *error) {
    StandIn *stand_in = &sidecar->stand_in;
    Keeper *keeper = sidecar->keepers.items;
    if (!sidecar->options->positions_from)
        return true;
    if (sidecar->keepers.count != 1)
        return error_set(error, ERROR_INVALID, "--positions-from takes one --group");
    stand_in->files.group = keeper->group;
    keeper->group = stand_in->group = text_format("%s.positions", keeper->group);
    return position_files_parse(sidecar->options->positions_from, &stand_in->files, error) ||
           error_prefix(error, "--positions-from");
}

bool sidecar_run(const SidecarOptions *options, const Flag *stop, Error *error) {
    SCOPED(sidecar_clear) Sidecar sidecar = {.options = options, .stop = stop};
    if (!add_keepers(&sidecar, error) || !add_stand_in(&sidecar, error) ||
        !refresh_client(&sidecar, error))
        return false;
    sidecar.gate = gate_start(options->listen, options->max_wait_ms, error);
    if (!sidecar.gate)
        return false;
    if (options->store.client)
        sidecar.recorder = k8s_recorder_new(options->store.client, "kafkaretention.io/sidecar");
    for (int failures = 0; !flag_raised(stop);) {
        bool fine = restore_all(&sidecar);
        fine &= save_all(&sidecar);
        failures = fine ? 0 : failures + 1;
        publish(&sidecar);
        send_notices(&sidecar, deadline_after(EVENTS_LIMIT_MS, nullptr));
        malloc_trim(0); /* it idles beside every consumer, so it gives back what a round took */
        deadline_sleep(deadline_never(stop), pause_ms(&sidecar, failures));
    }
    save_at_exit(&sidecar);
    return true;
}

#include "tests/sim/cluster.h"

#include <math.h>

#include "common/number.h"
#include "tests/support/policy.h"

#define START_MS INT64_C(1800000000000)
#define INDEX_PART 0.005
/* A reader that has resumed reads this much faster than the producers write. */
#define CATCH_UP_SPEED 5

Cluster *cluster_new(uint64_t seed, const char *spec) {
    Cluster *cluster = NEW(Cluster);
    *cluster = (Cluster){.random = {seed}, .policy = policy_from_spec(spec), .now_ms = START_MS};
    return cluster;
}

void cluster_free(Cluster *cluster) {
    if (!cluster)
        return;
    vec_foreach (topic, &cluster->topics) {
        vec_foreach (partition, &topic->partitions) {
            sim_log_clear(&partition->log);
            vec_clear(&partition->ends);
        }
        vec_clear(&topic->partitions);
        free(topic->name);
    }
    vec_clear(&cluster->topics);
    vec_clear(&cluster->volumes);
    snapshot_free(cluster->last);
    policy_free(cluster->policy);
    free(cluster);
}

void cluster_add_volume(Cluster *cluster, int64_t capacity_bytes) {
    vec_push(&cluster->volumes, {.capacity_bytes = capacity_bytes});
}

static double zipf(size_t rank, size_t count, double skew) {
    double total = 0;
    for (size_t i = 1; i <= count; i++)
        total += pow((double)i, -skew);
    return pow((double)rank + 1, -skew) / total;
}

SimTopic *cluster_add_topic(Cluster *cluster, size_t partitions, size_t replicas, double key_skew) {
    char *name = text_format("topic-%04zu", cluster->topics.count);
    SimTopic *topic =
        vec_push(&cluster->topics, {name, .replicas = replicas, .record_bytes = 1000});
    for (int key = 0; key < KEY_COUNT; key++)
        topic->settings[key].value = key_default(key);
    size_t first = random_next(&cluster->random) % cluster->volumes.count;
    for (size_t i = 0; i < partitions; i++) {
        SimPartition *partition =
            vec_push(&topic->partitions, {.traffic_part = zipf(i, partitions, key_skew)});
        for (size_t replica = 0; replica < replicas; replica++)
            partition->volumes[replica] = (first + i + replica) % cluster->volumes.count;
    }
    return topic;
}

void cluster_spread_traffic(Cluster *cluster, double skew, int64_t fill_ms) {
    double parts[SIM_MOST_VOLUMES] = {0};
    vec_foreach (topic, &cluster->topics) {
        topic->bytes_per_second =
            zipf((size_t)(topic - cluster->topics.items), cluster->topics.count, skew);
        vec_foreach (partition, &topic->partitions)
            for (size_t i = 0; i < topic->replicas; i++)
                parts[partition->volumes[i]] += topic->bytes_per_second * partition->traffic_part;
    }
    double scale = INFINITY;
    for (size_t i = 0; i < cluster->volumes.count; i++)
        scale = fmin(scale, 0.8 * (double)cluster->volumes.items[i].capacity_bytes / parts[i]);
    vec_foreach (topic, &cluster->topics)
        topic->bytes_per_second *= scale * SECOND_MS / (double)fill_ms;
}

static void change_disks(Cluster *cluster, const SimTopic *topic, const SimPartition *partition,
                         int64_t bytes) {
    for (size_t i = 0; i < topic->replicas; i++)
        cluster->volumes.items[partition->volumes[i]].used_bytes += bytes;
}

static void produce_and_read(Cluster *cluster, const SimTopic *topic, SimPartition *partition) {
    Log *log = &partition->log;
    double per_tick = topic->bytes_per_second * partition->traffic_part * (double)SIM_TICK_MS /
                      SECOND_MS / (double)topic->record_bytes;
    if (per_tick == 0 && !log->end)
        return;
    partition->owed_records +=
        per_tick * (1 + cluster->traffic_noise * (2 * random_unit(&cluster->random) - 1));
    int64_t records = (int64_t)partition->owed_records;
    partition->owed_records -= (double)records;
    /* A full disk takes no more. */
    for (size_t i = 0; i < topic->replicas; i++)
        if (cluster->volumes.items[partition->volumes[i]].used_bytes +
                records * topic->record_bytes >
            cluster->volumes.items[partition->volumes[i]].capacity_bytes)
            records = 0;
    sim_log_append(log, topic->settings, records, topic->record_bytes,
                   cluster->now_ms + topic->stamp_error_ms);
    change_disks(cluster, topic, partition, records * topic->record_bytes);
    vec_push(&partition->ends, log->end);
    size_t behind = (size_t)(topic->reader_delay_ms / SIM_TICK_MS);
    if (topic->stalled || behind >= partition->ends.count)
        return;
    /* Commits trail the log by a few seconds even when the reader keeps up. */
    int64_t goal = partition->ends.items[partition->ends.count - 1 - behind] - records / 6;
    int64_t from = max64(partition->commit, log->start);
    int64_t reach = from + CATCH_UP_SPEED * (max64(records, (int64_t)per_tick) + 1);
    partition->commit = max64(from, min64(goal, reach));
}

static double fill_of(const SimVolume *volume) {
    return (double)volume->used_bytes * (1 + INDEX_PART) / (double)volume->capacity_bytes;
}

/* A topic that no group reads gives up nothing for a backlog, so it counts as unread here. */
static double unread_part(const Cluster *cluster) {
    double unread[SIM_MOST_VOLUMES] = {0};
    double most = 0;
    vec_foreach (topic, &cluster->topics) {
        vec_foreach (partition, &topic->partitions) {
            int64_t bytes =
                sim_log_bytes_from(&partition->log, topic->has_reader ? partition->commit : 0);
            for (size_t i = 0; i < topic->replicas; i++) {
                size_t volume = partition->volumes[i];
                unread[volume] +=
                    (double)bytes / (double)cluster->volumes.items[volume].capacity_bytes;
                most = fmax(most, unread[volume]);
            }
        }
    }
    return most;
}

static void keep_least(double *least, double value) {
    *least = *least == 0 ? value : fmin(*least, value);
}

static void note_cut(Cluster *cluster, const SimTopic *topic) {
    double fill = 0;
    vec_foreach (partition, &topic->partitions)
        for (size_t i = 0; i < topic->replicas; i++)
            fill = fmax(fill, cluster->volumes.items[partition->volumes[i]].recent_fill);
    keep_least(&cluster->account.least_fill_at_cut, fill);
}

static void sweep(Cluster *cluster) {
    Account *account = &cluster->account;
    bool lost = false;
    vec_foreach (topic, &cluster->topics) {
        vec_foreach (partition, &topic->partitions) {
            int64_t unread_from = max64(partition->commit, partition->log.start);
            Deleted deleted = sim_log_sweep(&partition->log, topic->settings, cluster->now_ms);
            partition->lingering_bytes += deleted.by_trim + deleted.by_size + deleted.by_time;
            if ((deleted.by_size || deleted.by_trim) && !cluster->controller_down)
                note_cut(cluster, topic);
            int64_t records = topic->has_reader ? max64(partition->log.start - unread_from, 0) : 0;
            *(deleted.by_time ? &account->lost_to_time : &account->lost_records) += records;
            lost |= records > 0;
        }
    }
    if (lost) {
        keep_least(&account->least_unread_at_loss, fmax(unread_part(cluster), 1e-9));
        account->unwarned_losses += cluster->now_ms - cluster->records_warned_ms > SIM_SWEEP_MS;
    }
    vec_foreach (volume, &cluster->volumes) {
        volume->fills[0] = volume->fills[1];
        volume->fills[1] = 0;
    }
}

static void measure(Cluster *cluster) {
    Account *account = &cluster->account;
    vec_foreach (volume, &cluster->volumes) {
        double fill = fill_of(volume);
        volume->fills[1] = fmax(volume->fills[1], fill);
        volume->recent_fill = fmax(volume->fills[0], volume->fills[1]);
        account->peak_fill = fmax(account->peak_fill, fill);
        if (cluster->now_ms - cluster->disk_warned_ms > 2 * SIM_SWEEP_MS)
            account->peak_fill_unwarned = fmax(account->peak_fill_unwarned, fill);
    }
}

static void tick(Cluster *cluster) {
    cluster->now_ms += SIM_TICK_MS;
    cluster->ticks++;
    int64_t phase_ms = cluster->ticks * SIM_TICK_MS % SIM_SWEEP_MS;
    vec_foreach (topic, &cluster->topics)
        vec_foreach (partition, &topic->partitions)
            produce_and_read(cluster, topic, partition);
    measure(cluster);
    /* The sweep comes before the pass, which is the worst order for the controller. */
    if (phase_ms == 0)
        sweep(cluster);
    vec_foreach (topic, &cluster->topics) {
        vec_foreach (partition, &topic->partitions) {
            if (phase_ms == SIM_DELAY_MS) {
                change_disks(cluster, topic, partition, -partition->lingering_bytes);
                partition->lingering_bytes = 0;
            }
        }
    }
    if (cluster->controller_down)
        snapshot_free(TAKE(cluster->last));
    else if (cluster->ticks * SIM_TICK_MS % cluster->policy->interval_ms == 0)
        cluster_control(cluster);
}

void cluster_run(Cluster *cluster, int64_t duration_ms) {
    for (int64_t end_ms = cluster->now_ms + duration_ms; cluster->now_ms < end_ms;)
        tick(cluster);
}

int64_t cluster_shortest_history_ms(const Cluster *cluster) {
    int64_t shortest_ms = INT64_MAX;
    vec_foreach (topic, &cluster->topics) {
        vec_foreach (partition, &topic->partitions) {
            int64_t ticks = 0;
            vec_foreach (end, &partition->ends)
                ticks += *end > partition->log.start;
            if (partition->log.start > 0)
                shortest_ms = min64(shortest_ms, ticks * SIM_TICK_MS);
        }
    }
    return shortest_ms;
}

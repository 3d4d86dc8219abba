#include "tests/sim/cluster.h"

#include <math.h>

#include "common/number.h"
#include "tests/support/policy.h"

constexpr int64_t START_MS = 1800000000000;
/* A reader that has resumed reads this much faster than the producers write. */
constexpr int CATCH_UP_SPEED = 5;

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
    vec_foreach (volume, &cluster->volumes)
        vec_clear(&volume->lingering);
    vec_clear(&cluster->volumes);
    pass_clear(&cluster->pass);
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
    SimTopic *topic = vec_push(&cluster->topics, {name, .record_bytes = 1000});
    for (int key = 0; key < KEY_COUNT; key++)
        topic->settings[key].value = key_default(key);
    size_t first = random_next(&cluster->random) % cluster->volumes.count;
    for (size_t i = 0; i < partitions; i++) {
        SimPartition *partition =
            vec_push(&topic->partitions,
                     {.replicas = replicas, .traffic_part = zipf(i, partitions, key_skew)});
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
            for (size_t i = 0; i < partition->replicas; i++)
                parts[partition->volumes[i]] += topic->bytes_per_second * partition->traffic_part;
    }
    double scale = INFINITY;
    for (size_t i = 0; i < cluster->volumes.count; i++)
        scale = fmin(scale, 0.8 * (double)cluster->volumes.items[i].capacity_bytes / parts[i]);
    vec_foreach (topic, &cluster->topics)
        topic->bytes_per_second *= scale * SECOND_MS / (double)fill_ms;
}

void cluster_add_replica(SimPartition *partition, size_t volume, double bytes_per_second) {
    partition->copy = (SimCopy){bytes_per_second, volume, .offset = partition->log.start};
}

static void delete_later(Cluster *cluster, const SimTopic *topic, size_t volume, int64_t bytes) {
    int64_t delay_ms = topic->settings[KEY_FILE_DELETE_DELAY_MS].value;
    if (bytes)
        vec_push(&cluster->volumes.items[volume].lingering,
                 {cluster->now_ms + (delay_ms < 0 ? SIM_DELAY_MS : delay_ms), bytes});
}

static void finish_deleting(SimVolume *volume, int64_t now_ms) {
    size_t kept = 0;
    vec_foreach (file, &volume->lingering) {
        if (file->until_ms > now_ms)
            volume->lingering.items[kept++] = *file;
        else
            volume->used_bytes -= file->bytes;
    }
    volume->lingering.count = kept;
}

static void replicate(Cluster *cluster, const SimTopic *topic, SimPartition *partition) {
    SimCopy *copy = &partition->copy;
    const Log *log = &partition->log;
    if (copy->bytes_per_second == 0)
        return;
    /* A follower that the leader's start has passed throws its log away. */
    if (copy->offset < log->start) {
        delete_later(cluster, topic, copy->volume, copy->bytes);
        cluster_add_replica(partition, copy->volume, copy->bytes_per_second);
    }
    SimVolume *volume = &cluster->volumes.items[copy->volume];
    int64_t most = min64((int64_t)(copy->bytes_per_second * SIM_TICK_MS / SECOND_MS),
                         volume->capacity_bytes - volume->used_bytes);
    int64_t bytes = sim_log_read(log, &copy->offset, most);
    copy->bytes += bytes;
    volume->used_bytes += bytes;
    copy->in_sync = copy->offset == log->end;
}

static void sweep_copy(Cluster *cluster, const SimTopic *topic, SimPartition *partition) {
    SimCopy *copy = &partition->copy;
    const Log *log = &partition->log;
    if (copy->bytes_per_second == 0)
        return;
    int64_t kept = log->bytes - sim_log_bytes_from(log, copy->offset);
    if (copy->bytes > kept) {
        delete_later(cluster, topic, copy->volume, copy->bytes - kept);
        copy->bytes = kept;
    }
    if (copy->in_sync && copy->bytes == log->bytes) {
        partition->volumes[partition->replicas++] = copy->volume;
        *copy = (SimCopy){0};
    }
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
    for (size_t i = 0; i < partition->replicas; i++)
        if (cluster->volumes.items[partition->volumes[i]].used_bytes +
                records * topic->record_bytes >
            cluster->volumes.items[partition->volumes[i]].capacity_bytes)
            records = 0;
    sim_log_append(log, topic->settings, records, topic->record_bytes,
                   cluster->now_ms + topic->stamp_error_ms);
    for (size_t i = 0; i < partition->replicas; i++)
        cluster->volumes.items[partition->volumes[i]].used_bytes += records * topic->record_bytes;
    replicate(cluster, topic, partition);
    vec_push(&partition->ends, log->end);
    size_t behind = (size_t)(topic->reader_delay_ms / SIM_TICK_MS);
    if (topic->stalled || behind >= partition->ends.count)
        return;
    /* Commits trail the log by a few seconds even when the reader keeps up. */
    int64_t goal = partition->ends.items[partition->ends.count - 1 - behind] - records / 6;
    int64_t from = max64(partition->commit, log->start);
    int64_t reach = from;
    sim_log_read(log, &reach,
                 CATCH_UP_SPEED * max64(records, (int64_t)per_tick) * topic->record_bytes);
    partition->commit = max64(from, min64(goal, reach));
}

static double fill_of(const SimVolume *volume) {
    return (double)volume->used_bytes * (1 + SIM_INDEX_PART) / (double)volume->capacity_bytes;
}

/* A topic that no group reads gives up nothing for a backlog, so it counts as unread here. */
static double unread_part(const Cluster *cluster) {
    double unread[SIM_MOST_VOLUMES] = {0};
    double most = 0;
    vec_foreach (topic, &cluster->topics) {
        vec_foreach (partition, &topic->partitions) {
            int64_t bytes =
                sim_log_bytes_from(&partition->log, topic->has_reader ? partition->commit : 0);
            for (size_t i = 0; i < partition->replicas; i++) {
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

static double fullest_volume(const Cluster *cluster, const SimTopic *topic) {
    double fill = 1e-9;
    vec_foreach (partition, &topic->partitions)
        for (size_t i = 0; i < partition->replicas; i++)
            fill = fmax(fill, cluster->volumes.items[partition->volumes[i]].recent_fill);
    return fill;
}

/* Returns whether unread records went. */
static bool sweep_partition(Cluster *cluster, const SimTopic *topic, SimPartition *partition) {
    Account *account = &cluster->account;
    int64_t unread_from = max64(partition->commit, partition->log.start);
    Deleted deleted = sim_log_sweep(&partition->log, topic->settings, cluster->now_ms);
    for (size_t i = 0; i < partition->replicas; i++)
        delete_later(cluster, topic, partition->volumes[i],
                     deleted.by_trim + deleted.by_size + deleted.by_time);
    sweep_copy(cluster, topic, partition);
    if ((deleted.by_size || deleted.by_trim) && !cluster->controller_down)
        keep_least(&account->least_fill_at_cut, fullest_volume(cluster, topic));
    if (deleted.by_trim)
        cluster->trim_freed_ms = cluster->now_ms + SIM_DELAY_MS;
    int64_t records = topic->has_reader ? max64(partition->log.start - unread_from, 0) : 0;
    *(deleted.by_time ? &account->lost_to_time : &account->lost_records) += records;
    if (records)
        keep_least(&account->least_fill_at_loss, fullest_volume(cluster, topic));
    return records > 0;
}

static void sweep(Cluster *cluster) {
    Account *account = &cluster->account;
    bool lost = false;
    vec_foreach (topic, &cluster->topics)
        vec_foreach (partition, &topic->partitions)
            lost |= sweep_partition(cluster, topic, partition);
    if (lost) {
        keep_least(&account->least_unread_at_loss, fmax(unread_part(cluster), 1e-9));
        account->unwarned_losses += cluster->records_safe;
        cluster->lost_since_pass = true;
    }
    vec_foreach (volume, &cluster->volumes) {
        volume->fills[0] = volume->fills[1];
        volume->fills[1] = 0;
    }
}

static void measure(Cluster *cluster) {
    Account *account = &cluster->account;
    int64_t unsafe_since_ms = cluster->disk_unsafe_since_ms;
    double fullest = 0;
    vec_foreach (volume, &cluster->volumes) {
        fullest = fmax(fullest, fill_of(volume));
        volume->fills[1] = fmax(volume->fills[1], fill_of(volume));
        volume->recent_fill = fmax(volume->fills[0], volume->fills[1]);
    }
    if (fullest > SIM_CEILING && account->peak_fill <= SIM_CEILING && unsafe_since_ms)
        account->warning_ms = cluster->now_ms - unsafe_since_ms;
    account->peak_fill = fmax(account->peak_fill, fullest);
    if (!unsafe_since_ms)
        account->peak_fill_unwarned = fmax(account->peak_fill_unwarned, fullest);
    if (cluster->now_ms == cluster->trim_freed_ms + SIM_TICK_MS)
        keep_least(&account->least_fill_after_trim, fullest);
}

static void tick(Cluster *cluster) {
    cluster->now_ms += SIM_TICK_MS;
    cluster->ticks++;
    vec_foreach (topic, &cluster->topics)
        vec_foreach (partition, &topic->partitions)
            produce_and_read(cluster, topic, partition);
    measure(cluster);
    /* The sweep comes before the pass, which is the worst order for the controller. */
    if (cluster->ticks * SIM_TICK_MS % SIM_SWEEP_MS == 0)
        sweep(cluster);
    vec_foreach (volume, &cluster->volumes)
        finish_deleting(volume, cluster->now_ms);
    if (cluster->controller_down)
        pass_clear(&cluster->pass);
    else if (cluster->urgent || cluster->ticks * SIM_TICK_MS % cluster->policy->interval_ms == 0)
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

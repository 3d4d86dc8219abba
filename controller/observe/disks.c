#include "controller/observe/disks.h"

#include "common/number.h"
#include "controller/model/plan.h"
#include "controller/plan/sizing/volumes.h"

/* A broker's volumes are adjacent in the snapshot. */
typedef struct {
    int32_t id;
    size_t first, count;
    const KafkaBrokerDirs *answer; /* null if it gave none */
} Broker;
typedef VEC(Broker) Brokers;

static int compare_brokers(const void *a, const void *b) {
    int32_t first = ((const Broker *)a)->id;
    int32_t second = ((const Broker *)b)->id;
    return (first > second) - (first < second);
}

static Broker *find_broker(const Brokers *brokers, int32_t id) {
    if (!brokers->count)
        return nullptr;
    return bsearch(&(Broker){.id = id}, brokers->items, brokers->count, sizeof(Broker),
                   compare_brokers);
}

static Broker *ensure_broker(Brokers *brokers, int32_t id) {
    if (!find_broker(brokers, id)) {
        vec_push(brokers, {.id = id});
        vec_sort(brokers, compare_brokers);
    }
    return find_broker(brokers, id);
}

/* Metadata lists only live brokers, but replicas also name those that are down. */
static Brokers list_brokers(const DiskSources *sources) {
    Brokers brokers = {0};
    vec_foreach (broker, &sources->metadata->brokers)
        ensure_broker(&brokers, broker->id);
    vec_foreach (answer, sources->log_dirs)
        if (!answer->error.kind)
            ensure_broker(&brokers, answer->broker)->answer = answer;
    vec_foreach (topic, &sources->metadata->topics)
        vec_foreach (partition, &topic->partitions)
            vec_foreach (id, &partition->replicas)
                ensure_broker(&brokers, *id);
    return brokers;
}

static const Volume *find_volume(const Snapshot *snapshot, int32_t broker, const char *log_dir) {
    if (snapshot)
        vec_foreach (volume, &snapshot->volumes)
            if (volume->broker == broker && text_equal(volume->log_dir, log_dir))
                return volume;
    return nullptr;
}

static Volume *add_volume(Snapshot *snapshot, Broker *broker, const char *log_dir) {
    broker->count++;
    Volume *volume = snapshot_add_volume(snapshot, nullptr, broker->id);
    volume->log_dir = text_copy(log_dir);
    return volume;
}

/* Redpanda lists its object store among the directories. */
static bool is_on_disk(const KafkaLogDir *dir) {
    return !text_starts_with(dir->path, "remote://");
}

static void add_volumes(Snapshot *snapshot, const DiskSources *sources, Broker *broker) {
    broker->first = snapshot->volumes.count;
    if (broker->answer) {
        vec_foreach (dir, &broker->answer->dirs) {
            if (!is_on_disk(dir))
                continue;
            Volume *volume = add_volume(snapshot, broker, dir->path);
            volume->offline = dir->error.kind != ERROR_NONE;
            /* An elastic file system reports 2^63 - 1 bytes. */
            volume->total_bytes = min64(dir->total_bytes, SNAPSHOT_LARGEST_NUMBER);
            volume->usable_bytes = min64(dir->usable_bytes, SNAPSHOT_LARGEST_NUMBER);
        }
    } else if (sources->last) {
        vec_foreach (known, &sources->last->volumes)
            if (known->broker == broker->id)
                add_volume(snapshot, broker, known->log_dir);
    }
    if (!broker->count)
        add_volume(snapshot, broker, nullptr);
    Volume *volumes = &snapshot->volumes.items[broker->first];
    for (size_t i = 0; i < broker->count; i++) {
        volumes[i].id = broker->count == 1 ? text_format("broker-%d", broker->id)
                                           : text_format("broker-%d/%zu", broker->id, i);
        volumes[i].offline |= !broker->answer && !snapshot->sizes_error;
        const Volume *known = find_volume(sources->last, broker->id, volumes[i].log_dir);
        if (known && (volumes[i].offline || !broker->answer)) {
            volumes[i].total_bytes = known->total_bytes;
            volumes[i].other_bytes = known->other_bytes;
            volumes[i].hidden_bytes = known->hidden_bytes;
        }
    }
}

/* Where a replica is if its broker does not say: where it was, or on a directory that is offline.
 */
static size_t likely_volume(const Snapshot *snapshot, const Snapshot *last, const Broker *broker,
                            const char *topic, int32_t index) {
    if (broker->count == 1)
        return broker->first;
    const Topic *known_topic = last ? snapshot_topic(last, topic) : nullptr;
    const Partition *known = known_topic ? topic_partition(known_topic, index) : nullptr;
    for (size_t i = 0; known && i < known->replicas.count; i++) {
        const Volume *was = &last->volumes.items[known->replicas.items[i].volume];
        const Volume *now =
            was->broker == broker->id ? find_volume(snapshot, broker->id, was->log_dir) : nullptr;
        if (now)
            return (size_t)(now - snapshot->volumes.items);
    }
    for (size_t i = broker->first; i < broker->first + broker->count; i++)
        if (snapshot->volumes.items[i].offline)
            return i;
    return broker->first;
}

static Replica *find_replica(const Snapshot *snapshot, const Topic *topic, int32_t index,
                             int32_t broker) {
    const Partition *partition = topic ? topic_partition(topic, index) : nullptr;
    if (partition)
        vec_foreach (replica, &partition->replicas)
            if (snapshot->volumes.items[replica->volume].broker == broker)
                return replica;
    return nullptr;
}

/* Returns the bytes of all logs in the directory. */
static int64_t place_replicas(Snapshot *snapshot, const KafkaLogDir *dir, Volume *volume) {
    int64_t logs = 0;
    vec_foreach (listed, &dir->topics) {
        const Topic *topic = snapshot_topic(snapshot, listed->name);
        vec_foreach (size, &listed->replicas) {
            int64_t bytes = max64(size->bytes, 0);
            Replica *replica = find_replica(snapshot, topic, size->partition, volume->broker);
            size_t index = (size_t)(volume - snapshot->volumes.items);
            if (replica && size->future) {
                vec_push(&topic_partition(topic, size->partition)->replicas,
                         {index, bytes, true, UNKNOWN});
            } else if (replica) {
                replica->volume = index;
                replica->bytes = bytes;
            } else {
                volume->hidden_bytes = add_saturating(volume->hidden_bytes, bytes);
            }
            logs = add_saturating(logs, bytes);
        }
    }
    return logs;
}

static void measure_other_files(const Storage *storage, Volume *volume, int64_t logs) {
    int64_t capacity = volume_capacity_bytes(storage, volume);
    if (capacity != UNKNOWN && volume->usable_bytes != UNKNOWN)
        volume->other_bytes = max64(max64(capacity - volume->usable_bytes, 0) - logs, 0);
}

static void measure_volumes(Snapshot *snapshot, const DiskSources *sources, const Broker *broker) {
    Volume *volumes = &snapshot->volumes.items[broker->first];
    AUTO_FREE int64_t *log_bytes = NEW_ARRAY(int64_t, broker->count);
    for (size_t i = 0; i < broker->count; i++) {
        log_bytes[i] = UNKNOWN;
        for (size_t d = 0; broker->answer && !volumes[i].offline && d < broker->answer->dirs.count;
             d++)
            if (text_equal(broker->answer->dirs.items[d].path, volumes[i].log_dir))
                log_bytes[i] =
                    place_replicas(snapshot, &broker->answer->dirs.items[d], &volumes[i]);
    }
    if (sources->storage->claims.count)
        claims_assign(sources->claims, volumes, log_bytes, broker->count, sources->last);
    for (size_t i = 0; i < broker->count; i++)
        if (log_bytes[i] != UNKNOWN)
            measure_other_files(sources->storage, &volumes[i], log_bytes[i]);
}

static void explain_missing_sizes(Snapshot *snapshot, const KafkaLogDirs *log_dirs) {
    vec_foreach (answer, log_dirs)
        if (!answer->error.kind)
            return;
    snapshot->sizes_error =
        text_format("the brokers do not tell their partitions' sizes: %s",
                    log_dirs->count ? log_dirs->items[0].error.message : "none is live");
}

static void add_replicas(Snapshot *snapshot, const DiskSources *sources, const Brokers *brokers,
                         size_t index) {
    Topic *topic = &snapshot->topics.items[index];
    vec_foreach (partition, &topic->partitions) {
        const KafkaPartition *listed =
            &sources->metadata->topics.items[index].partitions.items[partition->index];
        vec_foreach (id, &listed->replicas) {
            const Broker *broker = find_broker(brokers, *id);
            size_t volume =
                likely_volume(snapshot, sources->last, broker, topic->name, partition->index);
            bool incoming = broker->answer && !snapshot->volumes.items[volume].offline &&
                            !partition->unreadable && !kafka_is_in_sync(listed, id);
            /* Its broker lists it only once it has begun to copy. */
            vec_push(&partition->replicas, {volume, incoming ? 0 : UNKNOWN, incoming, UNKNOWN});
        }
    }
}

void disks_add(Snapshot *snapshot, const DiskSources *sources) {
    explain_missing_sizes(snapshot, sources->log_dirs);
    Brokers brokers = list_brokers(sources);
    vec_foreach (broker, &brokers)
        add_volumes(snapshot, sources, broker);
    for (size_t t = 0; t < snapshot->topics.count; t++)
        add_replicas(snapshot, sources, &brokers, t);
    vec_foreach (broker, &brokers)
        measure_volumes(snapshot, sources, broker);
    vec_clear(&brokers);
}

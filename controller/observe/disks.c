#include "controller/observe/disks.h"

#include "common/number.h"
#include "controller/model/plan.h"
#include "controller/plan/sizing/volumes.h"

/* A broker's volumes are adjacent in the facts. */
typedef struct {
    int32_t id;
    size_t first, count;
    const KafkaBrokerDirs *answer; /* null if it gave none */
} Broker;
typedef VEC(Broker) Brokers;

static int compare_brokers(const void *a, const void *b) {
    return COMPARE(((const Broker *)a)->id, ((const Broker *)b)->id);
}

static Broker *find_broker(const Brokers *brokers, int32_t id) {
    return vec_search(brokers, &(Broker){.id = id}, compare_brokers);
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

static Volume *add_volume(Facts *facts, Broker *broker, const char *log_dir) {
    broker->count++;
    Volume *volume = facts_add_volume(facts, nullptr, broker->id);
    volume->log_dir = text_copy(log_dir);
    return volume;
}

/* Redpanda lists its object store among the directories. */
static bool is_on_disk(const KafkaLogDir *dir) {
    return !text_starts_with(dir->path, "remote://");
}

static void add_volumes(Facts *facts, const DiskSources *sources, Broker *broker) {
    broker->first = facts->volumes.count;
    if (broker->answer) {
        vec_foreach (dir, &broker->answer->dirs) {
            if (!is_on_disk(dir))
                continue;
            Volume *volume = add_volume(facts, broker, dir->path);
            volume->offline = dir->error.kind != ERROR_NONE;
            /* An elastic file system reports 2^63 - 1 bytes. */
            volume->total_bytes = min64(dir->total_bytes, JSON_LARGEST_NUMBER);
            volume->usable_bytes = min64(dir->usable_bytes, JSON_LARGEST_NUMBER);
        }
    } else if (sources->last) {
        vec_foreach (known, &sources->last->volumes)
            if (known->broker == broker->id)
                add_volume(facts, broker, known->log_dir);
    }
    if (!broker->count)
        add_volume(facts, broker, nullptr);
    Volume *volumes = &facts->volumes.items[broker->first];
    for (size_t i = 0; i < broker->count; i++) {
        volumes[i].id = broker->count == 1 ? text_format("broker-%d", broker->id)
                                           : text_format("broker-%d/%zu", broker->id, i);
        volumes[i].offline |= !broker->answer && !facts->sizes_error;
        const Volume *known = facts_volume(sources->last, broker->id, volumes[i].log_dir);
        if (known && (volumes[i].offline || !broker->answer)) {
            volumes[i].total_bytes = known->total_bytes;
            volumes[i].other_bytes = known->other_bytes;
            volumes[i].hidden_bytes = known->hidden_bytes;
        }
    }
}

/* Where a replica is if its broker does not say: where it was, or on a directory that is offline.
 */
static size_t likely_volume(const Facts *facts, const Facts *last, const Broker *broker,
                            const char *topic, int32_t index) {
    if (broker->count == 1)
        return broker->first;
    const Partition *known = topic_partition(facts_topic(last, topic), index);
    for (size_t i = 0; known && i < known->replicas.count; i++) {
        const Volume *was = &last->volumes.items[known->replicas.items[i].volume];
        const Volume *now =
            was->broker == broker->id ? facts_volume(facts, broker->id, was->log_dir) : nullptr;
        if (now)
            return (size_t)(now - facts->volumes.items);
    }
    for (size_t i = broker->first; i < broker->first + broker->count; i++)
        if (facts->volumes.items[i].offline)
            return i;
    return broker->first;
}

static Replica *find_replica(const Facts *facts, const Topic *topic, int32_t index,
                             int32_t broker) {
    const Partition *partition = topic_partition(topic, index);
    if (partition)
        vec_foreach (replica, &partition->replicas)
            if (facts->volumes.items[replica->volume].broker == broker)
                return replica;
    return nullptr;
}

/* Returns the bytes of all logs in the directory. */
static int64_t place_replicas(Facts *facts, const KafkaLogDir *dir, Volume *volume) {
    int64_t logs = 0;
    vec_foreach (listed, &dir->topics) {
        const Topic *topic = facts_topic(facts, listed->name);
        vec_foreach (size, &listed->replicas) {
            int64_t bytes = max64(size->bytes, 0);
            Replica *replica = find_replica(facts, topic, size->partition, volume->broker);
            size_t index = (size_t)(volume - facts->volumes.items);
            if (replica && size->future) {
                vec_push(&topic_partition(topic, size->partition)->replicas, {index, bytes, true});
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

static void measure_volumes(Facts *facts, const DiskSources *sources, const Broker *broker) {
    Volume *volumes = &facts->volumes.items[broker->first];
    AUTO_FREE int64_t *log_bytes = NEW_ARRAY(int64_t, broker->count);
    for (size_t i = 0; i < broker->count; i++) {
        log_bytes[i] = UNKNOWN;
        for (size_t d = 0; broker->answer && !volumes[i].offline && d < broker->answer->dirs.count;
             d++)
            if (text_equal(broker->answer->dirs.items[d].path, volumes[i].log_dir))
                log_bytes[i] = place_replicas(facts, &broker->answer->dirs.items[d], &volumes[i]);
    }
    if (sources->storage->claims.count)
        claims_assign(sources->claims, volumes, log_bytes, broker->count, sources->last);
    for (size_t i = 0; i < broker->count; i++)
        if (log_bytes[i] != UNKNOWN)
            measure_other_files(sources->storage, &volumes[i], log_bytes[i]);
}

static void explain_missing_sizes(Facts *facts, const KafkaLogDirs *log_dirs) {
    vec_foreach (answer, log_dirs)
        if (!answer->error.kind)
            return;
    facts->sizes_error =
        text_format("the brokers do not tell their partitions' sizes: %s",
                    log_dirs->count ? log_dirs->items[0].error.message : "none is live");
}

static void add_replicas(Facts *facts, const DiskSources *sources, const Brokers *brokers,
                         size_t index) {
    Topic *topic = &facts->topics.items[index];
    vec_foreach (partition, &topic->partitions) {
        const KafkaPartition *listed =
            &sources->metadata->topics.items[index].partitions.items[partition->index];
        vec_foreach (id, &listed->replicas) {
            const Broker *broker = find_broker(brokers, *id);
            size_t volume =
                likely_volume(facts, sources->last, broker, topic->name, partition->index);
            bool incoming = broker->answer && !facts->volumes.items[volume].offline &&
                            !partition->unreadable && !kafka_is_in_sync(listed, id);
            /* Its broker lists it only once it has begun to copy. */
            vec_push(&partition->replicas, {volume, incoming ? 0 : UNKNOWN, incoming});
        }
    }
}

void disks_add(Facts *facts, const DiskSources *sources) {
    explain_missing_sizes(facts, sources->log_dirs);
    Brokers brokers = list_brokers(sources);
    vec_foreach (broker, &brokers)
        add_volumes(facts, sources, broker);
    for (size_t t = 0; t < facts->topics.count; t++)
        add_replicas(facts, sources, &brokers, t);
    vec_foreach (broker, &brokers)
        measure_volumes(facts, sources, broker);
    vec_clear(&brokers);
}

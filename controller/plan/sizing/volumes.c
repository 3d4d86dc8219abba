#include "controller/plan/sizing/volumes.h"

#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/plan/sizing/usage.h"

int64_t volume_capacity_bytes(const Storage *storage, const Volume *volume) {
    if (volume->doubt && !storage->capacity_bytes)
        return UNKNOWN;
    int64_t stated = storage->capacity_bytes ?: volume->claim_bytes;
    if (stated > 0 && volume->total_bytes > 0)
        return min64(stated, volume->total_bytes);
    int64_t known = max64(stated, volume->total_bytes);
    return known > 0 ? known : UNKNOWN;
}

void volume_explain_unknown(const VolumePlan *volume, Reason *reason) {
    if (volume->volume->doubt)
        reason_give(reason, REASON_CAPACITY_UNKNOWN, "%s", volume->volume->doubt);
    else
        reason_give(reason, REASON_CAPACITY_UNKNOWN,
                    "broker %d has no bound claim, and does not tell the size of its disk",
                    volume->volume->broker);
}

static int64_t part_of(int64_t bytes, int64_t numerator, int64_t denominator) {
    return (int64_t)((__int128)bytes * numerator / denominator);
}

static void size_up(const Plan *plan, VolumePlan *volume) {
    const Storage *storage = &plan->policy->storage;
    double logs = (double)volume->volume->hidden_bytes;
    vec_foreach (load, &volume->loads)
        logs += load->bytes;
    int64_t capacity = volume_capacity_bytes(storage, volume->volume);
    int64_t other = volume->history->other_bytes;
    if (other == UNKNOWN && volume->volume->usable_bytes != UNKNOWN)
        other = number_from_double((double)(capacity - volume->volume->usable_bytes) - logs);
    other = max64(other, 0);
    volume->capacity_bytes = capacity;
    volume->other_bytes = other + volume->volume->hidden_bytes;
    double used = logs + (double)other + (double)volume->history->lingering_bytes;
    /* With the segments that were only just deleted. */
    if (volume->volume->usable_bytes != UNKNOWN)
        used = fmax(used, (double)(capacity - volume->volume->usable_bytes));
    volume->used_bytes = plan->facts->sizes_error ? UNKNOWN : number_from_double(used);
    volume->time_to_full_ms = UNKNOWN;
    if (capacity == UNKNOWN)
        return;
    volume->threshold_bytes = part_of(capacity, storage->threshold_percent, 100);
    /* Three quarters of the way from the threshold to full. */
    volume->ceiling_bytes = part_of(capacity, 300 + storage->threshold_percent, 400);
}

void volumes_lay_out(Plan *plan) {
    if (!plan->policy->storage.managed)
        return;
    vec_foreach (history, &plan->history->volumes)
        vec_push(&plan->volumes, {history->volume, .history = history});
    vec_foreach (topic, &plan->topics) {
        partition_foreach (partition, topic) {
            vec_foreach (replica, &partition->partition->replicas) {
                double bytes =
                    replica->bytes == UNKNOWN ? partition->size_bytes : (double)replica->bytes;
                double missing =
                    replica->incoming ? byte_map_live_bytes(partition->history) - bytes : 0;
                vec_push(&plan->volumes.items[replica->volume].loads,
                         {topic, partition, replica, bytes, fmax(missing, 0)});
            }
        }
    }
    vec_foreach (volume, &plan->volumes)
        size_up(plan, volume);
}

void volumes_measure(Plan *plan) {
    vec_foreach (volume, &plan->volumes) {
        double unsized = 0;
        double unsized_soon = 0;
        volume->sized_replicas = 0;
        vec_foreach (load, &volume->loads) {
            if (load->topic->counted) {
                volume->sized_replicas++;
            } else {
                unsized += load->bytes + load->missing_bytes;
                unsized_soon += load_unsized_bytes(plan, load);
            }
        }
        volume->unsized_bytes = number_from_double(unsized);
        volume->budget_bytes = max64(
            max64(volume->threshold_bytes - volume->other_bytes, 0) - volume->unsized_bytes, 0);
        volume->room_bytes =
            ((double)(volume->ceiling_bytes - volume->other_bytes) - unsized_soon) / INDEX_OVERHEAD;
    }
}

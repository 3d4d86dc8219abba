#include "controller/plan/sizing/reassignment.h"

#include "controller/model/byte_map.h"
#include "controller/plan/sizing/usage.h"

static void make_room(Plan *plan, VolumePlan *volume) {
    double trimmable = 0;
    bool unmeasured = false;
    vec_foreach (load, &volume->loads) {
        if (load->missing_bytes == 0)
            continue;
        unmeasured |= replica_copy_rate(load->partition->history, load->replica) < 0;
        trimmable += load->topic->counted ? load_arriving_bytes(plan, load) : 0;
    }
    if (trimmable == 0 && !unmeasured)
        return;
    double peak = volume_peak_bytes(plan, volume);
    plan->urgent |= unmeasured && peak > (double)volume->ceiling_bytes;
    /* It costs most of a partition's history, so it is done only to save the broker. */
    double excess = peak - (double)volume->ceiling_bytes + volume_margin_bytes(volume);
    if (unmeasured || peak < (double)(volume->ceiling_bytes + volume->capacity_bytes) / 2 ||
        trimmable < excess / 2)
        return;
    vec_foreach (load, &volume->loads) {
        double arriving = load_arriving_bytes(plan, load);
        /* Not worth it for a follower that is only a moment behind. */
        if (!load->topic->counted || arriving < byte_map_live_bytes(load->partition->history) / 20)
            continue;
        PartitionPlan *partition =
            &load->topic->partitions[load->partition - load->topic->partitions];
        partition->copy_limit_bytes =
            fmin(partition->copy_limit_bytes, arriving * fmax(1 - excess / trimmable, 0));
    }
}

void reassignments_make_room(Plan *plan) {
    vec_foreach (volume, &plan->volumes)
        if (volume->capacity_bytes != UNKNOWN)
            make_room(plan, volume);
}

/* A simulated cluster with Kafka's default timings, and the real planner as its controller. It
 * keeps its own account of what happened, from the model's bytes and never from the planner's
 * figures. */
#pragma once

#include "controller/runtime/pass.h"
#include "tests/sim/log.h"
#include "tests/support/random.h"

constexpr int64_t SIM_TICK_MS = 30 * SECOND_MS;
constexpr int64_t SIM_SWEEP_MS = 5 * MINUTE_MS;
constexpr int64_t SIM_DELAY_MS = MINUTE_MS;
constexpr double SIM_INDEX_PART = 0.005;
constexpr double SIM_CEILING = 0.95;
enum { SIM_MOST_VOLUMES = 8, SIM_MOST_REPLICAS = 4 };

/* A new replica, from the start of a reassignment until the first sweep after it has caught up. */
typedef struct {
    double bytes_per_second; /* 0 if there is none */
    size_t volume;
    int64_t offset, bytes; /* how far it has copied, and what it holds */
    bool in_sync;
} SimCopy;

typedef struct {
    Log log;
    size_t volumes[SIM_MOST_REPLICAS], replicas;
    SimCopy copy;
    double traffic_part; /* of its topic's */
    double owed_records;
    int64_t commit;
    VEC(int64_t) ends; /* at each tick */
} SimPartition;

typedef struct {
    char *name;
    Setting settings[KEY_COUNT];
    VEC(SimPartition) partitions;
    bool compacted; /* as a windowed changelog, whose keys never repeat */
    bool dropping;  /* the last plan said that the disk is full, and gave up its unread records */

    /* A scenario may change these as it goes. */
    double bytes_per_second;
    int64_t record_bytes;
    int64_t stamp_error_ms; /* added to each timestamp */
    bool has_reader;        /* a group named after the topic */
    bool stalled;
    int64_t reader_delay_ms; /* how far behind the reader runs */
    Original first_segment;  /* with `sized_ms`, what the controller's state keeps */
    int64_t sized_ms;
} SimTopic;

/* Deleted segments that are still on the disk. */
typedef struct {
    int64_t until_ms, bytes;
} SimLingering;

typedef struct {
    int64_t capacity_bytes, used_bytes;
    VEC(SimLingering) lingering;
    double recent_fill; /* the highest part of it that was used within the last two sweeps */
    double fills[2];
} SimVolume;

/* A scenario may zero this to start counting afresh. */
typedef struct {
    double peak_fill;          /* of the fullest volume */
    double peak_fill_unwarned; /* the same, while DiskSafe was not False */
    int64_t warning_ms;        /* how long it had been False when the ceiling was first passed */
    double least_fill_at_cut;  /* of a topic's fullest volume when it lost history to size; or 0 */
    double least_fill_after_trim; /* of the fullest, once what was trimmed has gone; or 0 */
    int64_t lost_records;         /* unread, to size or trims */
    int64_t lost_to_time;         /* unread, to a time limit */
    double least_fill_at_loss;    /* of the topic's fullest volume; or 0 */
    double least_unread_at_loss;  /* as a part of the fullest volume's capacity; or 0 */
    int64_t unwarned_losses;      /* sweeps that lost records with RecordsSafe True */
    int64_t unreported_losses;    /* passes that did not list a loss, or said True after one */
    int64_t alarms;               /* passes with DiskSafe or RecordsSafe False */
    int64_t config_writes, trims, questions;
    double writes_per_topic_hour; /* in steady state */
    bool needed_controller, never_shortened;
} Account;

typedef struct {
    Random random;
    Policy *policy;
    int64_t now_ms, ticks;
    VEC(SimVolume) volumes;
    VEC(SimTopic) topics;
    double traffic_noise; /* each tick's traffic is off by up to this part */
    bool controller_down;
    bool read_denied; /* the controller may not fetch records */
    bool forgetful;   /* the history keeps little more than a hand-written snapshot has */

    Pass pass;
    int64_t disk_unsafe_since_ms; /* or 0 while DiskSafe is not False */
    bool records_safe;            /* by the last pass */
    bool lost_since_pass, urgent;
    int64_t trim_freed_ms;
    Account account;
} Cluster;

/* `spec` is the policy's spec in YAML, without `kafka`. */
Cluster *cluster_new(uint64_t seed, const char *spec);
void cluster_free(Cluster *cluster);
DEFINE_AUTO(Cluster, cluster_free)

void cluster_add_volume(Cluster *cluster, int64_t capacity_bytes);
/* Traffic is spread over the partitions by Zipf's law with the exponent `key_skew`. The topic's
 * address holds until the next is added. */
SimTopic *cluster_add_topic(Cluster *cluster, size_t partitions, size_t replicas, double key_skew);
/* Gives the topics traffic by Zipf's law, such that the busiest volume would reach 80% in that
 * time.
 */
void cluster_spread_traffic(Cluster *cluster, double skew, int64_t fill_ms);
/* Adds a replica of the partition on a volume that has none. */
void cluster_add_replica(SimPartition *partition, size_t volume, double bytes_per_second);
void cluster_run(Cluster *cluster, int64_t duration_ms);
/* The age of the oldest record of the partition with the least history, among those that have lost
 * any to a limit. */
int64_t cluster_shortest_history_ms(const Cluster *cluster);

/* One pass of the controller. */
void cluster_control(Cluster *cluster);

/* simulate STRATEGY TOPICS SEED: runs Zipf traffic on three simulated brokers until it is steady,
 * then stalls a reader, and prints the figures as JSON. hack/bench reads them. */
#include <stdio.h>

#include "common/number.h"
#include "tests/sim/cluster.h"

/* Budget over total write rate: the history that no strategy can beat for every topic at once. */
constexpr int64_t LIMIT_MS = 12 * HOUR_MS;
constexpr int STEADY_HOURS = 6;

int main(int count, char **arguments) {
    int64_t topics = 0;
    int64_t seed = 0;
    if (count != 4 || !number_parse(arguments[2], &topics) || !number_parse(arguments[3], &seed) ||
        topics < 3)
        return 2;
    AUTO_FREE char *spec = text_format(
        "storage: {capacity: 1000Gi, whenFull: DropUnread, strategy: %s}", arguments[1]);
    AUTO(Cluster) *cluster = cluster_new((uint64_t)seed, spec);
    cluster->traffic_noise = 0.3;
    for (int i = 0; i < 3; i++)
        cluster_add_volume(cluster, 1000 * GIB);
    for (int64_t i = 0; i < topics; i++)
        cluster_add_topic(cluster, 3, 2, 0)->has_reader = true;
    cluster_spread_traffic(cluster, 1, LIMIT_MS);
    cluster_run(cluster, 2 * LIMIT_MS);

    int64_t writes = cluster->account.config_writes;
    int64_t shortest_ms = INT64_MAX;
    for (int i = 0; i < STEADY_HOURS * 6; i++) {
        cluster_run(cluster, 10 * MINUTE_MS);
        shortest_ms = min64(shortest_ms, cluster_shortest_history_ms(cluster));
    }
    writes = cluster->account.config_writes - writes;

    /* For longer than any topic's history, so that only the guard keeps its records. */
    cluster->topics.items[2].stalled = true;
    cluster_run(cluster, LIMIT_MS * 3 / 2);
    cluster->topics.items[2].stalled = false;
    cluster_run(cluster, LIMIT_MS / 2);
    AUTO_JSON *figures =
        json_pack("{s:f,s:f,s:f,s:I}", "history", (double)shortest_ms / (double)LIMIT_MS,
                  "writesPerTopicHour", (double)writes / STEADY_HOURS / (double)topics, "peak",
                  cluster->account.peak_fill, "lost", (json_int_t)cluster->account.lost_records);
    return json_dumpf(figures, stdout, 0) != 0;
}

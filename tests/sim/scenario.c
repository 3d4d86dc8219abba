#include "tests/sim/scenario.h"

#include <inttypes.h>
#include <math.h>

#include "common/number.h"
#include "tests/support/policy.h"

/* The time in which the busiest volume fills. Real ones take days, which is easier. */
constexpr int64_t FILL_MS = 4 * HOUR_MS;
/* Unread records may go only from a volume that is this full. */
constexpr double FULL = 0.85;
/* What cannot be kept under the ceiling must be announced this long before. */
constexpr int64_t WARNING_MS = 30 * MINUTE_MS;
/* Other topics keep half of the 80%, and a backlog is sized with a margin. */
constexpr double FULL_OF_UNREAD = 0.3;

const char *trouble_name(Trouble trouble) {
    static const char *const names[] = {"none",
                                        "bursts",
                                        "short stall",
                                        "long stall",
                                        "record sizes",
                                        "lying timestamps",
                                        "idle partitions",
                                        "adoption",
                                        "outage",
                                        "shorter retention",
                                        "thousandfold records",
                                        "quiet burst",
                                        "reassignment",
                                        "thin partitions",
                                        "backfill",
                                        "delete delay",
                                        "changelog",
                                        "slow reader"};
    return names[trouble];
}

static char *spec_of(Scenario scenario, const char *retention) {
    return text_format("storage: {claims: [{selector: {}}], whenFull: %s, strategy: %s}\n"
                       "topics: [{match: ['*'], retention: %s}]\n"
                       "interval: 1m\n",
                       scenario.keep_unread ? "KeepUnread" : "DropUnread",
                       scenario.even ? "Even" : "Adaptive", retention);
}

static Cluster *random_cluster(Scenario scenario) {
    AUTO_FREE char *spec = spec_of(scenario, "7d");
    Cluster *cluster = cluster_new(scenario.seed, spec);
    Random *random = &cluster->random;
    cluster->forgetful = scenario.forgetful;
    cluster->traffic_noise = random_unit(random) / 2;
    int64_t volumes = random_between(random, 1, 4);
    for (int64_t i = 0; i < volumes; i++)
        cluster_add_volume(cluster, random_between(random, 50, 150) * GIB);
    for (int64_t topics = random_between(random, 3, 12); topics > 0; topics--) {
        size_t partitions = (size_t)random_between(random, 1, 6);
        size_t replicas = (size_t)random_between(random, 1, volumes < 3 ? volumes : 3);
        double key_skew = random_chance(random, 0.4) ? 2 * random_unit(random) : 0;
        SimTopic *topic = cluster_add_topic(cluster, partitions, replicas, key_skew);
        topic->record_bytes = random_between(random, 100, 20000);
        topic->has_reader = random_chance(random, 0.8);
        topic->reader_delay_ms =
            random_chance(random, 0.3) ? random_between(random, 1, 10) * MINUTE_MS : 0;
    }
    cluster_spread_traffic(cluster, 1.5 * random_unit(random), FILL_MS);
    return cluster;
}

static SimTopic *any_topic(Cluster *cluster) {
    return &cluster->topics.items[random_next(&cluster->random) % cluster->topics.count];
}

static SimTopic *any_read_topic(Cluster *cluster) {
    SimTopic *topic = any_topic(cluster);
    topic->has_reader = true;
    return topic;
}

/* How long the topic takes to write that part of the volume that it fills fastest. */
static int64_t time_to_write(const Cluster *cluster, const SimTopic *topic, double part) {
    double rates[SIM_MOST_VOLUMES] = {0};
    double fastest = 0;
    vec_foreach (partition, &topic->partitions) {
        for (size_t i = 0; i < partition->replicas; i++) {
            size_t volume = partition->volumes[i];
            rates[volume] += topic->bytes_per_second * partition->traffic_part /
                             (double)cluster->volumes.items[volume].capacity_bytes;
            fastest = fmax(fastest, rates[volume]);
        }
    }
    return (int64_t)(part / fastest * SECOND_MS);
}

static void burst(Cluster *cluster) {
    for (int i = 0; i < 4; i++) {
        SimTopic *topic = any_topic(cluster);
        double usual = topic->bytes_per_second;
        /* Up to twice what its volume usually takes in, on top of that. */
        double factor = (double)time_to_write(cluster, topic, 0.8) / FILL_MS * 2 *
                        random_unit(&cluster->random);
        topic->bytes_per_second *= 1 + factor;
        cluster_run(cluster, random_between(&cluster->random, 2, 30) * MINUTE_MS);
        topic->bytes_per_second = usual;
        cluster_run(cluster, 30 * MINUTE_MS);
    }
}

/* Stalls a reader until that part of a volume is unread, or for three fills at most. */
static void stall(Cluster *cluster, SimTopic *topic, double part) {
    topic->stalled = true;
    cluster_run(cluster, (int64_t)fmin((double)time_to_write(cluster, topic, part), 3.0 * FILL_MS));
    topic->stalled = false;
    cluster_run(cluster, FILL_MS);
}

static void change_record_sizes(Cluster *cluster) {
    vec_foreach (topic, &cluster->topics)
        topic->record_bytes = random_chance(&cluster->random, 0.5) ? topic->record_bytes * 10
                                                                   : topic->record_bytes / 10;
    stall(cluster, any_read_topic(cluster), 0.1);
}

static void adopt(Cluster *cluster) {
    cluster->controller_down = true;
    while (cluster->account.peak_fill < 0.83)
        cluster_run(cluster, SIM_TICK_MS);
    cluster->controller_down = false;
    cluster_run(cluster, 3 * FILL_MS / 2);
}

static void go_down(Cluster *cluster) {
    cluster->account.needed_controller = false;
    cluster_run(cluster, cluster->policy->interval_ms);
    bool warned = cluster->account.needed_controller;
    /* Where the limits alone do not hold the disk, the headroom has to last a short outage. */
    cluster->controller_down = true;
    cluster_run(cluster, warned ? 10 * MINUTE_MS : FILL_MS);
    cluster->controller_down = false;
    cluster_run(cluster, FILL_MS / 2);
}

/* The limit is not to drop before the reader is back, whatever the timestamps say. */
static void shorten_retention(Cluster *cluster, Scenario scenario) {
    SimTopic *topic = any_read_topic(cluster);
    topic->stalled = true;
    cluster_run(cluster, 40 * MINUTE_MS);
    AUTO_FREE char *spec = spec_of(scenario, "30m");
    policy_free(cluster->policy);
    cluster->policy = policy_from_spec(spec);
    cluster_run(cluster, 15 * MINUTE_MS);
    topic->stalled = false;
    cluster_run(cluster, HOUR_MS);
    vec_foreach (each, &cluster->topics)
        cluster->account.never_shortened |=
            each->settings[KEY_RETENTION_MS].value != 30 * MINUTE_MS;
}

/* Records grow or shrink, twice, and the controller may have forgotten all that it saw. */
static void change_records_thousandfold(Cluster *cluster) {
    cluster->read_denied = random_chance(&cluster->random, 0.3);
    for (int round = 0; round < 2; round++) {
        vec_foreach (topic, &cluster->topics)
            topic->record_bytes = topic->record_bytes < 1000 ? 100000 : 100;
        cluster_run(cluster, random_between(&cluster->random, FILL_MS / 8, FILL_MS / 2));
        if (!cluster->read_denied && random_chance(&cluster->random, 0.5))
            pass_clear(&cluster->pass);
    }
    cluster_run(cluster, FILL_MS);
}

/* Three per cent of a volume arrive unread, between the last pass and the sweep. */
static void burst_into_quiet_topic(Cluster *cluster) {
    SimTopic *topic = &cluster->topics.items[cluster->topics.count - 1];
    const SimVolume *volume = &cluster->volumes.items[topic->partitions.items[0].volumes[0]];
    double usual = topic->bytes_per_second;
    while ((cluster->ticks + 1) * SIM_TICK_MS % SIM_SWEEP_MS)
        cluster_run(cluster, SIM_TICK_MS);
    topic->stalled = true;
    topic->bytes_per_second = 0.03 * (double)volume->capacity_bytes * SECOND_MS / SIM_TICK_MS;
    cluster_run(cluster, SIM_TICK_MS);
    topic->bytes_per_second = usual;
    cluster_run(cluster, HOUR_MS);
}

/* A partition that fills a volume of its own gains a replica on the fullest other one. */
static void reassign(Cluster *cluster) {
    SimVolume *volumes = cluster->volumes.items;
    size_t target = 0;
    for (size_t i = 0; i + 1 < cluster->volumes.count; i++)
        target = volumes[i].recent_fill > volumes[target].recent_fill ? i : target;
    /* From 1% to 5% of the volume in a minute. */
    double rate =
        (double)volumes[target].capacity_bytes * (0.01 + 0.04 * random_unit(&cluster->random)) / 60;
    cluster_add_replica(cluster->topics.items[cluster->topics.count - 1].partitions.items, target,
                        rate);
    /* No condition can speak of a copy before a pass has seen it. */
    double unwarned = cluster->account.peak_fill_unwarned;
    cluster_run(cluster, cluster->policy->interval_ms);
    cluster->account.peak_fill_unwarned = unwarned;
    cluster_run(cluster, FILL_MS / 2);
}

/* Their smallest segments alone add up to more than the disks, and a backlog waits beside them. */
static void write_to_thin_partitions(Cluster *cluster) {
    SimTopic *thin = &cluster->topics.items[cluster->topics.count - 1];
    any_read_topic(cluster)->stalled = true;
    thin->has_reader = false;
    cluster_run(cluster, FILL_MS / 8);
    vec_foreach (topic, &cluster->topics)
        topic->bytes_per_second = 0;
    thin->bytes_per_second = 1;
    thin->bytes_per_second = (double)time_to_write(cluster, thin, 1) / FILL_MS;
    cluster_run(cluster, FILL_MS);
}

static void backfill(Cluster *cluster) {
    SimTopic *topic = any_read_topic(cluster);
    topic->stamp_error_ms = -6 * DAY_MS;
    stall(cluster, topic, 0.15);
    topic->stamp_error_ms = 0;
    cluster_run(cluster, FILL_MS);
}

static void grow_changelog(Cluster *cluster) {
    SimTopic *topic = cluster_add_topic(cluster, 2, 1, 0);
    topic->compacted = true;
    topic->bytes_per_second = 1;
    topic->bytes_per_second = (double)time_to_write(cluster, topic, 1) / (2 * FILL_MS);
    cluster_run(cluster, 2 * FILL_MS);
}

/* It commits all the time, so a loss never shows as a commit below the log's start. */
static void fall_behind(Cluster *cluster) {
    SimTopic *topic = cluster->topics.items;
    topic->has_reader = true;
    int64_t end_ms = cluster->now_ms + min64(time_to_write(cluster, topic, 1.3), 3 * FILL_MS);
    while (cluster->now_ms < end_ms) {
        topic->reader_delay_ms += 9 * SIM_TICK_MS;
        cluster_run(cluster, 10 * SIM_TICK_MS);
    }
}

static bool still_fills(const Cluster *cluster) {
    vec_foreach (topic, &cluster->topics)
        vec_foreach (partition, &topic->partitions)
            if (partition->log.start == 0)
                return true;
    return false;
}

static void prepare(Cluster *cluster, Trouble trouble) {
    if (trouble == TROUBLE_LYING_TIMESTAMPS) {
        any_topic(cluster)->stamp_error_ms = -3 * DAY_MS;
        any_topic(cluster)->stamp_error_ms = 365 * DAY_MS;
        any_topic(cluster)->stamp_error_ms = FILL_MS * 9 / 10;
    }
    for (int i = 0; trouble == TROUBLE_IDLE_PARTITIONS && i < 20; i++)
        cluster_add_topic(cluster, 100, 1, 0);
    if (trouble == TROUBLE_QUIET_BURST) {
        double trickle = cluster->topics.items[0].bytes_per_second / 50000;
        for (int i = random_chance(&cluster->random, 0.5) ? 400 : 40; i > 0; i--) {
            SimTopic *topic = cluster_add_topic(cluster, 1, 1, 0);
            topic->has_reader = true;
            topic->bytes_per_second = trickle;
        }
    }
    if (trouble == TROUBLE_THIN_PARTITIONS) {
        /* Segments are twice the largest batch, which is 200Mi here. */
        cluster_add_topic(cluster, 500 * cluster->volumes.count, 1, 0)
            ->settings[KEY_MAX_MESSAGE_BYTES]
            .value = 200 * MIB;
    }
    if (trouble == TROUBLE_REASSIGNMENT) {
        SimTopic *topic = cluster_add_topic(cluster, 1, 1, 0);
        topic->partitions.items[0].volumes[0] = cluster->volumes.count;
        topic->has_reader = true;
        topic->bytes_per_second = 40.0 * GIB * SECOND_MS / FILL_MS;
        cluster_add_volume(cluster, 50 * GIB);
    }
    if (trouble == TROUBLE_DELETE_DELAY)
        cluster->topics.items[0].settings[KEY_FILE_DELETE_DELAY_MS].value = 2 * HOUR_MS;
}

static void rest(Cluster *cluster) {
    /* While a quiet partition still fills up to its topic's limit, the shares keep moving. */
    for (int fills = 0; fills < 4 && (!fills || still_fills(cluster)); fills++)
        cluster_run(cluster, FILL_MS);
    cluster->account.config_writes = cluster->account.trims = cluster->account.alarms = 0;
    cluster_run(cluster, 2 * HOUR_MS);
    cluster->account.writes_per_topic_hour =
        (double)cluster->account.config_writes / 2 / (double)cluster->topics.count;
}

static void cause_trouble(Cluster *cluster, Scenario scenario) {
    static void (*const causes[TROUBLE_COUNT])(Cluster *) = {
        [TROUBLE_NONE] = rest,
        [TROUBLE_BURSTS] = burst,
        [TROUBLE_RECORD_SIZES] = change_record_sizes,
        [TROUBLE_OUTAGE] = go_down,
        [TROUBLE_THOUSANDFOLD_RECORDS] = change_records_thousandfold,
        [TROUBLE_QUIET_BURST] = burst_into_quiet_topic,
        [TROUBLE_REASSIGNMENT] = reassign,
        [TROUBLE_THIN_PARTITIONS] = write_to_thin_partitions,
        [TROUBLE_BACKFILL] = backfill,
        [TROUBLE_CHANGELOG] = grow_changelog,
        [TROUBLE_SLOW_READER] = fall_behind,
    };
    if (causes[scenario.trouble]) {
        causes[scenario.trouble](cluster);
    } else if (scenario.trouble == TROUBLE_SHORT_STALL) {
        stall(cluster, any_read_topic(cluster), 0.15);
    } else if (scenario.trouble == TROUBLE_LONG_STALL) {
        cluster->topics.items[0].has_reader = true;
        stall(cluster, &cluster->topics.items[0], 1.1);
    } else if (scenario.trouble == TROUBLE_SHORTER_RETENTION) {
        shorten_retention(cluster, scenario);
    } else if (scenario.trouble == TROUBLE_DELETE_DELAY) {
        cluster_run(cluster, 2 * FILL_MS);
    }
}

Account scenario_run(Scenario scenario) {
    AUTO(Cluster) *cluster = random_cluster(scenario);
    prepare(cluster, scenario.trouble);
    if (scenario.trouble == TROUBLE_ADOPTION) {
        adopt(cluster);
        return cluster->account;
    }
    /* Trouble comes while the disk still fills, or after. */
    bool steady = scenario.trouble == TROUBLE_NONE || scenario.trouble == TROUBLE_REASSIGNMENT ||
                  scenario.trouble == TROUBLE_LYING_TIMESTAMPS ||
                  scenario.trouble == TROUBLE_IDLE_PARTITIONS;
    int64_t before_ms = random_between(&cluster->random, FILL_MS / 2, FILL_MS * 3 / 2);
    if (scenario.trouble == TROUBLE_THIN_PARTITIONS ||
        (scenario.trouble == TROUBLE_QUIET_BURST && before_ms < FILL_MS))
        before_ms = FILL_MS / 4;
    cluster_run(cluster, steady ? FILL_MS * 3 / 2 : before_ms);
    cause_trouble(cluster, scenario);
    return cluster->account;
}

/* Whether no controller could keep the disk under its ceiling. */
static bool overflows(Scenario scenario) {
    if (scenario.trouble == TROUBLE_LONG_STALL || scenario.trouble == TROUBLE_SLOW_READER)
        return scenario.keep_unread;
    return scenario.trouble == TROUBLE_THIN_PARTITIONS || scenario.trouble == TROUBLE_CHANGELOG;
}

static const char *judge_disk(Scenario scenario, const Account *account) {
    if (account->peak_fill_unwarned > SIM_CEILING)
        return "the disk passed its ceiling while DiskSafe was True";
    /* A copy that leaves the broker alive is not worth a partition's history. */
    if (scenario.trouble == TROUBLE_REASSIGNMENT)
        return account->peak_fill > 0.99 ? "a new replica filled the disk" : nullptr;
    if (account->peak_fill > SIM_CEILING && !overflows(scenario))
        return "the disk passed its ceiling";
    if (account->peak_fill > SIM_CEILING && account->warning_ms < WARNING_MS)
        return "DiskSafe turned False too late";
    /* Space that takes hours to come back, or that segments will take, is made early. */
    bool cuts_early = scenario.even || scenario.trouble == TROUBLE_DELETE_DELAY ||
                      scenario.trouble == TROUBLE_THIN_PARTITIONS;
    if (!cuts_early && account->least_fill_at_cut > 0 && account->least_fill_at_cut < 0.65)
        return "history was cut while the disk had room";
    if (scenario.trouble == TROUBLE_THOUSANDFOLD_RECORDS && !scenario.even &&
        account->least_fill_after_trim > 0 && account->least_fill_after_trim < 0.7)
        return "a trim took far more than was needed";
    return nullptr;
}

static const char *judge_records(Scenario scenario, const Account *account) {
    /* Even is a formula, and has no room for a burst. */
    if (scenario.trouble == TROUBLE_QUIET_BURST && scenario.even && !scenario.keep_unread)
        return nullptr;
    if (account->lost_to_time || (account->lost_records && scenario.keep_unread))
        return "unread records were lost";
    if (account->lost_records &&
        (account->least_unread_at_loss < FULL_OF_UNREAD || account->least_fill_at_loss < FULL))
        return "unread records were lost though they fit";
    return account->unwarned_losses ? "records were lost while RecordsSafe was True" : nullptr;
}

const char *scenario_judge(Scenario scenario, const Account *account) {
    const char *broken = judge_disk(scenario, account) ?: judge_records(scenario, account);
    if (broken)
        return broken;
    if (account->unreported_losses)
        return "a loss was not reported";
    if (account->never_shortened)
        return "a time limit was held for good";
    if (scenario.trouble == TROUBLE_NONE && !scenario.forgetful && account->alarms)
        return "a steady cluster raised an alarm";
    /* An even share can be less than a reader's usual lag, and then that is a backlog. */
    bool may_trim = scenario.keep_unread || scenario.even;
    if (scenario.trouble == TROUBLE_NONE && !scenario.forgetful &&
        (account->writes_per_topic_hour > 1 || (account->trims && !may_trim)))
        return "a steady cluster was written to";
    return nullptr;
}

char *scenario_describe(Scenario scenario, const Account *account) {
    return text_format(
        "%s, seed %" PRIu64 ", %s%s%s: peak %.3f (unwarned %.3f), cut at %.2f, trimmed to %.2f, "
        "lost %" PRId64 " at %.2f with %.2f unread, %" PRId64 " writes, %" PRId64 " trims, %" PRId64
        " questions",
        trouble_name(scenario.trouble), scenario.seed, scenario.keep_unread ? "Keep" : "Drop",
        scenario.even ? ", Even" : "", scenario.forgetful ? ", forgetful" : "", account->peak_fill,
        account->peak_fill_unwarned, account->least_fill_at_cut, account->least_fill_after_trim,
        account->lost_records + account->lost_to_time, account->least_fill_at_loss,
        account->least_unread_at_loss, account->config_writes, account->trims, account->questions);
}

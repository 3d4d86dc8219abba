#include "controller/plan/sizing/fill.h"

typedef struct {
    Aim aim;
    double lower;
    bool rising;
} Climber;

/* A copy of all that the search reads of a replica, since it goes over them many times. */
typedef struct {
    Climber climber;
    Footprint footprint;
    double history_bytes, backlog_bytes;
    double segment_fraction, least_segment_bytes, most_segment_bytes;
} RisingLoad;

typedef struct {
    Usage allowed;
    double level;
    size_t known_at; /* how many volumes had filled when `level` was found, plus one */
    bool filled;
} Gauge;

typedef struct {
    Plan *plan;
    const Fill *fill;
    Climber *climbers;            /* by topic */
    VEC(RisingLoad) rising_loads; /* of the volume at hand */
    Usage settled;                /* its other loads */
} Run;

static Climber *climber_of(const Run *run, const TopicPlan *topic) {
    return &run->climbers[topic - run->plan->topics.items];
}

static double *raised_field(const Run *run, TopicPlan *topic) {
    return run->fill->raises_backlog ? &topic->share.backlog_bytes : &topic->share.limit_bytes;
}

static double bytes_at(const Climber *climber, double level) {
    return larger(
        whole(smaller(climber->aim.base + level * climber->aim.slope, climber->aim.upper)),
        climber->lower);
}

static void move_to(const Run *run, TopicPlan *topic, double level) {
    *raised_field(run, topic) = bytes_at(climber_of(run, topic), level);
}

static bool fits_at(const Run *run, Usage allowed, double level) {
    Usage usage = run->settled;
    bool raises_backlog = run->fill->raises_backlog;
    vec_foreach (load, &run->rising_loads) {
        double bytes = bytes_at(&load->climber, level);
        double history = raises_backlog ? load->history_bytes : bytes;
        usage_add_footprint(&usage, &load->footprint, history,
                            raises_backlog ? bytes : load->backlog_bytes,
                            segment_bytes_for(history, load->segment_fraction,
                                              load->least_segment_bytes, load->most_segment_bytes));
    }
    return usage_within(usage, allowed);
}

/* Levels span many orders of magnitude, so the exponent is found first. */
static double search(const Run *run, Usage allowed, double top, double steepest) {
    enum { EXPONENTS = 128, COARSE_BITS = 12, EXACT_BITS = 52 };
    int high_exponent = ilogb(top) + 1;
    int low_exponent = high_exponent - EXPONENTS;
    while (high_exponent - low_exponent > 1) {
        int middle = low_exponent + (high_exponent - low_exponent) / 2;
        *(fits_at(run, allowed, ldexp(1, middle)) ? &low_exponent : &high_exponent) = middle;
    }
    double low = ldexp(1, low_exponent);
    double high = 2 * low;
    for (int bits = run->fill->exact ? EXACT_BITS : COARSE_BITS;
         bits > 0 && (high - low) * steepest > 0.25; bits--) {
        double middle = (low + high) / 2;
        *(fits_at(run, allowed, middle) ? &low : &high) = middle;
    }
    return low;
}

static double highest_level(Run *run, const VolumePlan *volume, Usage allowed) {
    run->rising_loads.count = 0;
    run->settled = (Usage){0};
    double top = 0;
    double steepest = 0;
    vec_foreach (load, &volume->loads) {
        const Climber *climber = climber_of(run, load->topic);
        if (climber->rising) {
            const Share *share = &load->topic->share;
            vec_push(&run->rising_loads,
                     {*climber, footprint_of(run->plan, load, run->fill->counting),
                      share->limit_bytes, share->backlog_bytes, share->segment_fraction,
                      share->least_segment_bytes, share->most_segment_bytes});
            top = larger(top, (climber->aim.upper - climber->aim.base) / climber->aim.slope);
            steepest = larger(steepest, climber->aim.slope);
        } else if (load->topic->counted) {
            usage_add(&run->settled, run->plan, load, run->fill->counting);
        }
    }
    if (!run->rising_loads.count || fits_at(run, allowed, INFINITY))
        return INFINITY;
    return top > 0 && fits_at(run, allowed, 0) ? search(run, allowed, top, steepest) : 0;
}

/* A topic whose replicas here would take no more under a higher limit goes on rising. */
static void freeze(const Run *run, const VolumePlan *volume, double level) {
    vec_foreach (load, &volume->loads) {
        Climber *climber = climber_of(run, load->topic);
        if (!climber->rising)
            continue;
        Footprint footprint = footprint_of(run->plan, load, run->fill->counting);
        double reach = smaller(footprint.reach_bytes,
                               run->fill->raises_backlog ? footprint.backlog_bytes : INFINITY);
        if (bytes_at(climber, level) < reach) {
            move_to(run, load->topic, level);
            climber->rising = false;
        }
    }
}

static Usage allowance(const Plan *plan, const VolumePlan *volume, const Fill *fill) {
    Usage allowed = usage_allowed(volume, fill->counting);
    double margin = volume_margin_bytes(volume);
    allowed.steady_bytes -= margin;
    allowed.soon_bytes -= margin;
    if (fill->takes_half) {
        Usage used = usage_of_volume(plan, volume, fill->counting);
        allowed.kept_bytes = (allowed.kept_bytes + used.kept_bytes) / 2;
        allowed.steady_bytes = (allowed.steady_bytes + used.steady_bytes) / 2;
    }
    return allowed;
}

static bool take_aim(const Run *run) {
    bool any = false;
    vec_foreach (topic, &run->plan->topics) {
        if (!topic->counted)
            continue;
        Climber *climber = climber_of(run, topic);
        climber->aim = run->fill->aim(topic, run->fill->context);
        climber->aim.upper = ceil(smaller(climber->aim.upper, ANY_SIZE_BYTES));
        climber->lower = *raised_field(run, topic);
        climber->rising = climber->aim.slope > 0 && climber->aim.upper > climber->lower;
        any |= climber->rising;
    }
    return any;
}

static Gauge *lowest_unfilled(Gauge *gauges, size_t count) {
    Gauge *lowest = nullptr;
    for (Gauge *gauge = gauges; gauge < gauges + count; gauge++)
        if (!gauge->filled && !isinf(gauge->level) && (!lowest || gauge->level < lowest->level))
            lowest = gauge;
    return lowest;
}

void fill_volumes(Plan *plan, Fill fill) {
    size_t count = plan->volumes.count;
    AUTO_FREE Climber *climbers = NEW_ARRAY(Climber, plan->topics.count);
    AUTO_FREE Gauge *gauges = NEW_ARRAY(Gauge, count);
    Run run = {.plan = plan, .fill = &fill, .climbers = climbers};
    bool any_rising = take_aim(&run);
    for (size_t i = 0; i < count; i++)
        gauges[i] = any_rising ? (Gauge){.allowed = allowance(plan, &plan->volumes.items[i], &fill)}
                               : (Gauge){.level = INFINITY};

    /* Freezing topics can only raise the other volumes' levels, so only the lowest is rechecked. */
    size_t round = 1;
    for (Gauge *gauge = nullptr; (gauge = lowest_unfilled(gauges, count));) {
        const VolumePlan *volume = &plan->volumes.items[gauge - gauges];
        if (gauge->known_at != round) {
            gauge->level = highest_level(&run, volume, gauge->allowed);
            gauge->known_at = round;
        } else {
            freeze(&run, volume, gauge->level);
            gauge->filled = true;
            round++;
        }
    }
    vec_foreach (topic, &plan->topics)
        if (climber_of(&run, topic)->rising)
            move_to(&run, topic, INFINITY);
    for (size_t i = 0; fill.levels && i < count; i++)
        fill.levels[i] = gauges[i].level;
    vec_clear(&run.rising_loads);
}

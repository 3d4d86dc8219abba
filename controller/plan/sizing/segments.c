#include "controller/plan/sizing/segments.h"

#include "common/number.h"
#include "controller/plan/sizing/usage.h"
#include "controller/plan/sizing/valid_settings.h"

/* A segment costs two memory maps, and Linux allows 65,530 by default. This uses half of them. */
constexpr double MOST_SEGMENTS_PER_BROKER = 16000.0;

static void bound_segments(const Plan *plan, TopicPlan *topic, double fraction) {
    int64_t most = key_default(KEY_SEGMENT_BYTES);
    facts_inherited(plan->facts, KEY_SEGMENT_BYTES, &most);
    int64_t least = settings_least_segment_bytes(plan->facts, topic);
    if (topic->rule->segment_bytes)
        most = least = max64(least, topic->rule->segment_bytes);
    if (topic->topic->pinned[KEY_SEGMENT_BYTES])
        most = least = topic->topic->settings[KEY_SEGMENT_BYTES].value;
    topic->share.segment_fraction = fraction;
    topic->share.least_segment_bytes = (double)least;
    topic->share.most_segment_bytes = (double)min64(most, INT32_MAX);
}

/* The least part of its limit that a segment may be, for the broker to hold few enough of them. */
static double least_fraction(const Plan *plan, int32_t broker, double fraction) {
    double replicas = 0;
    double filling = 0;
    vec_foreach (volume, &plan->volumes) {
        if (volume->volume->broker != broker)
            continue;
        replicas += (double)volume->loads.count;
        vec_foreach (load, &volume->loads) {
            double segments = load->partition->want_bytes / load->topic->share.least_segment_bytes;
            if (load->topic->counted)
                filling += plan->facts->sizes_error ? 1 : fmin(1, segments * fraction);
        }
    }
    /* Every replica has one active segment whatever we do. */
    return fmin(1,
                filling / fmax(MOST_SEGMENTS_PER_BROKER - replicas, MOST_SEGMENTS_PER_BROKER / 4));
}

void segments_bound(Plan *plan) {
    /* Segments get two thirds of the space between threshold and ceiling: an eighth at 80%. */
    double threshold = plan->policy->storage.threshold_percent;
    double fraction = fmin((100 - threshold) / 2 / threshold, 0.25);
    vec_foreach (topic, &plan->topics)
        if (topic->counted)
            bound_segments(plan, topic, fraction);
    vec_foreach (volume, &plan->volumes) {
        double least = least_fraction(plan, volume->volume->broker, fraction);
        vec_foreach (load, &volume->loads)
            load->topic->share.segment_fraction = fmax(load->topic->share.segment_fraction, least);
    }
}

#include "controller/plan/questions.h"

#include <math.h>

#include "common/number.h"
#include "controller/model/byte_map.h"
#include "controller/model/timeline.h"
#include "controller/plan/changes.h"

/* Each producer with an open transaction leaves one marker; a longer tail is taken for records. */
constexpr int MOST_TRAILING_MARKERS = 64;
/* A group's lag in time is narrowed down to this factor. */
constexpr double LAG_PRECISION = 1.15;
/* A few batches tell the size of the records around them. */
constexpr int SAMPLE_BYTES = 64 << 10;
/* Where samples do not explain a log, what is to be trimmed is read, up to this much in a round. */
constexpr int SCAN_BYTES = 16 << 20;
constexpr int MOST_SAMPLES_IN_ROUND = 500;

static Question *ask(Questions *questions, QuestionKind kind, const TopicPlan *topic,
                     const PartitionPlan *partition, int64_t about) {
    return vec_push(questions, {kind, topic->topic, partition->partition, .about = about});
}

/* The limit that the topic's time limit or segment.ms is to be lowered to, or UNLIMITED. */
static int64_t pending_cut_ms(const Plan *plan, TopicPlan *topic) {
    int64_t wanted_ms = UNLIMITED;
    if (topic->topic->timed_by || topic->topic->error)
        return UNLIMITED;
    if (topic->rule && topic->rule->retention == RETENTION_DURATION) {
        wanted_ms = topic->rule->retention_ms;
    } else if (!topic->rule || topic->rule->retention == RETENTION_UNMANAGED) {
        Change back = change_to_original(plan, topic, KEY_RETENTION_MS);
        wanted_ms = back.kind ? back.value : UNLIMITED;
    }
    bool lower = limit_is_below(wanted_ms, topic->topic->settings[KEY_RETENTION_MS].value) ||
                 limit_is_below(wanted_ms, topic->topic->settings[KEY_SEGMENT_MS].value);
    return lower ? wanted_ms : UNLIMITED;
}

static void ask_about_unread(Questions *questions, const Plan *plan, const TopicPlan *topic,
                             const PartitionPlan *partition, const int64_t thresholds_ms[3]) {
    const PartitionHistory *log = partition->history;
    int64_t now_ms = plan->facts->now_ms;
    StampBounds bounds = timeline_bounds(partition->history, partition->slowest);
    int64_t undecided_ms = INT64_MIN;
    for (int i = 0; i < 3; i++)
        if (thresholds_ms[i] > max64(bounds.at_least_ms, 0) && thresholds_ms[i] < bounds.below_ms)
            undecided_ms = max64(undecided_ms, thresholds_ms[i]);
    /* Halving the ratio of the two ages, and not their difference, finds a short lag quickly. */
    double oldest_ms = (double)(now_ms - max64(bounds.at_least_ms, 0));
    double youngest_ms =
        (double)max64(now_ms - min64(bounds.below_ms, now_ms), plan->policy->interval_ms);
    int64_t middle_ms = now_ms - (int64_t)sqrt(fmax(oldest_ms, 0) * youngest_ms);
    bool behind = partition->slowest < log->previous_end;
    bool vague = oldest_ms > youngest_ms * LAG_PRECISION + (double)plan->policy->interval_ms;
    /* A later time than the threshold settles it for many passes to come, so that is tried first.
     */
    if (undecided_ms != INT64_MIN)
        ask(questions, QUESTION_TIME, topic, partition,
            bounds.below_ms == INT64_MAX ? max64(middle_ms, undecided_ms) : undecided_ms);
    else if ((behind || plan->facts->thorough) && vague)
        ask(questions, QUESTION_TIME, topic, partition, middle_ms);
}

static void ask_about_topic(Questions *questions, const Plan *plan, TopicPlan *topic) {
    int64_t cut_ms = pending_cut_ms(plan, topic);
    if (topic->topic->error ||
        (!topic->rule && cut_ms < 0 && !topic->has_readers && !plan->facts->thorough))
        return;
    int64_t limit_ms = topic->topic->settings[KEY_RETENTION_MS].value;
    int64_t rule_ms = topic->rule ? topic->rule->retention_ms : 0;
    const int64_t thresholds_ms[] = {
        cut_ms < 0 ? 0 : timeline_cut_threshold(plan, topic, cut_ms),
        limit_ms < 0 ? 0 : timeline_risk_threshold(plan, limit_ms),
        rule_ms ? timeline_risk_threshold(plan, rule_ms) : 0,
    };
    partition_foreach (partition, topic) {
        const Partition *log = partition->partition;
        if (log->unreadable || log->start == log->end || partition->history->stamps_failed)
            continue;
        if (!partition->history->oldest_asked) {
            ask(questions, QUESTION_OLDEST, topic, partition, 0);
        } else if (partition->reader && !partition->history->tail_asked &&
                   log->end == partition->history->previous_end &&
                   log->end - partition->slowest <= MOST_TRAILING_MARKERS) {
            ask(questions, QUESTION_TAIL, topic, partition, partition->slowest);
        } else {
            if (partition->wanted_ms > 0)
                ask(questions, QUESTION_TIME, topic, partition, partition->wanted_ms);
            if (partition->reader)
                ask_about_unread(questions, plan, topic, partition, thresholds_ms);
            if (topic->rule && !timeline_bounds_min_retention(plan, topic, partition->history))
                ask(questions, QUESTION_TIME, topic, partition,
                    plan->facts->now_ms - topic->rule->min_retention_ms);
        }
    }
}

Questions questions_for_times(const Plan *plan) {
    Questions questions = {0};
    vec_foreach (topic, &plan->topics)
        ask_about_topic(&questions, plan, topic);
    return questions;
}

static void ask_about_ends(Questions *questions, const TopicPlan *topic,
                           const PartitionPlan *partition, int64_t from) {
    const Partition *log = partition->partition;
    bool has_first =
        partition->history->stretches.count && partition->history->stretches.items[0].first <= from;
    ask(questions, QUESTION_SIZE, topic, partition, has_first ? log->end - 1 : from)->bytes =
        SAMPLE_BYTES;
}

static void ask_about_trim(Questions *questions, const TopicPlan *topic,
                           const PartitionPlan *partition, int64_t before, double *scan_bytes) {
    const Partition *log = partition->partition;
    ByteMap map;
    byte_map_draw(&map, topic->topic, partition->history, MAP_FOR_TRIM);
    const MapPiece *guessed = map.pieces;
    while (guessed < map.pieces + map.count && guessed->measured)
        guessed++;
    if (guessed == map.pieces + map.count || guessed->first >= before)
        return;
    if (!byte_map_knows_from(partition->history, log->start)) {
        ask_about_ends(questions, topic, partition, log->start);
    } else if (!map.adds_up && *scan_bytes >= SAMPLE_BYTES) {
        double bytes =
            fmin(fmax(byte_map_bytes(&map, guessed->first, before), SAMPLE_BYTES), *scan_bytes);
        ask(questions, QUESTION_SIZE, topic, partition, guessed->first)->bytes = (int32_t)bytes;
        *scan_bytes -= bytes;
    } else {
        /* Where the map has the records change in size on the way, the far end bears that out or
         * not. */
        double records = (double)(before - guessed->first);
        double average = byte_map_bytes(&map, guessed->first, before) / records;
        if (!byte_map_measures(partition->history, before - 1) &&
            fabs(average / guessed->record_bytes - 1) > 0.5)
            ask(questions, QUESTION_SIZE, topic, partition, before - 1)->bytes = SAMPLE_BYTES;
    }
}

/* Where a cut for space is near, the shield must be known to lie well behind it. Returns whether it
 * asks. */
static bool ask_about_shield(Questions *questions, const TopicPlan *topic,
                             const PartitionPlan *partition) {
    const Partition *log = partition->partition;
    Shield shield = partition->shield;
    double share = fmin(topic->share.limit_bytes, partition->copy_limit_bytes);
    if (shield.young == UNKNOWN || topic->topic->traits.tiered ||
        (partition->size_bytes < share / 2 && shield.old == UNKNOWN))
        return false;
    bool knows_next = shield.young == partition->slowest;
    vec_foreach (sample, &partition->history->samples)
        knows_next |= sample->offset == partition->slowest;
    ByteMap map;
    byte_map_draw(&map, topic->topic, partition->history, MAP_LIKELY);
    int64_t offset = UNKNOWN;
    if (!knows_next &&
        (shield.old != UNKNOWN || !byte_map_knows_from(partition->history, shield.young) ||
         byte_map_bytes(&map, shield.young, log->end) > share / 4))
        offset = partition->slowest;
    else if (shield.old - shield.young > 1 &&
             byte_map_bytes(&map, shield.young, shield.old) > share / 16)
        offset = shield.young + (shield.old - shield.young) / 2;
    if (offset != UNKNOWN)
        ask(questions, QUESTION_SIZE, topic, partition, offset)->bytes = SAMPLE_BYTES;
    return offset != UNKNOWN;
}

Questions questions_for_sizes(const Plan *plan) {
    Questions questions = {0};
    double scan_bytes = SCAN_BYTES;
    vec_foreach (topic, &plan->topics) {
        size_t trim = 0;
        partition_foreach (partition, topic) {
            const Partition *log = partition->partition;
            bool trims =
                trim < topic->trims.count && topic->trims.items[trim].partition == log->index;
            trim += trims;
            /* A refusal would be the same at each pass. */
            bool failed = (double)(plan->facts->now_ms - partition->history->sample_failed_ms) <=
                          plan->sweep_ms;
            if (failed || questions.count == MOST_SAMPLES_IN_ROUND)
                continue;
            if (topic->sized && ask_about_shield(&questions, topic, partition))
                continue;
            /* Unread records that take much of a share decide how much others give up. */
            if (topic->sized && !topic->blind.code &&
                partition->unread_bytes > topic->share.limit_bytes / 2 &&
                !byte_map_knows_from(partition->history, partition->keep_from))
                ask_about_ends(&questions, topic, partition, partition->keep_from);
            else if (trims)
                ask_about_trim(&questions, topic, partition, topic->trims.items[trim - 1].before,
                               &scan_bytes);
        }
    }
    return questions;
}

void questions_clear(Questions *questions) {
    vec_clear(questions);
}

static void take_answer(const Question *question, PartitionHistory *history, int64_t now_ms) {
    const Partition *partition = history->partition;
    /* A producer may stamp a record with any number, such as the time in nanoseconds. */
    int64_t stamp_ms = min64(max64(question->stamp_ms, UNKNOWN), JSON_LARGEST_NUMBER);
    if (question->kind == QUESTION_TAIL) {
        history->tail_asked = true;
        history->tail_failed = question->failed;
        if (!question->failed && !question->has_records)
            history->markers_from = question->about;
    } else if (question->kind == QUESTION_SIZE && question->failed) {
        history->sample_failed_ms = now_ms;
    } else if (question->kind == QUESTION_SIZE) {
        byte_map_add(history, question->stretch);
        vec_push(&history->samples, {stamp_ms, question->about});
    } else if (question->failed) {
        history->stamps_failed = true;
    } else if (question->kind == QUESTION_OLDEST) {
        history->oldest_asked = true;
        history->oldest_ms = question->offset < 0 ? UNKNOWN : stamp_ms;
    } else {
        /* The log may have moved on since its offsets were read. */
        int64_t offset = min64(max64(question->offset, partition->start), partition->end);
        vec_push(&history->timeline,
                 {question->about, question->offset < 0 ? partition->end : offset});
    }
}

void history_take_answers(History *history, const Questions *questions) {
    vec_foreach (question, questions) {
        TopicHistory *topic = history_of_topic(history, question->topic);
        topic->read_denied |= question->denied;
        take_answer(question, history_of_partition(topic, question->partition->index),
                    history->facts->now_ms);
    }
}

/* Annotations on a policy that stop its writes: for the whole policy, or for single topics. A pause
 * ends at an RFC 3339 time, or is PAUSE_RELEASED. One that is neither lasts until it is mended. */
#pragma once

#include "controller/model/plan.h"

#define PAUSE_ANNOTATION "kafkaretention.io/paused-until"
/* Holds TOPIC=END pairs, with commas between them. */
#define TOPIC_PAUSES_ANNOTATION "kafkaretention.io/paused-topics"
/* The end of the pause that `release` leaves: there is none. */
#define PAUSE_RELEASED "released"

/* An object from each paused topic to its end, as text. The caller owns it. */
json_t *pauses_of_topics(const json_t *policy);
/* That object as the annotation's value, or JSON's null if it is empty. The caller owns it. */
json_t *pauses_to_annotation(const json_t *topics);
bool pause_is_over(const char *end, int64_t now_ms);
/* Whether two versions of a policy have the same pauses. */
bool pauses_equal(const json_t *policy, const json_t *other);

/* Blocks the topics, and the brokers' defaults, that the policy's annotations pause. */
void pauses_mark(const json_t *policy, Facts *facts);

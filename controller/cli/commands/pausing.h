/* Setting a policy's pauses from the command line. `pause` and `release` share it. */
#pragma once

#include "controller/cli/options/command.h"
#include "k8s/objects.h"

#define PAUSING_WAIT_OPTION \
    {"wait", .type = OPTION_DURATION, .fallback = "10s", \
     .help = "How long to wait for the controller to confirm"}

/* Sets `*topic` to the command's operand, which may be absent. */
[[nodiscard]] bool pausing_topic(const Call *call, const char **topic, Error *error);

/* Pauses the topic, or with null the whole policy, until `end`; a null `end` resumes. A release is
 * not turned into a pause that ends. Asks for a pass, and returns the policy as it is then. */
[[nodiscard]] json_t *pausing_set(K8sClient *client, K8sRef policy, const char *topic,
                                  const char *end, Error *error);
/* Waits until the controller has finished the pass that `paused` asks for, and so has no write from
 * before under way. False if it did not say so in time. */
bool pausing_await(K8sClient *client, const json_t *paused, Deadline deadline);

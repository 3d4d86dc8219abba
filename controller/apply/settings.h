/* Writes topics' settings in batches, and reads them back. */
#pragma once

#include "controller/apply/applier.h"

/* A broker shows a write within milliseconds, and one that is busy within a second or two. */
constexpr int64_t READ_BACK_MS = 4 * SECOND_MS;
/* False once patience is over. `misses` starts at 0. */
bool read_back_pause(Deadline patience, int *misses);

/* Waits a little for the brokers to show what is RESULT_TAKEN, which is then RESULT_DONE. */
void settings_read_back(Kafka *kafka, Results *results, Deadline deadline);

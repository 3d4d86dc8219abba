/* A topic's settings and originals as JSON. */
#pragma once

#include "controller/model/facts.h"

/* A topic's settings as a snapshot has them, among the members of its object. */
void topic_config_to_json(const Topic *topic, json_t *json);
/* `failure` is as for fields_read. */
void topic_config_from_json(const json_t *json, Topic *topic, Error *failure);
/* One topic's originals, as the snapshot and the controller's state both store them. */
json_t *originals_to_json(const Original *originals);
void originals_from_json(const json_t *json, Original *originals);

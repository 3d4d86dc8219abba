/* What a topic's and the brokers' settings mean, and their JSON form. */
#pragma once

#include "controller/model/facts.h"

/* The names of the topic settings that `topic_set_config` reads, ending with null. */
const char *const *topic_config_keys(void);
/* Takes a setting as Kafka spells it. Ignores unknown keys, and fails if a number is not one. */
bool topic_set_config(Topic *topic, const char *key, const char *value, bool overridden);

/* The topic setting that turns this kind of tiering on. */
const char *tiering_switch(Tiering tiering);
/* Why a tiered topic has no limit that frees the disk and keeps its records readable, or null. */
const char *topic_tiering_obstacle(const Topic *topic);

/* The key that bounds what the topic keeps on the brokers' disks, and its value or UNLIMITED. */
Key topic_size_key(const Topic *topic);
int64_t topic_size_limit(const Topic *topic);

int64_t facts_broker_number(const Facts *facts, const char *key, int64_t fallback);
/* The most of one partition that a follower appends at once. A segment must hold it. */
int64_t facts_follower_fetch_bytes(const Facts *facts);
/* What a topic with no override has. False if the brokers did not say. */
bool facts_inherited(const Facts *facts, Key key, int64_t *value);
/* The time between Kafka's retention sweeps, and until a deleted segment leaves the disk. */
int64_t facts_sweep_ms(const Facts *facts);
int64_t facts_delete_delay_ms(const Facts *facts);
int64_t topic_delete_delay_ms(const Facts *facts, const Topic *topic);

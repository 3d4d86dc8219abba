/* Each volume's capacity, its replicas, and the budget that is left for those that we size. */
#pragma once

#include "controller/model/plan.h"

/* The smaller of what the policy or the claim says and what the broker says; or UNKNOWN. */
int64_t volume_capacity_bytes(const Storage *storage, const Volume *volume);
void volumes_lay_out(Plan *plan);
/* For a volume whose capacity is unknown. */
void volume_explain_unknown(const VolumePlan *volume, Reason *reason);
/* Finds each volume's budget and room, from what is not `counted`. */
void volumes_measure(Plan *plan);

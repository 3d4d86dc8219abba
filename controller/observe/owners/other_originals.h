/* The originals that other policies keep, and when it is worth reading them again. Listing their
 * state at every pass would cost the square of the number of policies. */
#pragma once

#include "controller/observe/observe.h"
#include "controller/observe/owners/other_policies.h"
#include "controller/state/state.h"

/* Kept from one look to the next. A zeroed one is empty. */
typedef struct {
    json_t *by_policy; /* as originals_of_others gives them */
    int64_t read_ms;
    uint64_t situation; /* a hash of all that would have moved with them */
    bool handing_over;  /* we keep an original until its key's new owner has stored its own */
} OtherOriginals;
void other_originals_clear(OtherOriginals *other_originals);

/* Makes them current for facts that were just read. `namespaces` is where to look. */
[[nodiscard]] bool other_originals_refresh(OtherOriginals *other_originals,
                                           const Observer *observer, const Contest *contest,
                                           const State *state, const Strings *namespaces,
                                           const Facts *facts, Error *error);
/* After other_policies_mark. Drops what is about topics that the policy has nothing to do with. */
void other_originals_settle(OtherOriginals *other_originals, const Policy *policy,
                            const State *state, const Facts *facts);

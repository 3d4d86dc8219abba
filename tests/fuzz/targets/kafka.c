/* A broker's answer. The first byte picks the request, and the second its version. */
#include "controller/kafka/auth/scram.h"
#include "tests/fuzz/fuzz.h"
#include "tests/support/wire_answer.h"

/* Seeds refer to these by position, so add to the end. */
static const Request *const REQUESTS[] = {
    &request_metadata,          &request_log_dirs,
    &request_describe_configs,  &request_alter_configs,
    &request_list_offsets,      &request_fetch_tails,
    &request_delete_records,    &request_find_coordinator,
    &request_list_groups,       &request_describe_group[0],
    &request_describe_group[1], &request_describe_group[2],
    &request_describe_group[3], &request_fetch_positions,
    &request_share_positions,   &request_commit,
    &request_commit_retained,   &request_highest_stamps,
    &request_fetch_samples,
};

/* A SCRAM challenge, which starts with "r=". */
static bool fuzz_challenge(const char *challenge) {
    SCOPED(scram_clear) Scram scram = {0};
    AUTO_ERROR(error);
    free(scram_start(&scram, false, "user", "nonce"));
    AUTO_FREE char *proof = scram_prove(&scram, "password", challenge, &error);
    if (!proof)
        return fuzz_refused(&error);
    require(!scram_verify(&scram, challenge, &error));
    return true;
}

bool fuzz_one(const char *input, size_t length) {
    if (length < 2)
        return false;
    if (text_starts_with(input, "r="))
        return fuzz_challenge(input);
    const Request *request = REQUESTS[(uint8_t)input[0] % COUNT_OF(REQUESTS)];
    int version = request->oldest + (uint8_t)input[1] % (request->newest - request->oldest + 1);
    SCOPED(wire_answer_clear)
    WireAnswer answer = wire_answer_parse(request, version, input + 2, length - 2);
    return answer.well_formed || fuzz_refused(&answer.error);
}

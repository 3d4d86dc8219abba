/* The checks of doctor, and what they found. None of them changes anything. */
#pragma once

#include "controller/cli/target.h"

typedef enum { VERDICT_OK, VERDICT_SKIPPED, VERDICT_WARNING, VERDICT_FAILED } Verdict;

typedef struct {
    const Call *call;
    Target target;
    json_t *findings; /* each has check, verdict, message and perhaps fix */
    size_t failures;
} Checkup;

/* `fix` may be NULL. */
void checkup_note(Checkup *checkup, const char *check, Verdict verdict, const char *fix,
                  const char *format, ...) PRINTF_LIKE(5, 6);
Deadline checkup_deadline(const Checkup *checkup);

/* The CRD, the controller, and each RBAC rule. */
void checkup_kubernetes(Checkup *checkup);
/* Each broker, each ACL, and which claim each volume is on. */
void checkup_kafka(Checkup *checkup);

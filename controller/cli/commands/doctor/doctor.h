/* The checks of doctor, and what they found. None of them changes anything. */
#pragma once

#include "controller/cli/commands/target.h"

typedef enum : uint8_t { VERDICT_OK, VERDICT_SKIPPED, VERDICT_WARNING, VERDICT_FAILED } Verdict;

typedef struct {
    const Call *call;
    Target target;
    json_t *findings; /* each has check, verdict, message and perhaps fix */
    size_t failures;
} Doctor;

/* `fix` may be null. */
void doctor_note(Doctor *doctor, const char *check, Verdict verdict, const char *fix,
                 const char *format, ...) PRINTF_LIKE(5, 6);
Deadline doctor_deadline(const Doctor *doctor);

/* The CRD, the controller, and each RBAC rule. */
void doctor_check_kubernetes(Doctor *doctor);
/* Each broker, each ACL, and which claim each volume is on. */
void doctor_check_kafka(Doctor *doctor);

/* A policy and its controller's report, through the API server alone and with the user's own
 * rights: to get the policy, to get its ConfigMap for the figures, and to patch it for fresh ones.
 */
#pragma once

#include "controller/cli/options/shared_options.h"
#include "controller/cli/screens/terminal.h"
#include "controller/model/figures.h"
#include "controller/model/status.h"
#include "k8s/client.h"

typedef enum : uint8_t {
    ANSWER_AWAITED,
    ANSWER_FRESH,
    ANSWER_NO_PLAN,   /* a controller answered, but its pass made no plan */
    ANSWER_SILENT,    /* no controller did */
    ANSWER_NOT_ASKED, /* --stored, or the policy is suspended */
    ANSWER_MAY_NOT_ASK,
    ANSWER_MAY_NOT_READ,
} Answer;

typedef struct {
    json_t *policy;
    Status status;
    Figures report; /* its version is 0 if none is stored, or it may not be read */
    Answer answer;
    int64_t waited_ms;
    char *request;         /* as it was sent */
    int64_t known_time_ms; /* of the report from before the request */
} ReportRequest;
typedef VEC(ReportRequest) ReportRequests;

void report_requests_clear(ReportRequests *requests);

/* --stored and --timeout. */
extern const OptionGroup report_request_options;

/* Adds one for each of applied_policies. */
[[nodiscard]] bool report_requests_find(ReportRequests *requests, K8sClient *client, const char *ns,
                                        const char *name, Deadline deadline, Error *error);
/* Asks all their controllers at once, and waits for the answers. `topic` may be null. */
[[nodiscard]] bool report_requests_ask(ReportRequests *requests, const Call *call,
                                       K8sClient *client, const char *topic, const Flag *cancel,
                                       Error *error);

/* The policy's name, the age of the figures, and why they are not fresh. */
void report_request_print_header(const ReportRequest *request, const Terminal *terminal);
/* Its namespace, name, and how fresh the figures are. The caller owns it. */
json_t *report_request_to_json(const ReportRequest *request);

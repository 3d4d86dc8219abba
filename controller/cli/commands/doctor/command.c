#include "controller/cli/commands/doctor/acls.h"
#include "controller/cli/commands/doctor/doctor.h"
#include "controller/cli/screens/output.h"
#include "controller/cli/screens/view.h"

static void print_acls(const Call *call, const Policy *policy) {
    const char *user = call_text(call, "principal");
    if (user && text_starts_with(user, "User:"))
        user += strlen("User:");
    if (output_is_structured(call)) {
        AUTO_JSON *kafka_user = acls_as_kafka_user(policy, user);
        output_print(call, kafka_user);
        return;
    }
    AUTO_FREE char *script = acls_as_script(policy, user);
    printf("%s", script);
}

static void check_all(Doctor *doctor) {
    AUTO_ERROR(error);
    bool connected = target_connect(&doctor->target, doctor->call, &error);
    doctor_check_kubernetes(doctor);
    if (connected)
        doctor_check_kafka(doctor);
    else
        doctor_note(doctor, "Connection", VERDICT_FAILED,
                    "mend that, or give the connection with the Kafka flags", "%s", error.message);
    progress_clear();
}

static bool run(Call *call, Error *error) {
    const char *account = call_text(call, "service-account");
    if (account && !strchr(account, ':'))
        return error_set(error, ERROR_INVALID, "--service-account: write NAMESPACE:NAME");
    AUTO_JSON *findings = json_array();
    Doctor doctor = {call, .findings = findings};
    if (!target_load(&doctor.target, call, error)) {
        target_clear(&doctor.target);
        return false;
    }
    bool only_prints = call_bool(call, "print-acls");
    if (only_prints)
        print_acls(call, doctor.target.policy);
    else
        check_all(&doctor);
    target_clear(&doctor.target);
    call->check_failed = doctor.failures > 0;
    if (only_prints)
        return true;
    AUTO_JSON *json = json_pack("{s:O}", "checks", findings);
    if (output_is_structured(call))
        output_print(call, json);
    else if (doctor.failures)
        printf("\n%zu check%s failed.\n", doctor.failures, PLURAL(doctor.failures));
    else
        printf("\nNo check failed.\n");
    return true;
}

const Command doctor_command = {
    .name = "doctor",
    .summary = "Check the connection, each ACL and RBAC rule, and claims",
    .description = "It changes nothing, and exits with 3 if a check fails. Without -f it takes the "
                   "policy that is applied. The Kafka flags win over the policy's connection.",
    .examples = EXAMPLES({"Check a policy before applying it", "doctor -f policy.yaml"},
                         {"Check the controller's rights too",
                          "doctor -n kafka --service-account ops:kafka-retention"},
                         {"Make a Strimzi user with the ACLs that it needs",
                          "doctor -f policy.yaml --print-acls -o yaml"}),
    .options = OPTIONS(
        TARGET_OPTIONS,
        {"print-acls", .type = OPTION_BOOL,
         .help =
             "Print the ACLs as kafka-acls commands, or with -o as a KafkaUser, and check nothing"},
        {"principal", .placeholder = "NAME",
         .help = "The Kafka user for --print-acls, if not the policy's"},
        {"service-account", .placeholder = "NS:NAME",
         .help = "Check this account's RBAC rules, and not yours"},
        {"timeout", .type = OPTION_DURATION, .fallback = "15s",
         .help = "How long to wait for each answer"}),
    .shared = {&output_options, &kubernetes_options, &kafka_options},
    .run = run,
};

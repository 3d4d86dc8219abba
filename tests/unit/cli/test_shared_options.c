#include "tests/support/unit.h"

#include <stdio.h>
#include <sys/mman.h>

#include "controller/cli/options/arguments.h"
#include "controller/cli/options/shared_options.h"

static const Command command = {
    .name = "run",
    .shared = {&kubernetes_options, &all_namespaces_options, &kafka_options},
};

#define CALL(...) read_call(CHOICES("run", __VA_ARGS__))

static Call read_call(const char *const *words) {
    static const Command *const commands[] = {&command, nullptr};
    Call call = {.commands = commands};
    assert_true(arguments_read(&call, words, nullptr, nullptr) && call_check(&call, nullptr));
    return call;
}

static void write_file(const char *path, const char *text) {
    FILE *file = fopen(path, "w");
    assert_true(file && fputs(text, file) >= 0 && fclose(file) == 0);
}

/* The path of a file that lasts as long as the process. */
static char *new_file(const char *text) {
    char *path = text_format("/proc/self/fd/%d", memfd_create("file", 0));
    write_file(path, text);
    return path;
}

static void a_property_wins_over_a_flag_and_a_flag_over_the_file(UNUSED_STATE) {
    AUTO_FREE char *properties = new_file("bootstrap.servers=file:1\nclient.id=file\n"
                                          "security.protocol=SASL_SSL\nsasl.mechanism=PLAIN\n");
    AUTO_FREE char *password = new_file("\xef\xbb\xbf two words \r\n");
    SCOPED(call_clear)
    Call call = CALL("-X", "sasl.username=property", "--sasl-username", "flag", "-F", properties,
                     "--bootstrap-servers", "a:1,b:2", "--bootstrap-servers", "c:3",
                     "--sasl-password-file", password);
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    assert_true(call_kafka_settings(&call, &settings, nullptr));
    assert_string_equal(kafka_settings_get(&settings, "client.id"), "file");
    assert_string_equal(kafka_settings_get(&settings, "bootstrap.servers"), "a:1,b:2,c:3");
    assert_string_equal(kafka_settings_get(&settings, "sasl.username"), "property");
    assert_string_equal(kafka_settings_get(&settings, "sasl.password"), " two words ");

    write_file(password, "rotated\n");
    assert_true(call_kafka_settings(&call, &settings, nullptr));
    write_file(password, "\n");
    AUTO_ERROR(error);
    assert_false(call_kafka_settings(&call, &settings, &error));
    assert_contains(error.message, "--sasl-password-file");
    assert_string_equal(kafka_settings_get(&settings, "sasl.password"), "rotated");
}

static void brokers_come_from_a_flag_or_from_what_was_there(UNUSED_STATE) {
    SCOPED(call_clear) Call call = CALL("-X", "client.id=a");
    SCOPED(kafka_settings_clear) KafkaSettings settings = {0};
    AUTO_ERROR(error);
    assert_false(call_kafka_settings(&call, &settings, &error));
    assert_contains(error.message, "add --bootstrap-servers");
    kafka_settings_set(&settings, "bootstrap.servers", "policy:9092");
    assert_true(call_kafka_settings(&call, &settings, nullptr));
    assert_string_equal(kafka_settings_get(&settings, "bootstrap.servers"), "policy:9092");
}

static void the_namespace_is_the_flags_or_else_the_contexts(UNUSED_STATE) {
    AUTO_FREE char *kubeconfig =
        new_file("clusters: [{name: c, cluster: {server: 'https://127.0.0.1:1'}}]\n"
                 "users: [{name: u, user: {token: t}}]\n"
                 "contexts: [{name: x, context: {cluster: c, user: u, namespace: own}}]\n");
    SCOPED(call_clear) Call plain = CALL("--kubeconfig", kubeconfig, "--context", "x");
    SCOPED(call_clear) Call named = CALL("-n", "named");
    SCOPED(call_clear) Call all = CALL("-An", "named");
    AUTO(K8sConfig) *config = call_k8s_config(&plain, nullptr);
    assert_non_null(config);
    assert_string_equal(call_namespace(&plain, config), "own");
    assert_string_equal(call_namespace(&named, config), "named");
    assert_null(call_namespace(&all, config));
}

int main(void) {
    clearenv();
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_property_wins_over_a_flag_and_a_flag_over_the_file),
        cmocka_unit_test(brokers_come_from_a_flag_or_from_what_was_there),
        cmocka_unit_test(the_namespace_is_the_flags_or_else_the_contexts),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

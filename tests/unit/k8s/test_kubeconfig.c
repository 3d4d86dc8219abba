#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/text.h"
#include "k8s/config.h"
#include "tests/support/unit.h"

#define CONTEXTS \
    "current-context: a\n" \
    "contexts: [{name: a, context: {cluster: c, user: u, namespace: kafka}},\n" \
    "           {name: b, context: {cluster: c}}]\n"
#define CLUSTER "clusters: [{name: c, cluster: {server: 'https://one.invalid/'}}]\n"
#define USER(fields) "users: [{name: u, user: {" fields "}}]\n"

static char *folder;

static int enter_folder(UNUSED_STATE) {
    folder = text_copy("/tmp/kubeconfig-XXXXXX");
    unsetenv("KUBECONFIG");
    unsetenv("KUBERNETES_SERVICE_HOST");
    unsetenv("POD_NAMESPACE");
    return !mkdtemp(folder) || chdir(folder) || mkdir("sub", 0700) || setenv("HOME", folder, 1);
}

static int remove_entry(const char *path, const struct stat *, int, struct FTW *) {
    return remove(path);
}

static int leave_folder(UNUSED_STATE) {
    AUTO_FREE char *left = folder;
    return chdir("/") || nftw(left, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static void save(const char *path, const char *text) {
    FILE *file = memory_check(fopen(path, "w"));
    assert_true(fputs(text, file) >= 0);
    assert_int_equal(fclose(file), 0);
}

static K8sCredentials credentials_of(K8sConfig *config) {
    K8sCredentials credentials = {0};
    assert_non_null(config);
    assert_true(k8s_config_credentials(config, deadline_never(nullptr), &credentials, nullptr));
    return credentials;
}

static void assert_token(K8sConfig *config, const char *expected) {
    SCOPED(k8s_credentials_clear) K8sCredentials credentials = credentials_of(config);
    assert_string_equal(credentials.token, expected);
}

static void a_context_gives_server_user_and_namespace(UNUSED_STATE) {
    save("config", CONTEXTS CLUSTER USER("token: t"));
    AUTO(K8sConfig) *current = k8s_config_load("config", nullptr, nullptr);
    assert_token(current, "t");
    assert_string_equal(k8s_config_server(current), "https://one.invalid");
    assert_string_equal(k8s_config_namespace(current), "kafka");
    AUTO(K8sConfig) *named = k8s_config_load("config", "b", nullptr);
    assert_string_equal(k8s_config_namespace(named), "default");
    SCOPED(k8s_credentials_clear) K8sCredentials anonymous = credentials_of(named);
    assert_null(anonymous.token);
}

static void the_first_file_of_a_list_wins_and_paths_follow_their_file(UNUSED_STATE) {
    save("first", CONTEXTS CLUSTER);
    save("sub/second", "current-context: b\n"
                       "clusters: [{name: c, cluster: {server: 'https://two.invalid'}}]\n" USER(
                           "tokenFile: token, client-key: key, client-key-data: ZGF0YQ=="));
    save("sub/token", "beside\r\n");
    save("empty", "");
    setenv("KUBECONFIG", "missing::empty:first:sub/second", 1);
    AUTO(K8sConfig) *config = k8s_config_load(nullptr, nullptr, nullptr);
    SCOPED(k8s_credentials_clear) K8sCredentials credentials = credentials_of(config);
    assert_string_equal(k8s_config_server(config), "https://one.invalid");
    assert_string_equal(credentials.token, "beside");
    assert_string_equal(credentials.key, "data");
}

static void a_file_as_saved_on_windows_is_found_in_the_home_folder(UNUSED_STATE) {
    assert_int_equal(mkdir(".kube", 0700), 0);
    save(".kube/config", "\xef\xbb\xbf# mine\r\ncurrent-context: a\r\ncontexts:\r\n- name: a\r\n"
                         "  context: {cluster: c, user: u}\r\nclusters:\r\n- name: c\r\n"
                         "  cluster:\r\n    server: one.invalid:6443\r\nusers:\r\n- name: u\r\n"
                         "  user:\r\n    token: t\r\n");
    AUTO(K8sConfig) *config = k8s_config_load(nullptr, nullptr, nullptr);
    assert_token(config, "t");
    assert_string_equal(k8s_config_server(config), "https://one.invalid:6443");
}

static void a_pod_uses_its_service_account(UNUSED_STATE) {
    setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    setenv("KAFKA_RETENTION_SERVICE_ACCOUNT_DIR", "sub", 1);
    AUTO_ERROR(error);
    assert_null(k8s_config_load(nullptr, nullptr, &error));
    assert_contains(error.message, "automountServiceAccountToken");

    save("sub/token", "old");
    save("sub/ca.crt", "pem");
    save("sub/namespace", "team\n");
    AUTO(K8sConfig) *config = k8s_config_load(nullptr, nullptr, nullptr);
    assert_token(config, "old");
    assert_string_equal(k8s_config_server(config), "https://[::1]:443");
    assert_string_equal(k8s_config_namespace(config), "team");
    save("sub/token", "");
    assert_token(config, "old");
    save("sub/token", "new");
    assert_token(config, "new");
}

static void assert_namespace(const char *path, const char *context, const char *expected) {
    AUTO(K8sConfig) *config = k8s_config_load(path, context, nullptr);
    assert_non_null(config);
    assert_string_equal(k8s_config_namespace(config), expected);
}

static void in_a_pod_the_namespace_is_the_one_that_kubectl_takes(UNUSED_STATE) {
    setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "443", 1);
    setenv("KAFKA_RETENTION_SERVICE_ACCOUNT_DIR", "sub", 1);
    save("config", CONTEXTS CLUSTER USER("token: t"));
    save("sub/namespace", "team\n");
    assert_namespace("config", "b", "default");
    save("sub/token", "t");
    assert_namespace("config", "b", "team");
    setenv("POD_NAMESPACE", "named", 1);
    assert_namespace("config", "b", "named");
    assert_namespace(nullptr, nullptr, "named");
    assert_namespace("config", "a", "kafka");
}

static void a_token_stands_in_for_its_file_and_space_is_no_part_of_either(UNUSED_STATE) {
    save("config", CONTEXTS CLUSTER USER("token: given, tokenFile: token"));
    AUTO(K8sConfig) *config = k8s_config_load("config", nullptr, nullptr);
    assert_token(config, "given");
    save("token", "\n read\n");
    assert_token(config, "read");
    save("token", "\n");
    assert_token(config, "read");
}

static void a_login_at_a_terminal_is_not_bound_by_a_requests_deadline(UNUSED_STATE) {
    save("answer", "{\"apiVersion\": \"client.authentication.k8s.io/v1\", \"status\": "
                   "{\"token\": \"t\"}}");
    save("config", CONTEXTS CLUSTER USER("exec: {command: cat, args: [answer], apiVersion: "
                                         "client.authentication.k8s.io/v1}"));
    int terminal = posix_openpt(O_RDWR | O_NOCTTY), errors = dup(STDERR_FILENO);
    if (terminal < 0 || errors < 0)
        abort();
    assert_int_equal(dup2(terminal, STDERR_FILENO), STDERR_FILENO);
    AUTO(K8sConfig) *config = k8s_config_load("config", nullptr, nullptr);
    dup2(errors, STDERR_FILENO);
    close(errors);
    close(terminal);
    SCOPED(k8s_credentials_clear) K8sCredentials credentials = {0};
    assert_true(k8s_config_credentials(config, deadline_after(0, nullptr), &credentials, nullptr));
    assert_string_equal(credentials.token, "t");
}

static void a_reload_never_moves_to_another_context_or_server(UNUSED_STATE) {
    save("config", CONTEXTS CLUSTER USER("token: first"));
    AUTO(K8sConfig) *config = k8s_config_load("config", nullptr, nullptr);
    save("config",
         "current-context: b\ncontexts: [{name: a, context: {cluster: c, user: u}}]\n" CLUSTER USER(
             "token: second"));
    k8s_config_refused(config, &(K8sCredentials){0});
    assert_token(config, "second");
    save(
        "config", CONTEXTS
        "clusters: [{name: c, cluster: {server: 'https://two.invalid'}}]\n" USER("token: foreign"));
    k8s_config_refused(config, &(K8sCredentials){0});
    assert_token(config, "second");
}

static void bad_files_are_refused_with_the_cause(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"", "has no clusters"},
        {"[1]", "not a kubeconfig"},
        {"users: [\n", "config: line"},
        {"users: [{user: {}}]", "has no name"},
        {CLUSTER, "--context"},
        {CONTEXTS CLUSTER, "no \"u\" among its users"},
        {CONTEXTS USER(""), "no \"c\" among its clusters"},
        {CONTEXTS USER("") "clusters: [{name: c}]", "has no server"},
        {CONTEXTS USER("") "clusters: [{name: c, cluster: {server: 'ftp://x'}}]", "https://"},
        {CONTEXTS CLUSTER USER("auth-provider: {name: gcp}"), "exec plugin"},
        {CONTEXTS CLUSTER USER("exec: {command: x}"), "apiVersion"},
        {CONTEXTS CLUSTER USER("as: 1000"), "\"as\" must be a string"},
        {CONTEXTS CLUSTER USER("exec: {command: x, apiVersion: client.authentication.k8s.io/v1, "
                               "env: [{name: DEBUG, value: true}]}"),
         "must be strings"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        AUTO_ERROR(error);
        save("config", cases[i][0]);
        assert_null(k8s_config_load("config", nullptr, &error));
        assert_int_equal(error.kind, ERROR_INVALID);
        assert_contains(error.message, cases[i][1]);
    }
}

static void no_config_at_all_is_not_found(UNUSED_STATE) {
    AUTO_ERROR(error);
    assert_null(k8s_config_load(nullptr, nullptr, &error));
    assert_int_equal(error.kind, ERROR_NOT_FOUND);
    assert_null(k8s_config_load("missing", nullptr, &error));
    assert_contains(error.message, "missing: No such file");
}

#define IN_FOLDER(test) cmocka_unit_test_setup_teardown(test, enter_folder, leave_folder)

int main(void) {
    const struct CMUnitTest tests[] = {
        IN_FOLDER(a_context_gives_server_user_and_namespace),
        IN_FOLDER(the_first_file_of_a_list_wins_and_paths_follow_their_file),
        IN_FOLDER(a_file_as_saved_on_windows_is_found_in_the_home_folder),
        IN_FOLDER(a_pod_uses_its_service_account),
        IN_FOLDER(in_a_pod_the_namespace_is_the_one_that_kubectl_takes),
        IN_FOLDER(a_token_stands_in_for_its_file_and_space_is_no_part_of_either),
        IN_FOLDER(a_login_at_a_terminal_is_not_bound_by_a_requests_deadline),
        IN_FOLDER(a_reload_never_moves_to_another_context_or_server),
        IN_FOLDER(bad_files_are_refused_with_the_cause),
        IN_FOLDER(no_config_at_all_is_not_found),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#include "controller/kafka/settings/properties.h"
#include "tests/support/random.h"
#include "tests/support/unit.h"

#define SETTINGS(name) SCOPED(kafka_settings_clear) KafkaSettings name = {0}
#define HOST "bootstrap.servers=k:9092\n"
#define SASL HOST "security.protocol=SASL_SSL\n"
#define TLS HOST "security.protocol=SSL\n"
#define OAUTH SASL "sasl.mechanism=OAUTHBEARER\n"
#define JAAS "sasl.jaas.config=org.apache.kafka.common.security.scram.ScramLoginModule required "

static bool load(KafkaSettings *settings, const char *text, Error *error) {
    return kafka_settings_read_text(settings, text, strlen(text), error) &&
           kafka_settings_check(settings, error);
}

static KafkaSettings valid(const char *text) {
    KafkaSettings settings = {0};
    AUTO_ERROR(error);
    if (!load(&settings, text, &error))
        fail_msg("%s: %s", text, error.message);
    return settings;
}

static void assert_means(const char *text, const char *name, const char *value) {
    SCOPED(kafka_settings_clear) KafkaSettings settings = valid(text);
    assert_non_null(kafka_settings_get(&settings, name));
    assert_string_equal(kafka_settings_get(&settings, name), value);
}

static void bad_settings_are_named_and_secrets_are_not(UNUSED_STATE) {
    static const char *const cases[][2] = {
        {"", "bootstrap.servers is missing"},
        {"bootstrap.servers=kafka", "\"kafka\" is not host:port"},
        {"bootstrap.servers=a:1,b:65536", "\"b:65536\""},
        {"bootstrap.servers=::1:9092", "[IPv6]:port"},
        {"bootstrap.servers=[nope]:9092", "[IPv6]:port"},
        {"bootstrap.servers=k/path:9092", "not host:port"},
        {"bootstrap.servers=a:1 b:2", "not host:port"},
        {"bootstrap.servers=me:hunter2@k:9092", "no user"},
        {"bootstrap.servers=SSL://k:9092", "security.protocol"},
        {HOST "security.protocol=TLS", "line 2: security.protocol \"TLS\""},
        {HOST "sasl.password=hunter2", "sasl.password would be ignored unless security.protocol"},
        {HOST "ssl.ca.location=/ca", "ssl.ca.location would be ignored"},
        {SASL, "sasl.mechanism is missing"},
        {OAUTH "sasl.oauthbearer.token=hunter2\nsasl.oauthbearer.token.location=/t",
         "would be ignored unless sasl.oauthbearer.token is removed"},
        {SASL "sasl.mechanism=GSSAPI", "\"GSSAPI\" is not supported"},
        {SASL "sasl.mechanism=PLAIN\nsasl.password=hunter2", "sasl.username is missing"},
        {SASL "sasl.mechanism=PLAIN\nsasl.username=me", "sasl.password is missing"},
        {SASL "sasl.password=", "sasl.password is empty"},
        {SASL "sasl.kerberos.kinit.cmd=x", "not supported"},
        {OAUTH, "token.endpoint.url is missing"},
        {OAUTH "sasl.password=hunter2", "would be ignored"},
        {OAUTH "sasl.oauthbearer.token.endpoint.url=ftp://x", "https://"},
        {OAUTH "sasl.oauthbearer.token.location=t\nsasl.oauthbearer.scope=s", "would be ignored"},
        {OAUTH "sasl.oauthbearer.token.location=t\nsasl.oauthbearer.extensions=auth=x", "key auth"},
        {TLS "ssl.key.pem=hunter2", "ssl.key.pem is not PEM"},
        {TLS "ssl.key.location=k", "needs its certificate"},
        {TLS "ssl.certificate.location=c", "needs its key"},
        {TLS "ssl.key.password=hunter2", "no PEM key"},
        {TLS "ssl.ca.location=c\nssl.ca.pem=-----BEGIN X-----", "not both"},
        {TLS "ssl.truststore.location=t.jks", "line 3: ssl.truststore.location"},
        {TLS "ssl.keystore.location=k.jks", "line 3: ssl.keystore.location: a JKS"},
        {TLS "ssl.enabled.protocols=TLSv1.3", "line 3"},
        {HOST "socket.timeout.ms=30s", "milliseconds"},
        {HOST "socket.timeout.ms=1", "socket.timeout.ms"},
        {HOST "\n# note\nsecurity.protocl=SSL", "line 4: security.protocl is not"},
        {HOST "hunter2", "line 2: expected name=value"},
        {HOST "hunter2==", "line 2"},
        {SASL JAAS "username=\"me\" password=\"hunter2;", "line 3: sasl.jaas.config"},
        {SASL JAAS "password=\"a\"hunter2=\"b\";", "line 3: sasl.jaas.config"},
        {SASL JAAS "tokenauth=true password=\"hunter2\";", "tokenauth"},
        {SASL "sasl.jaas.config=a.Krb5LoginModule required;", "only PlainLoginModule"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        SETTINGS(settings);
        AUTO_ERROR(error);
        if (load(&settings, cases[i][0], &error))
            fail_msg("accepted: %s", cases[i][0]);
        assert_int_equal(error.kind, ERROR_INVALID);
        assert_contains(error.message, cases[i][1]);
        assert_null(strstr(error.message, "hunter2"));
    }
}

static void addresses_are_taken_as_people_write_them(UNUSED_STATE) {
    SCOPED(kafka_settings_clear)
    KafkaSettings settings =
        valid("security.protocol=ssl\nmetadata.broker.list=a_b.c:1 , [::1]:2,SSL://10.0.0.1:3,");
    SCOPED(strings_clear) Strings addresses = properties_bootstrap(&settings);
    AUTO_FREE char *joined = strings_join(&addresses, " ");
    assert_string_equal(joined, "a_b.c:1 [::1]:2 10.0.0.1:3");
    assert_true(properties_use_tls(&settings));
}

static void another_clients_plugin_is_not_loaded(UNUSED_STATE) {
    assert_means(HOST "plugin.library.paths=/absent/monitor.so", "bootstrap.servers", "k:9092");
}

static void a_policy_sets_only_harmless_properties(UNUSED_STATE) {
    static const char *const refused[] = {"plugin.library.paths",
                                          "sasl.kerberos.kinit.cmd",
                                          "ssl.engine.location",
                                          "ssl.providers",
                                          "ssl.ca.location",
                                          "ssl.key.location",
                                          "https.ca.location",
                                          "bootstrap.servers",
                                          "metadata.broker.list",
                                          "security.protocol",
                                          "sasl.mechanisms",
                                          "debug",
                                          "enable.ssl.certificate.verification",
                                          "ssl.endpoint.identification.algorithm",
                                          "sasl.oauthbearer.token.location",
                                          "sasl.oauthbearer.token.endpoint.url",
                                          "client.i"};
    SETTINGS(settings);
    AUTO_ERROR(error);
    for (size_t i = 0; i < COUNT_OF(refused); i++) {
        assert_false(kafka_settings_set_allowed(&settings, refused[i], "x", &error));
        assert_contains(error.message, "may not be set here");
    }
    assert_false(kafka_settings_set_allowed(&settings, "socket.timeout.ms", "soon", &error));
    assert_int_equal(settings.count, 0);
    assert_true(kafka_settings_set_allowed(&settings, "socket.timeout.ms", "2500", &error));
    assert_int_equal(properties_answer_timeout_ms(&settings), 2500);
}

static void a_copy_differs_once_a_secret_rotates(UNUSED_STATE) {
    SCOPED(kafka_settings_clear) KafkaSettings a = valid(HOST "client.id=x");
    SCOPED(kafka_settings_clear) KafkaSettings b = valid("client.id=x\n" HOST);
    assert_true(kafka_settings_equal(&a, &b));
    assert_true(kafka_settings_set_pair(&a, "sasl.password=a=b", nullptr));
    assert_string_equal(kafka_settings_get(&a, "sasl.password"), "a=b");
    assert_false(kafka_settings_equal(&b, &a));
    SCOPED(kafka_settings_clear) KafkaSettings copy = kafka_settings_copy(&a);
    assert_true(kafka_settings_equal(&a, &copy));
    kafka_settings_set(&a, "sasl.password", "new");
    assert_false(kafka_settings_equal(&a, &copy));
    kafka_settings_set(&a, "sasl.password", nullptr);
    assert_true(kafka_settings_equal(&a, &b));
}

static const char java_file[] = "\xEF\xBB\xBF# made on Windows \\\r\n"
                                "bootstrap.servers = k\\:9092 \r\n"
                                "  security.protocol: SASL_SSL\r\n"
                                "! another comment\r\n"
                                "\r\n"
                                "sasl.mechanism scram-sha-512\r\n" JAAS "\\\r\n"
                                "    username=\"ren\\u00e9\" \\\r\n"
                                "    password='a \"b;\\\\\\\\c';\r\n"
                                "key.serializer=x.StringSerializer\r\n"
                                "ssl.truststore.location=/ca.pem\r\n"
                                "ssl.truststore.type=PEM";

static void a_java_file_means_what_the_librdkafka_file_does(UNUSED_STATE) {
    SCOPED(kafka_settings_clear) KafkaSettings java = valid(java_file);
    SCOPED(kafka_settings_clear)
    KafkaSettings native = valid(SASL "sasl.mechanisms=SCRAM-SHA-512\nsasl.username=ren\xC3\xA9\n"
                                      "sasl.password=a \"b;\\c\nssl.ca.location=/ca.pem\n");
    assert_true(kafka_settings_equal(&java, &native));
}

static void java_properties_are_translated(UNUSED_STATE) {
    const char *pem = "-----BEGIN CERTIFICATE-----\nAAAABBBB\n-----END CERTIFICATE-----\n";
    assert_means(TLS "ssl.truststore.certificates=-----BEGIN CERTIFICATE-----\\\nAAAA\\\n"
                     "  BBBB\\\n-----END CERTIFICATE-----",
                 "ssl.ca.pem", pem);
    assert_means(TLS
                 "ssl.ca.pem=-----BEGIN CERTIFICATE-----\\nAAAABBBB\\n-----END CERTIFICATE-----",
                 "ssl.ca.pem", pem);
    assert_means(TLS "ssl.keystore.location=/me.pem\nssl.keystore.type=PEM", "ssl.key.location",
                 "/me.pem");
    assert_means(TLS "ssl.keystore.location=/me.p12\nssl.keystore.password=p\nssl.key.password=p",
                 "ssl.keystore.password", "p");
    assert_means(TLS "ssl.endpoint.identification.algorithm=",
                 "ssl.endpoint.identification.algorithm", "none");
    assert_means(OAUTH "sasl.oauthbearer.token.endpoint.url=file:///run/token",
                 "sasl.oauthbearer.token.location", "/run/token");
    assert_means(OAUTH "sasl.oauthbearer.token.endpoint.url=https://login\n"
                       "sasl.jaas.config=a.OAuthBearerLoginModule required clientId='i' "
                       "clientSecret='s' extension_a='1' extension_b='2';",
                 "sasl.oauthbearer.extensions", "a=1,b=2");
}

static void a_damaged_file_changes_nothing_or_is_read(UNUSED_STATE) {
    static const char junk[] = "\\\"';= \r\nu-\0x";
    Random random = {random_seed()};
    for (int round = 0; round < 5000; round++) {
        size_t length = (size_t)random_between(&random, 1, sizeof(java_file) - 1);
        AUTO_FREE char *text = memcpy(memory_alloc(length, 1), java_file, length);
        for (int edits = 0; edits < 2; edits++)
            text[random_next(&random) % length] = junk[random_next(&random) % sizeof(junk)];
        SETTINGS(settings);
        AUTO_ERROR(error);
        if (kafka_settings_read_text(&settings, text, length, &error))
            continue;
        assert_int_equal(error.kind, ERROR_INVALID);
        assert_int_equal(settings.count, 0);
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(bad_settings_are_named_and_secrets_are_not),
        cmocka_unit_test(addresses_are_taken_as_people_write_them),
        cmocka_unit_test(another_clients_plugin_is_not_loaded),
        cmocka_unit_test(a_policy_sets_only_harmless_properties),
        cmocka_unit_test(a_copy_differs_once_a_secret_rotates),
        cmocka_unit_test(a_java_file_means_what_the_librdkafka_file_does),
        cmocka_unit_test(java_properties_are_translated),
        cmocka_unit_test(a_damaged_file_changes_nothing_or_is_read),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}

#include <librdkafka/rdkafka.h>
#include <stdio.h>

#include "controller/cli/options/shared_options.h"
#include "controller/cli/screens/output.h"

static bool run(Call *call, Error *) {
    AUTO_JSON *versions = json_pack("{s:s, s:s}", "version", KAFKA_RETENTION_VERSION, "librdkafka",
                                    rd_kafka_version_str());
    if (output_is_structured(call))
        output_print(call, versions);
    else
        printf("kafka-retention %s\n", KAFKA_RETENTION_VERSION);
    return true;
}

const Command version_command = {
    .name = "version",
    .summary = "Print the version",
    .examples = EXAMPLES({"With the version of the Kafka client library", "version -o yaml"}),
    .shared = {&output_options},
    .run = run,
};

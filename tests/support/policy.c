#include "tests/support/policy.h"

#include <stdio.h>

#include "controller/model/policy/file.h"

Policy *policy_from_spec(const char *spec) {
    SCOPED(buffer_clear) Buffer text = {0};
    buffer_printf(&text,
                  "apiVersion: %s\nkind: %s\nmetadata: {name: main}\nspec:\n"
                  "  kafka: {bootstrapServers: ['kafka:9092']}\n  ",
                  POLICY_API_VERSION, POLICY_KIND);
    for (; *spec; spec++)
        buffer_printf(&text, "%c%s", *spec, *spec == '\n' ? "  " : "");
    SCOPED(policies_clear) Policies policies = {0};
    AUTO_ERROR(error);
    if (!policy_file_parse("spec", text.data, text.length, nullptr, &policies, &error)) {
        (void)fprintf(stderr, "%s\n", error.message);
        abort();
    }
    return TAKE(policies.items[0]);
}

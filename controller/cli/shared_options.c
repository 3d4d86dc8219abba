#include "controller/cli/shared_options.h"

#include <stdio.h>

#include "common/yaml.h"

const OptionGroup output_options = {
    "Flags",
    OPTIONS({"output", 'o', OPTION_CHOICE, "FORMAT", "The format", .fallback = "text",
             .choices = CHOICES("text", "json", "yaml")}),
};

const OptionGroup logging_options = {
    "Logging",
    OPTIONS({"log-level", 0, OPTION_CHOICE, "LEVEL", "The lowest level to log", .fallback = "info",
             .choices = CHOICES("debug", "info", "warn", "error")}),
};

bool output_is_structured(const Call *call) {
    return !text_equal(call_text(call, "output"), "text");
}

void output_print(const Call *call, const json_t *value) {
    bool as_yaml = text_equal(call_text(call, "output"), "yaml");
    AUTO_FREE char *text = as_yaml ? yaml_print(value) : json_print_indented(value);
    printf("%s%s", text, as_yaml ? "" : "\n");
}

#include "controller/cli/options/shared_options.h"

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

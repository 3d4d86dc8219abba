#include "controller/cli/options/offsets_store.h"

const OptionGroup ledger_options = {
    "Ledger",
    OPTIONS({"ledger-file", .type = OPTION_FILE,
             .help = "Keep positions in this file, and not in Kubernetes"}),
};

bool call_open_store(const Call *call, OpenStore *open, Error *error) {
    open->store.path = call_text(call, "ledger-file");
    if (open->store.path)
        return (*open->store.path && !text_equal(open->store.path, "-")) ||
               error_set(error, ERROR_INVALID, "--ledger-file needs the path of a file");
    open->config = call_k8s_config(call, error);
    if (!open->config)
        return error_prefix(error, "without --ledger-file, positions are kept in Kubernetes");
    open->store.client = k8s_client_new(open->config);
    open->store.ns = call_namespace(call, open->config);
    return true;
}

void open_store_close(OpenStore *open) {
    k8s_client_free(open->store.client);
    k8s_config_free(open->config);
    *open = (OpenStore){0};
}

#include "controller/cli/options/shared_options.h"

const OptionGroup kubernetes_options = {
    "Kubernetes",
    (const Option[]){
        {"kubeconfig", 0, OPTION_FILE,
         .help = "Read this in place of $KUBECONFIG or ~/.kube/config"},
        {"context", 0, OPTION_TEXT, "NAME", .help = "The kubeconfig's context to use"},
        {"namespace", 'n', OPTION_TEXT, "NAME", .help = "The namespace, if not the context's"},
        {0},
    },
};

const OptionGroup all_namespaces_options = {
    "Kubernetes",
    OPTIONS({"all-namespaces", 'A', OPTION_BOOL, .help = "Look in every namespace"}),
};

K8sConfig *call_k8s_config(const Call *call, Error *error) {
    return k8s_config_load(call_text(call, "kubeconfig"), call_text(call, "context"), error);
}

const char *call_namespace(const Call *call, const K8sConfig *config) {
    if (call_declares(call, "all-namespaces") && call_bool(call, "all-namespaces"))
        return nullptr;
    const char *chosen = call_text(call, "namespace");
    return chosen ?: k8s_config_namespace(config);
}

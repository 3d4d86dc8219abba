/* A kubeconfig. Nothing that it names is opened, run or connected to. */
#include "k8s/kubeconfig.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/fuzz/fuzz.h"

bool fuzz_one(const char *input, size_t length) {
    int file = memfd_create("kubeconfig", 0);
    require(write(file, input, length) == (ssize_t)length);
    SCOPED(strings_clear) Strings paths = {0};
    vec_push(&paths, text_format("/proc/self/fd/%d", file));
    AUTO_ERROR(error);
    AUTO_JSON *config = kubeconfig_load(&paths, nullptr, &error);
    close(file);
    if (!config)
        return fuzz_refused(&error);
    require(!json_at(config, "namespace") || json_text_at(config, "namespace"));
    require(json_is_object(json_at(config, "cluster")) && json_is_object(json_at(config, "user")));
    return true;
}

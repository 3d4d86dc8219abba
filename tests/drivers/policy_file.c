/* Loads each file named, and prints a line of JSON for it: its policies, or the error. */
#include <stdio.h>

#include "controller/model/policy/file.h"

int main(int count, char **words) {
    for (int i = 1; i < count; i++) {
        AUTO_ERROR(error);
        SCOPED(policies_clear) Policies policies = {0};
        (void)policy_file_load(words[i], nullptr, &policies, &error);
        AUTO_JSON *result =
            json_pack("{s:o?, s:[]}", "error", json_text(error.message), "policies");
        vec_foreach (policy, &policies)
            json_array_append(json_at(result, "policies"), (*policy)->object);
        AUTO_FREE char *line = json_print(result);
        puts(line);
    }
    return 0;
}

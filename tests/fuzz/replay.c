/* Runs a target on the given files, without libFuzzer. With --seeds, each must be accepted: a seed
 * that is refused would lead the fuzzer nowhere. */
#include "common/file.h"
#include "tests/fuzz/fuzz.h"

int main(int count, char **arguments) {
    bool seeds = count > 1 && text_equal(arguments[1], "--seeds");
    require(count > 1 + seeds);
    for (int i = 1 + seeds; i < count; i++) {
        SCOPED(buffer_clear) Buffer input = {0};
        (void)fprintf(stderr, "%s\n", arguments[i]);
        require(file_read(arguments[i], (size_t)MIB, &input, nullptr));
        require(fuzz_one(input.data, input.length) || !seeds);
    }
    return 0;
}

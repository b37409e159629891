/* libFuzzer's entry point. PERFVAULT_FUZZ_TARGET picks the target; scripts/fuzz sets it. */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/fuzz/targets.h"

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length);

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t length)
{
    const char *target = getenv("PERFVAULT_FUZZ_TARGET");
    if (!target || fuzz_target_run(target, (const char *)bytes, length) < 0) {
        fputs("PERFVAULT_FUZZ_TARGET must name one of the targets in tests/fuzz/targets.h\n", stderr);
        _Exit(2);
    }
    return 0;
}

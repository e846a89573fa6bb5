/* The least program that uses all of an export. Its link gives the sizes; it is never run. */
#include "tensim.h"

static union {
    tensim_element sample[TENSIM_ELEMENTS];
#ifdef TENSIM_HOP
    tensim_stream stream;
#endif
} input;
static tensim_workspace workspace;
static tensim_result result;

void start(void)
{
    void *volatile *const device = (void *volatile *)0x40000000;
#ifdef ENCODES
    tensim_encode(*device, input.sample);
#endif
    tensim_classify(input.sample, &workspace, &result);
#ifdef TENSIM_HOP
#ifdef ENCODES
    tensim_encode_frame(*device, *device);
#endif
    tensim_reset(&input.stream);
    tensim_push(&input.stream, *device, *device, &workspace, &result);
#endif
#ifdef TENSIM_TARGETS
    tensim_values(&result, *device);
#endif
    *device = (void *)tensim_labels[result.label];
    for (;;) {}
}

extern char stack_top[];
__attribute__((section(".vectors"), used)) static void *const vectors[] = {stack_top, (void *)start};

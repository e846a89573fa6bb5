/* Runs the export on the COUNT samples, or with PUSH frames, that QEMU has put at INPUT. Through semihosting, it writes
 * each result to results.bin, then SysTick's ticks in all calls and the bytes of stack that they used. */
#include "tensim.h"

enum { OPEN = 0x01, WRITE = 0x05, EXIT = 0x18, WRITE_BINARY = 5, FINISHED = 0x20026, FAULT = 0x20023 };
enum { TICK_MASK = 0xFFFFFF, PAINTED_WORDS = 1024, PAINT = 0x5AA5C33C };

static volatile struct { uint32_t control, reload, current; } *const systick = (void *)0xE000E010;
static tensim_workspace workspace;
static tensim_result result;

static uintptr_t host(uintptr_t operation, const void *argument)
{
    register uintptr_t r0 __asm__("r0") = operation;
    register const void *r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xAB" : "+r"(r0) : "r"(r1) : "memory");
    return r0;
}

#define WRITE_TO(file, object) host(WRITE, (uintptr_t[]){file, (uintptr_t)&object, sizeof object})

void start(void)
{
    static const char name[] = "results.bin";
    const uintptr_t file = host(OPEN, (uintptr_t[]){(uintptr_t)name, WRITE_BINARY, sizeof name - 1});
    const tensim_element *next = (const tensim_element *)INPUT;
    size_t count = COUNT;
    uint32_t ticks = 0, stack_words = 0;
    volatile uint32_t *stack;
    __asm__("mov %0, sp" : "=r"(stack));
    systick->reload = TICK_MASK;
    systick->control = 5; /* counts the processor's clock, with no interrupt */
    for (int i = 1; i <= PAINTED_WORDS; i++) stack[-i] = PAINT;
    while (count) {
        const uint32_t before = systick->current;
#ifdef PUSH
        static tensim_stream stream;
        if (!tensim_push(&stream, &next, &count, &workspace, &result)) break;
#else
        tensim_classify(next, &workspace, &result);
        next += TENSIM_ELEMENTS;
        count--;
#endif
        ticks += (before - systick->current) & TICK_MASK;
        const int32_t verdict[] = {result.label, result.saturated, result.unknown};
        WRITE_TO(file, result.scores);
        WRITE_TO(file, verdict);
    }
    for (int i = 1; i <= PAINTED_WORDS; i++)
        if (stack[-i] != PAINT) stack_words = i;
    const uint32_t totals[] = {ticks, 4 * stack_words};
    WRITE_TO(file, totals);
    host(EXIT, (void *)FINISHED);
}

static void fault(void)
{
    host(EXIT, (void *)FAULT);
}

extern char stack_top[];
__attribute__((section(".vectors"), used)) static void *const vectors[] = {stack_top, (void *)start, fault, fault};

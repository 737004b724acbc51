// The least that a Cortex-M needs to reach main. There is no writable static data to set up.
// Output and exit go through semihosting, so a board needs a debugger attached.

#include <stdint.h>

enum { SYS_WRITE0 = 0x04, SYS_EXIT = 0x18, EXIT_PASSED = 0x20026, EXIT_FAILED = 0x20023 };

extern char stack_top[];
int main(void);

static void semihost(uint32_t operation, uint32_t argument)
{
    register uint32_t r0 __asm__("r0") = operation;
    register uint32_t r1 __asm__("r1") = argument;
    __asm__ volatile("bkpt 0xab" : "+r"(r0) : "r"(r1) : "memory");
}

void print(const char *text)
{
    semihost(SYS_WRITE0, (uint32_t)text);
}

void reset(void)
{
    semihost(SYS_EXIT, main() == 0 ? EXIT_PASSED : EXIT_FAILED);
}

static void fault(void)
{
    semihost(SYS_EXIT, EXIT_FAILED);
}

__attribute__((used, section(".vectors"))) static void *const vectors[] = {stack_top, reset, fault, fault};

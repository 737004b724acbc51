#include "fg_p256.h"

void print(const char *text);

int main(void)
{
    int failed_line = fg_p256_selftest();

    print(failed_line ? "P-256 self-test FAILED\n" : "P-256 self-test passed\n");
    return failed_line;
}

// Prints the result of test(). The CMake example has the start-up code.
int test(void);
void print(const char *text);

int main(void)
{
    print(test() ? "failed\n" : "passed\n");
    return 0;
}

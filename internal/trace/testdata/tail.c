__attribute__((noipa)) int last(int a, int b, int c) { return 100 * a + 10 * b + c; }

__attribute__((noipa)) int first(int a, int b, int c) { return last(b, c, a); }

static __attribute__((noinline)) int private(int unused, int n) { return n * n; }

int main(int argc, char **argv) { return first(1, 2, 3) + private(7, argc + 1) - 235; }

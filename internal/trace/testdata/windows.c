__attribute__((ms_abi)) int five(int a, double b, int c, int d, int e) { return a + b + c + d + e; }

int main(void) { return five(1, 2, 3, 4, 5) - 15; }

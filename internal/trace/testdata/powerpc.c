__attribute__((noipa)) int g(int a) { return a; }

__attribute__((noipa)) int f(int a) { return g(a) + a; }

int main(void) { return f(3) - 6; }

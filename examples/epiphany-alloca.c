/* alloca lowers SP, and the outgoing arguments and the callee's 8 bytes move down with it.
   callframe trace examples/epiphany-alloca.c -t epiphany-elf --cflags -O2 --at use */

__attribute__((noipa)) int use(char *block, int *count, int c, int d, int e, int f)
{
    block[0] = 1;
    return *count + c + d + e + f;
}

__attribute__((noipa)) int grow(int size)
{
    int count = size;
    return use(__builtin_alloca(size), &count, 3, 4, 5, 6) + 1;
}

int main(void)
{
    return grow(12) - 31;
}

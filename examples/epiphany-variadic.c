/* A variadic function stores r1 to r3 just below its stack arguments, partly in
   the 8 bytes that its caller keeps at SP.
   callframe trace examples/epiphany-variadic.c -t epiphany-elf --cflags -O2 --at sum */
#include <stdarg.h>

__attribute__((noipa)) int add_up(int count, va_list numbers)
{
    int total = 0;
    while (count--)
        total += va_arg(numbers, int);
    return total;
}

__attribute__((noipa)) int sum(int count, ...)
{
    va_list numbers;
    va_start(numbers, count);
    int total = add_up(count, numbers);
    va_end(numbers);
    return total;
}

int main(void)
{
    return sum(5, 10, 20, 30, 40, 50) - 150;
}

#include <stdio.h>

long sum(const long *v, long n);

int main(void)
{
    static const long v[] = {3, 5, 7, 11};
    printf("%ld\n", sum(v, 4));
    return 0;
}

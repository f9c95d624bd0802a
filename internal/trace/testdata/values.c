/* Values of every kind, and the library writing to the stack. */
#include <stdio.h>
#include <string.h>

struct record { char tag; int count; char name[6]; unsigned ready : 1; int level : 5; };
struct big { long a, b, c; };

void stop(void) {}

struct big make(float x, long double y, const char *text)
{
    struct big b = {x, y, text[0]};
    return b;
}

int main(int argc, char **argv)
{
    struct record r = {'r', -7, "hello", 1, -3};
    unsigned long long huge = 18446744073709551615ull;
    double half = 0.5;
    int zero, typed, *p = &r.count;
    char line[40];
    memset(&zero, 0, argc * 2);
    if (scanf("%d", &typed) != 1)
        return 1;
    strcpy(line, argv[1]);
    struct big b = make(2.5f, 1e3L, argv[1]);
    printf("%s %.1f %lld\n", line, half, (long long)b.b);
    stop();
    return 0;
}

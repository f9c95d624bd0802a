#include "cases.h"

long uses_r4(long), uses_r32(long), saves_pair(long), r16_across(long), r1_across(long), lr_not_saved(long), leaks_frame(long), misaligned(long);
long below_sp(long), in_reserved(long), leaf_in_reserved(long), divides(long), tail(long), calls_by_register(long);

int main(int argc, char **argv)
{
    CASE(uses_r4, 1);
    CASE(uses_r32, 1);
    CASE(saves_pair, 1);
    CASE(r16_across, 1);
    CASE(r1_across, 1);
    CASE(lr_not_saved, 1);
    CASE(leaks_frame, 1);
    CASE(misaligned, 1);
    CASE(below_sp, 1);
    CASE(in_reserved, 1);
    CASE(leaf_in_reserved, 1);
    CASE(divides, 1);
    CASE(tail, 1);
    CASE(calls_by_register, 1);
    return 0;
}

#include "cases.h"
#define WITH(convention) __attribute__((convention))

WITH(stdcall) int std_twice(int x) { return 2 * x; }
struct pair { int a, b; };

int uses_esi(int), pushes_all(int), enters(int), cdecl_pops(int), forgets_arguments(int), cleans_twice(int), ecx_across(int), edx_across(int);
int misaligned(int), aligned(int), below_esp(int), popped_too_early(int), writes_argument(int), float_in_int(double), reads_pc(void), prints(double);
WITH(stdcall) int std_right(int, int), std_short(int, double), std_jumps_to_cdecl(int), std_jumps_to_std(int), std_pop_jump(int), std_void(void);
WITH(fastcall) int fast_right(int, int, int), fast_pops_all(int, int, int);
WITH(thiscall) int this_right(void *, int), this_plain(void *, int);
WITH(regparm(3)) int regparm_right(int, int, int, int), regparm_pops(int, int, int, int);
struct pair pair_plain(int), pair_right(int);
WITH(stdcall) struct pair std_pair(int);
double drops_result(double), no_result(double), uses_result(double), below_esp_double(double);
long long wide_result(int);
void backwards(void);
WITH(stdcall) int std_old_style();
int bumps_return(void);

int main(int argc, char **argv)
{
    CASE(uses_esi, 1);
    CASE(pushes_all, 1);
    CASE(enters, 1);
    CASE(cdecl_pops, 1);
    CASE(forgets_arguments, 1);
    CASE(cleans_twice, 1);
    CASE(ecx_across, 1);
    CASE(edx_across, 1);
    CASE(misaligned, 1);
    CASE(aligned, 1);
    CASE(below_esp, 1);
    CASE(popped_too_early, 1);
    CASE(below_esp_double, 1);
    CASE(writes_argument, 1);
    CASE(float_in_int, 1);
    CASE(reads_pc);
    CASE(prints, 1);
    CASE(std_right, 1, 1);
    CASE(std_void);
    CASE(std_short, 1, 1);
    CASE(std_jumps_to_cdecl, 1);
    CASE(std_jumps_to_std, 1);
    CASE(std_pop_jump, 1);
    CASE(fast_right, 1, 1, 1);
    CASE(fast_pops_all, 1, 1, 1);
    CASE(this_right, cell, 1);
    CASE(this_plain, cell, 1);
    CASE(regparm_right, 1, 1, 1, 1);
    CASE(regparm_pops, 1, 1, 1, 1);
    CASE(pair_plain, 1);
    CASE(pair_right, 1);
    CASE(std_pair, 1);
    CASE(drops_result, 1);
    CASE(no_result, 1);
    CASE(uses_result, 1);
    CASE(wide_result, 1);
    CASE(backwards);
    CASE(std_old_style, 1, 2);
    CASE(bumps_return);
    return 0;
}

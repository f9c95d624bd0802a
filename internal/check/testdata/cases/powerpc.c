#include "cases.h"

long uses_r14(long), uses_cr2(long), saves_cr(long), restores_one_field(long), saves_many(long), r4_across(long), ctr_across(long), cr0_across(long);
long lr_not_reloaded(long), lr_not_saved(long), bcl_not_saved(long), lr_in_r0(long), no_frame(long), leaks_frame(long), frame_of_8(long), below_sp(long), back_chain(long);
long returns_if(long), clobbers_then_returns_if(long), tail(long), by_pointer(long (*)(long)), in_link_word(long), uses_r13(long);
double uses_f31(double), saves_f14(double), saves_as_single(double), f2_across(double);
void flag_clear(double), flag_unset(long), flag_set(double), flag_right_clear(long), flag_stale(double);
void crashes_by_r2(void);

int main(int argc, char **argv)
{
    CASE(uses_r14, 1);
    CASE(uses_r13, 1);
    CASE(uses_cr2, 1);
    CASE(saves_cr, 1);
    CASE(restores_one_field, 1);
    CASE(saves_many, 1);
    CASE(r4_across, 1);
    CASE(ctr_across, 1);
    CASE(cr0_across, 1);
    CASE(lr_not_saved, 1);
    CASE(bcl_not_saved, 1);
    CASE(lr_in_r0, 1);
    CASE(lr_not_reloaded, 1);
    CASE(no_frame, 1);
    CASE(in_link_word, 1);
    CASE(leaks_frame, 1);
    CASE(frame_of_8, 1);
    CASE(below_sp, 1);
    CASE(back_chain, 1);
    CASE(returns_if, 1);
    CASE(clobbers_then_returns_if, 1);
    CASE(tail, 1);
    CASE(by_pointer, twice);
    CASE(uses_f31, 1);
    CASE(saves_f14, 1);
    CASE(saves_as_single, 1);
    CASE(f2_across, 1);
    CASE(flag_clear, 1);
    CASE(flag_unset, 1);
    CASE(flag_set, 1);
    CASE(flag_right_clear, 1);
    CASE(flag_stale, 1);
    CASE(crashes_by_r2);
    return 0;
}

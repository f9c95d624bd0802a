#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include "cases.h"
#define MS __attribute__((ms_abi))

MS long ms_twice(long x) { return 2 * x; }
double total(int n, ...) { va_list v; va_start(v, n); double t = 0; while (n--) t += va_arg(v, double); return t; }
void on_signal(int n) { cell[0] = n; }
jmp_buf escape;
void escape_now(void) { longjmp(escape, 1); }

long same_value(void), half_saved(void), swapped_pops(long), undone(long), saved_in_scratch(void), saved_in_global(void);
long one_path(long), adds_zero(long), outer_innocent(void), inner_guilty(void), clobber_then_jump(long), clobber_in_helper(void);
long counter_in_rcx(long), pointer_reused(char *), rdx_after_strlen(char *), rax_after_void(long), flags_across(long);
long rbx_in_r8(void), near_untouched(long), near_written(long), near_restored(long), aligns_with_junk(void), r11_after_syscall(long);
void length_for_write(void), kept_to_out(long *, long), kept_to_global(long), dumps_scratch(void);
double xmm_across(double), zeroes_junk(double);
long extra_pop(void), leaks_frame(void), ret_8(void), push_then_jump(long), leak_misaligns(void), push_ret(long), pop_jump(void);
long skips_helper_frame(void), call_pop(void), shared_a(void), shared_b(void), helper_unbalanced(void);
long odd_pushes(long), misaligns_near(long), near_leaf_misaligned(long), realigns(long), helper_misaligns(long), pointer_misaligned(long (*)(long));
long stores_over_return(void), callee_overruns(void);
void al_unset(void), al_stale(void), al_short(void), al_address(void), al_own_variadic(void), al_right(void), al_tail(void), al_percent(void);
int forwards(const char *, ...);
MS long ms_local_in_shadow(long), ms_saves_in_shadow(long), ms_right(long), ms_rsi(void), ms_xmm6(void), ms_xmm_half(void), ms_home(long);
MS long ms_red_zone(long), ms_calls_sysv(long), ms_char(char), ms_short_shadow(long);
long sysv_calls_ms(long), sysv_jumps_to_ms(long);
long beyond_red_zone(long), saved_in_red_zone(void), buffer_in_red_zone(void), red_zone_then_call(long), helper_hits_red_zone(long);
long helper_misses_red_zone(long), probes(void);
void calls_backwards(void), std_cld(char *), flags_restored(void), mmx_dirty(void), mmx_clean(void), x87_left(void), x87_across(void);
long double x87_result(void);
long int_returned(int), int_compared(int), int_counted(unsigned), int_seventh(long, long, long, long, long, long, int), int_masked(int), int_passed_on(int);
long int_shifted_out(int), char_extended(char), int_spilled(int), int_in_cmov(int), count_in_cl(long, int);
int int_low_only(int, int);
void int_stored_wide(long *, int), rep_count(char *, unsigned);
float float_packed(float);
long signalled(void), longjmp_lands(void), never_returns(void), out_parameter(int), own_longjmp(void), calls_own_longjmp(void);
MS long ms_fifth(long a, long b, long c, long d, long e) { return e; }
MS long ms_pushes_into_shadow(void), ms_fifth_right(void);
long spoils_save(long), callee_spoils_save(void), old_style();
void al_of_address(void);

int main(int argc, char **argv)
{
    char text[64] = "text";
    signal(SIGUSR1, on_signal);
    CASE(same_value);
    CASE(half_saved);
    CASE(swapped_pops, 1);
    CASE(undone, 1);
    CASE(saved_in_scratch);
    CASE(saved_in_global);
    CASE(one_path, 1);
    CASE(adds_zero, 0);
    CASE(outer_innocent);
    CASE(clobber_then_jump, 1);
    CASE(clobber_in_helper);
    CASE(counter_in_rcx, 1);
    CASE(pointer_reused, text);
    CASE(rdx_after_strlen, text);
    CASE(rax_after_void, 1);
    CASE(flags_across, 1);
    CASE(rbx_in_r8);
    CASE(near_untouched, 1);
    CASE(near_written, 1);
    CASE(near_restored, 1);
    CASE(aligns_with_junk);
    CASE(r11_after_syscall, 1);
    CASE(length_for_write);
    CASE(kept_to_out, cell, 1);
    CASE(kept_to_global, 1);
    CASE(dumps_scratch);
    CASE(xmm_across, 1);
    CASE(zeroes_junk, 1);
    CASE(extra_pop);
    CASE(leaks_frame);
    CASE(ret_8);
    CASE(push_then_jump, 1);
    CASE(leak_misaligns);
    CASE(push_ret, 1);
    CASE(pop_jump);
    CASE(skips_helper_frame);
    CASE(call_pop);
    CASE(shared_a);
    CASE(shared_b);
    CASE(helper_unbalanced);
    CASE(odd_pushes, 1);
    CASE(misaligns_near, 1);
    CASE(near_leaf_misaligned, 1);
    CASE(realigns, 1);
    CASE(helper_misaligns, 1);
    CASE(pointer_misaligned, twice);
    CASE(stores_over_return);
    CASE(callee_overruns);
    CASE(al_unset);
    CASE(al_stale);
    CASE(al_short);
    CASE(al_address);
    CASE(al_own_variadic);
    CASE(al_right);
    CASE(al_tail);
    CASE(al_percent);
    CASE(forwards, "%f\n", 1.5);
    CASE(ms_local_in_shadow, 1);
    CASE(ms_saves_in_shadow, 1);
    CASE(ms_short_shadow, 1);
    CASE(ms_right, 1);
    CASE(ms_rsi);
    CASE(ms_xmm6);
    CASE(ms_xmm_half);
    CASE(ms_home, 1);
    CASE(ms_red_zone, 1);
    CASE(ms_calls_sysv, 1);
    CASE(ms_char, 1);
    CASE(sysv_calls_ms, 1);
    CASE(sysv_jumps_to_ms, 1);
    CASE(beyond_red_zone, 1);
    CASE(saved_in_red_zone);
    CASE(buffer_in_red_zone);
    CASE(red_zone_then_call, 1);
    CASE(helper_hits_red_zone, 1);
    CASE(helper_misses_red_zone, 1);
    CASE(probes);
    CASE(calls_backwards);
    CASE(std_cld, text);
    CASE(flags_restored);
    CASE(mmx_dirty);
    CASE(mmx_clean);
    CASE(x87_left);
    CASE(x87_across);
    CASE(x87_result);
    CASE(int_returned, 1);
    CASE(int_compared, 1);
    CASE(int_counted, 1);
    CASE(int_seventh, 1, 1, 1, 1, 1, 1, 1);
    CASE(int_masked, 1);
    CASE(int_passed_on, 1);
    CASE(int_shifted_out, 1);
    CASE(char_extended, 1);
    CASE(int_spilled, 1);
    CASE(int_in_cmov, 1);
    CASE(count_in_cl, 1, 1);
    CASE(int_low_only, 1, 1);
    CASE(int_stored_wide, cell, 1);
    CASE(rep_count, text, 1);
    CASE(float_packed, 1);
    CASE(signalled);
    CASE(longjmp_lands);
    CASE(never_returns);
    CASE(out_parameter, 1);
    CASE(calls_own_longjmp);
    CASE(ms_pushes_into_shadow);
    CASE(ms_fifth_right);
    CASE(spoils_save, 1);
    CASE(callee_spoils_save);
    CASE(old_style, 1L, 2L);
    CASE(al_of_address);
    return 0;
}

/* Exercises GMP's mpn assembly at many sizes. The argument is the number of rounds. */
#include <gmp.h>
#include <stdio.h>
#include <stdlib.h>

int main(int argc, char **argv)
{
    int rounds = argc > 1 ? atoi(argv[1]) : 1;
    unsigned long sum = 0;
    gmp_randstate_t random;
    mpz_t a, b, m, q, r;
    gmp_randinit_default(random);
    mpz_inits(a, b, m, q, r, NULL);
    for (int round = 0; round < rounds; round++) {
        for (int bits = 40; bits < 30000; bits += bits / 3) {
            mpz_urandomb(a, random, 2 * bits);
            mpz_urandomb(b, random, bits);
            mpz_setbit(b, bits);
            mpz_add(q, a, b);
            mpz_sub(q, q, b);
            mpz_mul(q, a, b);
            mpz_divexact(r, q, b);
            mpz_mul(q, a, a);
            mpz_tdiv_qr(q, r, a, b);
            mpz_addmul_ui(q, b, 12345);
            mpz_submul_ui(q, b, 54321);
            mpz_mul_2exp(q, q, 13);
            mpz_tdiv_q_2exp(q, q, 7);
            sum += mpz_tdiv_q_ui(q, a, 1000003) + mpz_fdiv_ui(a, 97) + mpz_fdiv_ui(a, -59UL) + mpz_divisible_ui_p(a, 7);
            mpz_mul_ui(q, a, 77);
            mpz_divexact_ui(q, q, 77);
            mpz_xor(q, a, b);
            mpz_and(q, q, a);
            mpz_ior(q, q, b);
            sum += mpz_popcount(q) + mpz_hamdist(a, b);
            mpz_gcd(q, a, b);
            mpz_gcdext(q, r, NULL, a, b);
            mpz_sqrtrem(q, r, a);
            sum += mpz_get_ui(r);
            mpz_set(m, b);
            mpz_setbit(m, 0);
            sum += mpz_jacobi(a, m);
            if (bits < 2500) {
                mpz_powm(q, a, b, m);
                mpz_powm_sec(r, a, b, m);
                sum += mpz_cmp(q, r);
            }
            char *digits = mpz_get_str(NULL, 10, a);
            mpz_set_str(q, digits, 10);
            sum += mpz_cmp(q, a);
            free(digits);
        }
    }
    printf("%lu\n", sum);
    return 0;
}

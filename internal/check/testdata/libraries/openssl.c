/* Exercises OpenSSL's SHA-256, AES and ChaCha20 at several lengths, on two
   threads. OPENSSL_ia32cap chooses among their implementations. */
#include <openssl/evp.h>
#include <pthread.h>
#include <stdio.h>

static void *work(void *sum)
{
    static const int lengths[] = {16, 64, 100, 192, 320, 1024};
    const EVP_CIPHER *ciphers[] = {
        EVP_aes_128_ecb(), EVP_aes_256_cbc(), EVP_aes_128_ctr(), EVP_aes_128_gcm(),
        EVP_aes_128_xts(), EVP_chacha20(),    EVP_chacha20_poly1305(),
    };
    unsigned char key[64], in[1024] = {1}, out[1100];
    for (int i = 0; i < 64; i++)
        key[i] = i;
    for (int l = 0; l < 6; l++) {
        EVP_Digest(in, lengths[l], out, NULL, EVP_sha256(), NULL);
        *(unsigned *)sum += out[0];
        for (int c = 0; c < 14; c++) {
            int n;
            EVP_CIPHER_CTX *context = EVP_CIPHER_CTX_new();
            EVP_CipherInit(context, ciphers[c / 2], key, key, c % 2);
            EVP_CipherUpdate(context, out, &n, in, lengths[l]);
            EVP_CIPHER_CTX_free(context);
            *(unsigned *)sum += out[0];
        }
    }
    return NULL;
}

int main(void)
{
    unsigned sums[2] = {0};
    pthread_t other;
    pthread_create(&other, NULL, work, &sums[0]);
    work(&sums[1]);
    pthread_join(other, NULL);
    printf("%u\n", sums[0]);
    return sums[0] != sums[1];
}

/* Declarations that the random ones do not reach. They are both C and C++. */
int main(int, char **);
void repeats(const struct S, struct S, const struct S, volatile struct S, const long long, long long);
void decays(int *const, int *, int[], int[3], const int[3], void(int), void (*)(int), void(int), int (*)[0]);
void nested(void (*)(const struct S, int *const, int[2]), void (*)(struct S, int *, int *), struct S, int *);
void lists(__builtin_va_list, __builtin_va_list *, __builtin_va_list);
void S(struct S);
const void nothing(void);
int *__restrict restricted(int *__restrict (*)[2], int *const volatile __restrict *);
void integers(_Complex int, const _Complex int *, long double _Complex);
void incomplete(struct Later);

#ifdef __clang__
_Atomic(int) atomics(_Atomic(int), const _Atomic(int) *, _Atomic(int *), _Atomic(struct S) *, int *, struct S);
_Atomic(struct S) atomicResult(const _Atomic(int *) (*)[2], _Atomic(const char *));
void variable(int n, int a[n], int b[n][n]);
void precise(_BitInt(7), unsigned _BitInt(19), _BitInt(7), const _BitInt(7) *);
#endif

#if defined __i386__ || defined __x86_64__
typedef float V8f __attribute__((vector_size(32)));
typedef double V8d __attribute__((vector_size(64)));
typedef float V2f __attribute__((vector_size(8)));
const V8f wide(V8d *, V2f, const V8f *);
_Float16 half(_Float16, _Float16, const _Float16 *);
void __attribute__((stdcall)) variadic(int, ...);
void defaults(void (*)(int), void(__attribute__((cdecl)) *)(int), void(__attribute__((cdecl)) *)(char), void (*)(char));
void methods(void(__attribute__((thiscall)) *)(void *), void (*)(void *));
#ifdef __clang__
void brain(__bf16 *, const __bf16 *);
#endif
#if !defined _MSC_VER && !defined __APPLE__
void quad(__float128, long double);
#endif
#endif

#if defined __i386__ && defined __linux__
void registers(void(__attribute__((regparm(2))) *)(int), void (*)(int));
#endif

#ifdef __x86_64__
void redundant(void (*)(int), void(__attribute__((ms_abi)) *)(int), void(__attribute__((sysv_abi)) *)(int));
void both(void(__attribute__((ms_abi)) *)(int), void(__attribute__((sysv_abi)) *)(int));
#endif

#ifdef _WIN32
int WinMain(void *, void *, char *, int);
int wmain(int, wchar_t **);
int __stdcall DllMain(void *, unsigned long, void *);
#if defined __clang__ && !defined __aarch64__
int __attribute__((vectorcall)) vectors(struct Odd, double, void(__attribute__((vectorcall)) *)(int));
void __attribute__((pascal)) reversed(int, char);
#endif
#endif

#if defined __ARM_NEON && defined __clang__
typedef __attribute__((neon_vector_type(4))) int int32x4_t;
typedef __attribute__((neon_vector_type(2))) float float32x2_t;
typedef __attribute__((neon_vector_type(16))) unsigned char uint8x16_t;
void neon(int32x4_t, const int32x4_t *, float32x2_t, uint8x16_t);
#endif

/* Each line of constants.txt is computed in this scope. */
enum color { RED, GREEN = 5, BLUE, LAST = BLUE * 2 + GREEN };
enum negative { MINUS = -3, AFTER };
enum high { HIGH = 0x80000000 };
enum __attribute__((packed)) tiny { TINY = 200 };
enum short_one { SHORT = -200 } __attribute__((packed));
typedef enum later later_t;
enum later { LATER };
struct pair { char c; double d; };
struct nest { int n; struct pair pairs[3]; union { short s; struct { char x, y; }; }; };
struct bits { char a : 3; int b : 9; int : 0; short c : 2; };
struct flexible { char n; long long rest[]; };
struct __attribute__((packed)) before { char c; int i; };
struct after { char c; int i; } __attribute__((packed));
__attribute__((packed)) struct ignored { char c; int i; };
typedef struct { char c; int i; } ignored_t __attribute__((packed));
struct member { char c; int i __attribute__((packed)), j; __attribute__((aligned(8))) char d, e; };
struct inside { char c; int *__attribute__((aligned(16))) p; };
struct alignas_members { char c; _Alignas(16) char d; _Alignas(int) char e; _Alignas(0) char f; };
struct bare { char c; } __attribute__((aligned));
struct anonymous { char c; __attribute__((aligned(16))) struct { char d; }; char e; _Alignas(8) struct { char f; }; };
struct tagged_member { char first; struct pair; };
typedef int low __attribute__((aligned(1)));
typedef __attribute__((aligned(32))) struct { int i; } raised;
typedef struct { int i; } __attribute__((aligned(32))) padded;
struct holds_low { char c; low l; };
#pragma pack(push, 2)
struct two { char c; long long l; };
#pragma pack(push, mark, 1)
#pragma pack(push, 4)
struct four { char c; long long l; };
#pragma pack(pop, mark)
struct two_again { char c; long long l; };
#pragma pack(pop)
#pragma pack(1)
struct changed { char c;
#pragma pack()
	int i; };
#define ONE 1
#pragma pack(push, ONE)
struct by_macro { char c; int i; };
#pragma pack(pop)
_Pragma("pack(push, 1)") struct by_operator { char c; int i; }; _Pragma("pack(pop)")
#pragma ms_struct on
struct microsoft { char a : 3; int b : 9; };
#pragma ms_struct off
typedef int byte_mode __attribute__((mode(QI)));
typedef unsigned __attribute__((__mode__(__word__))) word_mode;
typedef float double_mode __attribute__((mode(DF)));
typedef _Complex float complex_mode __attribute__((mode(DC)));
typedef short shorts __attribute__((vector_size(4 * sizeof(short))));
typedef int matrix[3][5], (*row)[5], *pointers[7];
extern matrix grid;
extern struct nest *nested;
long double function(int);

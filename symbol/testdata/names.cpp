// C++ that makes Clang write each form of Microsoft name. It needs no headers.
namespace std {
class type_info;
using nullptr_t = decltype(nullptr);
} // namespace std
class type_info { public: virtual ~type_info(); };
using size_t = decltype(sizeof 0);

struct HWND__;
union U { int i; };
enum E { e };
enum class Scoped : char { s };
struct A { int a; virtual void f(); virtual ~A(); };
struct B { int b; virtual void g(); virtual ~B(); protected: virtual void p(); private: virtual void q(); };
struct Both : A, B { void f() override; void g() override; protected: void p() override; private: void q() override; };
struct Virtual : virtual A, virtual B { Virtual(); void f() override; void g() override; int v; };
struct Left : A, B {};
struct Right : A, B {};
struct Diamond : Left, Right { Diamond(); };
void Both::f() {}
void Both::g() {}
void Both::p() {}
void Both::q() {}
Virtual::Virtual() {}
Diamond::Diamond() {}
Both both;
auto virtualCall = &Both::g;

#define BINARY(op) K &operator op(const K &) { return *this; }
struct __declspec(dllexport) K {
  K(int = 0) {}
  ~K() {}
  BINARY(+) BINARY(-) BINARY(*) BINARY(/) BINARY(%) BINARY(^) BINARY(&) BINARY(|) BINARY(=) BINARY(<) BINARY(>)
  BINARY(+=) BINARY(-=) BINARY(*=) BINARY(/=) BINARY(%=) BINARY(^=) BINARY(&=) BINARY(|=) BINARY(<<) BINARY(>>)
  BINARY(<<=) BINARY(>>=) BINARY(==) BINARY(!=) BINARY(<=) BINARY(>=) BINARY(<=>) BINARY(&&) BINARY(||)
  BINARY(->*) BINARY([]) BINARY(())
  void operator,(int) {}
  void operator~() {}
  void operator!() {}
  void operator++() {}
  void operator--(int) {}
  void operator co_await() {}
  K *operator->() { return this; }
  operator int() const { return 0; }
  using Callback = void (*)(int);
  operator Callback() volatile { return 0; }
  static void *operator new(size_t) noexcept { return 0; }
  static void *operator new[](size_t) noexcept { return 0; }
  static void operator delete(void *) {}
  static void operator delete[](void *) {}
  void lvalue() const & {}
  void rvalue() && {}
  void restricted() __restrict {}
  void __stdcall com(HWND__ *) {}
  void __fastcall fast(U, E, Scoped) {}
  void variadic(int, ...) {}
  int data;
  static K instance;
protected:
  static const char *const table[2];
  static void shared() {}
private:
  static volatile int count;
  virtual void hidden() {}
};
K K::instance;
const char *const K::table[2] = {};
volatile int K::count;
int operator""_km(long double) { return 0; }

int grid[2][3];
extern const int (*const rows)[4] = 0;
int *__restrict restricted;
int __unaligned *unaligned;
int &reference = grid[0][0];
int (__fastcall *(__stdcall *chain)(int))(char);
int K::*field;
const int K::*constField;
void (K::*method)() const &;
void builtins(bool, wchar_t, char8_t, char16_t, char32_t, long long, unsigned long long, std::nullptr_t, K &&) {}
void repeats(A *, B *, A *, K &, U, U *, const U *, E *, char *, short *, int *, long *, long *, B *) {}
void __vectorcall vector(int) {}
void safe(void (*)() noexcept, void (&)(...), int (&)[2], int *const (*)[2]) {}
const K constResult() { return 0; }
int (*arrayResult())[2] { return 0; }
auto deduced() { return 1; }

namespace outer::inner {
template <class... T> struct Pack { static void f(Pack, Pack<Pack> *) {} };
template <long long N, unsigned long long M> void numbers() {}
template <auto V> void value() {}
template <int &R> void bound() {}
template <class T> using Alias = Pack<T>;
template <template <class...> class C> void higher() {}
template <class T> T variable = T();
template <class T> struct Box {
  template <class V> Box(V) {}
  template <class V> operator V() { return V(); }
  template <class V> void operator<<(V) {}
  ~Box() {}
};
template struct Pack<>;
template struct Pack<const int, int[2], int[], void(int), void() const, Pack<K *>, int K::*, void (*)(Pack<>)>;
int number;
void use() {
  numbers<-1, 0>(), numbers<-(1LL << 62), ~0ULL>(), numbers<10, 11>();
  value<1>(), value<&number>(), value<&use>(), value<&K::lvalue>(), value<&Both::f>();
  value<&Virtual::v>(), value<&Virtual::f>(), bound<number>(), higher<Pack>(), higher<Alias>();
  variable<K>.data++;
  Box<char> box(1);
  box << (short)box;
}
} // namespace outer::inner

namespace {
struct Hidden { virtual void f() {} };
Hidden hidden;
} // namespace
void *keep = &hidden;

inline int locals() {
  static K first;
  thread_local K second;
  struct Local { int f() { static int n; return n; } };
  return Local().f() + [](auto x) { return x; }(1);
}
extern "C" inline int inC() { static int n; return n; }
extern "C" __attribute__((overloadable)) void overloaded(int) {}
int sum = locals() + inC();

const void *strings[] = {
  "", "hello, world: a/b\\c.\n\t'-\"", "\xe1\xc1\x01\a\x7f", "a string that is longer than thirty-two bytes",
  L"wide \u20ac", L"a wide string that is longer than thirty-two characters", u"sixteen", U"thirty",
  u"a sixteen-bit string that is long", U"a thirty-two-bit string",
};

/* One call under cdecl, stdcall and fastcall.
   callframe trace examples/conventions.c -t i686-linux-gnu */

__attribute__((cdecl)) int with_cdecl(int a, int b, int c) { return a + b + c; }

__attribute__((stdcall)) int with_stdcall(int a, int b, int c) { return a + b + c; }

__attribute__((fastcall)) int with_fastcall(int a, int b, int c) { return a + b + c; }

int main(void)
{
    with_cdecl(1, 2, 3);
    with_stdcall(1, 2, 3);
    with_fastcall(1, 2, 3);
    return 0;
}

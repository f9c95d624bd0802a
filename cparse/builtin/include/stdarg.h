#define __GNUC_VA_LIST
#ifdef __need___va_list
#undef __need___va_list
#else
#define _STDARG_H
#define va_start __builtin_va_start
#define va_arg __builtin_va_arg
#define va_copy __builtin_va_copy
#define va_end __builtin_va_end
#endif

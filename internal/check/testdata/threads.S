#define func(name) .globl name; .type name, %function; name:
	.text
#if defined __x86_64__
func(add)	lock incl (%rdi); ret
func(await)	1: cmpl $0, (%rdi); je 1b; ret
func(through)	push %rax; call *%rdi; pop %rax; ret
func(spoil)	test %edi, %edi; jz 1f; not %r15; 1: ret
#elif defined __aarch64__
func(add)	1: ldxr w1, [x0]; add w1, w1, 1; stxr w2, w1, [x0]; cbnz w2, 1b; ret
func(await)	1: ldr w1, [x0]; cbz w1, 1b; ret
func(through)	stp x29, x30, [sp, -16]!; blr x0; ldp x29, x30, [sp], 16; ret
func(spoil)	cbz w0, 1f; mvn x28, x28; 1: ret
#else
func(add)	1: lwarx 4, 0, 3; addi 4, 4, 1; stwcx. 4, 0, 3; bne 1b; blr
func(await)	1: lwz 4, 0(3); cmpwi 4, 0; beq 1b; blr
func(through)	mflr 0; stw 0, 4(1); stwu 1, -16(1); mtctr 3; bctrl; addi 1, 1, 16; lwz 0, 4(1); mtlr 0; blr
func(spoil)	cmpwi 3, 0; beqlr; not 14, 14; blr
#endif

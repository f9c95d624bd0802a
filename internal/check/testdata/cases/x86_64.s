	.macro func name
	.globl \name
	.type \name, @function
\name:
	.endm
	.section .rodata
plain:	.string "%ld\n"
floats:	.string "%f %*d %g\n"
percent: .string "100%%f %Lf\n"
	.text

/* callee-saved */
func same_value
	push %rbx
	xor %ebx, %ebx
	call inner_zeroes
	pop %rbx
	ret
func inner_zeroes
	xor %ebx, %ebx		/* want callee-saved rbx */
	ret
func half_saved
	mov %r12d, %eax
	mov $1, %r12d		/* want callee-saved r12 */
	mov %eax, %r12d
	ret
func swapped_pops
	push %r13
	push %r14
	pop %r13		/* want callee-saved r13 */
	pop %r14		/* want callee-saved r14 */
	ret
func undone
	add %rdi, %rbx
	not %r12
	xchg %r13, %rax
	bswap %r14
	bswap %r14
	xchg %r13, %rax
	not %r12
	sub %rdi, %rbx
	ret
func saved_in_scratch
	movq %rbx, %xmm3
	mov $1, %ebx
	movq %xmm3, %rbx
	ret
func saved_in_global
	mov %rbx, cell(%rip)
	push %rax
	mov $1, %ebx
	call nothing
	pop %rax
	mov cell(%rip), %rbx
	ret
func one_path
	push %r15
	mov %rdi, %r15		/* want callee-saved r15 */
	test %rdi, %rdi
	jnz 1f
	pop %r15
	ret
1:	add $8, %rsp
	ret
func adds_zero
	add %rdi, %rbx		/* want callee-saved rbx */
	ret
func outer_innocent
	push %rax
	call inner_guilty
	pop %rcx
	ret
func inner_guilty
	mov $5, %r13d		/* want callee-saved r13 */
	ret
func clobber_then_jump
	mov %rdi, %r12		/* want callee-saved r12 */
	jmp twice
func clobber_in_helper
	call 1f
	ret
1:	mov $3, %r14d		/* want callee-saved r14 */
	ret

/* caller-saved */
func counter_in_rcx
	push %rax
	mov %rdi, %rcx
1:	call nothing
	dec %rcx		/* want caller-saved rcx */
	jg 1b
	pop %rax
	xor %eax, %eax
	ret
func pointer_reused
	push %rax
	call strlen@PLT
	call strlen@PLT		/* want caller-saved rdi */
	pop %rcx
	ret
func rdx_after_strlen
	push %rax
	mov $3, %edx
	call strlen@PLT
	add %rdx, %rax		/* want caller-saved rdx */
	pop %rcx
	ret
func rax_after_void
	push %rax
	mov %rdi, %rax
	call nothing
	pop %rcx
	ret			/* want caller-saved rax */
func flags_across
	push %rax
	cmp $1, %rdi
	call twice
	jz 1f			/* want caller-saved eflags */
1:	pop %rcx
	ret
func rbx_in_r8
	push %rax
	mov %rbx, %r8
	mov $1, %ebx
	call twice
	mov %r8, %rbx		/* want caller-saved r8 */
	pop %rcx
	ret
func writes_rcx
	mov $1, %ecx
	push %rsi
	xor %esi, %esi
	pop %rsi
	ret
func near_untouched
	mov %rdi, %r8
	call writes_rcx
	lea (%r8,%rdi), %rax
	ret
func near_written
	mov %rdi, %rcx
	call writes_rcx
	lea 1(%rcx), %rax	/* want caller-saved rcx */
	ret
func near_restored
	mov %rdi, %rsi
	call writes_rcx
	mov %rsi, %rax
	ret
func aligns_with_junk
	push %rax
	mov $1, %ecx
	call nothing
	push %rcx
	push %rcx
	mov $1, %edi
	call twice
	pop %rcx
	pop %rcx
	sbb %ecx, %ecx
	sub %edx, %edx
	pop %rcx
	ret
func r11_after_syscall
	mov %rdi, %r11
	mov $39, %eax
	syscall
	mov %r11, %rax		/* want caller-saved r11 */
	ret
func length_for_write
	push %rax
	xor %edx, %edx
	call nothing
	mov $1, %eax
	mov $1, %edi
	mov %rsp, %rsi
	syscall			/* want caller-saved rdx */
	pop %rcx
	ret
func kept_to_out
	push %rdi
	call nothing
	pop %rdi
	mov %rsi, (%rdi)	/* want caller-saved rsi */
	ret
func kept_to_global
	push %rax
	call nothing
	add %rdi, cell(%rip)	/* want caller-saved rdi */
	pop %rax
	ret
func dumps_scratch
	push %rax
	mov $1, %ecx
	call nothing
	mov %rcx, cell(%rip)
	mov $2, %ecx
	mov cell(%rip), %rcx
	pop %rax
	ret
func xmm_across
	push %rax
	movapd %xmm0, %xmm2
	call halve
	addsd %xmm2, %xmm0	/* want caller-saved xmm2 */
	pop %rax
	ret
func zeroes_junk
	push %rax
	movapd %xmm0, %xmm1
	movapd %xmm0, %xmm2
	call halve
	pxor %xmm1, %xmm1
	mov $1, %eax
	cvtsi2sd %eax, %xmm2
	addsd %xmm1, %xmm0
	addsd %xmm2, %xmm0
	pop %rax
	ret

/* stack-balance */
func extra_pop
	push %rbx
	pop %rbx
	pop %rbx
	ret			/* want stack-balance */
func leaks_frame
	push %rbx
	sub $32, %rsp
	add $16, %rsp
	pop %rbx
	ret			/* want stack-balance */
func ret_8
	ret $8			/* want stack-balance */
func push_then_jump
	push %rbx
	jmp twice		/* want stack-balance */
func leak_misaligns
	push %rbx
	push %rax
	call nothing
	pop %rbx
	ret			/* want stack-balance */
func push_ret
	lea 1f(%rip), %rax
	push %rax
	ret
1:	lea twice(%rip), %rax
	push %rax
	ret
func pop_jump
	pop %rcx
	jmp *%rcx
func skips_helper_frame
	call 1f
	ud2
1:	add $8, %rsp
	ret
func call_pop
	call 1f
1:	pop %rax
	call 2f
	.quad 0
2:	pop %rax
	ret
func shared_a
	push %rbx
	mov $1, %ebx
	jmp shared_tail
func shared_b
	push %rbx
	mov $2, %ebx
func shared_tail
	mov %rbx, %rax
	pop %rbx
	ret
func helper_unbalanced
	call 1f
	ret
1:	push %rbx
	ret			/* want stack-balance */

/* stack-alignment */
func odd_pushes
	push %rbx
	push %r12
	call twice		/* want stack-alignment */
	pop %r12
	pop %rbx
	ret
func misaligns_near
	call calls_out		/* want stack-alignment */
	ret
func calls_out
	push %rax
	call twice
	pop %rcx
	ret
func near_leaf_misaligned
	call writes_rcx
	ret
func realigns
	push %rbp
	mov %rsp, %rbp
	sub $20, %rsp
	and $-32, %rsp
	call twice
	leave
	ret
func helper_misaligns
	push %rax
	call 1f
	pop %rcx
	ret
1:	call twice		/* want stack-alignment */
	ret
func pointer_misaligned
	call *%rdi		/* want stack-alignment */
	ret

/* return-address */
func stores_over_return
	sub $8, %rsp
	movq $0, 8(%rsp)	/* want return-address */
	add $8, %rsp
	ret
func callee_overruns
	push %rbx
	sub $16, %rsp
	mov %rsp, %rdi
	mov $32, %esi
	call smash		/* want return-address */
	add $16, %rsp
	pop %rbx
	ret

/* vararg-count */
func al_unset
	push %rbx
	lea plain(%rip), %rdi
	xor %esi, %esi
	call printf@PLT		/* want vararg-count */
	pop %rbx
	ret
func al_stale
	push %rbx
	lea plain(%rip), %rdi
	xor %esi, %esi
	xor %eax, %eax
	call printf@PLT
	lea plain(%rip), %rdi
	xor %esi, %esi
	call printf@PLT		/* want vararg-count */
	pop %rbx
	ret
func al_short
	push %rbx
	lea floats(%rip), %rdi
	xor %esi, %esi
	xor %edx, %edx
	mov $1, %al
	call printf@PLT		/* want vararg-count */
	pop %rbx
	ret
func al_address
	push %rbx
	mov $200, %eax
	lea plain(%rip), %rdi
	mov %rax, %rsi
	call printf@PLT		/* want vararg-count */
	pop %rbx
	ret
func al_own_variadic
	push %rbx
	mov $2, %edi
	pxor %xmm0, %xmm0
	pxor %xmm1, %xmm1
	mov $1, %eax
	call total		/* want vararg-count */
	pop %rbx
	ret
func al_right
	push %rbx
	lea floats(%rip), %rdi
	xor %esi, %esi
	xor %edx, %edx
	mov $2, %eax
	call *printf@GOTPCREL(%rip)
	pop %rbx
	ret
func al_tail
	lea floats(%rip), %rdi
	xor %eax, %eax
	jmp *printf@GOTPCREL(%rip)	/* want vararg-count */
func al_percent
	sub $24, %rsp
	fldz
	fstpt (%rsp)
	lea percent(%rip), %rdi
	xor %eax, %eax
	call printf@PLT
	add $24, %rsp
	ret
func forwards
	jmp printf@PLT

/* win64 */
func ms_local_in_shadow
	sub $40, %rsp
	mov %rcx, 24(%rsp)
	call ms_twice
	add 24(%rsp), %rax	/* want shadow-space */
	add $40, %rsp
	ret
func ms_saves_in_shadow
	push %rbx
	sub $16, %rsp
	push %rsi
	push %rdi
	call ms_twice
	pop %rdi
	pop %rsi		/* want shadow-space */
	add $16, %rsp
	pop %rbx
	ret
func ms_short_shadow
	sub $24, %rsp
	call ms_twice		/* want shadow-space */
	add $24, %rsp
	ret
func ms_right
	push %rsi
	sub $48, %rsp
	mov %rcx, 32(%rsp)
	mov %rcx, %rsi
	call ms_twice
	add 32(%rsp), %rax
	add %rsi, %rax
	add $48, %rsp
	pop %rsi
	ret
func ms_rsi
	xor %esi, %esi		/* want callee-saved rsi */
	ret
func ms_xmm6
	pxor %xmm6, %xmm6	/* want callee-saved xmm6 */
	vzeroupper
	ret
func ms_xmm_half
	movsd %xmm7, 8(%rsp)
	pcmpeqd %xmm7, %xmm7	/* want callee-saved xmm7 */
	movsd 8(%rsp), %xmm7
	ret
func ms_home
	mov %rbx, 8(%rsp)
	movups %xmm6, 16(%rsp)
	sub $40, %rsp
	mov %rcx, %rbx
	pxor %xmm6, %xmm6
	call ms_twice
	add $40, %rsp
	movups 16(%rsp), %xmm6
	mov 8(%rsp), %rbx
	ret
func ms_red_zone
	mov %rcx, -8(%rsp)
	mov -8(%rsp), %rax	/* want red-zone */
	ret
func ms_calls_sysv
	push %rdi
	sub $160, %rsp
	.irp n, 6,7,8,9,10,11,12,13,14,15
	movaps %xmm\n, (\n-6)*16(%rsp)
	.endr
	mov %rcx, %rdi
	call twice		/* want callee-saved rsi */
	.irp n, 6,7,8,9,10,11,12,13,14,15
	movaps (\n-6)*16(%rsp), %xmm\n
	.endr
	add $160, %rsp
	pop %rdi
	ret
func ms_char
	movslq %ecx, %rax	/* want upper-bits rcx */
	ret
func sysv_calls_ms
	sub $40, %rsp
	mov %rdi, %rcx
	call ms_twice
	add %rdi, %rax
	add $40, %rsp
	ret
func sysv_jumps_to_ms
	mov %rdi, %rcx
	jmp ms_twice		/* want shadow-space */

/* red-zone */
func beyond_red_zone
	mov %rdi, -136(%rsp)
	mov -136(%rsp), %rax	/* want red-zone */
	ret
func saved_in_red_zone
	push %rax
	mov %rbx, -64(%rsp)
	mov $1, %ebx
	call twice
	mov -64(%rsp), %rbx	/* want red-zone */
	pop %rcx
	ret
func buffer_in_red_zone
	push %rax
	lea -64(%rsp), %rdi
	call fill		/* want red-zone */
	pop %rax
	ret
func red_zone_then_call
	push %rbp
	mov %rsp, %rbp
	mov %rdi, -8(%rbp)
	mov -8(%rbp), %rdi
	call twice
	mov %rax, -8(%rbp)
	add -8(%rbp), %rax
	pop %rbp
	ret
func helper_hits_red_zone
	mov %rdi, -8(%rsp)
	call 1f
	mov -8(%rsp), %rax	/* want red-zone */
1:	ret
func helper_misses_red_zone
	mov %rdi, -32(%rsp)
	call 1f
	mov -32(%rsp), %rax
1:	ret
func probes
	orq $0, -4096(%rsp)
	xor %eax, %eax
	ret

/* direction-flag and x87-stack */
func calls_backwards
	push %rax
	std			/* want direction-flag */
	call nothing
	cld
	pop %rax
	ret
func std_cld
	std
	stosb
	cld
	ret
func flags_restored
	pushf
	std
	popf
	ret
func mmx_dirty
	pxor %mm0, %mm0
	ret			/* want x87-stack */
func mmx_clean
	pxor %mm0, %mm0
	emms
	ret
func x87_left
	fld1
	ret			/* want x87-stack */
func x87_across
	push %rax
	fld1
	call nothing		/* want x87-stack */
	fstp %st(0)
	pop %rax
	ret
func x87_result
	fld1
	ret

/* upper-bits */
func int_returned
	lea 1(%rdi), %rax	/* want upper-bits rdi */
	ret
func int_compared
	xor %eax, %eax
	test %rdi, %rdi		/* want upper-bits rdi */
	setg %al
	ret
func int_counted
	xor %eax, %eax
	mov %rdi, %rcx
1:	inc %eax
	loop 1b			/* want upper-bits rdi */
	ret
func int_seventh
	mov 8(%rsp), %rax	/* want upper-bits rax */
	ret
func int_masked
	mov %rdi, %rax
	and $255, %rax
	mov $15, %ecx
	and %rdi, %rcx
	test $1, %rdi
	jz 1f
	add %rcx, %rax
1:	ret
func int_passed_on
	jmp twice		/* want upper-bits rdi */
func int_shifted_out
	shl $32, %rdi
	sar $32, %rdi
	mov %rdi, %rax
	ret
func char_extended
	movslq %edi, %rax
	ret
func int_spilled
	push %rdi
	movslq (%rsp), %rax
	pop %rdi
	ret
func int_in_cmov
	xor %eax, %eax
	test %edi, %edi
	cmovz %rdi, %rax
	ret
func count_in_cl
	mov %rsi, %rcx
	mov %rdi, %rax
	shr %cl, %rax
	bt %rsi, %rax
	adc $0, %rax
	ret
func int_low_only
	lea (%rdi,%rsi,4), %rax
	imul %rsi, %rax
	neg %rax
	ret
func int_stored_wide
	mov %rsi, (%rdi)	/* want upper-bits rsi */
	ret
func rep_count
	mov %rsi, %rcx
	xor %eax, %eax
	rep stosb		/* want upper-bits rsi */
	ret
func float_packed
	mulps %xmm0, %xmm0
	ret

/* Ways in and out. */
func signalled
	push %rbx
	mov $39, %eax
	syscall
	mov %eax, %edi
	mov %rax, %rbx
	mov %rbx, -16(%rsp)
	mov $10, %esi
	mov $62, %eax
	syscall
	mov -16(%rsp), %rax
	pop %rbx
	ret
func longjmp_lands
	push %rbx
	mov $1, %ebx
	lea escape(%rip), %rdi
	call _setjmp@PLT
	test %eax, %eax
	jnz 1f
	mov $2, %ebx
	call escape_now
1:	mov %rbx, %rax
	pop %rbx
	ret
func never_returns
	push %rax
	xor %ebx, %ebx
	xor %edi, %edi
	call exit@PLT
func out_parameter
	push %rdi
	mov %rsp, %rdi
	call fill
	pop %rax
	ret
func calls_own_longjmp
	push %rbx
	call own_setjmp
	test %eax, %eax
	jnz 1f
	sub $16, %rsp
	call own_longjmp
1:	pop %rbx
	ret
func own_setjmp
	lea 8(%rsp), %rax
	mov %rax, cell(%rip)
	mov (%rsp), %rax
	mov %rax, cell+8(%rip)
	xor %eax, %eax
	ret
func own_longjmp
	mov $1, %eax
	mov cell(%rip), %rsp
	push cell+8(%rip)
	ret
	.section .note.GNU-stack,"",@progbits
	.text
func ms_pushes_into_shadow
	sub $32, %rsp
	push $5			/* want shadow-space */
	call ms_fifth
	add $40, %rsp
	ret
func ms_fifth_right
	push $5
	sub $32, %rsp
	mov %rcx, (%rsp)
	call ms_fifth
	add $40, %rsp
	ret
func spoils_save
	push %r12
	mov %rdi, %r12
	mov %rdi, (%rsp)	/* want callee-saved r12 */
	pop %r12
	ret
func callee_spoils_save
	push %r12
	sub $16, %rsp
	mov %rsp, %rdi
	mov $20, %esi
	call smash
	add $16, %rsp
	pop %r12		/* want callee-saved r12 */
	ret
func old_style
	push %rdi
	call twice
	add %rsi, %rax		/* want caller-saved rsi */
	pop %rdi
	ret
func al_of_address
	lea aligned_format(%rip), %rax
	mov %rax, %rdi
	jmp printf@PLT		/* want vararg-count */
	.section .rodata
	.balign 256
aligned_format: .string ""

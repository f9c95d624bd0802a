	.macro func name
	.globl \name
	.type \name, @function
\name:
	.endm
	.section .rodata
format:	.string "%f\n"
	.text
func uses_esi
	mov 4(%esp), %esi	/* want callee-saved esi */
	mov %esi, %eax
	ret
func pushes_all
	pusha
	xor %ebx, %ebx
	xor %ebp, %ebp
	mov %ebx, 28(%esp)
	popa
	ret
func enters
	enter $8, $0
	mov 8(%ebp), %eax
	mov %eax, -4(%ebp)
	mov -4(%ebp), %eax
	leave
	ret
func cdecl_pops
	ret $4			/* want stack-balance */
func forgets_arguments
	sub $8, %esp
	push $1
	call twice
	push $2
	call twice
	add $12, %esp
	ret			/* want stack-balance */
func cleans_twice
	sub $8, %esp
	push $1
	call std_twice
	add $12, %esp
	ret			/* want stack-balance */
func ecx_across
	mov 4(%esp), %ecx
	sub $8, %esp
	push %ecx
	call twice
	add $12, %esp
	add %ecx, %eax		/* want caller-saved ecx */
	ret
func edx_across
	mov 4(%esp), %edx
	sub $8, %esp
	push %edx
	call twice
	mov %edx, (%esp)	/* want caller-saved edx */
	call twice
	add $12, %esp
	ret
func misaligned
	push 4(%esp)
	call twice		/* want stack-alignment */
	add $4, %esp
	ret
func aligned
	sub $8, %esp
	push 12(%esp)
	call std_twice
	add $8, %esp
	ret
func below_esp
	mov 4(%esp), %eax
	mov %eax, -4(%esp)
	add -4(%esp), %eax	/* want red-zone */
	ret
func popped_too_early
	push 4(%esp)
	add $4, %esp
	mov -4(%esp), %eax	/* want red-zone */
	ret
func below_esp_double
	fldl 4(%esp)
	fstpl -8(%esp)
	fldl -8(%esp)		/* want red-zone */
	ret
func writes_argument
	incl 4(%esp)
	mov 4(%esp), %eax
	ret
func float_in_int
	fldl 4(%esp)
	fistl 4(%esp)
	mov 4(%esp), %eax
	ret			/* want x87-stack */
func reads_pc
	push %ebx
	call 1f
1:	pop %ebx
	mov %ebx, %eax
	pop %ebx
	ret
func prints
	push 8(%esp)
	push 8(%esp)
	push $format
	call printf
	add $12, %esp
	ret
func std_right
	ret $8
func std_void
	ret
func std_short
	ret $8			/* want stack-balance */
func std_jumps_to_cdecl
	jmp twice		/* want stack-balance */
func std_jumps_to_std
	jmp std_twice
func std_pop_jump
	pop %ecx
	pop %eax
	jmp *%ecx
func fast_right
	lea (%ecx,%edx), %eax
	ret $4
func fast_pops_all
	ret $12			/* want stack-balance */
func this_right
	ret $4
func this_plain
	ret			/* want stack-balance */
func regparm_right
	add %ecx, %eax
	ret
func regparm_pops
	ret $4			/* want stack-balance */
func pair_plain
	mov 4(%esp), %eax
	ret			/* want stack-balance */
func pair_right
	mov 4(%esp), %eax
	ret $4
func std_pair
	mov 4(%esp), %eax
	ret $8
func drops_result
	sub $12, %esp
	call halve
	add $12, %esp
	fld1
	ret			/* want x87-stack */
func no_result
	movsd 4(%esp), %xmm0
	ret			/* want x87-stack */
func uses_result
	sub $12, %esp
	call halve
	add $12, %esp
	fld1
	faddp
	ret
func wide_result
	mov $1, %edx
	sub $12, %esp
	call twice
	add $12, %esp
	ret			/* want caller-saved edx */
func backwards
	std			/* want direction-flag */
	ret
	.section .note.GNU-stack,"",@progbits
	.text
func std_old_style
	mov 4(%esp), %eax
	ret $8
func bumps_return
	incl (%esp)		/* want return-address */
	ret

	.macro func name
	.globl \name
	.type \name, @function
\name:
	.endm
	.macro open size=16
	mflr 0
	stwu 1, -\size(1)
	stw 0, \size+4(1)
	.endm
	.macro close size=16
	lwz 0, \size+4(1)
	addi 1, 1, \size
	mtlr 0
	.endm
	.macro format name
	lis 3, \name@ha
	la 3, \name@l(3)
	.endm
	.section .rodata
floating: .string "%f\n"
whole:	.string "%d\n"
	.text
func uses_r14
	mr 14, 3		/* want callee-saved r14 */
	blr
func uses_r13
	li 13, 0		/* want callee-saved r13 */
	blr
func uses_cr2
	cmpwi 2, 3, 0		/* want callee-saved cr2 */
	blr
func saves_cr
	open
	mfcr 12
	stw 12, 8(1)
	cmpwi 3, 3, 0
	bl twice
	beq 3, 1f
1:	lwz 12, 8(1)
	mtcrf 0x38, 12
	close
	blr
func restores_one_field
	mfcr 12
	cmpwi 2, 3, 0
	cmpwi 4, 3, 0		/* want callee-saved cr4 */
	mtcrf 0x20, 12
	blr
func saves_many
	open 32
	stmw 28, 16(1)
	mr 28, 3
	li 31, 0
	bl twice
	add 3, 3, 28
	lmw 28, 16(1)
	close 32
	blr
func r4_across
	open
	mr 4, 3
	bl twice
	add 3, 3, 4		/* want caller-saved r4 */
	close
	blr
func ctr_across
	open
	mtctr 3
1:	bl nothing
	bdnz 1b			/* want caller-saved ctr */
	li 3, 0
	close
	blr
func cr0_across
	open
	cmpwi 3, 0
	bl twice
	beq 1f			/* want caller-saved cr0 */
1:	close
	blr
func lr_not_saved
	stwu 1, -16(1)
	bl twice		/* want return-address */
	addi 1, 1, 16
	blr
func bcl_not_saved
	bcl 20, 31, 1f		/* want return-address */
1:	mflr 3
	blr
func lr_in_r0
	mflr 0
	stwu 1, -16(1)
	bl twice
	addi 1, 1, 16
	mtlr 0			/* want caller-saved r0 */
	blr
func lr_not_reloaded
	open
	bl twice
	addi 1, 1, 16
	mtlr 0			/* want return-address */
	blr
func no_frame
	mflr 0
	stw 0, 4(1)
	bl twice
	lwz 0, 4(1)		/* want return-address */
	mtlr 0
	blr
func in_link_word
	open
	stw 3, 4(1)
	bl twice
	lwz 3, 4(1)		/* want shadow-space */
	close
	blr
func leaks_frame
	stwu 1, -32(1)
	addi 1, 1, 16
	blr			/* want stack-balance */
func frame_of_8
	open 8
	bl twice		/* want stack-alignment */
	close 8
	blr
func below_sp
	stw 31, -4(1)
	mr 31, 3
	lwz 31, -4(1)		/* want red-zone */
	blr
func back_chain
	open
	lwz 0, 0(1)
	li 4, -32
	stwux 0, 1, 4
	bl twice
	lwz 1, 0(1)
	lwz 0, 4(1)
	mtlr 0
	blr
func returns_if
	cmpwi 3, 0
	beqlr
	bnelr
func clobbers_then_returns_if
	mr. 15, 3		/* want callee-saved r15 */
	bnelr
	blr
func tail
	b twice
func by_pointer
	open
	mtlr 3
	blrl
	close
	blr
func uses_f31
	fmr 31, 1		/* want callee-saved f31 */
	blr
func saves_f14
	open
	stfd 14, 8(1)
	fmr 14, 1
	bl halve
	fadd 1, 1, 14
	lfd 14, 8(1)
	close
	blr
func saves_as_single
	stwu 1, -16(1)
	stfs 15, 8(1)
	fmr 15, 1		/* want callee-saved f15 */
	lfs 15, 8(1)
	addi 1, 1, 16
	blr
func f2_across
	open
	fmr 2, 1
	bl halve
	fadd 1, 1, 2		/* want caller-saved f2 */
	close
	blr
func flag_clear
	open
	format floating
	crxor 6, 6, 6
	bl printf		/* want vararg-count */
	close
	blr
func flag_unset
	open
	mr 4, 3
	format whole
	bl printf		/* want vararg-count */
	close
	blr
func flag_set
	open
	format floating
	creqv 6, 6, 6
	bl printf
	close
	blr
func flag_right_clear
	mr 4, 3
	format whole
	crclr 6
	b printf
func flag_stale
	open
	stfd 1, 8(1)
	format floating
	crset 6
	bl printf
	lfd 1, 8(1)
	format floating
	bl printf		/* want vararg-count */
	close
	blr
	.section .note.GNU-stack,"",@progbits
	.text
func crashes_by_r2
	stwu 1, -16(1)
	li 2, 5			/* want callee-saved r2 */
	li 3, 65
	bl putchar
	trap

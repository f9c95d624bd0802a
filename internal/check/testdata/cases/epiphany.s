	.macro func name
	.global _\name
	.type _\name, %function
_\name:
	.endm
	.macro open
	str lr, [sp], #-2
	.endm
	.macro close
	ldr lr, [sp, #2]
	add sp, sp, #8
	.endm
	.text
func uses_r4
	mov r4, r0		/* want callee-saved r4 */
	rts
func uses_r32
	add r32, r0, #1		/* want callee-saved r32 */
	rts
func saves_pair
	strd r4, [sp], #-2
	str lr, [sp, #3]
	mov r4, r0
	mov r5, #1
	bl _twice
	add r0, r0, r4
	ldr lr, [sp, #3]
	ldrd r4, [sp, #2]
	add sp, sp, #16
	rts
func r16_across
	open
	mov r16, r0
	bl _twice
	add r0, r0, r16		/* want caller-saved r16 */
	close
	rts
func r1_across
	open
	mov r1, r0
	bl _twice
	mov r0, r1		/* want caller-saved r1 */
	close
	rts
func lr_not_saved
	bl _twice		/* want return-address */
	rts
func leaks_frame
	open
	ldr lr, [sp, #2]
	rts			/* want stack-balance */
func misaligned
	str lr, [sp], #-3
	bl _take		/* want stack-alignment */
	mov r0, #0
	ldr lr, [sp, #3]
	add sp, sp, #12
	rts
func below_sp
	str r0, [sp, #-1]
	ldr r0, [sp, #-1]	/* want red-zone */
	rts
func in_reserved
	open
	str r0, [sp, #1]
	bl _twice
	ldr r0, [sp, #1]	/* want shadow-space */
	close
	rts
func leaf_in_reserved
	str r4, [sp]
	mov r4, #1
	ldr r4, [sp]
	rts
func divides
	open
	mov r2, #5
	mov r1, #1
	bl ___divsi3
	add r0, r0, r2
	close
	rts
func tail
	mov r1, %low(_twice)
	movt r1, %high(_twice)
	jr r1
func calls_by_register
	open
	mov r1, %low(_twice)
	movt r1, %high(_twice)
	jalr r1
	close
	rts

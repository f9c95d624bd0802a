
; Epiphany multiplies integers only in another mode of its FPU, and cannot divide.
	.text
	.balign 4
	.weak _stack.multiply
	.type _stack.multiply, @function
_stack.multiply:
	movfs   r2, config
	mov     r3, #0
	movt    r3, #8                  ; bit 19: integer mode
	orr     r3, r3, r2
	movts   config, r3
	imul    r0, r0, r1
	movts   config, r2
	rts
	.size _stack.multiply, .-_stack.multiply

	.weak _stack.divide
	.type _stack.divide, @function
_stack.divide:
	eor     r16, r0, r1             ; the result's sign
	mov     r17, #0                 ; give the quotient
	b       .Lstack.magnitudes
	.size _stack.divide, .-_stack.divide

	.weak _stack.remainder
	.type _stack.remainder, @function
_stack.remainder:
	mov     r16, r0
	mov     r17, #1                 ; give the remainder
.Lstack.magnitudes:
	mov     r2, #0                  ; the remainder
	sub     r3, r2, r0
	movgt   r0, r3
	sub     r3, r2, r1
	movgt   r1, r3
	mov     r18, #32
1:	lsr     r3, r0, #31             ; the dividend's bits leave r0 as the quotient's enter
	lsl     r0, r0, #1
	lsl     r2, r2, #1
	orr     r2, r2, r3
	sub     r3, r2, r1
	bltu    2f
	mov     r2, r3
	add     r0, r0, #1
2:	sub     r18, r18, #1
	bne     1b
	sub     r17, r17, #0
	movne   r0, r2
	sub     r3, r18, r0
	sub     r16, r16, #0
	movlt   r0, r3
	rts
	.size _stack.remainder, .-_stack.remainder

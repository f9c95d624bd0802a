
; There is no C library. This dprintf knows only %d, at most twice.
	.text
	.balign 4
	.weak _stack.dprintf
	.type _stack.dprintf, @function
_stack.dprintf:
	mov     r16, r0                 ; the descriptor
	mov     r17, r1                 ; the rest of the format
	mov     r18, r2                 ; this number
	mov     r19, r3                 ; the next
	mov     r20, %low(.Lstack.last) ; the power of ten for the next digit: none
	movt    r20, %high(.Lstack.last)
.Lstack.next:
	ldr     r1, [r20]
	sub     r1, r1, #0
	bne     .Lstack.digit
	ldrb    r0, [r17], #1
	sub     r1, r0, #0
	bne     1f
	rts
1:	sub     r1, r0, #37             ; %
	bne     .Lstack.put
	add     r17, r17, #1
	sub     r21, r18, #0            ; what is left of its magnitude
	mov     r18, r19
	mov     r0, #0                  ; no sign
	bgte    2f
	sub     r21, r0, r21
	mov     r0, #45                 ; -
2:	sub     r20, r20, #4            ; find the first digit
	ldr     r1, [r20, #-1]
	sub     r2, r1, #0
	beq     3f
	sub     r2, r21, r1
	bgteu   2b
3:	sub     r0, r0, #0
	bne     .Lstack.put
	b       .Lstack.next
.Lstack.digit:
	add     r20, r20, #4
	mov     r0, #48                 ; 0
4:	sub     r2, r21, r1
	bltu    .Lstack.put
	mov     r21, r2
	add     r0, r0, #1
	b       4b
.Lstack.put:
	strb    r0, [sp]                ; the caller leaves 8 bytes here
	mov     r0, r16
	mov     r1, sp
	mov     r2, #1
	trap    0                       ; write
	b       .Lstack.next
	.size _stack.dprintf, .-_stack.dprintf

	.weak _stack.exit
	.type _stack.exit, @function
_stack.exit:
	trap    3
	.size _stack.exit, .-_stack.exit

	.section .rodata
	.balign 4
	.word 0, 1000000000, 100000000, 10000000, 1000000, 100000, 10000, 1000, 100, 10, 1
.Lstack.last:
	.word 0

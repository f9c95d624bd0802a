	.macro transfer call, fd
	mov x8, #\call
	mov x0, #\fd
	svc #0
	.endm

	.macro block
	ldr w1, [x9, #START-BASE]
	ldr w2, [x9, #LENGTH-BASE]
	.endm

	.macro registers op
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	\op x\n, [x9, #REG_x\n-BASE]
	\op q\n, [x9, #REG_v\n-BASE]
	.endr
	\op x8, [x9, #REG_x8-BASE]
	.endm

	.text
_start:
	ldr x9, =BASE
	add x1, x9, #START-BASE
	mov x2, #8
	transfer 63, 0		// read
	cmp x0, #0
	b.le done
	block
	transfer 63, 0
	registers ldr
	ldr w10, [x9, #STACK-BASE]
	mov sp, x10
	ldr w10, [x9, #TARGET-BASE]
	blr x10
capture:
	ldr x9, =BASE
	mov x10, sp
	str w10, [x9, #STACK-BASE]
	registers str
	block
	transfer 64, 1		// write
	b _start
done:
	transfer 93, 0		// exit

answer:
	ldr x9, =BASE
	registers ldr
	ret

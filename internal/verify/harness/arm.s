	.syntax unified
	.arch armv7-a
	.fpu vfpv3-d16
	.arm

	.macro transfer call, fd
	mov r7, #\call
	mov r0, #\fd
	svc #0
	.endm

	.macro block
	ldr r1, [ip, #START-BASE]
	ldr r2, [ip, #LENGTH-BASE]
	.endm

	.macro registers op
	.irp r, r0, r1, r2, r3
	\op \r, [ip, #REG_\r-BASE]
	.endr
	.irp r, d0, d1, d2, d3, d4, d5, d6, d7
	v\op \r, [ip, #REG_\r-BASE]
	.endr
	.endm

	.text
_start:
	ldr ip, =BASE
	add r1, ip, #START-BASE
	mov r2, #8
	transfer 3, 0		@ read
	cmp r0, #0
	ble done
	block
	transfer 3, 0
	registers ldr
	ldr sp, [ip, #STACK-BASE]
	ldr r4, [ip, #TARGET-BASE]
	blx r4
capture:
	ldr ip, =BASE
	str sp, [ip, #STACK-BASE]
	registers str
	block
	transfer 4, 1		@ write
	b _start
done:
	transfer 1, 0		@ exit

answer:
	ldr ip, =BASE
	registers ldr
	bx lr

	.macro at address
	mov ip, %low(\address)
	movt ip, %high(\address)
	.endm

	.macro cell op, register, address
	at \address
	\op \register, [ip]
	.endm

	.macro transfer number, fd
	mov r0, #\fd
	trap \number
	.endm

	.macro block
	cell ldr, r1, START
	cell ldr, r2, LENGTH
	.endm

	.macro registers op
	.irp r, r0, r1, r2, r3
	cell \op, \r, REG_\r
	.endr
	.endm

	.text
_start:
	at START
	mov r1, ip
	mov r2, #8
	transfer 1, 0		; read
	sub r0, r0, #8
	bne done
	block
	transfer 1, 0
	registers ldr
	cell ldr, sp, STACK
	cell ldr, r4, TARGET
	jalr r4
capture:
	cell str, sp, STACK
	registers str
	block
	transfer 0, 1		; write
	b _start
done:
	transfer 3, 0		; exit

answer:
	registers ldr
	rts

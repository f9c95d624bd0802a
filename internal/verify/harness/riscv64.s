	.macro transfer call, fd
	li a7, \call
	li a0, \fd
	ecall
	.endm

	.macro block
	lw a1, START-BASE(t0)
	lw a2, LENGTH-BASE(t0)
	.endm

	.macro registers op
	.irp n, 0, 1, 2, 3, 4, 5, 6, 7
	\op a\n, REG_a\n-BASE(t0)
	f\op fa\n, REG_fa\n-BASE(t0)
	.endr
	.endm

	.text
_start:
	li t0, BASE
	addi a1, t0, START-BASE
	li a2, 8
	transfer 63, 0		# read
	blez a0, done
	block
	transfer 63, 0
	registers ld
	lw sp, STACK-BASE(t0)
	lw t1, TARGET-BASE(t0)
	jalr t1
capture:
	li t0, BASE
	sw sp, STACK-BASE(t0)
	registers sd
	block
	transfer 64, 1		# write
	j _start
done:
	transfer 93, 0		# exit

answer:
	li t0, BASE
	registers ld
	ret

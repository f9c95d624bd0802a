# Both PowerPCs. The 64-bit one finds its TOC from r12.
	.macro base
	lis 11, BASE@h
	ori 11, 11, BASE@l
	.endm

	.macro transfer call, fd
	li 0, \call
	li 3, \fd
	sc
	base
	.endm

	.macro block
	lwz 4, START-BASE(11)
	lwz 5, LENGTH-BASE(11)
	.endm

	.macro registers word, doubleword, double, vector
	.irp n, 3, 4, 5, 6, 7, 8, 9, 10
	.if WORD == 8
	\doubleword \n, REG_r\n-BASE(11)
	.else
	\word \n, REG_r\n-BASE(11)
	.endif
	.endr
	.irp n, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
	\double \n, REG_f\n-BASE(11)
	.endr
	.irp n, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13
	li 0, REG_v\n-BASE
	\vector \n, 11, 0
	.endr
	.endm

	.if WORD == 8
	.abiversion 2
	.endif
	.machine altivec

	.text
_start:
	base
	addi 4, 11, START-BASE
	li 5, 8
	transfer 3, 0		# read
	cmpwi 3, 8
	bne done
	block
	transfer 3, 0
	registers lwz, ld, lfd, lvx
	lwz 0, REG_cr-BASE(11)
	mtcr 0
	lwz 1, STACK-BASE(11)
	lwz 12, TARGET-BASE(11)
	mtctr 12
	bctrl
capture:
	base
	stw 1, STACK-BASE(11)
	mfcr 0
	stw 0, REG_cr-BASE(11)
	registers stw, std, stfd, stvx
	block
	transfer 4, 1		# write
	b _start
done:
	transfer 1, 0		# exit

answer:
	base
	registers lwz, ld, lfd, lvx
	blr

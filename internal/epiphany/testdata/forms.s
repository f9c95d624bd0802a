; Every form at both lengths, and the cases where the assembler chooses between them.
	.text
	.global _start, exported
	.weak feeble
	.set known, 2
_start:
	beq 1f ` beq far ` moveq r1,r7 ` moveq r63,r9
1:
	bne 1f ` bne far ` movne r1,r7 ` movne r63,r9
1:
	bgtu 1f ` bgtu far ` movgtu r1,r7 ` movgtu r63,r9
1:
	bgteu 1f ` bgteu far ` movgteu r1,r7 ` movgteu r63,r9
1:
	blteu 1f ` blteu far ` movlteu r1,r7 ` movlteu r63,r9
1:
	bltu 1f ` bltu far ` movltu r1,r7 ` movltu r63,r9
1:
	bgt 1f ` bgt far ` movgt r1,r7 ` movgt r63,r9
1:
	bgte 1f ` bgte far ` movgte r1,r7 ` movgte r63,r9
1:
	blt 1f ` blt far ` movlt r1,r7 ` movlt r63,r9
1:
	blte 1f ` blte far ` movlte r1,r7 ` movlte r63,r9
1:
	bbeq 1f ` bbeq far ` movbeq r1,r7 ` movbeq r63,r9
1:
	bbne 1f ` bbne far ` movbne r1,r7 ` movbne r63,r9
1:
	bblt 1f ` bblt far ` movblt r1,r7 ` movblt r63,r9
1:
	bblte 1f ` bblte far ` movblte r1,r7 ` movblte r63,r9
1:
	b 1f ` b far ` mov r1,r7 ` mov r63,r9
1:
	bl 1b
	bl far
	b exported
	bl feeble
	b datum
	b.l 1b
	jr r7
	jr r40
	jalr r1
	jalr ip
	rts
	ldrb r2,[r5]
	ldrb r2,[r5,#7]
	ldrb r2,[r5,#8]
	ldrb r62,[sp,#-2047]
	ldrb r4,[r1],#-2
	ldrb r4,[r1],#2047
	ldrb r0,[r1,r7]
	ldrb r0,[r1,-r7]
	ldrb r20,[fp,+r33]
	ldrb r6,[r3],r4
	ldrb r6,[r3],-r44
	ldrh r2,[r5]
	ldrh r2,[r5,#7]
	ldrh r2,[r5,#8]
	ldrh r62,[sp,#-2047]
	ldrh r4,[r1],#-2
	ldrh r4,[r1],#2047
	ldrh r0,[r1,r7]
	ldrh r0,[r1,-r7]
	ldrh r20,[fp,+r33]
	ldrh r6,[r3],r4
	ldrh r6,[r3],-r44
	ldr r2,[r5]
	ldr r2,[r5,#7]
	ldr r2,[r5,#8]
	ldr r62,[sp,#-2047]
	ldr r4,[r1],#-2
	ldr r4,[r1],#2047
	ldr r0,[r1,r7]
	ldr r0,[r1,-r7]
	ldr r20,[fp,+r33]
	ldr r6,[r3],r4
	ldr r6,[r3],-r44
	ldrd r2,[r5]
	ldrd r2,[r5,#7]
	ldrd r2,[r5,#8]
	ldrd r62,[sp,#-2047]
	ldrd r4,[r1],#-2
	ldrd r4,[r1],#2047
	ldrd r0,[r1,r7]
	ldrd r0,[r1,-r7]
	ldrd r20,[fp,+r33]
	ldrd r6,[r3],r4
	ldrd r6,[r3],-r44
	strb r2,[r5]
	strb r2,[r5,#7]
	strb r2,[r5,#8]
	strb r62,[sp,#-2047]
	strb r4,[r1],#-2
	strb r4,[r1],#2047
	strb r0,[r1,r7]
	strb r0,[r1,-r7]
	strb r20,[fp,+r33]
	strb r6,[r3],r4
	strb r6,[r3],-r44
	strh r2,[r5]
	strh r2,[r5,#7]
	strh r2,[r5,#8]
	strh r62,[sp,#-2047]
	strh r4,[r1],#-2
	strh r4,[r1],#2047
	strh r0,[r1,r7]
	strh r0,[r1,-r7]
	strh r20,[fp,+r33]
	strh r6,[r3],r4
	strh r6,[r3],-r44
	str r2,[r5]
	str r2,[r5,#7]
	str r2,[r5,#8]
	str r62,[sp,#-2047]
	str r4,[r1],#-2
	str r4,[r1],#2047
	str r0,[r1,r7]
	str r0,[r1,-r7]
	str r20,[fp,+r33]
	str r6,[r3],r4
	str r6,[r3],-r44
	strd r2,[r5]
	strd r2,[r5,#7]
	strd r2,[r5,#8]
	strd r62,[sp,#-2047]
	strd r4,[r1],#-2
	strd r4,[r1],#2047
	strd r0,[r1,r7]
	strd r0,[r1,-r7]
	strd r20,[fp,+r33]
	strd r6,[r3],r4
	strd r6,[r3],-r44
	eor r1,r2,r7
	eor r41,r18,r63
	add r1,r2,r7
	add r41,r18,r63
	lsl r1,r2,r7
	lsl r41,r18,r63
	sub r1,r2,r7
	sub r41,r18,r63
	lsr r1,r2,r7
	lsr r41,r18,r63
	and r1,r2,r7
	and r41,r18,r63
	asr r1,r2,r7
	asr r41,r18,r63
	orr r1,r2,r7
	orr r41,r18,r63
	fadd r1,r2,r7
	fadd r41,r18,r63
	fsub r1,r2,r7
	fsub r41,r18,r63
	fmul r1,r2,r7
	fmul r41,r18,r63
	fmadd r1,r2,r7
	fmadd r41,r18,r63
	fmsub r1,r2,r7
	fmsub r41,r18,r63
	iadd r1,r2,r7
	iadd r41,r18,r63
	isub r1,r2,r7
	isub r41,r18,r63
	imul r1,r2,r7
	imul r41,r18,r63
	imadd r1,r2,r7
	imadd r41,r18,r63
	imsub r1,r2,r7
	imsub r41,r18,r63
	add r1,r2,#3
	add r1,r2,#4
	add r1,r2,#-4
	add r1,r2,#-5
	add r1,r2,#1023
	add r1,r2,#-1024
	add sp,sp,#1
	sub r1,r2,#3
	sub r1,r2,#4
	sub r1,r2,#-4
	sub r1,r2,#-5
	sub r1,r2,#1023
	sub r1,r2,#-1024
	sub sp,sp,#1
	lsl r1,r2,#31
	lsl lr,r32,#1
	lsr r1,r2,#31
	lsr lr,r32,#1
	asr r1,r2,#31
	asr lr,r32,#1
	bitr r3,r6
	bitr r20,r43
	float r3,r6
	float r20,r43
	fix r3,r6
	fix r20,r43
	fabs r3,r6
	fabs r20,r43
	mov r0,#255
	mov r0,#256
	mov r8,#0xffff
	movt r0,#1
	mov.l r0,#1
	mov r0,%low(datum+4)
	movt r0,%high(0x12345678)
	mov r0,%low(5)
	mov r1,zeroed
	mov r1,text
	movts config,r1
	movts status,ip
	movfs r0,status
	movfs r0,iret
	nop
	gie
	gid
	bkpt
	trap 3
	trap #63
	mov r0,#known
	mov r0,#later
	add r0,r1,#known
	add r0,r1,#later
	ldr r0,[r1,#later]
	ldr r0,[r1,#-known+1]
	ldr r0,[r1,#(known+6)/4]
	mov r0,#1+2*3|8
	mov r0,#1<<4
	ADD R0, R1, R2 // a comment
	.balign 16
	rts
	.balign 8
exported:
feeble:	nop
back:	.space 254
	b back
	b back
	b back
	b 2f
	.space 252
2:	b 2f
	.space 254
2:
far:	nop
	later = 1
	.data
datum:	.word far, -1, far-back
	.byte 1
	.balign 4
	.short 2
	.section .rodata
text:	.asciz "a;b\n\"\101"
	.section .bss
	.balign 8
zeroed:	.space 12

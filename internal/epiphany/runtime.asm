; Start-up code and a little of the C library. The simulator has already set SP.
	.text
	.balign 4

	.global _start
	.type _start, @function
_start:
	mov r0,#0		; argc
	mov r1,sp		; argv, whose only element is null
	add r1,r1,#8
	bl _main
	trap 3
	.size _start, .-_start

	.weak _exit
	.type _exit, @function
_exit:
	trap 3
	.size _exit, .-_exit

	.weak _abort
	.type _abort, @function
_abort:
	bkpt
	.size _abort, .-_abort

	.weak _abs
	.type _abs, @function
_abs:
	mov r1,#0
	sub r1,r1,r0
	movgt r0,r1
	rts
	.size _abs, .-_abs

	.weak _write
	.type _write, @function
_write:
	trap 0
	rts
	.size _write, .-_write

	.weak _putchar
	.type _putchar, @function
_putchar:
.Lputchar:
	strb r0,[sp]		; the caller leaves 8 bytes here
	mov r0,#1
	mov r1,sp
	mov r2,#1
	trap 0
	ldrb r0,[sp]
	rts
	.size _putchar, .-_putchar

	.weak _puts
	.type _puts, @function
_puts:
	mov r1,r0
	mov r2,#0
	sub r2,r2,#1
1:	add r2,r2,#1
	ldrb r3,[r1,r2]
	sub r3,r3,#0
	bne 1b
	mov r0,#1
	trap 0
	mov r0,#10
	b .Lputchar
	.size _puts, .-_puts

	.weak _strlen
	.type _strlen, @function
_strlen:
	add r1,r0,#1
1:	ldrb r2,[r0],#1
	sub r2,r2,#0
	bne 1b
	sub r0,r0,r1
	rts
	.size _strlen, .-_strlen

	.weak _memcpy
	.type _memcpy, @function
_memcpy:
	b .Lmove
	.size _memcpy, .-_memcpy

	.weak _memmove
	.type _memmove, @function
_memmove:
.Lmove:
	sub r3,r0,r1
	bltu 2f
1:	sub r2,r2,#1		; to a higher address: last byte first
	bltu 4f
	ldrb r3,[r1,r2]
	strb r3,[r0,r2]
	b 1b
2:	mov ip,r0
3:	sub r2,r2,#1
	bltu 4f
	ldrb r3,[r1],#1
	strb r3,[ip],#1
	b 3b
4:	rts
	.size _memmove, .-_memmove

	.weak _memset
	.type _memset, @function
_memset:
1:	sub r2,r2,#1
	bltu 2f
	strb r1,[r0,r2]
	b 1b
2:	rts
	.size _memset, .-_memset

	.weak _memcmp
	.type _memcmp, @function
_memcmp:
	mov ip,r0
	mov r0,#0
1:	sub r2,r2,#1
	bltu 2f
	ldrb r0,[ip],#1
	ldrb r3,[r1],#1
	sub r0,r0,r3
	beq 1b
2:	rts
	.size _memcmp, .-_memcmp

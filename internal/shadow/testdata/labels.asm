; Local labels: a loop, a helper, a string reached by call and pop, and data.
global _start
section .text
_start:
    mov ecx, 2
again:
    call helper
    loop again
    jmp fetch
got:
    pop rsi
    jmp finish
fetch:
    call got
message: db "hi"
helper:
    ret
global finish
finish:
    movzx edi, byte [rsi]
    mov eax, 60
    syscall

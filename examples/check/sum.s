    .text
    .globl  sum
    .type   sum, @function
sum:
    xorl    %ebx, %ebx
1:  addq    -8(%rdi,%rsi,8), %rbx
    decq    %rsi
    jnz     1b
    movq    %rbx, %rax
    ret
    .section .note.GNU-stack,"",@progbits

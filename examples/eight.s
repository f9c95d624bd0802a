# call_proc has locals x1 to x4, passes each with its address to proc (in
# eight.c), and returns (x1 + x2) * (x3 - x4).
    .text
    .globl  call_proc
    .type   call_proc, @function
call_proc:
    subq    $40, %rsp           # 32 would hold everything, but misalign the call
    movq    $1, 16(%rsp)        # long x1
    movl    $2, 24(%rsp)        # int x2
    movw    $3, 28(%rsp)        # short x3
    movb    $4, 31(%rsp)        # signed char x4
    leaq    31(%rsp), %rax
    movq    %rax, 8(%rsp)
    movl    $4, (%rsp)
    leaq    28(%rsp), %r9
    movl    $3, %r8d
    leaq    24(%rsp), %rcx
    movl    $2, %edx
    leaq    16(%rsp), %rsi
    movl    $1, %edi
    call    proc
    movswl  28(%rsp), %edx
    movsbl  31(%rsp), %eax
    subl    %eax, %edx
    movslq  %edx, %rdx
    movslq  24(%rsp), %rax
    addq    16(%rsp), %rax
    imulq   %rdx, %rax
    addq    $40, %rsp
    ret
    .size   call_proc, .-call_proc

    .section .note.GNU-stack,"",@progbits

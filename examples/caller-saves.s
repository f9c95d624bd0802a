# edx is caller-saved: main still needs it after calling triple, so it keeps it on the stack.
#   callframe trace examples/caller-saves.s -t i686-linux-gnu --steps
    .text
    .globl  triple
    .type   triple, @function
triple:
    movl    4(%esp), %edx       # free to change edx
    leal    (%edx,%edx,2), %eax
    ret
    .size   triple, .-triple

    .globl  main
    .type   main, @function
main:
    pushl   %ebp
    movl    %esp, %ebp
    movl    $7, %edx
    pushl   %edx
    pushl   $5
    call    triple
    addl    $4, %esp
    popl    %edx
    addl    %edx, %eax          # 3 * 5 + 7
    popl    %ebp
    ret
    .size   main, .-main

    .section .note.GNU-stack,"",@progbits

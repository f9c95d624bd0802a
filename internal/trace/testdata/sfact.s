# sfact as textbooks write it; accumulate is in C.
    .globl  sfact
sfact:
    pushl   %ebp
    movl    %esp, %ebp
    subl    $16, %esp
    movl    8(%ebp), %edx
    movl    $1, -4(%ebp)
    leal    -4(%ebp), %eax
    pushl   %eax
    pushl   %edx
    call    accumulate
    movl    -4(%ebp), %eax
    leave
    ret

; No C and no prototypes: a thousand pushes, and then a call with two arguments.
global _start
section .data
message: db "hi", 10
section .text
_start:
    mov ecx, 1000
fill:
    push ecx
    loop fill
    push 3
    push message
    call print
    mov eax, 1
    xor ebx, ebx
    int 0x80
print:
    mov eax, 4
    mov ebx, 1
    mov ecx, [esp+4]
    mov edx, [esp+8]
    int 0x80
    ret 8

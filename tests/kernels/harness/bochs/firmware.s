// The ROM of the emulated machine, and all of its system software.
//
// It enters long mode, and then repeats this: stop in the debugger, where the host says in `ebx` how
// many pages are on the disk; load those; run the saved state in ring 3 until any exception; save it.
// A page on the disk follows a sector that starts with its address.

.set ROM, 0xf0000
.set HIGH, {high}
.set STATE, HIGH + {state}
.set SECTOR, HIGH + 0x8000
.set ATA, 0x1f0

.macro out port, value
    mov $ATA + \port, %dx
    mov \value, %al
    outb %al, %dx
.endm

.macro read_sector
    mov $ATA + 7, %dx
9:  inb %dx, %al
    and $0x88, %al
    cmp $0x08, %al
    jne 9b
    mov $ATA, %dx
    mov $128, %ecx
    rep insl
.endm

.pushsection .rodata
.balign 4096
.globl bochs_firmware
bochs_firmware:
.Lstart:
.code16
    lgdtl %cs:.Llow_descriptors - .Lstart
    mov $0x40620, %eax                      // XSAVE, SSE and PAE
    mov %eax, %cr4
    mov $ROM + 0x4000, %eax
    mov %eax, %cr3
    mov $0xc0000080, %ecx
    mov $0x100, %eax                        // long mode
    xor %edx, %edx
    wrmsr
    mov $0x80000033, %eax                   // paging and protection
    mov %eax, %cr0
    ljmpl $8, $ROM + .Llong - .Lstart
.code64
.Llong:
    movabs $HIGH + ROM + .Lhigh - .Lstart, %rax
    jmp *%rax
.Lhigh:
    lgdt .Lhigh_descriptors(%rip)
    lidt .Linterrupts(%rip)
    mov $32, %ax
    ltr %ax
    xor %ecx, %ecx
    mov $0xe7, %eax                         // all registers up to AVX-512's
    xsetbv

.Lwait:
    xchg %bx, %bx
    lea (%rbx, %rbx, 8), %ecx
    out 6, $0x40
    out 2, %ch
    out 2, %cl
.irp port, 3, 3, 4, 4, 5, 5
    out \port, $0
.endr
    out 7, $0x24                            // read so many sectors from the start
1:  movabs $SECTOR, %rdi
    read_sector
    mov -512(%rdi), %rdi
.rept 8
    read_sector
.endr
    dec %ebx
    jnz 1b
    invd                                    // bochs forgets the code that it has decoded
    mov ${tables}, %eax
    mov %rax, %cr3

    movabs $STATE + 8, %rsp
    mov $0xe7, %eax
    xor %edx, %edx
    xrstor64 {vectors} - 8(%rsp)
.irp name, r8, r9, r10, r11, r12, r13, r14, r15, rdi, rsi, rbp, rbx, rdx, rax, rcx
    pop %\name
.endr
    add $24, %rsp
    iretq

.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
.Lexception\number:
.if \number < 8
    push $0                                 // the others have an error code
.endif
    push $\number
    jmp .Lsave
.endr
.Lsave:
    push $0
.irp name, rcx, rax, rdx, rbx, rbp, rsi, rdi, r15, r14, r13, r12, r11, r10, r9, r8
    push %\name
.endr
    mov %cr2, %rax
    mov %rax, 120(%rsp)
    mov $0xe7, %eax
    xor %edx, %edx
    xsave64 {vectors} - 8(%rsp)
    jmp .Lwait

.Llow_descriptors:
    .word 47
    .long ROM + 0x1000
.Lhigh_descriptors:
    .word 47
    .quad HIGH + ROM + 0x1000
.Linterrupts:
    .word 15 * 16 - 1
    .quad HIGH + ROM + 0x3000

// Code of ring 0, data and code of ring 3, and the task.
.org .Lstart + 0x1000
    .quad 0, 0x00209b0000000000, 0x0000f30000000000, 0x0020fb0000000000
    .quad 0x0000890f20000067, HIGH >> 32 & 0xffffffff
// The task: exceptions push their frame into the state.
.org .Lstart + 0x2000 + 36
    .quad STATE + 192
.org .Lstart + 0x3000
.irp number, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14
    .word .Lexception\number - .Lstart, 8, 0x8e01, ROM >> 16
    .quad HIGH >> 32 & 0xffffffff
.endr
// The first page tables have all memory at 0, and again at `HIGH`.
.org .Lstart + 0x4000
    .quad {system}
.org .Lstart + 0x4ff8
    .quad {system}
    .quad 0xe3
.org .Lstart + 0xfff0
.code16
    ljmp $ROM >> 4, $0
.code64
.org .Lstart + 0x10000
.popsection

/* The caller's code lies above 64 KB, so that calls and returns need all 20 bits. */
ENTRY(test)

SECTIONS {
    .lower 0x4400 : { *(.lower.*) *(.rodata*) }
    .text 0x10000 : { *(.text*) }
}

ENTRY(start)

SECTIONS {
    .text 0x4400 : { *(.text*) *(.rodata*) }
    .reset 0xfffe : { KEEP(*(.reset)) }
}

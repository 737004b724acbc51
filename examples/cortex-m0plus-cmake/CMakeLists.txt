# The known-answer test of P-256 on a bare Cortex-M0+. To build it and run it under QEMU:
#     cmake -B build && cmake --build build --target run

cmake_minimum_required(VERSION 3.20)
set(CMAKE_SYSTEM_NAME Generic)
set(CMAKE_C_COMPILER arm-none-eabi-gcc)
set(CMAKE_TRY_COMPILE_TARGET_TYPE STATIC_LIBRARY)
project(selftest C ASM)

add_compile_options(-mcpu=cortex-m0plus -mthumb -Os -Wall -Wextra)
add_link_options(-mcpu=cortex-m0plus -mthumb -nostdlib -Wl,--gc-sections -T ${CMAKE_SOURCE_DIR}/link.ld)

# In your own project, commit these files instead, and nobody else needs fieldgen.
add_custom_command(
    OUTPUT fg_p256.S fg_p256.h fg_p256_selftest.c
    COMMAND fieldgen generate p256 -t cortex-m0plus --selftest -o . ${FIELDGEN_FLAGS}
)

add_executable(selftest.elf main.c startup.c fg_p256.S fg_p256.h fg_p256_selftest.c)
target_include_directories(selftest.elf PRIVATE ${CMAKE_BINARY_DIR})

add_custom_target(run
    COMMAND qemu-system-arm -machine microbit -display none -semihosting -kernel $<TARGET_FILE:selftest.elf>
)

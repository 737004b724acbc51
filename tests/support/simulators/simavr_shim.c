/* Runs simavr from a given state. Data memory includes the registers and I/O ports, as on the chip. */
#include <stdio.h>
#include <string.h>
#include <sim_avr.h>
#include <sim_core.h>

static void quiet(avr_t *avr, const int level, const char *format, va_list arguments) {}

avr_t *shim_open(const char *device)
{
    avr_global_logger_set(quiet);
    avr_t *avr = avr_make_mcu_by_name(device);
    avr->ramend = 0xffff;
    avr_init(avr);
    return avr;
}

void shim_load(avr_t *avr, uint8_t *code, uint32_t size, uint32_t address)
{
    avr_loadcode(avr, code, size, address);
}

/* Runs until the program counter is `stop`, or for `steps` instructions. Returns the cycles taken. */
uint64_t shim_run(avr_t *avr, uint8_t *data, uint32_t *pc, uint32_t stop, uint64_t steps)
{
    memcpy(avr->data, data, 0x10000);
    for (int bit = 0; bit < 8; bit++)
        avr->sreg[bit] = data[R_SREG] >> bit & 1;
    avr->pc = *pc;
    avr->state = cpu_Running;
    uint64_t start = avr->cycle;
    for (; steps && avr->pc != stop && avr->state == cpu_Running; steps--) {
        avr->run_cycle_count = 0;
        avr->pc = avr_run_one(avr);
    }
    READ_SREG_INTO(avr, avr->data[R_SREG]);
    memcpy(data, avr->data, 0x10000);
    *pc = avr->pc;
    return avr->cycle - start;
}

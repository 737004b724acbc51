// Prints the result of test() on the serial port, then stops the simulator.
#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>

int test(void);

int main(void)
{
    UCSR0B = _BV(TXEN0);
    for (const char *text = test() ? "failed\n" : "passed\n"; *text; text++) {
        loop_until_bit_is_set(UCSR0A, UDRE0);
        UDR0 = *text;
    }
    cli();
    sleep_mode();
}

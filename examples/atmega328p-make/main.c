#include <avr/interrupt.h>
#include <avr/io.h>
#include <avr/sleep.h>
#include <stdio.h>

#include "fg_curve25519.h"

// The test keys of RFC 7748. Real ones must come from a random number generator.
static const uint8_t alice_secret[FG_CURVE25519_SCALAR_BYTES] = {
    0x77, 0x07, 0x6d, 0x0a, 0x73, 0x18, 0xa5, 0x7d, 0x3c, 0x16, 0xc1, 0x72, 0x51, 0xb2, 0x66, 0x45,
    0xdf, 0x4c, 0x2f, 0x87, 0xeb, 0xc0, 0x99, 0x2a, 0xb1, 0x77, 0xfb, 0xa5, 0x1d, 0xb9, 0x2c, 0x2a,
};
static const uint8_t bob_secret[FG_CURVE25519_SCALAR_BYTES] = {
    0x5d, 0xab, 0x08, 0x7e, 0x62, 0x4a, 0x8a, 0x4b, 0x79, 0xe1, 0x7f, 0x8b, 0x83, 0x80, 0x0e, 0xe6,
    0x6f, 0x3b, 0xb1, 0x29, 0x26, 0x18, 0xb6, 0xfd, 0x1c, 0x2f, 0x8b, 0x27, 0xff, 0x88, 0xe0, 0xeb,
};

static int send(char character, FILE *stream)
{
    (void)stream;
    loop_until_bit_is_set(UCSR0A, UDRE0);
    UDR0 = character;
    return 0;
}

static void agree(const char *name, const uint8_t *secret, const uint8_t *peer)
{
    uint8_t shared[FG_CURVE25519_POINT_BYTES];

    printf("%s: ", name);
    if (fg_curve25519_scalarmult(shared, secret, peer) != 0) {
        puts("bad public key");
        return;
    }
    for (unsigned i = 0; i < sizeof shared; i++)
        printf("%02x", shared[i]);
    putchar('\n');
}

int main(void)
{
    static FILE serial = FDEV_SETUP_STREAM(send, NULL, _FDEV_SETUP_WRITE);
    uint8_t alice_public[FG_CURVE25519_POINT_BYTES], bob_public[FG_CURVE25519_POINT_BYTES];

    UBRR0 = F_CPU / 16 / 9600 - 1;
    UCSR0B = _BV(TXEN0);
    stdout = &serial;

    fg_curve25519_scalarmult_base(alice_public, alice_secret);
    fg_curve25519_scalarmult_base(bob_public, bob_secret);
    agree("Alice", alice_secret, bob_public);
    agree("Bob", bob_secret, alice_public);

    // Sleeping with interrupts off ends a simulation.
    cli();
    sleep_mode();
}

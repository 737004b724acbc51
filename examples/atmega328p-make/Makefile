# An X25519 key exchange on a bare ATmega328P. `make run` prints it under simavr.

CC = avr-gcc
CFLAGS = -mmcu=atmega328p -DF_CPU=16000000UL -Os -Wall -Wextra
LDFLAGS = -Wl,--gc-sections

exchange.elf: main.c fg_curve25519.S
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@

# In your own project, commit the .S and the .h instead, and nobody else needs fieldgen.
fg_curve25519.S:
	fieldgen generate curve25519 -t atmega328p --functions scalarmult,scalarmult_base -o . $(FIELDGEN_FLAGS)

run: exchange.elf
	simavr --mcu atmega328p --freq 16000000 $<

clean:
	rm -f exchange.elf fg_curve25519.*

.PHONY: run clean

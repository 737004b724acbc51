"""MSP430 and MSP430X, with the MPY or MPY32 peripheral."""

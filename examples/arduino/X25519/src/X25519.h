// Fill this folder once, then copy the library into your sketchbook's libraries/:
//     fieldgen generate curve25519 -t atmega328p --functions scalarmult,scalarmult_base -o src
// For an Arduino Mega, give -t atmega2560.

#pragma once

#include "fg_curve25519.h"

namespace X25519 {

using Key = uint8_t[FG_CURVE25519_BYTES];

inline void publicKey(Key out, const Key secret)
{
    fg_curve25519_scalarmult_base(out, secret);
}

// False if the peer's key has low order. Hash the result before using it as a key.
inline bool sharedSecret(Key out, const Key secret, const Key peer)
{
    return fg_curve25519_scalarmult(out, secret, peer) == 0;
}

}

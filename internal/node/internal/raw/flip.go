package raw

// FindFlip finds the one bit whose flip explains a CRC-32 that does not match.
// The CRC covers size bytes, and its own four bytes count as following them.
// difference is the computed CRC xor the stored one, and polynomial is reversed, as in hash/crc32.
//
// A CRC is linear, so the difference depends only on the bit's distance from the end.
func FindFlip(polynomial, difference uint32, size int64) (position int64, mask byte, found bool) {
	effect := uint32(1) << 31
	for bit := (size+4)*8 - 1; bit >= 0; bit-- {
		if effect == difference {
			return bit / 8, 1 << (bit % 8), true
		}
		effect = effect>>1 ^ polynomial&-(effect&1)
	}
	return 0, 0, false
}

// TryFlips flips each bit of data in turn. It stops at the first flip that makes the data sound, and keeps that flip.
func TryFlips(data []byte, sound func() bool) (position int, found bool) {
	for bit := range len(data) * 8 {
		data[bit/8] ^= 1 << (bit % 8)
		if sound() {
			return bit / 8, true
		}
		data[bit/8] ^= 1 << (bit % 8)
	}
	return 0, false
}

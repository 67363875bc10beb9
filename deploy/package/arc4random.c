// libstdc++ refers to arc4random, which is all that would make the static build
// need glibc 2.36, one release later than Ubuntu 22.04's.
#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

uint32_t arc4random(void) {
	uint32_t value;
	if (getentropy(&value, sizeof value) != 0) abort();
	return value;
}

// SPDX-License-Identifier: GPL-2.0
/* A variable whose type only this library's DWARF has. */
void *library_variable(void);

static struct __attribute__((aligned(4096))) secret {
	long unused, value;
} secret;

void *library_variable(void)
{
	return &secret.value;
}

/* SPDX-License-Identifier: GPL-2.0 */
/* Where the parts of a 64-bit instruction lie, whatever it means. */
#ifndef MN_X86_ENCODING_H
#define MN_X86_ENCODING_H

#include <linux/bitops.h>
#include <linux/types.h>

#define MN_X86_PAGE		4096
#define MN_X86_MAX_LENGTH	15
/* So many bytes must exist at any instruction, which spares a check at each. */
#define MN_X86_SLACK		24

enum mn_x86_prefix {
	MN_X86_66		= BIT(0),
	MN_X86_67		= BIT(1),
	MN_X86_F2		= BIT(2),
	MN_X86_F3		= BIT(3),
	MN_X86_LOCK		= BIT(4),
	MN_X86_FS		= BIT(5),
	MN_X86_GS		= BIT(6),
	MN_X86_FLAT_SEGMENT	= BIT(7),
	MN_X86_REX		= BIT(8),
};

enum mn_x86_rex {
	MN_X86_REX_B		= BIT(0),
	MN_X86_REX_X		= BIT(1),
	MN_X86_REX_R		= BIT(2),
	MN_X86_REX_W		= BIT(3),
};

enum mn_x86_scheme {
	MN_X86_LEGACY,
	MN_X86_VEX,
	MN_X86_EVEX,
	MN_X86_XOP,
};

enum mn_x86_map {
	MN_X86_MAP_PLAIN,
	MN_X86_MAP_0F,
	MN_X86_MAP_0F38,
	MN_X86_MAP_0F3A,
};

/**
 * struct mn_x86_encoding - the parts of an instruction
 * @prefixes: enum mn_x86_prefix
 * @rex: the REX prefix, or the same four bits of VEX or EVEX
 * @scheme: enum mn_x86_scheme
 * @map: enum mn_x86_map, or a higher number
 * @opcode: within @map
 * @modrm_at: the offset of ModRM; 0 if there is none
 * @immediate_size: the bytes of the immediate, which come last
 * @vex: for VEX, its byte with vvvv, L and pp; for EVEX, that with vvvv and pp
 */
struct mn_x86_encoding {
	u16 prefixes;
	u8 rex;
	u8 scheme;
	u8 map;
	u8 opcode;
	u8 modrm_at;
	u8 immediate_size;
	u8 vex;
};

unsigned int mn_x86_split(const u8 *code, struct mn_x86_encoding *encoding);
unsigned int mn_x86_length(const u8 *code);

#endif

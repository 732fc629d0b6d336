// SPDX-License-Identifier: GPL-2.0

#include <linux/string.h>

#include "x86_decode.h"

static s64 signed_bytes(const u8 *bytes, unsigned int size)
{
	u64 word;

	if (!size)
		return 0;
	memcpy(&word, bytes, sizeof(word));
	return sign_extend64(word, size * 8 - 1);
}

static u8 extend(u8 field, u8 rex_bit)
{
	return (field & 7) | (rex_bit ? 8 : 0);
}

static void decode_address(const struct mn_x86_fields *fields, struct mn_x86_insn *insn)
{
	const u8 *next = fields->code + fields->encoding.modrm_at;
	const u8 modrm = *next++, rex = fields->encoding.rex;
	const bool has_sib = (modrm & 7) == 4;
	const u8 base = has_sib ? *next++ : modrm;
	const u8 *end = fields->code + insn->length - fields->encoding.immediate_size;

	insn->displacement = signed_bytes(next, end - next);
	if (modrm >> 6 || (base & 7) != 5)
		insn->base = extend(base, rex & MN_X86_REX_B);
	else if (!has_sib)
		insn->displacement += insn->ip + insn->length;

	if (has_sib && extend(base >> 3, rex & MN_X86_REX_X) != MN_X86_SP) {
		insn->index = extend(base >> 3, rex & MN_X86_REX_X);
		insn->scale = base >> 6;
	}
}

static void decode_modrm(struct mn_x86_fields *fields, struct mn_x86_insn *insn)
{
	const u8 modrm = fields->code[fields->encoding.modrm_at], rex = fields->encoding.rex;

	fields->member = (modrm >> 3) & 7;
	fields->reg = extend(fields->member, rex & MN_X86_REX_R);
	if (modrm >> 6 == 3) {
		fields->rm = extend(modrm, rex & MN_X86_REX_B);
	} else {
		fields->rm = MN_X86_MEMORY;
		decode_address(fields, insn);
	}
}

/* No compiler emits these, and the manuals do not say which prefix wins. */
static bool prefixes_clash(u16 prefixes)
{
	return (prefixes & MN_X86_F2 && prefixes & MN_X86_F3) ||
	       (prefixes & (MN_X86_FS | MN_X86_GS) &&
		prefixes & (prefixes & MN_X86_FS ? MN_X86_GS | MN_X86_FLAT_SEGMENT :
						   MN_X86_FLAT_SEGMENT));
}

/**
 * mn_x86_decode() - decode one instruction
 * @code: MN_X86_SLACK bytes
 * @ip: where the CPU sees them
 * @insn: the result
 *
 * Return: false if this is no instruction.
 */
bool mn_x86_decode(const u8 *code, u64 ip, struct mn_x86_insn *insn)
{
	struct mn_x86_fields fields = { .code = code, .rm = MN_X86_NONE };
	const unsigned int length = mn_x86_split(code, &fields.encoding);
	const unsigned int immediate_size = fields.encoding.immediate_size;

	if (!length)
		return false;

	*insn = (struct mn_x86_insn){
		.ip = ip,
		.immediate = signed_bytes(code + length - immediate_size, immediate_size),
		.prefixes = fields.encoding.prefixes,
		.length = length,
		.base = MN_X86_NONE,
		.index = MN_X86_NONE,
		.dest = MN_X86_NONE,
		.left = MN_X86_NONE,
		.right = MN_X86_NONE,
	};
	if (fields.encoding.modrm_at)
		decode_modrm(&fields, insn);
	if (!mn_x86_decode_integer(&fields, insn))
		mn_x86_decode_vector(&fields, insn);

	if (insn->op && prefixes_clash(insn->prefixes)) {
		insn->op = 0;
		insn->refused = true;
	}
	if (insn->action == MN_X86_UNKNOWN)
		insn->writes = MN_X86_ALL_GPRS;
	return true;
}

/* MOVS decodes as its load. This makes it describe its store. */
void mn_x86_select_destination(struct mn_x86_insn *movs)
{
	movs->base = MN_X86_DI;
	movs->op = MEMNODE_OP_STORE;
	movs->prefixes &= ~(MN_X86_FS | MN_X86_GS);
}

// SPDX-License-Identifier: GPL-2.0
#include "resolve/types/verdict.h"

static bool is_place(struct type *part, uint64_t offset, void *context)
{
	const struct type_place *place = context;

	return offset == place->offset && type_equal(part, place->type);
}

static bool encloses(const struct type_place *outer, struct type_place inner)
{
	return type_any_part(outer->type, outer->offset, is_place, &inner);
}

/* Programs view a struct as words or bytes, but rarely the other way round. */
static int specificity(struct type *type)
{
	if (type_is_aggregate(type) || type_real(type)->kind == TYPE_ARRAY)
		return 2;
	return type->size > 1;
}

static bool overrules(struct verdict *verdict, const struct type_place *place,
		      enum claim_basis basis)
{
	int lead;

	if (!verdict->basis)
		return true;
	if (encloses(&verdict->place, *place))
		return false;
	if (encloses(place, verdict->place))
		return true;
	if (basis < verdict->basis)
		return false;

	lead = specificity(place->type) - specificity(verdict->place.type);
	if (lead > 0)
		verdict->disputed = false;
	else if (!lead)
		verdict->disputed = true;
	return lead > 0;
}

void verdict_hear(struct verdict *verdict, struct content pointer,
		  enum claim_basis basis, const char *variable)
{
	struct type_place place;

	if (!content_target(&pointer, &place)) {
		verdict->missed |= pointer.kind == CONTENT_POINTER &&
				   !pointer.single;
		return;
	}
	if (!overrules(verdict, &place, basis))
		return;
	if (basis > verdict->basis)
		verdict->basis = basis;
	verdict->pointer = pointer;
	verdict->place = place;
	verdict->variable = variable;
}

struct type_finding verdict_finding(const struct verdict *verdict)
{
	if (verdict->disputed)
		return (struct type_finding){ .cause = CAUSE_AMBIGUOUS };
	if (!verdict->basis)
		return (struct type_finding){
			.cause = verdict->missed ? CAUSE_OUTSIDE_TYPE :
						   CAUSE_NO_VARIABLE
		};
	return (struct type_finding){ CAUSE_NONE, verdict->place,
				      verdict->variable };
}

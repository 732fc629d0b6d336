/* SPDX-License-Identifier: GPL-2.0 */
/* The source of placement. It needs neither the module nor root. */
#ifndef MEMNODE_SOURCE_PLACEMENT_SURVEY_H
#define MEMNODE_SOURCE_PLACEMENT_SURVEY_H

#include "model/scope.h"
#include "source/source.h"

/*
 * Begins the first window. If it comes after the module in a list of sources, it
 * joins the samples of that to what it reads. A run that @repeats spends less of
 * its time on reading. @scope must outlive the source.
 */
struct source *survey_open(const struct scope *scope, bool repeats);

#endif

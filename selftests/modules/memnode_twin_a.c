// SPDX-License-Identifier: GPL-2.0
#define TWIN(name) twin_a_##name
#include "twin.h"

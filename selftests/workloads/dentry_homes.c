// SPDX-License-Identifier: GPL-2.0
/* Prints, for each file that is named, the node that holds its dentry. */
#include <fcntl.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/batch.h"
#include "lib/util.h"

int main(int argc, char **argv)
{
	int exerciser = exerciser_open();

	for (int i = 1; i < argc; i++) {
		int file = MUST(open(argv[i], O_RDONLY));

		printf("%ld\n",
		       MUST(ioctl(exerciser, EXERCISER_DENTRY_HOME, file)));
		close(file);
	}
	return 0;
}

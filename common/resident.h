/* Keeps a process that runs for months from holding on to what it needed only to start. */
#pragma once

/* Unmaps the read-only pages of the program and its libraries, which come back from the page cache
 * as they are used. Most never are again: relocation tables, initialisers, certificate parsers. */
void resident_release_files(void);

// The library as a part of a program or of a shared object.
#pragma once

// Makes dlclose leave whatever holds the library in place. Signal handlers, which others may have
// chained to, destructors of threads and the library's own threads all point into its code.
void library_stay_loaded(void);

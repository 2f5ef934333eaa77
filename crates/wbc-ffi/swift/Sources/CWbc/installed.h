// The installed header, which says what the installed library has.
#if __has_include(<wbc.h>)
#include <wbc.h>
#else
#error "run crates/wbc-ffi/install.sh PREFIX, and add PREFIX/lib/pkgconfig to PKG_CONFIG_PATH"
#endif

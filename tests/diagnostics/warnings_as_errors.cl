//! options -Werror
int ends(void) {}

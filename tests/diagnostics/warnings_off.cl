//! options -w
int ends(void) {}
